// Listings of arm64 code. Capstone prints aliases, so instructions are recognised by their bits.
#include "diff/listing/machine.h"

#include <stdio.h>

static uint32_t length(UNUSED const uint8_t *bytes, uint32_t room)
{
    return MIN(4, room);
}

// 0, which is no instruction, outside the block.
static uint32_t word_at(const struct decoding *decoding, int64_t at)
{
    uint32_t word = 0;
    if (at >= 0 && at + 4 <= decoding->block_size)
        memcpy(&word, decoding->block + at, sizeof word);
    return word;
}

static bool is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

static bool is_branch(uint32_t word)
{
    return (word & 0x7c000000) == 0x14000000 || (word & 0x7c000000) == 0x34000000 || word >> 24 == 0x54;
}

// 0 where it is no load with an unsigned offset.
static uint32_t offset_load_size(uint32_t word)
{
    if ((word & 0x3b000000) != 0x39000000)
        return 0;
    return (word & 0x04800000) == 0x04800000 ? 16 : 1U << (word >> 30);
}

static uint32_t literal_load_size(uint32_t word)
{
    static const uint8_t sizes[2][4] = {{4, 8, 4, 0}, {4, 8, 16, 0}};
    return (word & 0x3b000000) == 0x18000000 ? sizes[word >> 26 & 1][word >> 30] : 0;
}

// The JIT reaches its own far data and labels by an ADRP and an add or load, with no relocation.
static bool find_pair(struct decoding *decoding, int64_t at)
{
    uint32_t adrp = word_at(decoding, at);
    uint32_t partner = word_at(decoding, at + 4);
    uint32_t scale = partner >> 22 == 0x244 ? 1 : offset_load_size(partner);
    if (!is_adrp(adrp) || !scale || (partner >> 5 & 31) != (adrp & 31))
        return false;
    int64_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
    uint64_t page = ((decoding->block_address + (uint64_t)at) & ~UINT64_C(0xfff)) + (uint64_t)pages * 4096;
    decoding->position = (int64_t)(page + (uint64_t)(partner >> 10 & 0xfff) * scale - decoding->block_address);
    decoding->load_size = offset_load_size(partner);
    decoding->relative = true;
    return true;
}

static void mark_partner(struct decoding *decoding)
{
    const char *hash = strchr(decoding->text, '#');
    const char *end = strchr(decoding->text, ']');
    if (!hash && end) // An offset of 0 is not printed.
        decoding_replace(decoding, end, end, ", low12(" PLACEHOLDER ")");
    else
        decoding_replace_immediate(decoding, hash, "low12(" PLACEHOLDER ")");
}

// Capstone prints the frame and link registers by number, and a negative post-index as 64 bits without a sign.
// Version 4 also prints `movz` for `mov`.
static void use_the_jits_syntax(struct decoding *decoding)
{
    if (starts_with(decoding->text, "movz ") && !strstr(decoding->text, "lsl"))
        decoding_replace(decoding, decoding->text, decoding->text + strlen("movz"), "mov");
    for (char *at = strchr(decoding->text, 'x'); at; at = strchr(at + 1, 'x')) {
        const char *name = at[1] == '2' && at[2] == '9' ? "fp" : at[1] == '3' && at[2] == '0' ? "lr" : NULL;
        if (name && at > decoding->text && (at[-1] == ' ' || at[-1] == '['))
            decoding_replace(decoding, at, at + strlen("x29"), name);
    }
    const char *index = strstr(decoding->text, "], #0xffffffff");
    if (index) {
        char text[sizeof "], #-0x" + 16];
        (void)snprintf(text, sizeof text, "], #-0x%llx", 0 - strtoull(strchr(index, '#') + 1, NULL, 16));
        decoding_replace(decoding, index, strchr(index, '\0'), text);
    }
}

static void find_reference(struct decoding *decoding)
{
    static const char *const operands[RELOCATION_KIND_COUNT] = {
        [RELOCATION_ARM64_BRANCH26] = PLACEHOLDER,
        [RELOCATION_ARM64_PAGE21] = "page(" PLACEHOLDER ")",
        [RELOCATION_ARM64_LOW12_ADD] = "low12(" PLACEHOLDER ")",
        [RELOCATION_ARM64_LOW12_LOAD] = "low12(" PLACEHOLDER ")",
        [RELOCATION_ARM64_TLS_PAGE21] = "tls_page(" PLACEHOLDER ")",
        [RELOCATION_ARM64_TLS_LOW12_LOAD] = "tls_low12(" PLACEHOLDER ")",
        [RELOCATION_ARM64_TLS_LOW12_ADD] = "tls_low12(" PLACEHOLDER ")",
        [RELOCATION_ARM64_SECTION_HIGH12] = "section_high12(" PLACEHOLDER ")",
        [RELOCATION_ARM64_SECTION_LOW12] = "section_low12(" PLACEHOLDER ")",
    };
    uint32_t word = word_at(decoding, decoding->at);
    use_the_jits_syntax(decoding);
    decoding->branch = is_branch(word);
    if (decoding->site) {
        uint32_t partner = is_adrp(word) ? word_at(decoding, decoding->at + 4) : word;
        decoding->load_size = !is_adrp(word) || (partner >> 5 & 31) == (word & 31) ? offset_load_size(partner) : 0;
        if (operands[decoding->site->kind])
            decoding_replace_immediate(decoding, strchr(decoding->text, '#'), operands[decoding->site->kind]);
    } else if (decoding->branch || literal_load_size(word) || (word & 0x9f000000) == 0x10000000) {
        decoding->relative = true;
        decoding->load_size = literal_load_size(word);
        decoding->position =
            decoding->at + decoding_replace_immediate(decoding, strrchr(decoding->text, '#'), PLACEHOLDER);
    } else if (find_pair(decoding, decoding->at)) {
        decoding_replace_immediate(decoding, strchr(decoding->text, '#'), "page(" PLACEHOLDER ")");
    } else if (!decoding->after_site && find_pair(decoding, (int64_t)decoding->at - 4)) {
        mark_partner(decoding);
    }
}

static char register_class(const char *word)
{
    if (word_in(word, " fp lr sp xzr ") || word_is_numbered(word, "x"))
        return 'Q';
    if (word_in(word, " wsp wzr ") || word_is_numbered(word, "w"))
        return 'D';
    if (strchr("bhsdqvzp", word[0]) && word_is_numbered(word + 1, ""))
        return word[0];
    return 0;
}

// The names are those of Microsoft's "ARM64 exception handling".
static uint32_t unwind_code(const uint8_t *bytes, struct buffer *out)
{
    static const struct unwind_code codes[] = {
        {0x1f, 1, "alloc_s", 0x1f, 16},
        {0x3f, 1, "save_r19r20_x", 0x1f, 8},
        {0x7f, 1, "save_fplr", 0x3f, 8},
        {0xbf, 1, "save_fplr_x", 0, 0},
        {0xc7, 2, "alloc_m", 0x7ff, 16},
        {0xcb, 2, "save_regp at", 0x3f, 8},
        {0xcf, 2, "save_regp_x", 0, 0},
        {0xd3, 2, "save_reg at", 0x3f, 8},
        {0xd5, 2, "save_reg_x", 0, 0},
        {0xd7, 2, "save_lrpair at", 0x3f, 8},
        {0xd9, 2, "save_fregp at", 0x3f, 8},
        {0xdb, 2, "save_fregp_x", 0, 0},
        {0xdd, 2, "save_freg at", 0x3f, 8},
        {0xde, 2, "save_freg_x", 0, 0},
        {0xdf, 2, "alloc_z", 0, 0},
        {0xe0, 4, "alloc_l", 0xffffff, 16},
        {0xe1, 1, "set_fp", 0, 0},
        {0xe2, 2, "add_fp", 0xff, 8},
        {0xe3, 1, "nop", 0, 0},
        {0xe4, 1, "end", 0, 0},
        {0xe5, 1, "end_c", 0, 0},
        {0xe6, 1, "save_next", 0, 0},
        {0xfb, 1, "other", 0, 0},
        {0xfc, 1, "pac_sign_lr", 0, 0},
        {0xff, 1, "other", 0, 0},
    };
    return describe_arm_unwind_code(codes, bytes, out);
}

const struct machine arm64_machine = {
    .target = &target_infos[ARCHITECTURE_ARM64],
    .architecture = CS_ARCH_ARM64,
    .mode = CS_MODE_ARM,
    .syntax = CS_OPT_SYNTAX_DEFAULT,
    .filler = UINT64_MAX,
    .length = length,
    .find_reference = find_reference,
    .register_class = register_class,
    .register_names = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 "
                      "x26 x27 x28 fp lr sp pc ? ambient-sp",
    .unwind_code = unwind_code,
};
