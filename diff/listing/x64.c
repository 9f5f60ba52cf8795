// Listings of x64 code, in Intel's syntax.
#include "diff/listing/machine.h"

#include "diff/listing/x64_length.h"

#include <ctype.h>

#define FILLER 0x7e1d5a3c
#define FILLER_TEXT "0x7e1d5a3c"
#define REGISTERS "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15"

enum {
    LOWEST_HANDLE = 0x10000,
};

static uint32_t load_size(const char *text)
{
    static const struct {
        const char *name;
        uint32_t size;
    } widths[] = {{"zmmword ptr", 64}, {"ymmword ptr", 32}, {"xmmword ptr", 16}, {"qword ptr", 8},
                  {"dword ptr", 4},    {"word ptr", 2},     {"byte ptr", 1}};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (strstr(text, widths[i].name))
            return widths[i].size;
    return 0;
}

static void mark_rip_operand(struct decoding *decoding, const char *rip)
{
    const char *end = strchr(rip, ']');
    int64_t distance = rip + 3 == end ? 0 : (int64_t)strtoull(rip + strlen("rip + "), NULL, 0);
    decoding->relative = !decoding->site;
    decoding->position = decoding->at + decoding->size + (rip[4] == '-' ? -distance : distance);
    decoding->load_size = load_size(decoding->text);
    bool tls = decoding->site && decoding->site->kind == RELOCATION_X64_TLS_GD;
    if (decoding->site) // The addend allows for an immediate after the field, and for TLS also for the field.
        decoding->bias = (int64_t)decoding->at + decoding->size - decoding->site->at - (tls ? 0 : 4);
    decoding_replace(decoding, rip, end, tls ? "tls_gd(" PLACEHOLDER ")" : PLACEHOLDER);
}

static void find_immediate(struct decoding *decoding)
{
    for (char *number = strstr(decoding->text, "0x"); number; number = strstr(number + 1, "0x")) {
        char *end = NULL;
        uint64_t value = strtoull(number, &end, 16);
        if (value >= LOWEST_HANDLE && value > decoding->immediate) {
            decoding->immediate = value;
            decoding->immediate_start = (size_t)(number - decoding->text);
            decoding->immediate_end = (size_t)(end - decoding->text);
        }
    }
}

static void find_reference(struct decoding *decoding)
{
    char *text = decoding->text;
    if (starts_with(text, "movabs"))
        decoding_replace(decoding, text, text + strlen("movabs"), "mov");
    const char *operands = text + strcspn(text, " ");
    const char *rip = strstr(operands, "[rip");
    const char *field = decoding->site ? strstr(operands, FILLER_TEXT) : NULL;
    if ((text[0] == 'j' || starts_with(text, "call ")) && *operands && isdigit((unsigned char)operands[1])) {
        decoding->branch = true;
        decoding->relative = !decoding->site;
        decoding->position = (int64_t)(decoding->at + strtoull(operands, NULL, 0));
        decoding_replace(decoding, operands, strchr(operands, '\0'), " " PLACEHOLDER);
    } else if (rip) {
        mark_rip_operand(decoding, rip + 1);
    } else if (field) {
        bool in_section = decoding->site->kind == RELOCATION_SECTION_RELATIVE32;
        decoding_replace(decoding, field, field + strlen(FILLER_TEXT),
                         in_section ? "section(" PLACEHOLDER ")" : PLACEHOLDER);
    } else if (!decoding->site) {
        find_immediate(decoding);
    }
}

static char register_class(const char *word)
{
    static const struct {
        const char *names;
        char class;
    } named[] = {{" " REGISTERS " ", 'Q'},
                 {" eax ecx edx ebx esp ebp esi edi r8d r9d r10d r11d r12d r13d r14d r15d ", 'D'},
                 {" ax cx dx bx sp bp si di r8w r9w r10w r11w r12w r13w r14w r15w ", 'W'},
                 {" al cl dl bl spl bpl sil dil r8b r9b r10b r11b r12b r13b r14b r15b ah ch dh bh ", 'B'}};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (word_in(word, named[i].names))
            return named[i].class;
    if (word_is_numbered(word, "k") || word_is_numbered(word + 1, "mm"))
        return word[0];
    return 0;
}

// The first byte is an offset in the prolog.
static uint32_t unwind_code(const uint8_t *bytes, struct buffer *out)
{
    unsigned operand = bytes[1] >> 4;
    unsigned small = bytes[2] | (unsigned)bytes[3] << 8;
    unsigned large = small | (unsigned)bytes[4] << 16 | (unsigned)bytes[5] << 24;
    unsigned operation = bytes[1] & 15;
    bool far = operation == 1 ? operand != 0 : operation & 1;
    switch (operation) {
    case 0:
        buffer_text(out, "push ");
        append_register_name(out, &x64_machine, operand);
        return 2;
    case 1:
        buffer_printf(out, "allocate %u", far ? large : 8 * small);
        break;
    case 2:
        buffer_printf(out, "allocate %u", 8 * operand + 8);
        return 2;
    case 3:
        buffer_text(out, "set the frame pointer");
        return 2;
    case 4:
    case 5:
        buffer_text(out, "save ");
        append_register_name(out, &x64_machine, operand);
        buffer_printf(out, " at %u", far ? large : 8 * small);
        break;
    case 8:
    case 9:
        buffer_printf(out, "save xmm%u at %u", operand, far ? large : 16 * small);
        break;
    case 11:
        buffer_printf(out, "set the frame pointer at %u", 16 * large);
        break;
    default:
        buffer_printf(out, "operation %u", operation);
        return 2;
    }
    return far ? 6 : 4;
}

const struct machine x64_machine = {
    .target = &target_infos[ARCHITECTURE_X64],
    .architecture = CS_ARCH_X86,
    .mode = CS_MODE_64,
    .syntax = CS_OPT_SYNTAX_INTEL,
    .filler = FILLER,
    .length = x64_length,
    .find_reference = find_reference,
    .register_class = register_class,
    .register_names = REGISTERS " ? ambient-sp",
    .unwind_code = unwind_code,
};
