// Prints one core's multiply-adds a second in each number format that it has, as JSON.
// With any argument it keeps to AVX2. Off x86-64 it knows no format.
#include <stdio.h>
#include <time.h>

#if defined(__x86_64__)
static double get_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Repeats `code` on twelve independent registers \r, enough to hide its latency. Registers 14 and 15 are its
// inputs, and 12 and 13 are spare. Each repeat does `terms` multiply-adds.
#define MEASURE(format, terms, code)                                                                      \
    do {                                                                                                  \
        double best = 1e9;                                                                                \
        for (int attempt = 0; attempt < 20; attempt++) {                                                  \
            long rounds = 2000000;                                                                        \
            double start = get_seconds();                                                                         \
            __asm__ volatile("vzeroall; 1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11\n" code "\n.endr\n"          \
                             "dec %0; jnz 1b; vzeroupper"                                                 \
                             : "+r"(rounds)::"cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", \
                               "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"); \
            double seconds = get_seconds() - start;                                                               \
            best = seconds < best ? seconds : best;                                                       \
        }                                                                                                 \
        printf("%s\"%s\": %.4g", formats++ ? ", " : "", format, 2000000.0 * 12 * terms / best);           \
    } while (0)
#endif

int main(int argc, char **argv) {
    printf("{");
#if defined(__x86_64__)
    int formats = 0;
    int avx2_only = argc > 1;
    if (!avx2_only && __builtin_cpu_supports("avx512vnni")) {
        MEASURE("f32", 16, "vfmadd231ps %%zmm14, %%zmm15, %%zmm\\r");
        MEASURE("int8", 64, "vpdpbusd %%zmm14, %%zmm15, %%zmm\\r");
    } else if (__builtin_cpu_supports("avx2")) {
        MEASURE("f32", 8, "vfmadd231ps %%ymm14, %%ymm15, %%ymm\\r");
        if (!avx2_only && __builtin_cpu_supports("avxvnni"))
            MEASURE("int8", 32, "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\r");
        else
            MEASURE("int8", 64,
                    "vpmaddubsw %%ymm14, %%ymm15, %%ymm13; vpmaddubsw %%ymm15, %%ymm14, %%ymm12;"
                    "vpaddw %%ymm12, %%ymm13, %%ymm13; vpmaddwd %%ymm14, %%ymm13, %%ymm13;"
                    "vpaddd %%ymm13, %%ymm\\r, %%ymm\\r");
    }
#endif
    puts("}");
}
