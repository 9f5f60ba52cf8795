// Wraps xxHash. It is compiled in, so that loading this code into another program brings no library with it.
#include "support/hash.h"

#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct hash hash_bytes(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes ? bytes : "", size);
    return (struct hash){hash.low64, hash.high64};
}

struct hash hash_more(struct hash before, const void *bytes, size_t size)
{
    struct hash both[2] = {before, hash_bytes(bytes, size)};
    return hash_bytes(both, sizeof both);
}

struct hash_text hash_text(struct hash hash)
{
    struct hash_text text;
    (void)snprintf(text.digits, sizeof text.digits, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    return text;
}
