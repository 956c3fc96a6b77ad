/* Reading GitHub's JSON, where any member may be missing, null or of another type. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define AUTO_JSON __attribute__((cleanup(json_release)))
void json_release(json_t **json);

/* The value at a path of keys with dots between them, as in "head.repo.id", or NULL. */
json_t *json_at(const json_t *json, const char *path);
/* The string there, or NULL. */
const char *json_text_at(const json_t *json, const char *path);
/* The whole number there, also one written as a string, or UNKNOWN. */
long json_count_at(const json_t *json, const char *path);

/* Sets a member to text that is mended to be UTF-8. NULL sets nothing. */
void json_set_text(json_t *object, const char *key, const char *text);
/* The same, cut between two characters to at most `max` bytes. */
void json_set_cut(json_t *object, const char *key, const char *text, size_t max);
