// Capstone with a direct-mapped cache from instruction bytes to text: most instructions repeat, and capstone is slow to
// start and to print. The text follows from the bytes alone, except in a Thumb IT block, whose state capstone keeps.
#include "diff/listing/internal.h"

enum {
    CACHE_ENTRIES = 1 << 14,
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

static struct cache_entry {
    struct cache_key {
        uint8_t bytes[15];
        uint8_t size_and_decoder;
    } key;
    char text[64];
    struct fuzzy_hashes hashes;
} cache[CACHE_ENTRIES] __attribute__((aligned(CACHE_LINE)));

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
static struct cache_entry *entry_for(const struct decoder *decoder, const uint8_t *bytes, uint32_t size,
                                     struct cache_key *key)
{
    if (size > sizeof key->bytes)
        return NULL;
    *key = (struct cache_key){.size_and_decoder = (uint8_t)(size | (size_t)(decoder - decoders) << 4)};
    uint64_t hash = key->size_and_decoder;
    for (uint32_t i = 0; i < size; i++) {
        key->bytes[i] = bytes[i];
        hash = hash * 257 + bytes[i];
    }
    return &cache[hash_word(hash_word(0, hash), 0) % CACHE_ENTRIES];
}

void decoder_prefetch(const struct decoder *decoder, const uint8_t *bytes, uint32_t size)
{
    const struct cache_entry *entry = entry_for(decoder, bytes, size, &(struct cache_key){0});
    if (entry) {
        __builtin_prefetch(entry);
        __builtin_prefetch(&entry->hashes);
    }
}

bool decoder_format(struct decoder *decoder, struct decoding *decoding)
{
    const uint8_t *bytes = decoding->block + decoding->at;
    if (decoder->machine->target->thumb_bit && decoding->size == 2 && bytes[1] == 0xbf && bytes[0] & 0xf)
        decoder->conditional = 1 + LONGEST_IT_BLOCK;
    struct cache_key key;
    struct cache_entry *entry = entry_for(decoder, bytes, decoding->size, &key);
    if (decoder->conditional || !entry) {
        bool known = ask_capstone(decoder, decoding);
        decoder->conditional -= known && decoder->conditional;
        return known;
    }
    if (memcmp(&entry->key, &key, sizeof key) == 0) {
        memcpy(decoding->text, entry->text, sizeof entry->text);
        decoding->cached_hashes = &entry->hashes;
        return true;
    }
    if (!ask_capstone(decoder, decoding))
        return false;
    if (strlen(decoding->text) < sizeof entry->text) {
        *entry = (struct cache_entry){.key = key};
        decoding->cached_hashes = &entry->hashes;
        memcpy(entry->text, decoding->text, sizeof entry->text);
    }
    return true;
}
