#include "base/escape.h"

enum escape_part escape_next(enum escape_part before, unsigned char byte)
{
    if (byte == ESCAPE_BYTE)
        return ESCAPE_START;
    if (byte < ' ' || byte > '~')
        return ESCAPE_TEXT;
    switch (before) {
    case ESCAPE_START:
    case ESCAPE_OTHER:
        if (byte == '[')
            return ESCAPE_BRACKET;
        return byte < '0' ? ESCAPE_OTHER : ESCAPE_OTHER_FINAL;
    case ESCAPE_BRACKET:
    case ESCAPE_NUMBER:
    case ESCAPE_MODIFIER:
        if (byte >= '@')
            return ESCAPE_FINAL;
        return byte >= '0' && byte <= ';' ? ESCAPE_NUMBER : ESCAPE_MODIFIER;
    default:
        return ESCAPE_TEXT;
    }
}

bool escape_is_c1(unsigned char first, unsigned char second)
{
    return first == ESCAPE_C1_LEAD && second >= 0x80 && second < 0xa0;
}
