// Prints the CPU time of the verdict on a typical method, and of listing and aligning very large ones.
#include "diff/listing/alignment.h"
#include "diff/relocation/relocation.h"
#include "diff/verdict.h"
#include "support/random.h"
#include "tests/unit/helpers/outputs.h"

#include <stdio.h>
#include <time.h>

#define CODE UINT64_C(0x40000000)

enum {
    ROUNDS = 200000,
    INSTRUCTIONS = 100000,
};

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

// 300 bytes of x64, with 10 calls that are all out of range.
static struct output *typical_output(void)
{
    uint64_t seed = 1;
    struct output *output = random_output(ARCHITECTURE_X64, &seed);
    const char *piece = "e800000000 488b45f8 4885c0 7402 31c0 4883c428 8b4808 c5f877 4889c7 90";
    output->blocks.count = output->relocations.count = 0;
    const char *hex = "";
    for (uint32_t i = 0; i < 10; i++) {
        hex = arena_printf(&test_arena, "%s %s", hex, piece);
        add_relocation(output, 0, 30 * i + 1, RELOCATION_RELATIVE32, UINT64_C(0x7f0000000000) + 64 * i, 0);
    }
    add_block(output, BLOCK_HOT_CODE, CODE, hex);
    return output;
}

static void time_verdict(void)
{
    static const char *const names[] = {"relocate", "digest", "compare", "count instructions"};
    struct output *output = typical_output();
    struct arena arena = {0};
    struct error error;
    for (size_t job = 0; job < COUNT_OF(names); job++) {
        double start = cpu_seconds();
        for (int i = 0; i < ROUNDS; i++) {
            if (job == 0)
                output_relocate(output, NULL, &arena, &error);
            else if (job == 1)
                output_digest(output, &arena);
            else if (job == 2)
                outputs_compare(output, output, &arena);
            else
                output_instruction_count(output);
            arena_reset(&arena);
        }
        printf("%-20s %.2f us\n", names[job], (cpu_seconds() - start) * 1e6 / ROUNDS);
    }
    arena_free(&arena);
}

// An add or a subtract of 4 bytes, out of 128.
static uint32_t random_instruction(enum architecture architecture, uint64_t *seed)
{
    uint32_t subtract = (uint32_t)random_below(seed, 2);
    uint32_t reg = (uint32_t)random_below(seed, 8);
    uint32_t value = (uint32_t)random_below(seed, 8);
    if (architecture == ARCHITECTURE_X64)
        return 0xc08348 | (subtract * 0x28 | reg) << 16 | value << 24;
    if (architecture == ARCHITECTURE_ARM64)
        return 0x91000000 | subtract << 30 | value << 10 | reg;
    return 0xf100 | subtract * 0xa0 | value << 16 | reg << 24;
}

static struct output *large_output(enum architecture architecture, unsigned percent_changed)
{
    uint64_t seed = 1;
    uint64_t change_seed = 1000003;
    uint32_t *words = arena_new(&test_arena, uint32_t, INSTRUCTIONS + 1);
    uint32_t count = percent_changed != 0;
    words[0] = random_instruction(architecture, &change_seed);
    for (int i = 0; i < INSTRUCTIONS; i++) {
        uint32_t word = random_instruction(architecture, &seed);
        words[count++] =
            random_below(&change_seed, 100) < percent_changed ? random_instruction(architecture, &change_seed) : word;
    }
    struct output *output = output_of(architecture, CODE, "");
    output->blocks.items[0] = (struct block){BLOCK_HOT_CODE, 4 * count, 4 * count, CODE, (uint8_t *)words};
    return output;
}

static void time_alignment(enum architecture architecture, unsigned percent_changed)
{
    struct output *base = large_output(architecture, 0);
    struct output *diff = large_output(architecture, percent_changed);
    double start = cpu_seconds();
    struct listing *listings[2] = {listed(base), listed(diff)};
    double middle = cpu_seconds();
    struct alignment *alignment = align_listings(listings[0], listings[1], &test_arena);
    printf("%-5s %3u%% changed: list both %.2f s, align %.2f s, %zu hunks\n", architecture_name(architecture),
           percent_changed, middle - start, cpu_seconds() - middle, alignment->hunks.count);
    arena_free(&test_arena);
}

int main(void)
{
    static const unsigned percents[] = {1, 30, 100};
    time_verdict();
    for (enum architecture architecture = ARCHITECTURE_X64; architecture < ARCHITECTURE_COUNT; architecture++)
        for (size_t i = 0; i < COUNT_OF(percents); i++)
            time_alignment(architecture, percents[i]);
    return 0;
}
