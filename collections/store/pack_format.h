// The numbers of the pack format, which its encoder and decoder share.
//
// Most words of a new entry repeat a word of the last few entries, or one seen earlier in the pack. An entry's "shape"
// says where each of its words comes from, and few shapes recur very often. What a shape cannot say goes into streams
// of like values, which zstd then compresses.
#pragma once

#include "jitiface/description/value.h"

enum fixed_stream {
    STREAM_HEADS,      // What each list is, and a context's summary.
    STREAM_DIGESTS,    // Raw, since they do not compress.
    STREAM_REFERENCES, // One `enum reference` for each entry of each list.
    STREAM_SHAPES,     // Each shape, where it is first used.
    FIXED_STREAMS,
};

enum reference {
    REFERENCE_SUCCESSOR, // The entry that last followed the previous one.
    REFERENCE_EARLIER,   // By its number, from column 0.
    REFERENCE_NEW_SHAPE, // A new entry, of a new shape.
    REFERENCE_SHAPE,     // From here up: a new entry, of a shape by its number.
};

enum origin {
    ORIGIN_CONSTANT, // `a` itself.
    ORIGIN_COPY,     // Word `b` of the entry `a` places back; 0 is this entry.
    ORIGIN_NEAR,     // As ORIGIN_COPY, plus a signed number from the column.
    ORIGIN_NUMBER,   // From the column.
    ORIGIN_DELTA,    // The column's last such value plus a signed number; joins dictionary `a`.
    ORIGIN_KNOWN,    // From dictionary `a`, by an index from the column.
    ORIGIN_BYTES,    // A packed array of `a`-byte elements: its count from the column, then its bytes.
    ORIGIN_KEY_END,
    ORIGIN_COUNT,
};

// A column has two streams: the first byte of each varint, and all other bytes. They differ in their statistics.
struct word_code {
    uint8_t origin, a;
    uint16_t b, column;
};

enum {
    MAX_COLUMNS = UINT16_MAX,
    DICTIONARIES = VALUE_ADDRESS + 1,
    MAX_PACK_BYTES = 1 << 30, // Decompressed, and decoded.
};
