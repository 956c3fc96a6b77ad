#include "plan/site_publish.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/url_parts.h"
#include "plan/variable.h"

#define SAMPLE_RUN "20261225-114210-k3x9"

enum {
    TIMEOUT_DEFAULT = 5 * 60,
    URL_MAX = 500
};

void publish_variables(struct strmap *variables, const char *run, const char *repository,
                       const char *commit)
{
    strmap_set(variables, "SLURM_CI_RUN", run);
    strmap_set(variables, "SLURM_CI_REPOSITORY", text_or(repository, ""));
    strmap_set(variables, "SLURM_CI_COMMIT", text_or(commit, ""));
}

bool publish_url_is_valid(const char *url)
{
    if (!url || strlen(url) > URL_MAX ||
        (!text_starts(url, "https://") && !text_starts(url, "http://")))
        return false;
    for (const unsigned char *c = (const unsigned char *)url; *c; c++)
        if (*c >= 0x80 || !(isalnum(*c) || strchr("-._~:/%+,=@[]", *c)))
            return false;
    struct url_parts parts = url_split(url);
    return parts.user == parts.host && parts.host != parts.port;
}

static int check_url(const char *url, struct error *err)
{
    AUTO(strmap) struct strmap variables = {0};

    publish_variables(&variables, SAMPLE_RUN, "owner/name", "0123abcd");
    AUTO_FREE char *sample = variable_expand(url, &variables, "");
    if (!sample)
        return fail(err, "only $SLURM_CI_RUN, $SLURM_CI_REPOSITORY and $SLURM_CI_COMMIT can be "
                         "used here");
    if (!publish_url_is_valid(sample))
        return fail(err,
                    "expected an http or https address of at most %d bytes, without a user, a "
                    "query or a '#', and with %%XX for other characters",
                    URL_MAX);
    if (!strstr(url_split(sample).path, SAMPLE_RUN))
        return fail(err, "its path must have $SLURM_CI_RUN, so that each run has its own address");
    return 0;
}

int publish_settings_read(struct publish_settings *settings, const struct yaml_node *map,
                          struct error *err)
{
    const struct yaml_node *url = yaml_node_get(map, "url");
    const struct yaml_node *timeout = yaml_node_get(map, "timeout");

    settings->timeout = UNKNOWN;
    if (yaml_node_map(map, "run url timeout", err) < 0 ||
        yaml_node_text(yaml_node_get(map, "run"), &settings->run, err) < 0 ||
        yaml_node_text(url, &settings->url, err) < 0 ||
        yaml_node_duration(timeout, &settings->timeout, err) < 0)
        return -1;
    if (map && map->children.count && (!settings->run || !settings->url))
        return yaml_node_fail(map, err, "needs both 'run' and 'url'");
    if (settings->timeout == 0)
        return yaml_node_fail(timeout, err, "must be 1s or more");
    if (settings->timeout == UNKNOWN)
        settings->timeout = TIMEOUT_DEFAULT;
    return settings->url && check_url(settings->url, err) < 0 ? yaml_node_locate_error(url, err)
                                                              : 0;
}

void publish_settings_clear(struct publish_settings *settings)
{
    replace(&settings->run, NULL);
    replace(&settings->url, NULL);
}
