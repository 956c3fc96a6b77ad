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
#include "checks/cause_line.h"

enum {
    PART_MAX = 150,      /* of a case's name or a place */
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
    struct voice voices[VOICE_COUNT];
    struct log_lines lines;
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

/* Messages */

static char *compose(const struct reader *reader, const struct cause_line *line)
{
    const struct voice *voice = &reader->voices[line->voice];
    enum family family = line->match.kind->family;
    AUTO_FREE char *quoted = cause_quote(reader->workspace, line, CAUSE_MAX);
    char *text = xstrdup(voice->case_name);

    if (family && family == voice->family)
        cause_append(&text, ": ", voice->place);
    cause_append(&text, ": ", quoted);
    return text;
}

static void offer(struct reader *reader, const struct cause_line *line)
{
    const struct kind *kind = line->match.kind;
    struct voice *voice = &reader->voices[line->voice];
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
static bool continue_message(struct reader *reader, const struct cause_line *line)
{
    struct voice *voice = &reader->voices[line->voice];
    const struct kind *kind = line->match.kind;
    const char *text = cause_undecorated(line->text);

    if (voice->more-- <= 0 || !*text || !line->whole || text_starts(text, "Call Stack (") ||
        text_starts(text, "Saved host backtrace") ||
        (kind && (kind->role || kind->rank == RANK_ECHO || kind == voice->growing->kind))) {
        voice->more = 0;
        return false;
    }
    AUTO_FREE char *part = cause_shorten(reader->workspace, text, CAUSE_MAX);
    cause_append(&voice->growing->text, " ", part);
    return true;
}

/* Places */

static void remember_place(struct reader *reader, const struct cause_line *line)
{
    struct voice *voice = &reader->voices[line->voice];
    enum family family = line->match.kind->family;

    /* Of a traceback, the last frame that is the project's own. */
    if (family != FAMILY_PYTHON || voice->family != FAMILY_PYTHON ||
        !(strstr(line->text, "-packages/") || strstr(line->text, "/lib/python") ||
          strstr(line->text, ".pyx\"")))
        replace(&voice->place, cause_quote(reader->workspace, line, PART_MAX));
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
static bool is_source_code(const struct cause_line *line, enum family family)
{
    const char *after_number = line->text + strspn(line->text, "0123456789");

    if (family == FAMILY_PYTHON || family == FAMILY_PYTEST)
        return line->indented || *line->text == '>';
    return text_starts(after_number, " | ") || text_starts(line->text, "+ ");
}

static void take_candidate(struct reader *reader, struct cause_line *line)
{
    /* How many lines there may be from a place to its error. */
    static const long reach[] = {[FAMILY_FORTRAN] = 8, [FAMILY_PYTHON] = 50, [FAMILY_PYTEST] = 999};
    struct voice *voice = &reader->voices[line->voice];
    const struct kind *kind = line->match.kind;

    if (++voice->lines_since_place > reach[voice->family])
        voice->family = FAMILY_NONE;
    if ((!kind && !voice->family) || is_source_code(line, voice->family))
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
        cause_append(&voice->in_case.text, ": ", text_or(reader->test_ending, ""));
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

/* With -V a test's output comes before this line, under its number. With --output-on-failure it
 * comes after it, without a label. */
static void end_test(struct reader *reader, const struct cause_line *line, bool passed)
{
    struct voice *test = &reader->voices[cause_numbered_voice(line->match.parts[0].start)];
    struct voice *voice = &reader->voices[line->voice];

    abandon_case(reader, voice);
    voice->best.survivable &= !reader->test_ending;
    test->best.survivable = false;
    replace(&reader->test_ending, passed ? NULL : cause_quote(reader->workspace, line, PART_MAX));
    if (test != voice)
        end_voice(reader, test, passed);
    offer(reader, line);
}

static void take_line(struct reader *reader, struct cause_line *line)
{
    struct voice *voice = &reader->voices[line->voice];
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
        voice->case_name = cause_quote(reader->workspace, line, PART_MAX);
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

static void take(void *context, const struct log_lines *window)
{
    struct reader *reader = context;
    struct cause_line line;

    cause_line_read(&line, window);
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
