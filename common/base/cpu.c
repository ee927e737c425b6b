#include "common/base/cpu.h"

#include <stdlib.h>
#include <string.h>

static enum cpu_level level;
static bool slow_pext;

#if CPU_X86
static enum cpu_level probe(void)
{
    __builtin_cpu_init();
    slow_pext = __builtin_cpu_is("amdfam15h") || __builtin_cpu_is("amdfam17h");

    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
                      __builtin_cpu_supports("pclmul");
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (!avx2)
        return CPU_PLAIN;
    return avx512 ? CPU_AVX512 : CPU_AVX2;
}
#else
static enum cpu_level probe(void)
{
    return CPU_PLAIN;
}
#endif

/* Runs before main, so that threads only ever read the level. */
__attribute__((constructor)) static void choose_level(void)
{
    const char *wanted = getenv("TERAPIPE_CPU");
    if (wanted && strcmp(wanted, "plain") == 0)
        cpu_limit(CPU_PLAIN);
    else if (wanted && strcmp(wanted, "avx2") == 0)
        cpu_limit(CPU_AVX2);
    else
        cpu_limit(CPU_AVX512);
}

enum cpu_level cpu_level(void)
{
    return level;
}

void cpu_limit(enum cpu_level most)
{
    const enum cpu_level offered = probe();
    level = offered < most ? offered : most;
}

bool cpu_has_fast_pext(void)
{
    return level >= CPU_AVX2 && !slow_pext;
}
