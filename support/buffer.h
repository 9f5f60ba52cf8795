// A growable run of bytes or text to write to, and a bounds-checked reader to take them back from.
#pragma once

#include "support/error.h"
#include "support/memory.h"

// All zeroes is an empty buffer. Setting `size` to less cuts it short.
struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);

// Adds `size` bytes that the caller must fill in.
static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    if (buffer->capacity - buffer->size <= size)
        buffer_grow(buffer, size);
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    copy_bytes(buffer_extend(buffer, size), bytes, size);
}

static inline void buffer_byte(struct buffer *buffer, uint8_t byte)
{
    *(uint8_t *)buffer_extend(buffer, 1) = byte;
}

void buffer_text(struct buffer *buffer, const char *text);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);

// LEB128.
void buffer_varint(struct buffer *buffer, uint64_t value);
// The size as a varint, then the bytes.
void buffer_sized(struct buffer *buffer, const void *bytes, size_t size);
// As `buffer_sized`, with the terminator. NULL is allowed.
void buffer_sized_string(struct buffer *buffer, const char *text);

// The content as a string, valid until the buffer next changes.
NEVER_NULL char *buffer_string(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
// Declares an empty one that is freed when it goes out of scope.
#define LOCAL_BUFFER(name) ON_LEAVING(buffer_free) struct buffer name = {0}

// Reading past the end sets `failed` and yields zeroes or NULL, so one check after many reads is enough.
struct reader {
    const uint8_t *next, *end;
    bool failed;
};

static inline struct reader reader_of(const void *bytes, size_t size)
{
    const uint8_t *start = bytes ? bytes : (const uint8_t *)"";
    return (struct reader){start, start + size, false};
}

static inline size_t reader_left(const struct reader *reader)
{
    return (size_t)(reader->end - reader->next);
}

static inline const void *reader_take(struct reader *reader, size_t size)
{
    if (size > reader_left(reader)) {
        reader->failed = true;
        return NULL;
    }
    reader->next += size;
    return reader->next - size;
}

static inline uint8_t reader_byte(struct reader *reader)
{
    const uint8_t *byte = reader_take(reader, 1);
    return byte ? *byte : 0;
}

static inline uint64_t reader_varint(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = reader_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

void reader_copy(struct reader *reader, void *to, size_t size);
const void *reader_sized(struct reader *reader, size_t *size);
const char *reader_sized_string(struct reader *reader);

// Maps small numbers of either sign to small varints, and back.
static inline uint64_t zigzag(uint64_t value)
{
    return (value << 1) ^ (0 - (value >> 63));
}

static inline uint64_t unzigzag(uint64_t value)
{
    return (value >> 1) ^ (0 - (value & 1));
}
