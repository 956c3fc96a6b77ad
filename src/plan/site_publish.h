/* The site file's `publish`: a command that puts a run's files on a web server. */
#pragma once

#include "base/strmap.h"
#include "plan/yaml_node.h"

struct publish_settings {
    char *run;    /* shell text; NULL where the site publishes nothing */
    char *url;    /* with the variables of publish_variables() */
    long timeout; /* seconds */
};

/* `map` may be NULL. */
int publish_settings_read(struct publish_settings *settings, const struct yaml_node *map,
                          struct error *err);
void publish_settings_clear(struct publish_settings *settings);

/* Sets what both the command and the address can use. All but `run` may be NULL. */
void publish_variables(struct strmap *variables, const char *run, const char *repository,
                       const char *commit);
/* Whether it is a plain http or https address, which can stand as it is in Markdown, in HTML and
 * before a '#'. Accepts NULL. */
bool publish_url_is_valid(const char *url);
