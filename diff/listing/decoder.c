// The text of an instruction follows from its bytes alone, except in a Thumb IT block, whose state capstone keeps.
#include "diff/listing/decoder.h"

#include "diff/listing/lister.h"

enum {
    MEMOS = 1 << 14,
    LONGEST_IT_BLOCK = 4,
    CACHE_LINE = 64,
};

struct decoder {
    const struct machine *machine;
    csh capstone;
    cs_insn *decoded;
    unsigned conditional; // How many more instructions an IT block may cover.
};

static struct decoder decoders[ARCHITECTURE_COUNT];

static struct memo {
    struct memo_key {
        uint8_t bytes[15];
        uint8_t size_and_decoder;
    } key;
    char text[64];
    struct likeness likeness;
} memos[MEMOS] __attribute__((aligned(CACHE_LINE)));

struct decoder *decoder_start(const struct machine *machine, struct error *error)
{
    struct decoder *decoder = &decoders[machine->target - target_infos];
    if (decoder->conditional) {
        cs_free(decoder->decoded, 1);
        cs_close(&decoder->capstone);
        *decoder = (struct decoder){.machine = machine};
    }
    if (decoder->capstone)
        return decoder;
    cs_err problem = cs_open(machine->architecture, machine->mode, &decoder->capstone);
    if (problem) {
        fail(error, "capstone cannot decode this target's code: %s", cs_strerror(problem));
        return NULL;
    }
    cs_option(decoder->capstone, CS_OPT_SYNTAX, machine->syntax);
    decoder->machine = machine;
    decoder->decoded = cs_malloc(decoder->capstone);
    return decoder;
}

static bool ask_capstone(struct decoder *decoder, struct decoding *decoding)
{
    const uint8_t *bytes = decoding->block + decoding->at;
    size_t size = decoding->size;
    uint64_t address = 0;
    if (!cs_disasm_iter(decoder->capstone, &bytes, &size, &address, decoder->decoded) || size)
        return false;
    char *end = stpcpy(decoding->text, decoder->decoded->mnemonic);
    if (*decoder->decoded->op_str)
        stpcpy(stpcpy(end, " "), decoder->decoded->op_str);
    return true;
}

// NULL for an instruction that is too long for a key.
static struct memo *memo_for(const struct decoder *decoder, const uint8_t *bytes, uint32_t size, struct memo_key *key)
{
    if (size > sizeof key->bytes)
        return NULL;
    *key = (struct memo_key){.size_and_decoder = (uint8_t)(size | (size_t)(decoder - decoders) << 4)};
    uint64_t hash = key->size_and_decoder;
    for (uint32_t i = 0; i < size; i++) {
        key->bytes[i] = bytes[i];
        hash = hash * 257 + bytes[i];
    }
    return &memos[mix(mix(0, hash), 0) % MEMOS];
}

void decoder_expect(const struct decoder *decoder, const uint8_t *bytes, uint32_t size)
{
    const struct memo *memo = memo_for(decoder, bytes, size, &(struct memo_key){0});
    if (memo) {
        __builtin_prefetch(memo);
        __builtin_prefetch(&memo->likeness);
    }
}

bool decoder_spell(struct decoder *decoder, struct decoding *decoding)
{
    const uint8_t *bytes = decoding->block + decoding->at;
    if (decoder->machine->target->thumb_bit && decoding->size == 2 && bytes[1] == 0xbf && bytes[0] & 0xf)
        decoder->conditional = 1 + LONGEST_IT_BLOCK;
    struct memo_key key;
    struct memo *memo = memo_for(decoder, bytes, decoding->size, &key);
    if (decoder->conditional || !memo) {
        bool known = ask_capstone(decoder, decoding);
        decoder->conditional -= known && decoder->conditional;
        return known;
    }
    if (memcmp(&memo->key, &key, sizeof key) == 0) {
        memcpy(decoding->text, memo->text, sizeof memo->text);
        decoding->remembered = &memo->likeness;
        return true;
    }
    if (!ask_capstone(decoder, decoding))
        return false;
    if (strlen(decoding->text) < sizeof memo->text) {
        *memo = (struct memo){.key = key};
        decoding->remembered = &memo->likeness;
        memcpy(memo->text, decoding->text, sizeof memo->text);
    }
    return true;
}
