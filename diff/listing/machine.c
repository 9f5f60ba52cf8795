// The table of machines, helpers for the targets' files, and counting instructions without a disassembler.
#include "diff/listing/machine.h"

const struct machine *machine_of(enum architecture architecture)
{
    static const struct machine *const machines[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X64] = &x64_machine,
        [ARCHITECTURE_ARM64] = &arm64_machine,
        [ARCHITECTURE_ARM32] = &arm32_machine,
    };
    return machines[architecture];
}

uint32_t output_instruction_count(const struct output *output)
{
    const struct machine *machine = machine_of(output->target.architecture);
    uint32_t count = 0;
    vector_each (block, &output->blocks) {
        uint32_t size = machine && block->role != BLOCK_DATA ? block->size : 0;
        for (uint32_t at = 0; at < size; count++)
            at += machine->length(block->bytes + at, size - at);
    }
    return count;
}

void decoding_replace(struct decoding *decoding, const char *start, const char *end, const char *replacement)
{
    char *at = decoding->text + (start - decoding->text);
    size_t size = strlen(replacement);
    memmove(at + size, end, strlen(end) + 1);
    copy_bytes(at, replacement, size);
}

int64_t decoding_replace_immediate(struct decoding *decoding, const char *hash, const char *replacement)
{
    if (!hash)
        return 0;
    char *end = NULL;
    int64_t value = (int64_t)strtoull(hash + 1, &end, 0);
    decoding_replace(decoding, hash, end, replacement);
    return value;
}

bool word_in(const char *word, const char *list)
{
    size_t size = strlen(word);
    for (const char *found = strstr(list, word); found && size; found = strstr(found + 1, word))
        if (found[-1] == ' ' && found[size] == ' ')
            return true;
    return false;
}

bool word_is_numbered(const char *word, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(word, prefix, size) == 0 && word[size] && !word[size + strspn(word + size, "0123456789")];
}

uint32_t describe_arm_unwind_code(const struct unwind_code *table, const uint8_t *bytes, struct buffer *out)
{
    while (bytes[0] > table->last)
        table++;
    uint32_t code = 0;
    for (size_t i = 0; i < table->size; i++)
        code = code << 8 | bytes[i];
    buffer_text(out, table->name);
    if (table->scale)
        buffer_printf(out, " %u", (code & table->mask) * table->scale);
    return table->size;
}

void append_register_name(struct buffer *out, const struct machine *machine, uint32_t number)
{
    const char *name = machine->register_names;
    for (uint32_t i = 0; i < number && name; i++) {
        name = strchr(name, ' ');
        name = name ? name + 1 : NULL;
    }
    if (name && *name != '?')
        buffer_append(out, name, strcspn(name, " "));
    else
        buffer_printf(out, "register %u", number);
}
