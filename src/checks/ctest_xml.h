/* CTest's own report, Testing/TAG/Test.xml, which `ctest -T Test` writes in every release. */
#pragma once

#include "checks/test_draft.h"
#include "checks/xml.h"

/* What the text of the open element is. */
enum ctest_field {
    CTEST_OTHER,
    CTEST_NAME,
    CTEST_SECONDS,
    CTEST_ENDING,
    CTEST_COMPLETION,
    CTEST_OUTPUT
};

/* All zeros is the state before the file. */
struct ctest_xml {
    bool has_testing; /* Build.xml and the others start like it, but lack this part */
    bool in_test;
    bool not_run;
    bool compressed;
    enum ctest_field field;
    struct buf text;
    size_t inflated; /* in the whole file */
};

void ctest_xml_start(struct ctest_xml *file, struct test_draft *draft, const struct xml_tag *tag);
void ctest_xml_text(struct ctest_xml *file, struct test_draft *draft, const char *bytes,
                    size_t length);
/* Returns whether that was the end of a test, which `draft` then holds. */
bool ctest_xml_end(struct ctest_xml *file, struct test_draft *draft, long depth);
void ctest_xml_clear(struct ctest_xml *file);

/* Whether ctest's reason for not running a test is one that it does not count as a failure. */
bool ctest_is_skip(const char *reason);
