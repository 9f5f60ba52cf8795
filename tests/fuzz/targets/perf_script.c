// The text of `perf script`, over two methods of process 100.
#include "diff/profile/profile.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/helpers/memory_file.h"

FUZZ(data, size)
{
    struct error error;
    struct code_map code = {0};
    for (uint64_t method = 1; method <= 2; method++)
        code_map_add(&code, (__typeof__(*code.placements.items)){.address = 0x7f0000000000 + method * 0x1000,
                                                                 .time = 5,
                                                                 .method = method,
                                                                 .size = 0x100,
                                                                 .process = 100});
    struct profile *profile = profile_read(memory_file(data, size), &code, &error);
    if (profile) {
        struct call_path contexts[4];
        profile_call_paths(profile, 1, 2, contexts, COUNT_OF(contexts));
        fuzz_require(profile_weight(profile, 1, 0, 0x100).samples == profile_method_weight(profile, 1).samples,
                     "a method's samples are those of its offsets");
        profile_free(profile);
    }
    code_map_free(&code);
    return 0;
}
