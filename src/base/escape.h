/* Terminal escape sequences, as ECMA-48 defines them, read one byte at a time.
 *
 * A control sequence is ESC, '[', parameters and a final byte, as in ESC [ 1 ; 31 m. Any other is
 * ESC and a few bytes, as in ESC ( B. A byte that cannot belong to a sequence breaks it off. */
#pragma once

#include <stdbool.h>

enum {
    ESCAPE_BYTE = 0x1b,
    ESCAPE_C1_LEAD = 0xc2 /* the first byte of the controls U+0080 to U+009F in UTF-8 */
};

enum escape_part {
    ESCAPE_TEXT,        /* no part of a sequence */
    ESCAPE_START,       /* ESC */
    ESCAPE_BRACKET,     /* the '[' of a control sequence */
    ESCAPE_NUMBER,      /* a digit, ';' or ':' among its parameters */
    ESCAPE_MODIFIER,    /* any other byte among them, such as '?' */
    ESCAPE_FINAL,       /* its last byte */
    ESCAPE_OTHER,       /* a byte inside any other sequence */
    ESCAPE_OTHER_FINAL, /* the last byte of that */
};

/* What `byte` is, given what the byte before it was. Start with ESCAPE_TEXT. */
enum escape_part escape_next(enum escape_part before, unsigned char byte);
/* Whether the two bytes are a C1 control, which some terminals take for the start of a sequence. */
bool escape_is_c1(unsigned char first, unsigned char second);
