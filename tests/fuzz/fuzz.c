// Shared parts of the fuzz targets.
#include "tests/fuzz/fuzz.h"

#include "collections/tools/dump.h"
#include "jitiface/description/catalog.h"

#include <stdio.h>

void fuzz_require(bool holds, const char *what)
{
    if (holds)
        return;
    (void)fprintf(stderr, "this does not hold: %s\n", what);
    abort();
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = allocate_zeroed(size + 1, 1);
    copy_bytes(text, data, size);
    return text;
}

const struct process *fuzz_process(void)
{
    static struct process process = {.target = {ARCHITECTURE_X64, TARGET_OS_UNIX}, .jit_name = "libclrjit.so"};
    struct error error;
    for (const struct builtin_description *abi = builtin_abis; !process.interface && abi->file_name; abi++)
        if (strcmp(abi->file_name, SEED_DESCRIPTION) == 0)
            process.interface = interface_from_abi(abi->text, &error);
    fuzz_require(process.interface, "the description loads");
    return &process;
}

void fuzz_use_context(struct context context)
{
    struct error error;
    if (!context_check(&context, &error))
        return;
    context_describe(&context);
    struct buffer out = {0};
    struct dump dump = {.out = &out};
    context_names_load(&dump.own, &context);
    context_names_address(&dump.own, 1);
    handle_names_learn(&dump.nearby, context.process->interface, context.entries, context.count);
    dump_context(&dump, DUMP_SUMMARY | DUMP_IL | DUMP_QUERIES);
    fuzz_require(!memchr(out.bytes, '\033', out.size), "no escape sequence is printed");
    handle_names_free(&dump.nearby);
    context_names_free(&dump.own);
    buffer_free(&out);
}
