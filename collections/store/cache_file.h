// The cache's files. Each is named by the hash of its key and of this build of replay, and is readable by its owner
// alone. Nothing here fails: a file that is missing, damaged or cannot be written only means doing the work again.
#pragma once

#include "support/buffer.h"
#include "support/hash.h"

#include <sys/uio.h>

// Where room is short, files of a later kind are removed first.
enum cache_kind {
    CACHE_BASE,
    CACHE_BORROW_INDEX,
    CACHE_KINDS,
};

// The parts point into `file`, and are aligned as words.
bool cache_file_read(struct hash key, enum cache_kind kind, struct buffer *file, struct iovec *parts, size_t count);
void cache_file_write(struct hash key, enum cache_kind kind, const struct iovec *parts, size_t count);

// Waits for any other process that is making the key's file. Returns a descriptor to close afterwards, or -1.
int cache_file_lock(struct hash key);

// Removes the files that were used longest ago, until the rest are within the limit.
void cache_files_trim(void);
