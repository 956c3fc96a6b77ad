#include "result/verdict.h"

const char *const verdict_names[VERDICT_COUNT] = {
    [VERDICT_FAILED] = "failed",
    [VERDICT_OUT_OF_MEMORY] = "out_of_memory",
    [VERDICT_TIMEOUT] = "timeout",
    [VERDICT_CANCELLED] = "cancelled",
    [VERDICT_INFRASTRUCTURE] = "infrastructure",
    [VERDICT_PASSED] = "passed",
    [VERDICT_SKIPPED] = "skipped",
};

const char *verdict_word(enum verdict verdict)
{
    if (verdict_names[verdict])
        return verdict_names[verdict];
    return verdict == VERDICT_REFUSED ? "refused" : "unfinished";
}

bool verdict_is_bad(enum verdict verdict)
{
    return verdict >= VERDICT_REFUSED && verdict <= VERDICT_INFRASTRUCTURE;
}

bool verdict_blames_code(enum verdict verdict)
{
    return verdict >= VERDICT_FAILED && verdict <= VERDICT_TIMEOUT;
}

int verdict_exit_code(enum verdict verdict)
{
    static const int codes[VERDICT_COUNT] = {
        [VERDICT_NONE] = EXIT_INFRASTRUCTURE,
        [VERDICT_REFUSED] = EXIT_USAGE,
        [VERDICT_FAILED] = EXIT_EXPECTATION,
        [VERDICT_OUT_OF_MEMORY] = EXIT_OUT_OF_MEMORY,
        [VERDICT_TIMEOUT] = EXIT_TIMEOUT,
        [VERDICT_CANCELLED] = EXIT_CANCELLED,
        [VERDICT_INFRASTRUCTURE] = EXIT_INFRASTRUCTURE,
    };

    return codes[verdict];
}
