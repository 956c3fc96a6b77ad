/* Ranks and parallel tests write into one log, so a line belongs to the voice that its label names.
 * A line of a known kind (cause_kinds.c) is a candidate, and the best one moves outwards:
 *
 *     a GoogleTest case  ->  a voice  ->  the log
 *
 * It is dropped on the way if its case passes, or the ctest test whose number is its label: tests
 * of error handling print errors. A voice also remembers what joins its lines into one message: the
 * place that came before an error, and how many lines may follow it. */
#include "checks/cause.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "checks/log_lines.h"

/* What tools draw before each line of a report. */
#define DECORATION "=*> "

enum {
    NUMBERED_VOICES = 256, /* beyond that, labels share one */
    NAMED_VOICES = 64,
    LABEL_MAX = 80,
    PART_MAX = 150,      /* of a case's name or a place */
    LEAD_MAX = 250,      /* of a line, before the words that it is known by */
    SURVIVED_AFTER = 100 /* lines without another candidate */
};

struct candidate {
    const struct kind *kind; /* NULL for none */
    long line;
    long last_echo;  /* the latest line that it has beaten */
    bool survivable; /* its kind is, and no failure has followed it yet */
    char *text;
};

struct voice {
    struct candidate best;
    struct candidate in_case;
    char *case_name; /* NULL outside a case */
    long case_line;

    struct candidate *growing; /* one of the two, while `more` lines may be added to it */
    int more;
    enum family family; /* of the place */
    char *place;
    long lines_since_place;
};

struct reader {
    const char *workspace;
    bool sanitizers_only;
    struct candidate best;
    char *test_ending; /* what ctest said of the last test, if that failed */
    struct voice voices[1 + NUMBERED_VOICES + NAMED_VOICES];
    struct log_lines lines;
};

/* A line, without its labels and indentation. */
struct line {
    struct voice *voice;
    long number;
    const char *text;
    bool indented;
    bool whole;              /* it has its start */
    struct kind_match match; /* `kind` is NULL for none */
};

/* Choosing between candidates */

static void candidate_clear(struct candidate *candidate)
{
    free(candidate->text);
    *candidate = (struct candidate){0};
}

/* Its rank as seen from a later line. An error that the program has long outlived counts for
 * little, and a mere complaint for nothing. */
static enum rank rank_at(const struct candidate *candidate, long line)
{
    if (!candidate->kind)
        return RANK_NONE;
    if (!candidate->survivable || line - candidate->last_echo <= SURVIVED_AFTER)
        return candidate->kind->rank;
    return candidate->kind->rank > RANK_COMPLAINT ? RANK_ECHO : RANK_NONE;
}

static bool beats_earlier(const struct candidate *later, const struct candidate *earlier)
{
    return later->kind->rank > rank_at(earlier, later->line);
}

/* Returns whether `rival` has taken the place of `held`. It is left empty either way. */
static bool contest(struct candidate *held, struct candidate *rival)
{
    if (!rival->kind)
        return false;
    bool wins = !held->kind || (rival->line >= held->line ? beats_earlier(rival, held)
                                                          : !beats_earlier(held, rival));
    if (wins) {
        free(held->text);
        *held = *rival;
        rival->text = NULL;
    } else if (rival->line - held->last_echo <= SURVIVED_AFTER) {
        held->last_echo = MAX(held->last_echo, rival->last_echo);
        held->survivable &= rival->survivable || rival->line < held->line;
    }
    candidate_clear(rival);
    return wins;
}

/* Quoting */

/* At most `max` bytes of it, with relative paths. */
static char *shorten(const struct reader *reader, const char *text, size_t max)
{
    size_t length = strlen(text_or(reader->workspace, ""));
    AUTO(buf) struct buf out = {0};

    for (const char *at = text; *at && out.length <= max; at++) {
        if (length > 1 && text_starts(at, reader->workspace) && at[length] == '/' &&
            (at == text || !isalnum((unsigned char)at[-1]) || at[-1] == 'I'))
            at += length;
        else
            buf_putc(&out, *at);
    }
    return text_trim(text_line(buf_text(&out), max));
}

/* A long line is cut only before our own words, and so not within a secret. */
static char *quote(const struct reader *reader, const struct line *line, size_t max)
{
    const struct kind_match *match = &line->match;
    size_t lead_max = LEAD_MAX + strlen(text_or(reader->workspace, ""));
    AUTO(buf) struct buf text = {0};

    if (match->kind->form)
        kind_put_form(&text, match->kind->form, match);
    else if (!line->whole || (size_t)(match->key - line->text) > lead_max)
        buf_printf(&text, "...%s", match->key);
    else
        buf_puts(&text, line->text + strspn(line->text, DECORATION));
    return shorten(reader, buf_text(&text), max);
}

static void append(char **text, const char *separator, const char *more)
{
    AUTO_FREE char *joined = xasprintf("%s%s%s", text_or(*text, ""),
                                       text_or(*text, NULL) && *more ? separator : "", more);

    replace(text, text_line(joined, CAUSE_MAX));
}

static char *compose(const struct reader *reader, const struct line *line)
{
    const struct voice *voice = line->voice;
    enum family family = line->match.kind->family;
    AUTO_FREE char *quoted = quote(reader, line, CAUSE_MAX);
    char *text = xstrdup(voice->case_name);

    if (family && family == voice->family)
        append(&text, ": ", voice->place);
    append(&text, ": ", quoted);
    return text;
}

static void offer(struct reader *reader, const struct line *line)
{
    const struct kind *kind = line->match.kind;
    struct voice *voice = line->voice;
    /* A sanitizer fails the program at its end, when the case has long passed. */
    struct candidate *held = voice->case_name && !kind->sanitizer ? &voice->in_case : &voice->best;
    struct candidate rival = {kind, line->number, line->number,
                              kind->survivable && !reader->sanitizers_only};

    if (kind->rank && contest(held, &rival)) {
        held->text = compose(reader, line);
        voice->growing = held;
        voice->more = kind->more;
    }
}

/* Adds the line to the message before it, if it is part of that. */
static bool continue_message(const struct reader *reader, const struct line *line)
{
    struct voice *voice = line->voice;
    const struct kind *kind = line->match.kind;
    const char *text = line->text + strspn(line->text, DECORATION);

    if (voice->more-- <= 0 || !*text || !line->whole || text_starts(text, "Call Stack (") ||
        text_starts(text, "Saved host backtrace") ||
        (kind && (kind->role || kind->rank == RANK_ECHO || kind == voice->growing->kind))) {
        voice->more = 0;
        return false;
    }
    AUTO_FREE char *part = shorten(reader, text, CAUSE_MAX);
    append(&voice->growing->text, " ", part);
    return true;
}

/* Places */

static void remember_place(const struct reader *reader, const struct line *line)
{
    struct voice *voice = line->voice;
    enum family family = line->match.kind->family;

    /* Of a traceback, the last frame that is the project's own. */
    if (family != FAMILY_PYTHON || voice->family != FAMILY_PYTHON ||
        !(strstr(line->text, "-packages/") || strstr(line->text, "/lib/python") ||
          strstr(line->text, ".pyx\"")))
        replace(&voice->place, quote(reader, line, PART_MAX));
    voice->family = family;
    voice->lines_since_place = 0;
}

/* As in "KeyError: 'x'" or "mesh.Diverged". */
static bool names_exception(const char *text)
{
    const char *name = text;
    size_t length;

    while ((length = text_identifier_length(name)) && name[length] == '.')
        name += length + 1;
    return length && (!name[length] || name[length] == ':') &&
           (name > text || isupper((unsigned char)*name));
}

/* A traceback and pytest's report show source code, which may have any words. */
static bool is_source_code(const struct line *line)
{
    enum family family = line->voice->family;
    const char *after_number = line->text + strspn(line->text, "0123456789");

    if (family == FAMILY_PYTHON || family == FAMILY_PYTEST)
        return line->indented || *line->text == '>';
    return text_starts(after_number, " | ") || text_starts(line->text, "+ ");
}

static void take_candidate(struct reader *reader, struct line *line)
{
    /* How many lines there may be from a place to its error. */
    static const long reach[] = {[FAMILY_FORTRAN] = 8, [FAMILY_PYTHON] = 50, [FAMILY_PYTEST] = 999};
    struct voice *voice = line->voice;
    const struct kind *kind = line->match.kind;

    if (++voice->lines_since_place > reach[voice->family])
        voice->family = FAMILY_NONE;
    if ((!kind && !voice->family) || is_source_code(line))
        return;
    bool ends_traceback = voice->family == FAMILY_PYTHON;
    if (ends_traceback && line->whole && names_exception(line->text) &&
        (!kind || kind->rank != RANK_ECHO))
        line->match = (struct kind_match){kind = &kind_of_exception, line->text};
    if (kind && (kind->family != FAMILY_PYTEST || voice->family == FAMILY_PYTEST))
        offer(reader, line);
    if (ends_traceback || (kind && kind->family == voice->family))
        voice->family = FAMILY_NONE;
}

/* Cases and tests */

static void end_case(struct voice *voice, bool passed)
{
    voice->in_case.survivable = false;
    if (!passed)
        contest(&voice->best, &voice->in_case);
    candidate_clear(&voice->in_case);
    replace(&voice->case_name, NULL);
    voice->more = 0;
}

static void abandon_case(const struct reader *reader, struct voice *voice)
{
    static const struct kind unfinished = {RANK_UNFINISHED};

    if (voice->case_name && (!voice->in_case.kind || voice->in_case.kind->rank <= RANK_TEST)) {
        replace(&voice->in_case.text, xasprintf("%s began and never ended", voice->case_name));
        append(&voice->in_case.text, ": ", text_or(reader->test_ending, ""));
        voice->in_case = (struct candidate){&unfinished, voice->case_line, voice->case_line,
                                            .text = voice->in_case.text};
    }
    end_case(voice, false);
}

static void end_voice(struct reader *reader, struct voice *voice, bool passed)
{
    abandon_case(reader, voice);
    if (!passed)
        contest(&reader->best, &voice->best);
    candidate_clear(&voice->best);
    free(voice->place);
    *voice = (struct voice){0};
}

static struct voice *numbered_voice(struct reader *reader, const char *digits)
{
    return &reader->voices[1 + strtoul(digits, NULL, 10) % NUMBERED_VOICES];
}

/* With -V a test's output comes before this line, under its number. With --output-on-failure it
 * comes after it, without a label. */
static void end_test(struct reader *reader, const struct line *line, bool passed)
{
    struct voice *test = numbered_voice(reader, line->match.parts[0].start);

    abandon_case(reader, line->voice);
    line->voice->best.survivable &= !reader->test_ending;
    test->best.survivable = false;
    replace(&reader->test_ending, passed ? NULL : quote(reader, line, PART_MAX));
    if (test != line->voice)
        end_voice(reader, test, passed);
    offer(reader, line);
}

static void take_line(struct reader *reader, struct line *line)
{
    struct voice *voice = line->voice;
    enum role role = line->match.kind ? line->match.kind->role : ROLE_CANDIDATE;
    struct candidate *held = voice->case_name ? &voice->in_case : &voice->best;

    switch (role) {
    case ROLE_CANDIDATE:
        take_candidate(reader, line);
        break;
    case ROLE_PLACE:
        remember_place(reader, line);
        break;
    case ROLE_CHAIN:
        if (held->kind == &kind_of_exception && held->last_echo == held->line)
            candidate_clear(held);
        break;
    case ROLE_CASE_BEGINS:
        /* Each rank of an MPI program may print the line. */
        end_case(voice, false);
        voice->case_name = quote(reader, line, PART_MAX);
        voice->case_line = line->number;
        break;
    case ROLE_CASE_PASSED:
    case ROLE_CASE_FAILED:
        /* Nor does another rank's pass undo a failure. */
        end_case(voice, role == ROLE_CASE_PASSED && !(held->kind && held->kind->fails_case));
        offer(reader, line);
        break;
    case ROLE_TEST_PASSED:
    case ROLE_TEST_FAILED:
        end_test(reader, line, role == ROLE_TEST_PASSED);
        break;
    }
}

/* Labels */

/* Of srun's and ctest's "3: ", Open MPI's "[1,3]<stderr>:" and "[host:99] ", Hydra's "[3] " and
 * torchrun's "[rank3]: "; else 0. */
static size_t label_length(const char *text)
{
    const char *at = text;

    if (*at == '[') {
        while (at - text < LABEL_MAX && *at && !strchr("] /", *at))
            at++;
        if (*at != ']' || !isdigit((unsigned char)at[-1]))
            return 0;
        at += 1 + (text_starts(at, "]<stderr>") || text_starts(at, "]<stdout>") ? 8 : 0);
        at += *at == ':';
        return (size_t)(at - text) + (*at == ' ' && at[-2] != '>');
    }
    while (*at == ' ')
        at++;
    if (!isdigit((unsigned char)*at))
        return 0;
    while (isdigit((unsigned char)*at))
        at++;
    return at[0] == ':' && at[1] == ' ' ? (size_t)(at + 2 - text) : 0;
}

static struct voice *voice_of(struct reader *reader, const char *label, size_t length)
{
    unsigned sum = 0;

    if (*label != '[')
        return numbered_voice(reader, label);
    for (size_t i = 0; i < length; i++)
        sum = sum * 31 + (unsigned char)label[i];
    return &reader->voices[1 + NUMBERED_VOICES + sum % NAMED_VOICES];
}

static void take(void *context, const struct log_lines *window)
{
    struct reader *reader = context;
    struct line line = {reader->voices, window->line_feeds + 1, window->text};

    line.whole = !window->continued;
    for (size_t length; line.whole && (length = label_length(line.text)); line.text += length)
        if (line.text == window->text)
            line.voice = voice_of(reader, line.text, length);
    for (; *line.text == ' ' || *line.text == '\t'; line.text++)
        line.indented = true;
    kind_find(&line.match, line.text, window->length - (size_t)(line.text - window->text),
              line.whole);
    if (continue_message(reader, &line))
        return;
    if (!reader->sanitizers_only)
        take_line(reader, &line);
    else if (line.match.kind && line.match.kind->sanitizer)
        offer(reader, &line);
}

static struct reader *reader_new(const char *workspace, bool sanitizers_only)
{
    struct reader *reader = xcalloc(1, sizeof(*reader));

    reader->workspace = workspace;
    reader->sanitizers_only = sanitizers_only;
    reader->lines.take = take;
    reader->lines.context = reader;
    return reader;
}

static enum rank reader_finish(struct reader *reader, struct cause *cause)
{
    for (size_t i = 0; i < COUNT_OF(reader->voices); i++)
        end_voice(reader, &reader->voices[i], false);

    bool found =
        text_or(reader->best.text, NULL) && rank_at(&reader->best, reader->lines.line_feeds);
    enum rank rank = found ? reader->best.kind->rank : RANK_NONE;
    if (rank) {
        cause->line = reader->best.line;
        replace(&cause->text, STEAL(reader->best.text));
    }
    free(reader->best.text);
    free(reader->test_ending);
    free(reader);
    return rank;
}

enum rank cause_in_text(struct cause *cause, const char *text, size_t length, const char *workspace)
{
    struct reader *reader = reader_new(workspace, false);

    log_lines_add(&reader->lines, text, length);
    log_lines_end(&reader->lines);
    return reader_finish(reader, cause);
}

/* What cannot be read has no cause. */
static enum rank read_log(struct cause *cause, const struct cause_source *source, int fd,
                          bool sanitizers_only)
{
    struct reader *reader = reader_new(source->workspace, sanitizers_only);

    log_lines_read(&reader->lines, &(struct masked_file){source->secrets, fd});
    enum rank rank = reader_finish(reader, cause);
    secrets_hide_in(source->secrets, &cause->text); /* one that a colour had split */
    return rank;
}

enum rank cause_in_log(struct cause *cause, const struct cause_source *source)
{
    AUTO_CLOSE int fd = file_open_untrusted(source->log);

    return fd < 0 ? RANK_NONE : read_log(cause, source, fd, false);
}

/* Every sanitizer's report has one of these; after a clean run, compute-sanitizer has them too, but
 * with a zero. */
static bool has_report(const char *bytes, size_t length)
{
    static const char *const signs[] = {"SUMMARY: ", " runtime error: "};
    const char *end = bytes + length;

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        size_t size = strlen(signs[i]);

        for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), signs[i], size));)
            if ((at += size) < end && *at != '0')
                return true;
    }
    return false;
}

enum rank cause_of_sanitizer(struct cause *cause, const struct cause_source *source)
{
    AUTO_CLOSE int fd = file_open_untrusted(source->log);
    const ssize_t overlap = 32;
    char bytes[64 * 1024];
    ssize_t length;

    for (off_t at = 0; (length = pread(fd, bytes, sizeof(bytes), at)) > 0; at += length - overlap) {
        if (has_report(bytes, (size_t)length))
            return read_log(cause, source, fd, true);
        if (length <= overlap)
            break;
    }
    return RANK_NONE;
}
