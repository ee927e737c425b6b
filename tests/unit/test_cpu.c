#include "common/base/cpu.h"

#include "tests/unit/suite.h"

START_TEST(a_limit_lowers_the_level_until_it_is_lifted)
{
    cpu_limit(CPU_AVX512);
    const enum cpu_level offered = cpu_level();

    cpu_limit(CPU_PLAIN);
    ck_assert_int_eq(cpu_level(), CPU_PLAIN);
    ck_assert(!cpu_has_fast_pext());

    cpu_limit(CPU_AVX2);
    ck_assert_int_eq(cpu_level(), min_u64(offered, CPU_AVX2));

    cpu_limit(CPU_AVX512);
    ck_assert_int_eq(cpu_level(), offered);
}
END_TEST

SUITE("cpu", a_limit_lowers_the_level_until_it_is_lifted)
