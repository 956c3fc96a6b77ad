/* No file system says which process wrote a file, so this goes by what is left. A version of a file
 * that only one step found is that step's. Where steps found the same one, the names decide if they
 * all follow one rule, as results/0.xml and results/1.xml do for shards. Else the files are dealt
 * out so that each step has one; a step for which there may be none left is in doubt. */
#include "engine/report_owners.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

/* A file as one step found it. */
struct entry {
    size_t step;
    struct found_file *file;
    struct entry *version; /* the first entry with its path and stamp */
    size_t finders;        /* in that first entry: how many have that stamp */
    struct entry *taker;   /* the same: the one that it is dealt to */
    size_t visited;
};

struct step_state {
    VEC(struct entry *) shared; /* its entries that can be dealt out */
    bool has_own;
    bool in_doubt;
};

struct group {
    struct finder *const *finders;
    struct step_state *steps;
    struct entry *entries; /* sorted by path and stamp */
    size_t count;
};

static int by_path_and_start(const void *left, const void *right, void *finders)
{
    const struct entry *a = left, *b = right;
    struct finder *const *all = finders;
    int order = strcmp(a->file->path, b->file->path);

    return order ? order
                 : (all[a->step]->started > all[b->step]->started) -
                       (all[a->step]->started < all[b->step]->started);
}

static int by_version(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->file->path, b->file->path);

    if (!order)
        order = strcmp(a->file->stamp, b->file->stamp);
    return order ? order : (a->step > b->step) - (a->step < b->step);
}

static int by_group_and_version(const void *left, const void *right, void *finders)
{
    const struct entry *a = left, *b = right;
    struct finder *const *all = finders;
    int order =
        (all[a->step]->group > all[b->step]->group) - (all[a->step]->group < all[b->step]->group);

    return order ? order : by_version(a, b);
}

static size_t group_of(struct finder *const *finders, size_t step)
{
    while (finders[step]->group != step)
        step = finders[step]->group = finders[finders[step]->group]->group;
    return step;
}

static bool is_same_version(const struct entry *a, const struct entry *b)
{
    return text_same(a->file->path, b->file->path) && text_same(a->file->stamp, b->file->stamp);
}

static void link_steps(struct finder *const *finders, size_t a, size_t b)
{
    size_t group = group_of(finders, b);

    finders[group_of(finders, a)]->group = group;
}

/* Links the steps that found the same version of a file, or ran at the same time and found the same
 * path. A job can start a moment after the one that it needs, so the times get no slack. */
static void link_groups(const struct group *all, size_t steps)
{
    double ended = -INFINITY;

    qsort(all->entries, all->count, sizeof(*all->entries), by_version);
    for (const struct entry *entry = all->entries + 1; entry < all->entries + all->count; entry++)
        if (is_same_version(entry - 1, entry))
            link_steps(all->finders, entry->step, entry[-1].step);

    qsort_r(all->entries, all->count, sizeof(*all->entries), by_path_and_start,
            (void *)all->finders);
    for (size_t i = 0; i < all->count; i++) {
        const struct entry *entry = &all->entries[i];
        const struct finder *finder = all->finders[entry->step];

        if (i && text_same(entry[-1].file->path, entry->file->path) && finder->started <= ended)
            link_steps(all->finders, entry->step, entry[-1].step);
        else
            ended = -INFINITY;
        ended = fmax(ended, finder->ended);
    }
    for (size_t step = 0; step < steps; step++)
        all->finders[step]->group = group_of(all->finders, step);
}

/* As a whole run of letters or of digits; "shard07" has 7. */
static bool has_word(const char *name, const char *word)
{
    size_t length = word ? strlen(word) : 0;

    for (const char *at = name; length && (at = strcasestr(at, word)); at++) {
        int (*same_kind)(int) = isdigit((unsigned char)*word) ? isdigit : isalpha;
        const char *start = at;

        while (same_kind == isdigit && start > name && start[-1] == '0')
            start--;
        if (start > name && same_kind((unsigned char)start[-1]))
            continue;
        same_kind = isdigit((unsigned char)word[length - 1]) ? isdigit : isalpha;
        if (!same_kind((unsigned char)at[length]))
            return true;
    }
    return false;
}

static bool is_named(const struct group *group, const struct entry *entry, enum job_word word)
{
    const char *text = group->finders[entry->step]->words[word];

    /* Many tools put this in the name of every report, whichever job runs them. */
    if (text_same(text, "test") || text_same(text, "tests"))
        return false;
    return has_word(entry->file->path + entry->file->chosen_at, text);
}

static const struct entry *next_path(const struct group *group, const struct entry *first)
{
    const struct entry *entry = first;

    while (entry < group->entries + group->count && text_same(entry->file->path, first->file->path))
        entry++;
    return entry;
}

/* Whether each path is named after exactly one of the jobs that found it. */
static bool follows_rule(const struct group *group, enum job_word word)
{
    for (const struct entry *entry = group->entries; entry < group->entries + group->count;) {
        const struct finder *named = NULL;

        for (const struct entry *end = next_path(group, entry); entry < end; entry++) {
            if (!is_named(group, entry, word))
                continue;
            if (named && named->job != group->finders[entry->step]->job)
                return false;
            named = group->finders[entry->step];
        }
        if (!named)
            return false;
    }
    return true;
}

static void find_versions(const struct group *group)
{
    for (struct entry *entry = group->entries; entry < group->entries + group->count; entry++) {
        bool first = entry == group->entries || !is_same_version(entry - 1, entry);

        entry->version = first ? entry : entry[-1].version;
        entry->version->finders += first || entry[-1].step != entry->step;
    }
}

/* Finds the step a file, if need be by moving others to another of theirs. */
static bool deal_to(const struct group *group, size_t step, size_t round)
{
    for (int moves = 0; moves <= 1; moves++) {
        VEC_EACH (entry, &group->steps[step].shared) {
            struct entry *version = (*entry)->version;

            if (version->visited == round || (version->taker && !moves))
                continue;
            version->visited = round;
            if (!version->taker || deal_to(group, version->taker->step, round)) {
                version->taker = *entry;
                return true;
            }
        }
    }
    return false;
}

/* If one step goes without, any of those that it competes with could be the one that wrote none. */
static void deal(const struct group *group, size_t step)
{
    if (deal_to(group, step, step + 1))
        return;
    group->steps[step].in_doubt = true;
    for (const struct entry *entry = group->entries; entry < group->entries + group->count; entry++)
        if (entry->visited == step + 1)
            group->steps[entry->taker->step].in_doubt = true;
}

/* Whether a step that ended later found another version: ours may be that step's, half written. */
static bool was_rewritten(const struct group *group, const struct entry *entry)
{
    const struct finder *finder = group->finders[entry->step];
    const struct entry *other = entry;

    while (other > group->entries && text_same(other[-1].file->path, entry->file->path))
        other--;
    for (const struct entry *end = next_path(group, other); other < end; other++)
        if (other->version != entry->version && group->finders[other->step]->job != finder->job &&
            group->finders[other->step]->ended > finder->ended)
            return true;
    return false;
}

static enum ownership ownership_of(const struct group *group, struct entry *entry)
{
    const struct step_state *step = &group->steps[entry->step];
    struct entry *version = entry->version;

    if (version->finders == 1)
        return step->has_own && was_rewritten(group, entry) ? FILE_COUNTED_ELSEWHERE : FILE_OWN;
    if (entry->file->is_metric || step->in_doubt)
        return FILE_IN_DOUBT;
    if (!version->taker)
        version->taker = entry;
    return version->taker->step == entry->step ? FILE_COUNTED_HERE : FILE_COUNTED_ELSEWHERE;
}

static void decide_without_names(const struct group *group)
{
    struct entry *end = group->entries + group->count;
    VEC(size_t) waiting = {0};

    for (struct entry *entry = group->entries; entry < end; entry++) {
        struct step_state *step = &group->steps[entry->step];

        if (entry->version->finders == 1) {
            step->has_own |= !entry->file->is_metric && !was_rewritten(group, entry);
        } else if (!entry->file->is_metric) {
            if (!step->shared.count)
                *VEC_PUSH(&waiting) = entry->step;
            *VEC_PUSH(&step->shared) = entry;
        }
    }
    VEC_EACH (step, &waiting)
        if (!group->steps[*step].has_own)
            deal(group, *step);
    free(waiting.items);
    for (struct entry *entry = group->entries; entry < end; entry++)
        entry->file->ownership = ownership_of(group, entry);
}

static void decide_group(const struct group *group)
{
    find_versions(group);
    for (enum job_word word = 0; word < WORD_COUNT; word++) {
        if (!follows_rule(group, word))
            continue;
        for (struct entry *entry = group->entries; entry < group->entries + group->count; entry++)
            entry->file->ownership = is_named(group, entry, word) ? FILE_OWN : FILE_ANOTHERS;
        return;
    }
    decide_without_names(group);
}

void report_owners_decide(struct finder *const *finders, size_t count)
{
    VEC(struct entry) entries = {0};
    AUTO_FREE struct step_state *steps = xcalloc(count, sizeof(*steps));

    for (size_t step = 0; step < count; step++) {
        finders[step]->group = step;
        VEC_EACH (file, &finders[step]->files)
            *VEC_PUSH(&entries) = (struct entry){step, file};
    }
    if (!entries.count)
        return;
    link_groups(&(struct group){finders, steps, entries.items, entries.count}, count);
    qsort_r(entries.items, entries.count, sizeof(*entries.items), by_group_and_version,
            (void *)finders);
    for (size_t first = 0, last = 0; first < entries.count; first = last) {
        size_t group = finders[entries.items[first].step]->group;

        while (last < entries.count && finders[entries.items[last].step]->group == group)
            last++;
        decide_group(&(struct group){finders, steps, entries.items + first, last - first});
    }
    for (size_t step = 0; step < count; step++)
        free(steps[step].shared.items);
    free(entries.items);
}
