// Hashes an instruction's pattern token by token, leaving out more and more of it.
#include "diff/listing/lister.h"

#include "support/hash.h"
#include "support/text.h"

#include <ctype.h>

enum {
    ANY_VALUE = 0x100,
    ANY_REGISTER,
    ANY_VECTOR_REGISTER,
    LONGEST_REGISTER = 5,
};

struct reading {
    struct likeness *likeness;
    bool enclosed; // In an address or a register list, which the shape leaves out.
};

static void add_token(struct reading *reading, uint64_t without_registers, uint64_t without_values, uint64_t shape)
{
    struct likeness *likeness = reading->likeness;
    likeness->without_registers = mix(likeness->without_registers, without_registers);
    likeness->without_values = mix(likeness->without_values, without_values);
    if (!reading->enclosed)
        likeness->shape = mix(likeness->shape, shape);
}

// A change from one helper to another is an edit of its own. Other names differ from method to method.
static void add_reference(struct reading *reading, const struct reference *reference)
{
    bool helper = reference->kind == REFERENCE_OUTSIDE && starts_with(reference->name, "CORINFO_HELP_");
    add_token(reading, mix(reference->kind, reference->identity), ANY_VALUE,
              helper ? hash_bytes(reference->name, strlen(reference->name)).low : ANY_VALUE);
}

static void add_word(struct reading *reading, const struct machine *machine, const char *start, size_t size)
{
    uint64_t hash = hash_bytes(start, size).low;
    if (!isalpha((unsigned char)*start)) {
        add_token(reading, hash, ANY_VALUE, ANY_VALUE);
        return;
    }
    char word[LONGEST_REGISTER + 1] = {0};
    int class = size <= LONGEST_REGISTER ? (unsigned char)machine->register_class(memcpy(word, start, size)) : 0;
    if (class)
        add_token(reading, (uint64_t) class, hash, isupper(class) ? ANY_REGISTER : ANY_VECTOR_REGISTER);
    else
        add_token(reading, hash, hash, size > 3 && strncmp(start + size - 4, "word", 4) == 0 ? ANY_VALUE : hash);
}

static size_t word_size(const char *text)
{
    size_t size = strspn(text, "#-");
    if (!isalnum((unsigned char)text[size]))
        return 0;
    bool number = isdigit((unsigned char)text[size]);
    while (isalnum((unsigned char)text[size]) || (number && strchr(".+-", text[size]) && text[size]))
        size++;
    return size;
}

static void add_operands(struct reading *reading, const struct machine *machine, const struct instruction *instruction,
                         const char *text)
{
    while (*text) {
        size_t size = word_size(text);
        if (size) {
            add_word(reading, machine, text, size);
        } else if (*text == *MARK) {
            add_reference(reading, &instruction->reference);
        } else if (*text != ' ') {
            reading->enclosed &= *text != ']' && *text != '}';
            add_token(reading, (uint8_t)*text, *text == '-' ? '+' : (uint8_t)*text, (uint8_t)*text);
            reading->enclosed |= *text == '[' || *text == '{';
        }
        text += MAX(size, 1);
    }
}

void set_likeness(struct instruction *instruction, const struct machine *machine)
{
    const char *pattern = instruction->pattern;
    const struct reference *reference = &instruction->reference;
    size_t mnemonic_size = strcspn(pattern, " ");
    uint64_t mnemonic = hash_bytes(pattern, mnemonic_size).low;

    // Two encodings of one text differ too, unless it is the distance to a label or to data that chose between them.
    uint64_t exact = mix(mix(hash_bytes(pattern, strlen(pattern)).low, reference->kind), reference->identity);
    if (reference->kind != REFERENCE_CODE && reference->kind != REFERENCE_DATA)
        exact = mix(exact, hash_bytes(instruction->bytes, instruction->size).low);
    instruction->likeness = (struct likeness){exact, mnemonic, mnemonic, mnemonic, mnemonic, 0};
    add_operands(&(struct reading){&instruction->likeness, false}, machine, instruction, pattern + mnemonic_size);
    if (instruction->kind == INSTRUCTION_UNDECODED) // Nothing is known of what its bytes mean.
        instruction->likeness.without_values = exact;
}
