#include "plan/warning_signal.h"

#include <signal.h>
#include <string.h>

#include "base/text.h"

enum {
    STAND_IN = 64 /* SIGRTMAX; templates/job-pair.sh has it too */
};

/* The names that sbatch knows. */
static const struct {
    const char *name;
    int number;
    bool sent_as_is;
} signals[] = {
    {"HUP", SIGHUP, true},   {"INT", SIGINT, true},   {"QUIT", SIGQUIT, true},
    {"USR1", SIGUSR1, true}, {"USR2", SIGUSR2, true}, {"URG", SIGURG, true},
    {"XCPU", SIGXCPU, true}, {"ABRT", SIGABRT},       {"KILL", SIGKILL},
    {"ALRM", SIGALRM},       {"TERM", SIGTERM},       {"CHLD", SIGCHLD},
    {"PIPE", SIGPIPE},       {"CONT", SIGCONT},       {"STOP", SIGSTOP},
    {"TSTP", SIGTSTP},       {"TTIN", SIGTTIN},       {"TTOU", SIGTTOU},
};

/* A value is [R][B][:]SIGNAL[@SECONDS], in either case. */
static const char *after_flags(const char *value)
{
    value += strspn(value, "BRbr");
    return value + (*value == ':');
}

static bool has_flag(const char *value, const char *letters)
{
    return strcspn(value, letters) < strspn(value, "BRbr");
}

struct warning_signal warning_signal_parse(const char *value)
{
    const char *start = after_flags(text_or(value, ""));
    AUTO_FREE char *word = text_trim(xstrndup(start, strcspn(start, "@")));
    const char *name = word + (strncasecmp(word, "SIG", 3) == 0 ? 3 : 0);
    long number = text_count(word);
    bool sent_as_is = false;

    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (number == signals[i].number || strcasecmp(name, signals[i].name) == 0) {
            number = signals[i].number;
            sent_as_is = signals[i].sent_as_is;
        }
    }
    struct warning_signal warning = {0};
    if (number >= 1 && number <= STAND_IN)
        warning.wanted = (int)number;
    if (warning.wanted && has_flag(value, "Bb"))
        warning.sent = sent_as_is ? warning.wanted : STAND_IN;
    return warning;
}

char *warning_signal_for_sbatch(const char *value)
{
    if (warning_signal_parse(value).sent != STAND_IN)
        return xstrdup(value);
    return xasprintf("%.*s%d%s", (int)(after_flags(value) - value), value, STAND_IN,
                     value + strcspn(value, "@"));
}

char *warning_signal_repeated(const char *first, const char *second)
{
    bool reservation = has_flag(first, "Rr") || has_flag(second, "Rr");
    bool batch = has_flag(first, "Bb") || has_flag(second, "Bb");

    return xasprintf("%s%s%s%s", reservation ? "R" : "", batch ? "B" : "",
                     reservation || batch ? ":" : "", after_flags(second));
}
