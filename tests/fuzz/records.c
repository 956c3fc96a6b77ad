/* What a job's script records, and the verdict that follows from it. */
#include "script/records.h"

#include <math.h>
#include <stdint.h>

#include "engine/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct step steps[] = {{.name = "build"}, {.name = "test", .timeout = 60}};
    struct job job = {.steps = {steps, COUNT_OF(steps)}};
    AUTO(records) struct records records;

    records_init(&records, COUNT_OF(steps));
    size_t used = records_parse(&records, (const char *)data, size / 2);
    records_parse(&records, (const char *)data + used, size - used);

    struct decision decision =
        verdict_decide(&(struct verdict_facts){.job = &job, .records = &records});
    bool green = !isnan(records.ended) && !records.steps.items[0].exit_code &&
                 !records.steps.items[1].exit_code;
    if ((decision.exit_code == 0 && !green) || decision.exit_code > 255 || !decision.reason)
        abort();
    free(decision.reason);
    return 0;
}
