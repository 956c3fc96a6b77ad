/* Finding a line's kind. Most lines have none, and a log may have many millions. So each pattern
 * has a key, its longest run of plain characters, and is tried only on a line that has the key. One
 * pass over the line finds all keys, by a hash of their last four bytes. A pattern with no such
 * key is tried on the lines that end as it does. */
#include <ctype.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "checks/cause_kinds.h"

enum {
    HASH_BITS = 15,
    PATTERNS_MAX = 255,
    DIGITS_MAX = 18
};

struct pattern {
    const struct kind *kind;
    const char *text;
    const char *key;
    size_t key_length;
    uint8_t next; /* in its list */
};

/* In the table's order, from 1. */
static struct pattern patterns[PATTERNS_MAX + 1];
static uint8_t first_with_hash[1 << HASH_BITS];
static uint8_t first_with_end[UINT8_MAX + 1];

static unsigned hash_before(const char *end)
{
    uint32_t word;

    memcpy(&word, end - sizeof(word), sizeof(word));
    return word * 2654435761U >> (32 - HASH_BITS);
}

static void choose_key(struct pattern *pattern)
{
    for (const char *at = pattern->text + (*pattern->text == '^'); *at;) {
        size_t length = strcspn(at, "%$");

        if (length > pattern->key_length) {
            pattern->key = at;
            pattern->key_length = length;
        }
        at += length ? length : 1 + (*at == '%');
    }
}

static uint8_t *list_for(const struct pattern *pattern)
{
    if (pattern->key_length >= sizeof(uint32_t))
        return &first_with_hash[hash_before(pattern->key + pattern->key_length)];
    if (!text_ends(pattern->text, "$"))
        abort();
    return &first_with_end[(uint8_t)pattern->text[strlen(pattern->text) - 2]];
}

static void index_patterns(void)
{
    size_t count = 0;

    for (const struct kind *kind = kinds; kind->patterns; kind++) {
        for (const char *const *text = kind->patterns; *text; text++) {
            struct pattern pattern = {kind, *text};

            if (++count > PATTERNS_MAX)
                abort();
            choose_key(&pattern);
            pattern.next = *list_for(&pattern);
            *list_for(&pattern) = (uint8_t)count;
            patterns[count] = pattern;
        }
    }
}

struct cursor {
    const char *pattern;
    const char *line;
    struct kind_part *part; /* the next to fill */
};

/* Moves past what the pattern has up to its next %s, if the line has that just here. */
static bool match_piece(struct cursor *cursor)
{
    struct cursor at = *cursor;

    for (; *at.pattern && (at.pattern[0] != '%' || at.pattern[1] != 's'); at.pattern++) {
        const char *start = at.line;

        if (*at.pattern == '$') {
            if (*at.line)
                return false;
        } else if (*at.pattern != '%') {
            if (*at.line++ != *at.pattern)
                return false;
        } else if (*++at.pattern == 'a') {
            if (strchr("0123456789+-. ", *at.line++))
                return false;
        } else {
            while (isdigit((unsigned char)*at.line) && at.line - start < DIGITS_MAX)
                at.line++;
            if (at.line == start)
                return false;
            *at.part++ = (struct kind_part){start, (size_t)(at.line - start)};
        }
    }
    *cursor = at;
    return true;
}

/* Takes the first place for the piece and never goes back, which keeps the time linear. Returns
 * that place, or NULL. */
static const char *find_piece(struct cursor *cursor)
{
    for (;; cursor->line++) {
        if (!strchr("%$", *cursor->pattern))
            cursor->line = strchrnul(cursor->line, *cursor->pattern);

        const char *start = cursor->line;
        if (match_piece(cursor))
            return start;
        if (!*start)
            return NULL;
    }
}

static bool matches(struct kind_match *match, const char *pattern, const char *line, bool whole)
{
    bool anchored = *pattern == '^';
    struct cursor cursor = {pattern + anchored, line, match->parts};

    if (anchored ? !whole || !match_piece(&cursor) : !find_piece(&cursor))
        return false;
    while (*cursor.pattern) {
        struct kind_part *part = cursor.part++;

        part->start = cursor.line;
        cursor.pattern += strlen("%s");
        const char *end = find_piece(&cursor);
        if (!end)
            return false;
        part->length = (size_t)(end - part->start);
    }
    return true;
}

struct hunt {
    const char *line;
    bool whole;
    uint64_t tried[(PATTERNS_MAX + 1) / 64];
    unsigned best; /* the pattern that `match` is of */
    struct kind_match *match;
};

/* Each pattern once, and none that comes after one that has matched. */
static void try_pattern(struct hunt *hunt, unsigned index, const char *key)
{
    uint64_t bit = UINT64_C(1) << index % 64;

    if (index >= hunt->best || hunt->tried[index / 64] & bit)
        return;
    hunt->tried[index / 64] |= bit;

    struct kind_match found = {patterns[index].kind, key};
    if (matches(&found, patterns[index].text, hunt->line, hunt->whole)) {
        *hunt->match = found;
        hunt->best = index;
    }
}

void kind_find(struct kind_match *match, const char *line, size_t length, bool whole)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct hunt hunt = {line, whole, .best = PATTERNS_MAX + 1, .match = match};

    pthread_once(&once, index_patterns);
    for (size_t end = sizeof(uint32_t); end <= length; end++) {
        for (unsigned i = first_with_hash[hash_before(line + end)]; i; i = patterns[i].next) {
            size_t size = patterns[i].key_length;

            if (size <= end && memcmp(line + end - size, patterns[i].key, size) == 0)
                try_pattern(&hunt, i, line + end - size);
        }
    }
    for (unsigned i = length ? first_with_end[(uint8_t)line[length - 1]] : 0; i;
         i = patterns[i].next)
        try_pattern(&hunt, i, line);
}

void kind_put_form(struct buf *out, const char *form, const struct kind_match *match)
{
    for (; *form; form++) {
        if (*form == '$') {
            const struct kind_part *part = &match->parts[*++form - '1'];
            AUTO_FREE char *text = xstrndup(part->start, part->length);

            buf_puts(out, text_trim(text));
        } else {
            buf_putc(out, *form);
        }
    }
}
