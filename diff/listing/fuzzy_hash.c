// Computes the fuzzy hashes of an instruction from the tokens of its pattern.
#include "diff/listing/internal.h"

#include <ctype.h>

enum {
    ANY_VALUE = 0x100,
    ANY_REGISTER,
    ANY_VECTOR_REGISTER,
    LONGEST_REGISTER = 5,
};

struct hasher {
    struct fuzzy_hashes *hashes;
    bool enclosed; // In an address or a register list, which the shape leaves out.
};

// Takes what stands for the token in each of the three hashes.
static void add_token(struct hasher *hasher, uint64_t without_registers, uint64_t without_values, uint64_t shape)
{
    struct fuzzy_hashes *hashes = hasher->hashes;
    hashes->without_registers = hash_word(hashes->without_registers, without_registers);
    hashes->without_values = hash_word(hashes->without_values, without_values);
    if (!hasher->enclosed)
        hashes->shape = hash_word(hashes->shape, shape);
}

// A change from one helper to another is an edit of its own. Other names differ from method to method.
static void add_reference(struct hasher *hasher, const struct reference *reference)
{
    bool helper = reference->kind == REFERENCE_OUTSIDE && starts_with(reference->name, "CORINFO_HELP_");
    add_token(hasher, hash_word(reference->kind, reference->identity), ANY_VALUE,
              helper ? hash_bytes(reference->name, strlen(reference->name)).low : ANY_VALUE);
}

static void add_word(struct hasher *hasher, const struct machine *machine, const char *start, size_t size)
{
    uint64_t hash = hash_bytes(start, size).low;
    if (!isalpha((unsigned char)*start)) {
        add_token(hasher, hash, ANY_VALUE, ANY_VALUE);
        return;
    }
    char word[LONGEST_REGISTER + 1] = {0};
    int class = size <= LONGEST_REGISTER ? (unsigned char)machine->register_class(memcpy(word, start, size)) : 0;
    if (class)
        add_token(hasher, (uint64_t) class, hash, isupper(class) ? ANY_REGISTER : ANY_VECTOR_REGISTER);
    else
        add_token(hasher, hash, hash, size > 3 && strncmp(start + size - 4, "word", 4) == 0 ? ANY_VALUE : hash);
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

static void add_operands(struct hasher *hasher, const struct machine *machine, const struct instruction *instruction,
                         const char *text)
{
    while (*text) {
        size_t size = word_size(text);
        if (size) {
            add_word(hasher, machine, text, size);
        } else if (*text == *PLACEHOLDER) {
            add_reference(hasher, &instruction->reference);
        } else if (*text != ' ') {
            hasher->enclosed &= *text != ']' && *text != '}';
            add_token(hasher, (uint8_t)*text, *text == '-' ? '+' : (uint8_t)*text, (uint8_t)*text);
            hasher->enclosed |= *text == '[' || *text == '{';
        }
        text += MAX(size, 1);
    }
}

void set_fuzzy_hashes(struct instruction *instruction, const struct machine *machine)
{
    const char *pattern = instruction->pattern;
    const struct reference *reference = &instruction->reference;
    size_t mnemonic_size = strcspn(pattern, " ");
    uint64_t mnemonic = hash_bytes(pattern, mnemonic_size).low;

    // Two encodings of one text differ too, unless it is the distance to a label or to data that chose between them.
    uint64_t exact =
        hash_word(hash_word(hash_bytes(pattern, strlen(pattern)).low, reference->kind), reference->identity);
    if (reference->kind != REFERENCE_CODE && reference->kind != REFERENCE_DATA)
        exact = hash_word(exact, hash_bytes(instruction->bytes, instruction->size).low);
    instruction->hashes = (struct fuzzy_hashes){exact, mnemonic, mnemonic, mnemonic, mnemonic, 0};
    add_operands(&(struct hasher){&instruction->hashes, false}, machine, instruction, pattern + mnemonic_size);
    if (instruction->kind == INSTRUCTION_UNDECODED) // Nothing is known of what its bytes mean.
        instruction->hashes.without_values = exact;
}
