// The numbers of the pack format, which its encoder and decoder share. docs/formats.md lays it out.
//
// Most words of a new entry are constants, or repeat a word of the last few entries. An entry's "template" says where
// each of its words comes from, and few templates recur very often. What a template cannot say goes into columns of
// like values, which zstd then compresses. Columns are decoded ahead, each in a loop of its own, so that every word of
// an entry then takes the same few instructions, with no branch to mispredict.
#pragma once

#include <stdint.h>

enum fixed_stream {
    STREAM_HEADS,      // What each list is, and a context's summary.
    STREAM_DIGESTS,    // Raw, since they do not compress.
    STREAM_REFERENCES, // One `enum reference` for each entry of each list.
    STREAM_TEMPLATES,  // Each template, where it is first used.
    FIXED_STREAMS,
};

enum reference {
    REFERENCE_SUCCESSOR,    // The entry that last followed the previous one.
    REFERENCE_EARLIER,      // By its number, from column 0.
    REFERENCE_NEW_TEMPLATE, // A new entry, of a new template.
    REFERENCE_TEMPLATE,     // From here up: a new entry, of a template by its number.
};

// One word of a template: `addend`, plus the word at `index` in a word source.
struct word_code {
    uint16_t source;
    uint8_t index, addend;
};

enum word_source {
    WORDS_RECENT = 0, // This entry so far, and then each of the 15 before it in the list.
    WORDS_ZERO = 16,
    WORDS_COLUMNS, // From here up: the next value of a column.
};

// An `index` of this with a column stands for an array of bytes instead. The column has its count and its bytes, and
// the addend is the size of an element.
enum {
    INDEX_BYTES = UINT8_MAX,
};

// A column has two streams: the first byte of each varint, and all other bytes. They differ in their statistics.
enum column_kind {
    COLUMN_NUMBERS,
    COLUMN_DELTAS, // Each value is the last plus a signed number.
    COLUMN_BYTES,  // Numbers, which all lie in the first stream. The second holds arrays.
    COLUMN_KNOWN,  // From here up: each number picks a value from an earlier column, whose own number this adds.
};

enum {
    MAX_COLUMNS = 1 << 15,
    MAX_PACK_BYTES = 1 << 30, // Decompressed, and decoded.
};
