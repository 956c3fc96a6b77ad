#include "checks/number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "plan/variable.h"

#define DIGITS "0123456789"
#define BLANKS " \t"

static const char *after_sign(const char *text)
{
    return text + (*text == '+' || *text == '-');
}

double number_parse(const char *text)
{
    const char *start = text + strspn(text, BLANKS);
    const char *at = after_sign(start);
    size_t whole = strspn(at, DIGITS);
    bool point = at[whole] == '.';
    size_t fraction = point ? strspn(at + whole + 1, DIGITS) : 0;
    const char *mantissa_end = at + whole + point + fraction;

    if (!whole && !fraction)
        return NAN;

    bool letter = *mantissa_end && strchr("eEdDqQ", *mantissa_end);
    const char *exponent = mantissa_end + letter;
    size_t digits = strspn(after_sign(exponent), DIGITS);
    const char *end = after_sign(exponent) + digits;

    /* Fortran drops the letter to make room for a third digit, and never otherwise. */
    if (letter ? !digits : end > exponent && !(point && digits >= 3))
        return NAN;
    if (end[strspn(end, BLANKS)])
        return NAN;

    AUTO_FREE char *plain = xasprintf("%.*se%s", (int)(mantissa_end - start), start, exponent);
    errno = 0;
    double value = strtod(plain, NULL);
    /* Quadruple precision goes below a double's range, and that must not pass for zero. */
    if (errno == ERANGE && value == 0)
        return copysign(DBL_TRUE_MIN, value);
    return isfinite(value) ? value : NAN;
}

static char *expand(const char *key, const char *bound, const struct strmap *variables,
                    struct error *err)
{
    AUTO(strv) struct strv names = {0};

    variable_names(bound, &names);
    VEC_EACH (name, &names) {
        if (!variables || !text_or(strmap_get(variables, *name), NULL)) {
            fail(err, "'%s' needs $%s, which is not set in the step's environment", key, *name);
            return NULL;
        }
    }
    AUTO_FREE char *text = variable_expand(bound, variables, "");
    return text_line(text, 400);
}

int bound_number(const char *key, const char *bound, const struct strmap *variables, double *value,
                 struct error *err)
{
    *value = NAN;
    if (!bound)
        return 0;

    AUTO_FREE char *text = expand(key, bound, variables, err);
    if (!text)
        return -1;
    *value = number_parse(text);
    return isnan(*value) ? fail(err, "'%s' is '%s', which is not a number", key, text) : 0;
}

int bound_count(const char *key, const char *bound, const struct strmap *variables, long *value,
                struct error *err)
{
    *value = UNKNOWN;
    if (!bound)
        return 0;

    AUTO_FREE char *text = expand(key, bound, variables, err);
    if (!text)
        return -1;
    *value = text_count(text_trim(text));
    return *value == UNKNOWN ? fail(err, "'%s' is '%s', which is not a whole number", key, text)
                             : 0;
}
