// The length of an x64 instruction. That follows from its prefixes and opcode map alone, so it is known for extensions
// that capstone lacks, such as APX and AVX10, and decoding goes on at the right byte after one.
#include "diff/listing/x64_length.h"

#include "support/memory.h"

// What follows each opcode:
//   .  nothing          m  ModRM              b, B  8 bits; with ModRM     z, Z  16 or 32 bits; with ModRM
//   w  16 bits          e  24 bits            d     32 bits                v     16, 32 or 64 bits
//   o  an address       t, T  as B and Z for `test`, and m for the rest of the group
// or that it is no opcode:
//   p  a prefix         r  REX                R     REX2       V  VEX or EVEX       x  the escape to another map
static const char first_map[] = "mmmmbz..mmmmbz.x"
                                "mmmmbz..mmmmbz.."
                                "mmmmbzp.mmmmbzp."
                                "mmmmbzp.mmmmbzp."
                                "rrrrrrrrrrrrrrrr"
                                "................"
                                "..VmppppzZbB...."
                                "bbbbbbbbbbbbbbbb"
                                "BZ.Bmmmmmmmmmmmm"
                                "................"
                                "oooo....bz......"
                                "bbbbbbbbvvvvvvvv"
                                "BBw.VVBZe.w..b.."
                                "mmmm.R..mmmmmmmm"
                                "bbbbbbbbdd.b...."
                                "p.pp..tT......mm";

static const char second_map[] = "mmmm.........m.B"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmm....mmmmmmmm"
                                 "........x.x....."
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "BBBBmmm.mmmmmmmm"
                                 "dddddddddddddddd"
                                 "mmmmmmmmmmmmmmmm"
                                 "...mBm.....mBmmm"
                                 "mmmmmmmmmmBmmmmm"
                                 "mmBmBBBm........"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm";

enum {
    LONGEST = 15,
    WINDOW = 32, // Enough for the longest run of prefixes and all that can follow it.
};

struct cursor {
    const uint8_t *next;
    bool narrow, wide, short_address;
};

static char promoted_form(uint8_t opcode)
{
    if (opcode == 0x24 || opcode == 0x2c) // shld, shrd
        return 'B';
    if (strchr("BZtT", first_map[opcode]))
        return first_map[opcode];
    return 'm';
}

static char vector_form(struct cursor *cursor, uint8_t lead)
{
    const uint8_t *payload = cursor->next;
    cursor->next += lead == 0xc5 ? 1 : 2 + (lead == 0x62);
    unsigned map = lead == 0xc5 ? 1 : payload[0] & 7U;
    uint8_t opcode = *cursor->next++;
    if (map == 4) {
        cursor->wide = payload[1] & 0x80;
        cursor->narrow = (payload[1] & 3) == 1;
        return promoted_form(opcode);
    }
    if (map == 1 && opcode == 0x77) // vzeroupper
        return '.';
    return map == 3 || (map == 1 && second_map[opcode] == 'B') ? 'B' : 'm';
}

static char escaped_form(struct cursor *cursor)
{
    uint8_t opcode = *cursor->next++;
    if (second_map[opcode] != 'x')
        return second_map[opcode];
    cursor->next++;
    return opcode == 0x3a ? 'B' : 'm';
}

static char opcode_form(struct cursor *cursor)
{
    uint8_t byte = *cursor->next++;
    for (int i = 0; i < LONGEST && (first_map[byte] == 'p' || first_map[byte] == 'r'); i++) {
        cursor->narrow |= byte == 0x66;
        cursor->short_address |= byte == 0x67;
        cursor->wide = (byte & 0xf8) == 0x48;
        byte = *cursor->next++;
    }
    switch (first_map[byte]) {
    case 'x':
        return escaped_form(cursor);
    case 'V':
        return vector_form(cursor, byte);
    case 'R':
        cursor->wide = cursor->next[0] & 8;
        cursor->next += 2;
        return (cursor->next[-2] & 0x80 ? second_map : first_map)[cursor->next[-1]];
    default:
        return first_map[byte];
    }
}

static uint32_t modrm_length(const uint8_t *modrm)
{
    static const uint8_t displacements[] = {0, 1, 4};
    unsigned mode = modrm[0] >> 6;
    if (mode == 3)
        return 1;
    bool indexed = (modrm[0] & 7) == 4;
    bool baseless = mode == 0 && (modrm[indexed] & 7) == 5;
    return 1U + indexed + (baseless ? 4 : displacements[mode]);
}

static uint32_t operands_length(const struct cursor *cursor, char form)
{
    uint32_t full = cursor->narrow && !cursor->wide ? 2 : 4;
    bool test = (cursor->next[0] & 0x30) == 0;
    switch (form) {
    case 'm':
        return modrm_length(cursor->next);
    case 'B':
    case 't':
        return modrm_length(cursor->next) + (form == 'B' || test);
    case 'Z':
    case 'T':
        return modrm_length(cursor->next) + (form == 'Z' || test ? full : 0);
    case 'b':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
        return full;
    case 'v':
        return cursor->wide ? 8 : full;
    case 'o':
        return cursor->short_address ? 4 : 8;
    default:
        return 0;
    }
}

uint32_t x64_length(const uint8_t *bytes, uint32_t room)
{
    uint8_t padded[WINDOW] = {0};
    if (room < WINDOW)
        bytes = memcpy(padded, bytes, room);
    struct cursor cursor = {.next = bytes};
    char form = opcode_form(&cursor);
    uint32_t length = (uint32_t)(cursor.next - bytes) + operands_length(&cursor, form);
    return length > LONGEST ? 1 : MIN(length, room);
}
