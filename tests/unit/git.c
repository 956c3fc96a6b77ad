#include "unit.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "git/checkout.h"
#include "git/commits.h"
#include "git/tree.h"
#include "git/url.h"

/* `make NAME` makes a repository, and `commit FILE` commits a change to the file. */
static void shell(const char *script)
{
    AUTO(process) struct process sh = {0};
    struct error err;

    strv_push_all(&sh.argv, "bash", "-ec", NULL);
    strv_pushf(&sh.argv,
               "git() { command git -c user.name=Ada -c user.email=a@example.org "
               "-c protocol.file.allow=always -c commit.gpgSign=false \"$@\"; }\n"
               "commit() { mkdir -p \"$(dirname \"$1\")\"; echo x >>\"$1\"; git add -A; "
               "git commit -qm \"change $1\"; }\n"
               "make() { git init -q $1; cd $1; git checkout -qb trunk; commit a; }\n%s",
               script);
    if (process_check(&sh, &err) < 0)
        fail_msg("%s", err.text);
}

static char *resolve(const char *repository, const char *revision)
{
    char *commit = git_resolve(repository, revision, NULL);

    assert_non_null(commit);
    return commit;
}

TEST(a_tree_is_described)
{
    AUTO(git_tree) struct git_tree tree = {0};

    shell("make up; commit b; cd ..; git clone -q up down; cd down; touch untracked\n"
          "git remote set-url origin https://me:secret@example.org/o/r.git");
    AUTO_FREE char *head = resolve("down", "HEAD");
    AUTO_FREE char *parent = resolve("down", "HEAD~");
    git_describe(&tree, "down");
    assert_string_equal(tree.commit, head);
    assert_int_equal(tree.parents.count, 1);
    assert_string_equal(tree.parents.items[0], parent);
    assert_string_equal(tree.branch, "trunk");
    assert_string_equal(tree.default_branch, "trunk");
    assert_string_equal(tree.remote, "https://example.org/o/r.git");
    assert_true(tree.clean && tree.pushed);

    git_tree_clear(&tree);
    shell("cd down; git checkout -q --detach; commit c; echo y >a");
    git_describe(&tree, "down");
    assert_non_null(tree.commit);
    assert_null(tree.branch);
    assert_false(tree.clean || tree.pushed);
}

TEST(no_repository_and_no_commit_give_nothing)
{
    AUTO(git_tree) struct git_tree tree = {0};

    shell("git init -q empty");
    git_describe(&tree, "empty");
    git_describe(&tree, "/");
    assert_null(tree.commit);
    assert_null(tree.branch);
}

TEST(nothing_that_a_repository_names_is_run)
{
    AUTO(git_tree) struct git_tree tree = {0};
    AUTO(git_log) struct git_log log = {0};
    struct git_access access = {.mirrors = "unused"};

    shell("top=$PWD; make used; printf '#!/bin/sh\\ntouch %s/ran; cat\\n' $top >../p\n"
          "chmod +x ../p; mkdir -p .git/info .git/hooks; echo '* filter=f' >.git/info/attributes\n"
          "for k in core.fsmonitor filter.f.clean filter.f.smudge core.pager gpg.program; do\n"
          "git config $k $top/p; done; git config filter.f.required true\n"
          "for h in post-index-change post-checkout; do cp ../p .git/hooks/$h; done\n"
          "touch -d tomorrow a");
    git_describe(&tree, "used");
    assert_true(tree.clean);
    assert_int_equal(git_log("used", NULL, tree.commit, &log, NULL), 0);
    assert_int_equal(git_checkout(&access, "used", tree.commit, "used-copy", NULL), 0);
    assert_false(file_exists("ran"));
    shell("cd used; git status </dev/null");
    assert_true(file_exists("ran"));
}

TEST(commits_are_compared_from_any_folder)
{
    AUTO(strv) struct strv paths = {0};
    AUTO(git_log) struct git_log log = {0};
    struct error err;

    shell("make log; git tag -am v1 v1; commit 'sub/ä b'; git mv a moved; git commit -qm move");
    AUTO_FREE char *base = resolve("log", "v1");
    AUTO_FREE char *head = resolve("log", ":/move");
    assert_int_equal(git_changed_paths("log/sub", base, head, &paths, NULL), 0);
    AUTO_FREE char *joined = strv_join(&paths, ",");
    assert_string_equal(joined, "a,moved,sub/ä b");
    assert_int_equal(git_log("log/sub", base, head, &log, NULL), 0);
    assert_int_equal(log.count, 2);
    assert_string_equal(log.items[0].id, head);
    assert_string_equal(log.items[0].author, "Ada");
    assert_string_equal(log.items[1].subject, "change sub/ä b");

    assert_null(git_resolve("log", "--all", &err));
    assert_contains(err.text, "no commit '--all'");
    assert_null(git_resolve("/", "HEAD", &err));
    assert_contains(err.text, "not a git repository");
}

TEST(a_checkout_from_a_mirror_has_nested_submodules)
{
    AUTO_FREE char *mirrors = path_absolute("mirrors");
    AUTO_FREE char *url = path_absolute("super");
    struct git_access access = {.mirrors = mirrors};
    struct error err = {0};

    shell("(make inner); (make middle; git submodule -q add ../inner; commit m)\n"
          "(make super; git submodule -q add ../middle 'lib/a b'; commit s)\n"
          "cd middle; commit later");
    AUTO_FREE char *branch = git_default_branch(&access, url, &err);
    assert_string_equal(branch, "trunk");
    AUTO_FREE char *commit = git_fetch(&access, url, "refs/heads/trunk", &err);
    AUTO_FREE char *mirror = git_mirror(&access, url, &err);
    assert_string_equal(err.text, "");
    git_checkout(&access, mirror, commit, "fresh", &err);
    assert_string_equal(err.text, "");
    assert_true(file_exists("fresh/lib/a b/inner/a"));
    assert_false(file_exists("fresh/lib/a b/later"));
    shell("cd fresh; test -z \"$(git status --porcelain)\"");

    /* A working tree brings its own submodules. */
    shell("rm -rf inner middle mirrors");
    git_checkout(&access, "fresh/lib", commit, "again", &err);
    assert_string_equal(err.text, "");
    assert_true(file_exists("again/lib/a b/inner/a"));

    assert_null(git_fetch(&access, url, "refs/heads/nope", &err));
    assert_contains(err.text, "refs/heads/nope");
}

TEST(fetches_into_one_mirror_may_overlap)
{
    AUTO_FREE char *mirrors = path_absolute("shared");
    AUTO_FREE char *url = path_absolute("busy");
    struct git_access access = {.mirrors = mirrors};
    AUTO(strv) struct strv names = {0};
    pid_t children[4];
    int status;

    shell("make busy; commit b");
    AUTO_FREE char *head = resolve("busy", "HEAD");
    for (size_t i = 0; i < COUNT_OF(children); i++)
        if ((children[i] = fork()) == 0)
            _exit(!text_same(git_fetch(&access, url, "refs/heads/trunk", NULL), head));
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        assert_int_equal(waitpid(children[i], &status, 0), children[i]);
        assert_int_equal(status, 0);
    }
    dir_list(mirrors, &names, NULL);
    assert_int_equal(names.count, 1);
}

TEST(addresses_lose_their_credentials)
{
    static const char *const cases[][2] = {
        {"https://token@example.org/a@b", "https://example.org/a@b"},
        {"http://me:p@ss@example.org:3000/r", "http://example.org:3000/r"},
        {"ssh://git:secret@example.org:22/r", "ssh://git@example.org:22/r"},
        {"ssh://git@example.org:22/r", "ssh://git@example.org:22/r"},
        {"git@example.org:o/r", "git@example.org:o/r"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *address = git_url_public(cases[i][0]);

        assert_string_equal(address, cases[i][1]);
        assert_false(git_url_has_password(address) || git_url_is_local(address));
    }
    assert_true(git_url_has_password(cases[1][0]));
    assert_true(git_url_has_token("https://ghp_x@example.org/r"));
    assert_true(git_url_has_token("https://0a1b2c3d4e5f6a7b8c9d0e1f@example.org/r"));
    assert_true(git_url_has_token("https://example.org/r?private_token=x"));
    assert_false(git_url_has_token("https://a-long-name-of-an-organisation@example.org/ghp_r"));
    assert_true(git_url_is_local("../a:b") && git_url_is_local("file:///r"));
}

UNIT_TESTS(git, cmocka_unit_test(a_tree_is_described),
           cmocka_unit_test(no_repository_and_no_commit_give_nothing),
           cmocka_unit_test(nothing_that_a_repository_names_is_run),
           cmocka_unit_test(commits_are_compared_from_any_folder),
           cmocka_unit_test(a_checkout_from_a_mirror_has_nested_submodules),
           cmocka_unit_test(fetches_into_one_mirror_may_overlap),
           cmocka_unit_test(addresses_lose_their_credentials))
