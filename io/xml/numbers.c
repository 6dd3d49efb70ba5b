#include "io/xml/numbers.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { LAST_EXACT_POWER = 22, EXACT_DIGITS = 15, LONG_DIGITS = 19 };
static const double power_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double shifted(double value, int places)
{
    if (abs(places) > LAST_EXACT_POWER)
        return value * pow(10, places);
    return places < 0 ? value / power_of_ten[-places] : value * power_of_ten[places];
}

char *lks_float_print(float value, char *out)
{
    if (signbit(value))
        *out++ = '-';
    double size = fabsf(value);
    if (size == 0) {
        *out = '0';
        return out + 1;
    }
    int exponent = (int)floor(ilogb(size) * (M_LN2 / M_LN10));
    exponent += shifted(size, 8 - exponent) >= 1e9 - 0.5;
    uint32_t digits = (uint32_t)lrint(shifted(size, 8 - exponent));
    for (int i = 9; i > 1; i--, digits /= 10)
        out[i] = (char)('0' + digits % 10);
    out[0] = (char)('0' + digits);
    out[1] = '.';
    out[10] = 'e';
    out[11] = exponent < 0 ? '-' : '+';
    out[12] = (char)('0' + abs(exponent) / 10);
    out[13] = (char)('0' + abs(exponent) % 10);
    return out + 14;
}

/* Appends a run of digits to *number, which may wrap, and returns how many there were. */
static int64_t take_digits(const char **at, uint64_t *number)
{
    const char *start = *at, *end = start;
    uint64_t sum = *number;
    for (; *end >= '0' && *end <= '9'; end++)
        sum = sum * 10 + (uint64_t)(*end - '0');
    *at = end;
    *number = sum;
    return end - start;
}

static bool take_sign(const char **at)
{
    bool negative = **at == '-';
    *at += negative || **at == '+';
    return negative;
}

/* A long double holds 19 digits. Its result is rounded twice, which is wrong only next to a tie; then this is false. */
static bool shift_long(uint64_t mantissa, int places, double *value)
{
    long double power = power_of_ten[abs(places)], near = places < 0 ? mantissa / power : mantissa * power;
    *value = (double)(near * (1 + 0x1p-62L));
    return LDBL_MANT_DIG >= 64 && *value == (double)(near * (1 - 0x1p-62L));
}

const char *lks_decimal_scan(const char *text, double *value)
{
    const char *at = text;
    uint64_t mantissa = 0, exponent = 0;
    bool negative = take_sign(&at), shrinks = false;
    int64_t whole = take_digits(&at, &mantissa), decimals = 0, exponent_digits = 0;
    if (*at == '.') {
        at++;
        decimals = take_digits(&at, &mantissa);
    }
    if (*at == 'e' || *at == 'E') {
        at++;
        shrinks = take_sign(&at);
        if ((exponent_digits = take_digits(&at, &exponent)) == 0)
            return nullptr;
    }
    if (whole + decimals == 0)
        return nullptr;
    int64_t digits = whole + decimals;
    bool brief = digits <= LONG_DIGITS && exponent_digits <= 3;
    int places = brief ? (shrinks ? -(int)exponent : (int)exponent) - (int)decimals : 0;
    brief = brief && abs(places) <= LAST_EXACT_POWER;
    /* One operation on two exact doubles is correctly rounded. */
    if (brief && digits <= EXACT_DIGITS)
        *value = shifted((double)mantissa, places);
    else if (!brief || !shift_long(mantissa, places, value))
        *value = strtod(text, nullptr);
    *value = copysign(*value, negative ? -1 : 1);
    return at;
}
