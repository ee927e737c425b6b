#include "common/keys/decimal.h"

/* Nine digits, and a bit that says whether more follow, fill four bytes. */
#define GROUP_DIGITS 9
#define GROUP_BYTES 4

const uint64_t decimal_powers[DECIMAL_WORD_DIGITS + 1] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

uint8_t *decimal_write_digits(uint8_t *out, struct decimal number, uint8_t flip)
{
    do {
        const uint64_t group = decimal_take(&number, GROUP_DIGITS);
        out = code_put(out, (2 * group + (number.count > 0)) ^ (uint64_t)(int8_t)flip, GROUP_BYTES);
    } while (number.count > 0);
    return out;
}

uint8_t *decimal_write_large(uint8_t *out, struct decimal number, uint8_t flip)
{
    out = code_put_sized(out, 0, (uint64_t)number.exponent, flip);
    return decimal_write_digits(out, number, flip);
}
