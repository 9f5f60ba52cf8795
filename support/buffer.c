// The parts of buffers and readers that are not inline. A buffer always has room for a terminator.
#include "support/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_grow(struct buffer *buffer, size_t more)
{
    size_t capacity = MAX(2 * buffer->capacity, buffer->size + more + 256);
    buffer->bytes = reallocate(buffer->bytes, capacity, 1);
    buffer->capacity = capacity;
}

void buffer_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t needed = 0;;) {
        if (buffer->capacity - buffer->size <= needed)
            buffer_grow(buffer, needed);
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)buffer->bytes + buffer->size, room, format, arguments);
        va_end(arguments);
        needed = (size_t)MAX(length, 0);
        if (needed < room) {
            buffer->size += needed;
            return;
        }
    }
}

void buffer_varint(struct buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_byte(buffer, (uint8_t)(value | 0x80));
    buffer_byte(buffer, (uint8_t)value);
}

void buffer_sized(struct buffer *buffer, const void *bytes, size_t size)
{
    buffer_varint(buffer, size);
    buffer_append(buffer, bytes, size);
}

void buffer_sized_string(struct buffer *buffer, const char *text)
{
    buffer_sized(buffer, text, text ? strlen(text) + 1 : 0);
}

char *buffer_string(struct buffer *buffer)
{
    *(char *)buffer_extend(buffer, 0) = '\0';
    return (char *)buffer->bytes;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void reader_copy(struct reader *reader, void *to, size_t size)
{
    const void *from = reader_take(reader, size);
    if (from)
        copy_bytes(to, from, size);
    else
        memset(to, 0, size);
}

const void *reader_sized(struct reader *reader, size_t *size)
{
    *size = reader_varint(reader);
    const void *bytes = reader_take(reader, *size);
    if (!bytes)
        *size = 0;
    return bytes;
}

const char *reader_sized_string(struct reader *reader)
{
    size_t size;
    const char *text = reader_sized(reader, &size);
    if (size && text[size - 1] != '\0')
        reader->failed = true;
    return size && !reader->failed ? text : NULL;
}
