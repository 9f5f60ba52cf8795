// A pack before compression, since hardly any change to a compressed one would get past zstd.
#include "collections/store/pack.h"
#include "tests/fuzz/fuzz.h"

#include <zstd.h>

FUZZ(data, size)
{
    struct buffer packed = {0};
    size_t room = ZSTD_compressBound(size);
    size_t packed_size = ZSTD_compress(buffer_extend(&packed, room), room, data, size, -5);
    struct pack pack = {0};
    struct error error;
    if (pack_decode(&pack, fuzz_process(), packed.bytes, packed_size, &error))
        vector_each (context, &pack.contexts)
            fuzz_use_context(*context);
    pack_free(&pack);
    buffer_free(&packed);
    return 0;
}
