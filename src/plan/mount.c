#include "plan/mount.h"

#include <string.h>

#include "base/text.h"
#include "plan/variable.h"

static int check_path(const char *path, struct error *err)
{
    if (*path == '~' && path[1] && path[1] != '/')
        return fail(err, "only '~/' is expanded in '%s'; give the whole path", path);
    return variable_check(path, err);
}

int mount_parse(struct mount *mount, const char *text, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = copy;

    *mount = (struct mount){.read_only = text_ends(text, ":ro")};
    if (mount->read_only || text_ends(text, ":rw"))
        *strrchr(copy, ':') = '\0';
    mount->source = xstrdup(strsep(&rest, ":"));
    mount->destination = xstrdup(text_or(rest, NULL));
    if (!*mount->source || (mount->destination && (strchr(rest, ':') || !strchr("/$~", *rest))))
        return fail(err, "expected a mount as in /data, /data:ro or /data:/mnt/data:ro, found '%s'",
                    text);
    if (check_path(mount->source, err) < 0)
        return -1;
    return check_path(text_or(mount->destination, ""), err);
}

void mount_clear(struct mount *mount)
{
    free(mount->source);
    free(mount->destination);
    *mount = (struct mount){0};
}

int mounts_read(const struct yaml_node *node, struct strv *mounts, struct error *err)
{
    AUTO(strv) struct strv given = {0};

    if (yaml_node_list(node, &given, err) < 0)
        return -1;
    if (node && node->kind == NODE_NULL)
        strv_clear(mounts);
    VEC_EACH (text, &given) {
        AUTO(mount) struct mount mount = {0};

        if (mount_parse(&mount, *text, err) < 0)
            return yaml_node_locate_error(node, err);
        if (!strv_has(mounts, *text))
            strv_push(mounts, *text);
    }
    return 0;
}
