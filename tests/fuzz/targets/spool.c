// Two bytes give the size of a spool's process file, which follows. The rest is both its segment and its journal. The
// files are made in the current folder.
#include "collections/spool/reader.h"
#include "support/file.h"
#include "tests/fuzz/fuzz.h"

#define ID "00000000000000000000000000000000"

static bool take(void *state, const struct spooled *spooled, struct error *error)
{
    (void)state;
    fuzz_require(context_check(spooled->context, error), "only well-formed contexts are given");
    fuzz_use_context(*spooled->context);
    return true;
}

static void put(const char *name, const void *bytes, size_t size)
{
    struct error error;
    fuzz_require(file_replace(name, bytes, size, &error), error.message);
}

FUZZ(data, size)
{
    struct reader input = reader_of(data, size);
    uint16_t process_size;
    reader_copy(&input, &process_size, sizeof process_size);
    const void *process = reader_take(&input, process_size);
    if (input.failed)
        return 0;
    struct spool_reader reader = {.folder = ".", .take = take};
    arena_push(&reader.arena, &reader.interfaces, (struct interface *)fuzz_process()->interface);
    put(ID ".process", process, process_size);
    put(ID ".0.contexts", input.next, reader_left(&input));
    put(ID ".0.journal", input.next, reader_left(&input));
    struct error error;
    spool_read(&reader, true, &error);
    reader.interfaces.count = 0; // Loading one for each input would take most of the time.
    spool_reader_free(&reader);
    return 0;
}
