#include "cmd/doctor_findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/shape.h"
#include "base/text.h"

enum {
    FINDINGS_FORMAT = 1,
    TEXT_MAX = 2000
};

static const char *const health_names[] = {"ok", "skipped", "warning", "failed"};

#define SHAPE_OF struct finding
static const struct field finding_fields[] = {
    FIELD(TEXT, name),   FIELD(TEXT, subject), FIELD(ENUM, status, NAMES(health_names)),
    FIELD(TEXT, detail), FIELD(TEXT, cure),
};
static const struct shape finding_shape = SHAPE(finding_fields);
#undef SHAPE_OF

#define SHAPE_OF struct findings
static const struct field findings_fields[] = {
    FIELD(LONG, format),
    FIELD(BOOL, ok),
    FIELD(VEC, checks, .shape = &finding_shape),
};
static const struct shape findings_shape = SHAPE(findings_fields);
#undef SHAPE_OF

static void print_row(const char *status, const char *label, const char *text)
{
    AUTO_FREE char *row = xasprintf("%-8s %-22s %s", status, label, text);
    AUTO_FREE char *safe = text_inert(row, TEXT_MAX);

    puts(safe);
    fflush(stdout);
}

static void print_finding(const struct finding *finding)
{
    AUTO_FREE char *label = finding->subject ? xasprintf("%s (%s)", finding->name, finding->subject)
                                             : xstrdup(finding->name);

    print_row(health_names[finding->status], label, finding->detail);
    if (finding->cure) {
        AUTO_FREE char *cure = xasprintf("-> %s", finding->cure);

        print_row("", "", cure);
    }
}

void findings_add(struct findings *findings, const char *name, enum health status, const char *cure,
                  const char *format, ...)
{
    struct finding *finding = VEC_PUSH(&findings->checks);
    va_list args;

    va_start(args, format);
    char *detail = xvasprintf(format, args);
    va_end(args);
    *finding =
        (struct finding){xstrdup(name), xstrdup(findings->subject), status, detail, xstrdup(cure)};
    if (!findings->json)
        print_finding(finding);
}

bool findings_finish(struct findings *findings)
{
    size_t counts[COUNT_OF(health_names)] = {0};

    VEC_EACH (finding, &findings->checks)
        counts[finding->status]++;
    findings->format = FINDINGS_FORMAT;
    findings->ok = counts[HEALTH_FAILED] == 0;
    if (findings->json) {
        AUTO_FREE char *json = shape_format(&findings_shape, findings, SHAPE_PUBLIC);

        fputs(json, stdout);
    } else {
        printf("\n%zu ok, %zu failed, %zu with a warning, %zu skipped\n", counts[HEALTH_OK],
               counts[HEALTH_FAILED], counts[HEALTH_WARNING], counts[HEALTH_SKIPPED]);
    }
    return findings->ok;
}

int findings_parse(struct findings *findings, const char *json, struct error *err)
{
    return shape_parse(&findings_shape, findings, json, err);
}

void findings_clear(struct findings *findings)
{
    shape_clear(&findings_shape, findings);
}
