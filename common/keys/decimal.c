#include "common/keys/decimal.h"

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

/* 1.85 bits, and 3.33 for each digit. */
const uint8_t decimal_group_sizes[LANE_COUNT + 1] = {1, 1, 2, 2, 2, 3, 3, 4, 4,
                                                     4, 5, 5, 6, 6, 7, 7, 7};
