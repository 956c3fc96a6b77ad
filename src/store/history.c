#include "store/history.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

static char *entry_path(const struct store *store, const char *id)
{
    return store_path(store, STORE_HISTORY "/%s.json", id);
}

bool history_has(const struct store *store, const char *id)
{
    AUTO_FREE char *path = entry_path(store, id);

    return file_exists(path);
}

int history_add(const struct store *store, const struct result *result, struct error *err)
{
    AUTO_FREE char *path = entry_path(store, result->run);
    struct result entry = *result;

    /* A shell has a cost, but says nothing about its job or its commit. */
    if (text_same(entry.origin.trigger, TRIGGER_SHELL)) {
        entry.jobs.count = 0;
        shape_init(&origin_shape, &entry.origin);
        entry.origin.trigger = result->origin.trigger;
        entry.origin.repository = result->origin.repository;
        entry.origin.pull_request = result->origin.pull_request;
        entry.origin.sandbox = result->origin.sandbox;
    }
    if (store_make(store, STORE_HISTORY, err) < 0)
        return -1;
    return shape_claim(&result_shape, &entry, path, err) < 0 ? -1 : 0;
}

bool history_load(const struct store *store, const char *id, struct result *result)
{
    AUTO_FREE char *path = entry_path(store, id);

    return result_load(result, path, NULL) > 0;
}

int history_set_logs_url(const struct store *store, const char *id, const char *url,
                         struct error *err)
{
    AUTO_FREE char *path = entry_path(store, id);
    AUTO(result) struct result result = {0};

    if (!history_load(store, id, &result))
        return 0;
    replace(&result.logs_url, xstrdup(url));
    return shape_save(&result_shape, &result, path, err);
}

/* The jobs are an entry's last key, and inside a string its quotes would be escaped. */
static bool load_head(const struct store *store, const char *id, struct result *result)
{
    AUTO_FREE char *path = entry_path(store, id);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char text[4096];
    ssize_t got = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

    text[got > 0 ? got : 0] = '\0';
    char *jobs = strstr(text, ",\"jobs\":[");
    if (jobs) {
        memcpy(jobs, "}", 2);
        if (shape_parse(&result_shape, result, text, NULL) == 0 &&
            result->format == RESULT_FORMAT && result->run && result->verdict != VERDICT_NONE)
            return true;
    }
    return history_load(store, id, result);
}

int history_reader_open(struct history_reader *reader, const struct store *store, double since,
                        struct error *err)
{
    AUTO_FREE char *folder = store_path(store, STORE_HISTORY);

    *reader = (struct history_reader){store, since};
    if (dir_list(folder, &reader->names, err) < 0)
        return -1;
    reader->left = reader->names.count;
    return 0;
}

void history_reader_clear(struct history_reader *reader)
{
    strv_clear(&reader->names);
    reader->left = 0;
}

static bool next(struct history_reader *reader,
                 bool (*load)(const struct store *, const char *, struct result *),
                 struct result *result)
{
    while (reader->left) {
        const char *name = reader->names.items[--reader->left];
        AUTO_FREE char *id = xstrndup(name, strcspn(name, "."));

        if (run_id_time(id) < reader->since)
            reader->left = 0;
        else if (run_id_is_valid(id) && load(reader->store, id, result))
            return true;
    }
    return false;
}

bool history_next_head(struct history_reader *reader, struct result *result)
{
    return next(reader, load_head, result);
}

static int walk(const struct store *store, double since,
                bool (*load)(const struct store *, const char *, struct result *),
                bool (*visit)(struct result *, void *), void *context, struct error *err)
{
    AUTO(history_reader) struct history_reader reader = {0};
    AUTO(result) struct result result = {0};

    if (history_reader_open(&reader, store, since, err) < 0)
        return -1;
    while (next(&reader, load, &result) && visit(&result, context))
        result_clear(&result);
    return 0;
}

int history_each(const struct store *store, double since,
                 bool (*visit)(struct result *result, void *context), void *context,
                 struct error *err)
{
    return walk(store, since, history_load, visit, context, err);
}

int history_each_head(const struct store *store, double since,
                      bool (*visit)(struct result *result, void *context), void *context,
                      struct error *err)
{
    return walk(store, since, load_head, visit, context, err);
}

void history_trim(const struct store *store, double age)
{
    AUTO_FREE char *folder = store_path(store, STORE_HISTORY);
    AUTO(strv) struct strv names = {0};

    dir_list(folder, &names, NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *id = xstrndup(*name, strcspn(*name, "."));
        AUTO_FREE char *path = path_join(folder, *name);

        if (clock_wall() - run_id_time(id) < age)
            break;
        if (run_id_is_valid(id))
            unlink(path);
    }
}
