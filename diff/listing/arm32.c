// Listings of Thumb-2 code. Capstone follows IT blocks, and gives each instruction in one its condition.
#include "diff/listing/machine.h"

static uint32_t length(const uint8_t *bytes, uint32_t room)
{
    return MIN(room >= 2 && bytes[1] >= 0xe8 ? 4 : 2, room);
}

static bool is_branch(const uint8_t *bytes, uint32_t size)
{
    unsigned high = bytes[1];
    if (size == 2)
        return (high >= 0xd0 && high < 0xde) || high >> 3 == 0x1c || (high & 0xf5) == 0xb1;
    bool system = (bytes[3] & 0x50) == 0 && (high & 3) == 3 && bytes[0] & 0x80;
    return high >> 3 == 0x1e && bytes[3] & 0x80 && !system;
}

// Whether a branch or a literal load is narrow or wide follows from its distance, which is no change of its own.
static void drop_width(struct decoding *decoding)
{
    const char *width = strstr(decoding->text, ".w ");
    if (width)
        decoding_replace(decoding, width, width + 2, "");
}

static void mark_from_pc(struct decoding *decoding, const char *start, const char *hash, int64_t sign)
{
    int64_t distance = hash ? strtoll(hash + 1, NULL, 0) : 0;
    decoding->relative = true;
    decoding->position = (int64_t)((decoding->at + 4) & ~3U) + sign * distance;
    decoding_replace(decoding, start, strchr(start, '\0'), PLACEHOLDER);
    drop_width(decoding);
}

static void mark_site(struct decoding *decoding)
{
    static const char *const operands[RELOCATION_KIND_COUNT][2] = {
        [RELOCATION_THUMB_BRANCH24] = {PLACEHOLDER, PLACEHOLDER},
        [RELOCATION_THUMB_MOV32] = {"low16(" PLACEHOLDER ")", "high16(" PLACEHOLDER ")"},
        [RELOCATION_THUMB_MOV32_RELATIVE] = {"low16(" PLACEHOLDER " - pc)", "high16(" PLACEHOLDER " - pc)"},
    };
    const char *operand = operands[decoding->site->kind][decoding->at > decoding->site->at];
    if (operand)
        decoding_replace_immediate(decoding, strchr(decoding->text, '#'), operand);
    drop_width(decoding);
}

static void find_reference(struct decoding *decoding)
{
    const char *text = decoding->text;
    const char *hash = strrchr(text, '#');
    const char *literal = strstr(text, ", [pc");
    const char *from_pc = strstr(text, ", pc, #");
    decoding->branch = is_branch(decoding->block + decoding->at, decoding->size);
    if (decoding->site) {
        mark_site(decoding);
    } else if (decoding->branch) {
        decoding->relative = true;
        decoding->position = (int64_t)decoding->at + (int32_t)decoding_replace_immediate(decoding, hash, PLACEHOLDER);
        drop_width(decoding);
    } else if (literal && strstr(text, "ldr")) {
        decoding->load_size = starts_with(text, "ldrd") || strstr(text, " d") ? 8 : 4;
        mark_from_pc(decoding, literal + 2, hash, 1);
    } else if (starts_with(text, "adr") && hash) {
        mark_from_pc(decoding, hash, hash, 1);
    } else if (from_pc && (starts_with(text, "addw ") || starts_with(text, "subw "))) {
        mark_from_pc(decoding, from_pc + 2, hash, text[0] == 's' ? -1 : 1);
        decoding_replace(decoding, text, text + strlen("addw"), "adr");
    }
}

static char register_class(const char *word)
{
    if (word_in(word, " lr sp ") || word_is_numbered(word, "r"))
        return 'D';
    if (strchr("sdq", word[0]) && word_is_numbered(word + 1, ""))
        return word[0];
    return 0;
}

// Each code stands for an instruction of an epilog.
static uint32_t unwind_code(const uint8_t *bytes, struct buffer *out)
{
    static const struct unwind_code codes[] = {
        {0x7f, 1, "add sp,", 0x7f, 4},
        {0xbf, 2, "pop.w", 0, 0},
        {0xcf, 1, "mov sp", 0, 0},
        {0xd7, 1, "pop from r4", 0, 0},
        {0xdf, 1, "pop.w from r4", 0, 0},
        {0xe7, 1, "vpop from d8", 0, 0},
        {0xeb, 2, "addw sp,", 0x3ff, 4},
        {0xed, 2, "pop", 0, 0},
        {0xef, 2, "other", 0, 0},
        {0xf4, 1, "other", 0, 0},
        {0xf6, 2, "vpop", 0, 0},
        {0xf7, 3, "add sp,", 0xffff, 4},
        {0xf8, 4, "add sp,", 0xffffff, 4},
        {0xf9, 3, "add.w sp,", 0xffff, 4},
        {0xfa, 4, "add.w sp,", 0xffffff, 4},
        {0xfc, 1, "nop", 0, 0},
        {0xff, 1, "end", 0, 0},
    };
    return describe_arm_unwind_code(codes, bytes, out);
}

const struct machine arm32_machine = {
    .target = &target_infos[ARCHITECTURE_ARM32],
    .architecture = CS_ARCH_ARM,
    .mode = CS_MODE_THUMB,
    .syntax = CS_OPT_SYNTAX_NOREGNAME,
    .filler = UINT64_MAX,
    .length = length,
    .find_reference = find_reference,
    .register_class = register_class,
    .register_names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc ? ambient-sp",
    .unwind_code = unwind_code,
};
