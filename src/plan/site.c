#include "plan/site.h"

#include <errno.h>
#include <math.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "plan/amounts.h"
#include "plan/branch_list.h"
#include "plan/layer.h"
#include "plan/names.h"
#include "plan/site_layers.h"
#include "plan/yaml_read.h"

enum {
    DEFAULT_PREPARES = 4
};

static const char *home(void)
{
    const char *folder = text_or(getenv("HOME"), NULL);
    const struct passwd *user = folder ? NULL : getpwuid(getuid());

    return folder ? folder : user ? user->pw_dir : "/";
}

static int read_hours(const struct yaml_node *node, double *hours, struct error *err)
{
    char *end;

    if (!node || node->kind == NODE_NULL)
        return 0;
    if (yaml_node_scalar(node, err) < 0)
        return -1;
    *hours = strtod(node->text, &end);
    if (*end || !isfinite(*hours) || *hours < 0)
        return yaml_node_fail(node, err, "expected a number of GPU-hours, as in 150 or 0.5");
    return 0;
}

static int read_size(const struct yaml_node *node, long *bytes, struct error *err)
{
    AUTO_FREE char *text = NULL;

    if (yaml_node_text(node, &text, err) < 0)
        return -1;
    return text && size_parse(text, bytes, err) < 0 ? yaml_node_locate_error(node, err) : 0;
}

static int read_limits(const struct yaml_node *map, struct limits *limits, struct error *err)
{
    const struct yaml_node *time = yaml_node_get(map, "time");
    AUTO_FREE char *text = NULL;

    if (yaml_node_map(map,
                      "nodes gpus time gpu-hours-per-run gpu-hours-per-day log prepares jobs cache",
                      err) < 0 ||
        read_size(yaml_node_get(map, "log"), &limits->log, err) < 0 ||
        read_size(yaml_node_get(map, "cache"), &limits->cache, err) < 0 ||
        yaml_node_count(yaml_node_get(map, "nodes"), 1, &limits->nodes, err) < 0 ||
        yaml_node_count(yaml_node_get(map, "gpus"), 0, &limits->gpus, err) < 0 ||
        read_hours(yaml_node_get(map, "gpu-hours-per-run"), &limits->gpu_hours_per_run, err) < 0 ||
        read_hours(yaml_node_get(map, "gpu-hours-per-day"), &limits->gpu_hours_per_day, err) < 0 ||
        yaml_node_count(yaml_node_get(map, "prepares"), 1, &limits->prepares, err) < 0 ||
        yaml_node_count(yaml_node_get(map, "jobs"), 1, &limits->jobs, err) < 0 ||
        yaml_node_text(time, &text, err) < 0)
        return -1;
    if (limits->prepares == UNKNOWN)
        limits->prepares = DEFAULT_PREPARES;
    return text && time_limit_parse(text, &limits->time, err) < 0
               ? yaml_node_locate_error(time, err)
               : 0;
}

/* Null keeps the default. */
static int read_duration(const struct yaml_node *node, long *seconds, struct error *err)
{
    return node && node->kind != NODE_NULL ? yaml_node_duration(node, seconds, err) : 0;
}

/* One duration stands for both. */
static int read_keep_workspace(const struct yaml_node *node, struct keep_workspace *keep,
                               struct error *err)
{
    bool is_map = node && node->kind == NODE_MAP;

    if ((is_map && yaml_node_map(node, "passed failed", err) < 0) ||
        read_duration(is_map ? yaml_node_get(node, "passed") : node, &keep->passed, err) < 0)
        return -1;
    return read_duration(is_map ? yaml_node_get(node, "failed") : node, &keep->failed, err);
}

long keep_workspace_soonest(const struct keep_workspace *keep)
{
    if (keep->passed == UNKNOWN || (keep->failed != UNKNOWN && keep->failed < keep->passed))
        return keep->failed;
    return keep->passed;
}

/* A duration, or milliseconds as in 200ms. */
static int read_interval(const struct yaml_node *node, double *seconds, struct error *err)
{
    long whole = UNKNOWN;

    if (node && node->text && text_ends(node->text, "ms")) {
        AUTO_FREE char *number = xstrndup(node->text, strlen(node->text) - 2);

        if (amount_parse(number) != UNKNOWN) {
            *seconds = (double)amount_parse(number) / 1000;
            return 0;
        }
    }
    if (yaml_node_duration(node, &whole, err) < 0)
        return -1;
    if (whole != UNKNOWN)
        *seconds = (double)whole;
    return 0;
}

/* A relative path starts at the site file, since commands run from anywhere. */
static int read_path(const struct site *site, const struct yaml_node *node, char **path,
                     struct error *err)
{
    AUTO_FREE char *folder = path_folder(site->path);

    if (yaml_node_text(node, path, err) < 0)
        return -1;
    if (*path && **path == '~' && (*path)[1] != '/')
        return yaml_node_fail(node, err, "only '~/' is expanded; give the whole path");
    if (*path)
        replace(path, **path == '~' ? path_join(home(), *path + 2) : path_join(folder, *path));
    return 0;
}

static int read_login_files(struct site *site, const struct yaml_node *list, struct error *err)
{
    struct yaml_node_span items = yaml_node_items(list);

    if (list && list->kind != NODE_NULL)
        strv_clear(&site->login_files);
    VEC_EACH (item, &items) {
        AUTO_FREE char *path = NULL;

        if (yaml_node_scalar(item, err) < 0 || read_path(site, item, &path, err) < 0)
            return -1;
        if (access(path, R_OK) < 0)
            return yaml_node_fail(item, err, "cannot read '%s': %s", path, strerror(errno));
        strv_push(&site->login_files, path);
    }
    return 0;
}

static int read_pass_env(struct site *site, const struct yaml_node *list, struct error *err)
{
    if (yaml_node_list(list, &site->pass_env, err) < 0)
        return -1;
    VEC_EACH (name, &site->pass_env) {
        AUTO_FREE char *plain = xstrdup(*name);

        for (char *wild = plain; (wild = strpbrk(wild, "*?"));)
            *wild = '_';
        if (!text_is_identifier(plain))
            return yaml_node_fail(list, err,
                                  "'%s' is not a variable's name, or a pattern such as "
                                  "PE_*",
                                  *name);
    }
    return 0;
}

static int read_github(struct site *site, const struct yaml_node *map, struct error *err)
{
    struct github_settings *github = &site->github;

    if (yaml_node_map(map, "token-file app-id key-file api-url server-url ca-file retry-time",
                      err) < 0 ||
        yaml_node_text(yaml_node_get(map, "api-url"), &github->api_url, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "server-url"), &github->server_url, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "app-id"), &github->app_id, err) < 0 ||
        read_duration(yaml_node_get(map, "retry-time"), &github->retry_time, err) < 0 ||
        read_path(site, yaml_node_get(map, "token-file"), &github->token_file, err) < 0 ||
        read_path(site, yaml_node_get(map, "key-file"), &github->key_file, err) < 0 ||
        read_path(site, yaml_node_get(map, "ca-file"), &github->ca_file, err) < 0)
        return -1;
    if (!github->app_id != !github->key_file)
        return yaml_node_fail(map, err, "a GitHub App needs both 'app-id' and 'key-file'");
    return 0;
}

static bool is_repository_name(const char *name)
{
    AUTO_FREE char *copy = xstrdup(name);
    char *rest = copy;
    const char *owner = strsep(&rest, "/");
    AUTO_FREE char *joined = xasprintf("%s_%s", owner, rest ? rest : "");
    AUTO_FREE char *slug = text_slug(joined);

    return *owner && rest && rest[strspn(rest, ".")] && strcmp(slug, joined) == 0;
}

static int read_reporting(struct repository *repository, const struct yaml_node *map,
                          struct error *err)
{
    const struct yaml_node *publish = yaml_node_get(map, "publish");
    long comment = UNKNOWN;

    repository->publishes = true;
    if (yaml_node_choice(yaml_node_get(map, "comment"), "never on-failure", &comment, err) < 0)
        return -1;
    repository->comments = comment == 1;
    return yaml_node_is_empty(publish) ? 0 : yaml_node_bool(publish, &repository->publishes, err);
}

static int read_secrets(const struct site *site, const struct yaml_node *map,
                        struct strmap *secrets, struct error *err)
{
    if (!map)
        return 0;
    if (yaml_node_map(map, NULL, err) < 0)
        return -1;
    VEC_EACH (entry, &map->children) {
        AUTO_FREE char *path = NULL;

        if (read_path(site, entry, &path, err) < 0)
            return -1;
        if (!path || !text_is_identifier(entry->key))
            return yaml_node_fail(entry, err,
                                  "expected a variable's name and the file with its value, as in "
                                  "HF_TOKEN: ~/.secrets/hf");
        strmap_set(secrets, entry->key, path);
    }
    return 0;
}

static int read_repositories(struct site *site, const struct yaml_node *map, struct error *err)
{
    if (!map)
        return 0;
    if (yaml_node_map(map, NULL, err) < 0)
        return -1;
    VEC_EACH (entry, &map->children) {
        struct repository *repository = VEC_PUSH(&site->repositories);

        repository->name = xstrdup(entry->key);
        if (!is_repository_name(entry->key))
            return yaml_node_fail(entry, err, "a repository is named OWNER/NAME");
        if (yaml_node_map(entry,
                          "url branches secrets pull-requests tracking-issue comment publish",
                          err) < 0 ||
            yaml_node_text(yaml_node_get(entry, "url"), &repository->url, err) < 0 ||
            read_reporting(repository, entry, err) < 0 ||
            read_secrets(site, yaml_node_get(entry, "secrets"), &repository->secrets, err) < 0 ||
            branch_list_read(yaml_node_get(entry, "branches"), &repository->branches, err) < 0 ||
            yaml_node_bool(yaml_node_get(entry, "pull-requests"), &repository->pull_requests, err) <
                0 ||
            yaml_node_bool(yaml_node_get(entry, "tracking-issue"), &repository->nightly_issue,
                           err) < 0)
            return -1;
    }
    return 0;
}

static int read_name(struct site *site, const struct yaml_node *node, struct error *err)
{
    if (yaml_node_text(node, &site->name, err) < 0)
        return -1;
    return site->name && name_check(site->name, err) < 0 ? yaml_node_locate_error(node, err) : 0;
}

static int read_site(struct site *site, const struct yaml_node *root, struct error *err)
{
    static const char keys[] =
        "name defaults targets limits min-query-interval poll-interval "
        "file-delay avoid-failed-nodes container-runtime keep keep-workspace github "
        "repositories submit-busy controller-timeout login-files pass-env "
        "publish";
    long runtime = UNKNOWN;

    if (yaml_node_map(root, keys, err) < 0 ||
        read_name(site, yaml_node_get(root, "name"), err) < 0 ||
        layer_check(yaml_node_get(root, "defaults"), LAYER_DEFAULTS, err) < 0 ||
        layers_check(yaml_node_get(root, "targets"), LAYER_TARGET, err) < 0 ||
        read_limits(yaml_node_get(root, "limits"), &site->limits, err) < 0 ||
        read_interval(yaml_node_get(root, "min-query-interval"), &site->min_query_interval, err) <
            0 ||
        read_interval(yaml_node_get(root, "poll-interval"), &site->poll_interval, err) < 0 ||
        read_duration(yaml_node_get(root, "file-delay"), &site->file_delay, err) < 0 ||
        read_duration(yaml_node_get(root, "avoid-failed-nodes"), &site->avoid_failed_nodes, err) <
            0 ||
        read_duration(yaml_node_get(root, "controller-timeout"), &site->controller_timeout, err) <
            0 ||
        read_duration(yaml_node_get(root, "keep"), &site->keep, err) < 0 ||
        read_keep_workspace(yaml_node_get(root, "keep-workspace"), &site->keep_workspace, err) <
            0 ||
        yaml_node_choice(yaml_node_get(root, "container-runtime"), "apptainer pyxis", &runtime,
                         err) < 0 ||
        read_login_files(site, yaml_node_get(root, "login-files"), err) < 0 ||
        read_pass_env(site, yaml_node_get(root, "pass-env"), err) < 0 ||
        yaml_node_list(yaml_node_get(root, "submit-busy"), &site->submit_busy, err) < 0 ||
        publish_settings_read(&site->publish, yaml_node_get(root, "publish"), err) < 0 ||
        read_github(site, yaml_node_get(root, "github"), err) < 0)
        return -1;
    if (site->poll_interval < 0.01)
        return yaml_node_fail(yaml_node_get(root, "poll-interval"), err, "must be 10ms or more");
    site->layers->container_runtime = runtime == 1 ? RUNTIME_PYXIS : RUNTIME_APPTAINER;
    return read_repositories(site, yaml_node_get(root, "repositories"), err);
}

static bool in_sandbox(void)
{
    return text_or(getenv("SLURM_CI_SANDBOX"), NULL) != NULL;
}

int site_load_file(struct site *site, const char *path, struct error *err)
{
    AUTO(buf) struct buf text = {0};

    *site = (struct site){
        .limits = {UNKNOWN, UNKNOWN, UNKNOWN, NAN, NAN, LOG_LIMIT_DEFAULT, DEFAULT_PREPARES,
                   .jobs = UNKNOWN, .cache = UNKNOWN},
        .keep_workspace = {UNKNOWN, UNKNOWN},
        .poll_interval = 0.05,
        .file_delay = 90,
        .avoid_failed_nodes = 3600,
        .controller_timeout = 300,
        .github.retry_time = 60,
        .keep = 30 * 86400,
        .layers = xcalloc(1, sizeof(*site->layers)),
    };
    strv_push(&site->login_files, "/etc/profile");
    site->layers->in_sandbox = in_sandbox();
    if (!path)
        return 0;
    site->path = path_absolute(path);
    if (file_read(path, DOCUMENT_BYTES_MAX, &text, err) < 0)
        return -1;
    if (yaml_read(&site->layers->root, buf_text(&text), text.length, err) < 0 ||
        read_site(site, &site->layers->root, err) < 0)
        return fail_context(err, "cannot read '%s'", path);
    return 0;
}

int site_load(struct site *site, struct error *err)
{
    const char *named = text_or(getenv("SLURM_CI_CONFIG"), NULL);
    AUTO_FREE char *own = path_join(home(), ".config/slurm-ci/config.yml");
    AUTO_FREE char *installed = install_sysconf("slurm-ci/config.yml");

    /* The real cluster's accounts and partitions mean nothing in the sandbox. */
    if (named || in_sandbox())
        return site_load_file(site, named, err);
    return site_load_file(site,
                          file_exists(own)         ? own
                          : file_exists(installed) ? installed
                                                   : NULL,
                          err);
}

void site_targets(const struct site *site, struct strv *names)
{
    yaml_node_keys(yaml_node_get(&site->layers->root, "targets"), names);
}

const struct repository *site_repository(const struct site *site, const char *name)
{
    VEC_EACH (repository, &site->repositories)
        if (name && strcasecmp(repository->name, name) == 0)
            return repository;
    return NULL;
}

void site_clear(struct site *site)
{
    VEC_EACH (repository, &site->repositories) {
        free(repository->name);
        free(repository->url);
        strmap_clear(&repository->secrets);
        strv_clear(&repository->branches);
    }
    free(site->repositories.items);
    strv_clear(&site->login_files);
    strv_clear(&site->pass_env);
    strv_clear(&site->submit_busy);
    publish_settings_clear(&site->publish);
    free(site->github.api_url);
    free(site->github.server_url);
    free(site->github.token_file);
    free(site->github.app_id);
    free(site->github.key_file);
    free(site->github.ca_file);
    if (site->layers)
        yaml_node_clear(&site->layers->root);
    free(site->layers);
    free(site->path);
    free(site->name);
    *site = (struct site){0};
}
