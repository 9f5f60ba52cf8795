// Compresses long attachments, each as one zstd frame.
#include "diff/report/attachments.h"

#include <zstd.h>

enum {
    LEVEL = 1,
    MAX_TEXT_BYTES = 256 << 20,
};

void attachment_compress(struct buffer *out, const struct buffer *text)
{
    size_t room = ZSTD_compressBound(text->size);
    out->size = 0;
    size_t size = ZSTD_compress(buffer_extend(out, room), room, text->bytes, text->size, LEVEL);
    out->size = ZSTD_isError(size) ? 0 : size;
}

void attachment_decompress(struct buffer *out, struct reader bytes)
{
    size_t size = reader_left(&bytes);
    unsigned long long room = ZSTD_getFrameContentSize(bytes.next, size);
    out->size = 0;
    if (room <= MAX_TEXT_BYTES && ZSTD_decompress(buffer_extend(out, room), room, bytes.next, size) != room)
        out->size = 0;
}
