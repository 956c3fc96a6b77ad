/* The bytes at each place of a text are summed up with two multiplications, and the sum is looked
 * up among those of the secrets' heads. Only where it is found is a digest taken. */
#include "base/secrets.h"

#include <ctype.h>
#include <endian.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/random.h"
#include "base/spellings.h"
#include "base/text.h"

#define CUT "..."

enum {
    HEAD_BYTES = 12,
    SLOT_BITS = 13,
    SPELLING_MAX = 16 * SECRET_BYTES_MAX
};

#define SHAPE_OF struct secret_digest
static const struct field line_fields[] = {
    FIELD(LONG, length),
    FIELD(LONG, head_sum),
    FIELD(TEXT, whole),
};
static const struct shape line_shape = SHAPE(line_fields);
#undef SHAPE_OF

#define SHAPE_OF struct secrets
static const struct field secrets_fields[] = {
    FIELD(TEXT, salt),
    FIELD(VEC, lines, .shape = &line_shape),
};
const struct shape secrets_shape = SHAPE(secrets_fields);
#undef SHAPE_OF

/* Of the first `count` of the HEAD_BYTES at `head`. It is stored, so it is the same on any host. */
static inline uint32_t sum_of(const char *head, size_t count)
{
    uint64_t low;
    uint32_t high;

    memcpy(&low, head, sizeof(low));
    memcpy(&high, head + sizeof(low), sizeof(high));
    low = le64toh(low) & (UINT64_MAX >> 8 * (8 - MIN(count, 8)));
    high = le32toh(high) & (uint32_t)((UINT64_C(1) << 8 * (MAX(count, 8) - 8)) - 1);
    return (uint32_t)(((low ^ low >> 32) * 0x9e3779b97f4a7c15 + high * 0xc2b2ae3d27d4eb4f) >> 32);
}

/* The same where only `count` bytes may be read. */
static uint32_t sum_of_few(const char *bytes, size_t count)
{
    char head[HEAD_BYTES] = {0};

    return sum_of(memcpy(head, bytes, count), count);
}

static char *salted(const struct secrets *secrets, const char *bytes, size_t length)
{
    struct digest digest = {0};

    digest_add(&digest, secrets->salt, strlen(secrets->salt));
    digest_add(&digest, bytes, length);
    return digest_finish(&digest);
}

static void add_spelling(struct secrets *secrets, const char *text)
{
    size_t length = strlen(text);
    struct secret_digest *line = shape_push(&line_shape, &secrets->lines);

    line->length = (long)length;
    line->head_sum = sum_of_few(text, MIN(length, HEAD_BYTES));
    line->whole = salted(secrets, text, length);
}

void secrets_add(struct secrets *secrets, const char *value, size_t least)
{
    AUTO(strv) struct strv lines = {0};
    AUTO(strv) struct strv all = {0};

    if (!secrets->salt)
        secrets->salt = random_token(16);
    strv_split(&lines, value, "\r\n");
    VEC_EACH (line, &lines)
        spellings_of_line(text_trim(*line), &all);
    spellings_in_base64(value, &all);
    strv_sort(&all);
    for (size_t i = 0; i < all.count; i++)
        if (strlen(all.items[i]) >= MAX(least, 1) &&
            (!i || !text_same(all.items[i], all.items[i - 1])))
            add_spelling(secrets, all.items[i]);
}

bool secrets_any(const struct secrets *secrets)
{
    return secrets && secrets->salt && secrets->lines.count;
}

void secrets_clear(struct secrets *secrets)
{
    shape_clear(&secrets_shape, secrets);
}

bool secret_has_token_prefix(const char *text)
{
    static const char *const starts[] = {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-"};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts(text, starts[i]))
            return true;
    return false;
}

/* It was read from a file, or sent by another host. */
static size_t length_of(const struct secret_digest *line)
{
    return (size_t)MIN(MAX(line->length, 1), SPELLING_MAX);
}

size_t secrets_reach(const struct secrets *secrets)
{
    size_t reach = 0;

    for (size_t i = 0; secrets_any(secrets) && i < secrets->lines.count; i++)
        reach = MAX(reach, length_of(&secrets->lines.items[i]) + HEAD_BYTES);
    return reach;
}

struct span {
    size_t from;
    size_t to;
};

struct scan {
    const struct secrets *secrets;
    const struct passage *passage;
    size_t end;          /* of what can be told so far */
    unsigned head_sizes; /* a bit for each that some line has */
    /* The lines by their sums, as chains of positions from 1. */
    uint32_t first[1 << SLOT_BITS];
    uint32_t *next;
    VEC(struct span) found;
};

static void scan_clear(struct scan *scan)
{
    free(scan->next);
    free(scan->found.items);
}

static void index_lines(struct scan *scan)
{
    size_t count = scan->secrets->lines.count;

    scan->next = xcalloc(count + 1, sizeof(*scan->next));
    for (uint32_t number = 1; number <= count; number++) {
        const struct secret_digest *line = &scan->secrets->lines.items[number - 1];
        uint32_t *first = &scan->first[(uint32_t)line->head_sum >> (32 - SLOT_BITS)];

        scan->head_sizes |= 1U << MIN(length_of(line), HEAD_BYTES);
        scan->next[number] = *first;
        *first = number;
    }
}

/* How many of the `most` bytes from `at` on are there, and on the same line. */
static size_t left_of_line(const struct passage *passage, size_t at, size_t most)
{
    size_t end = MIN(at + most, passage->length);
    size_t to = at;

    while (to < end && passage->bytes[to] != '\n' && passage->bytes[to] != '\r')
        to++;
    return to - at;
}

static bool splits_word(const struct passage *passage, size_t at)
{
    return at && at < passage->length && isalnum((unsigned char)passage->bytes[at - 1]) &&
           isalnum((unsigned char)passage->bytes[at]);
}

static bool is_line(const struct scan *scan, const struct secret_digest *line, size_t at)
{
    const struct passage *passage = scan->passage;
    size_t length = length_of(line);

    if (length > passage->length - at)
        return false;
    if (length < SECRET_BYTES_MIN &&
        (splits_word(passage, at) || splits_word(passage, at + length)))
        return false;
    AUTO_FREE char *digest = salted(scan->secrets, passage->bytes + at, length);
    return text_same(digest, line->whole);
}

/* The line's head is at `at`. Returns how much of the line is there if it is cut off, else 0. */
static size_t cut_length(struct scan *scan, const struct secret_digest *line, size_t at)
{
    const struct passage *passage = scan->passage;
    const char *start = passage->bytes + at;
    size_t length = length_of(line);
    size_t left = left_of_line(passage, at, length + strlen(CUT) - 1);
    const char *cut = length > HEAD_BYTES && left > HEAD_BYTES
                          ? memmem(start + HEAD_BYTES, left - HEAD_BYTES, CUT, strlen(CUT))
                          : NULL;
    bool at_end = at + left == passage->length;

    if (at_end && passage->goes_on)
        scan->end = MIN(scan->end, at);
    if (cut)
        return (size_t)(cut - start);
    return at_end && left < length ? left : 0;
}

static void try_sum(struct scan *scan, uint32_t sum, size_t size, size_t at)
{
    size_t whole = 0;
    size_t cut = 0;

    for (uint32_t n = scan->first[sum >> (32 - SLOT_BITS)]; n; n = scan->next[n]) {
        const struct secret_digest *line = &scan->secrets->lines.items[n - 1];

        if (line->head_sum != sum || MIN(length_of(line), HEAD_BYTES) != size)
            continue;
        bool is_whole = is_line(scan, line, at);
        size_t length = is_whole ? length_of(line) : cut_length(scan, line, at);
        size_t *longest = is_whole ? &whole : &cut;
        *longest = MAX(*longest, length);
    }
    if (whole || cut)
        *VEC_PUSH(&scan->found) = (struct span){at, at + (whole ? whole : cut)};
}

/* Looks for the lines whose heads have that size. */
static void find_heads(struct scan *scan, size_t size, size_t at)
{
    const struct passage *passage = scan->passage;
    const char *bytes = passage->bytes;
    size_t roomy = MIN(scan->end, passage->length - MIN(passage->length, HEAD_BYTES));

    for (; at < roomy; at++) {
        uint32_t sum = sum_of(bytes + at, size);

        if (scan->first[sum >> (32 - SLOT_BITS)])
            try_sum(scan, sum, size, at);
    }
    for (; at < scan->end; at++) {
        if (at + size <= passage->length)
            try_sum(scan, sum_of_few(bytes + at, size), size, at);
        else if (passage->goes_on && at + left_of_line(passage, at, size) == passage->length)
            scan->end = at;
    }
}

static int compare_spans(const void *a, const void *b)
{
    size_t first = ((const struct span *)a)->from;
    size_t second = ((const struct span *)b)->from;

    return (first > second) - (first < second);
}

/* Secrets that overlap get one mask. */
static size_t put_masked(const struct scan *scan, struct buf *out)
{
    const struct passage *passage = scan->passage;
    size_t end = MAX(scan->end, passage->from);
    size_t at = passage->from;

    VEC_EACH (span, &scan->found) {
        if (span->from >= end)
            break;
        if (span->from >= at) {
            buf_add(out, passage->bytes + at, span->from - at);
            buf_puts(out, passage->keeps_size ? "" : SECRET_MASK);
            at = span->from;
        }
        for (; at < MIN(span->to, end); at++)
            if (passage->keeps_size)
                buf_putc(out, '*');
    }
    buf_add(out, passage->bytes + at, end - at);
    return end;
}

size_t secrets_mask(const struct secrets *secrets, const struct passage *passage, struct buf *out)
{
    if (!secrets_any(secrets)) {
        buf_add(out, passage->bytes + passage->from, passage->to - passage->from);
        return passage->to;
    }
    AUTO(scan) struct scan scan = {secrets, passage, passage->to};
    size_t start = passage->from - MIN(passage->from, secrets_reach(secrets));

    index_lines(&scan);
    for (size_t size = 1; size <= HEAD_BYTES; size++)
        if (scan.head_sizes & 1U << size)
            find_heads(&scan, size, start);
    if (scan.found.count)
        qsort(scan.found.items, scan.found.count, sizeof(struct span), compare_spans);
    return put_masked(&scan, out);
}

char *secrets_hide(const struct secrets *secrets, const char *text)
{
    size_t length = strlen(text);
    struct buf out = {0};

    secrets_mask(secrets, &(struct passage){text, length, 0, length}, &out);
    return buf_take(&out);
}

void secrets_hide_in(const struct secrets *secrets, char **text)
{
    if (*text && secrets_any(secrets))
        replace(text, secrets_hide(secrets, *text));
}
