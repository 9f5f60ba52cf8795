// A perf map, and matching its lines to methods. The text also serves as a name that a JIT gave.
#include "diff/profile/perf_map.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/helpers/memory_file.h"

FUZZ(data, size)
{
    struct error error;
    struct perf_map map;
    struct known_methods known = {0};
    struct code_map code = {0};
    char *text = fuzz_text(data, size);
    known_methods_add(&known, "A.List`1[int]:Add(int):this", "Tier0", 0x2d, 1);
    known_methods_add(&known, text, "Tier1", 0x2d, 2);
    if (perf_map_read(&map, memory_file(data, size), &error)) {
        perf_map_place(&map, &known, &code);
        code_map_index(&code);
        code_map_find(&code, 42, 0x1000, 0);
    }
    code_map_free(&code);
    known_methods_free(&known);
    perf_map_free(&map);
    free(text);
    return 0;
}
