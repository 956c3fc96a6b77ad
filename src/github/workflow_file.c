#include "github/workflow_file.h"

#include <string.h>

#include "base/text.h"
#include "git/commits.h"
#include "plan/yaml_read.h"

/* The variable is OWNER/NAME/PATH@REF. */
static char *own_path(void)
{
    const char *at = text_or(getenv("GITHUB_WORKFLOW_REF"), "");

    for (int i = 0; at && i < 2; i++)
        if ((at = strchr(at, '/')))
            at++;
    return at ? xstrndup(at, strcspn(at, "@")) : NULL;
}

static bool lists(const struct yaml_node *list, const char *word)
{
    struct yaml_node_span items = yaml_node_items(list);

    VEC_EACH (item, &items)
        if (text_same(item->text, word))
            return true;
    return false;
}

static bool has_type(const struct yaml_node *on, const char *name, const char *type)
{
    const struct yaml_node *event = yaml_node_get(on, name);
    const struct yaml_node *types = yaml_node_get(event, "types");

    if (types)
        return lists(types, type);
    return (event || lists(on, name)) && strstr("opened synchronize reopened", type);
}

bool workflow_file_watches(const char *type, const char *folder, const char *commit)
{
    AUTO_FREE char *path = own_path();
    AUTO_FREE char *text = path ? git_file_text(folder, commit, path, NULL) : NULL;
    AUTO(yaml_node) struct yaml_node root = {0};
    struct error why;

    if (!text || yaml_read(&root, text, strlen(text), &why) < 0)
        return false;
    const struct yaml_node *on = yaml_node_get(&root, "on");
    return has_type(on, "pull_request", type) || has_type(on, "pull_request_target", type);
}
