// Reads perf maps and matches their lines to methods. A line is "ADDRESS SIZE NAME[TIER]", with both numbers in
// hexadecimal.
#include "diff/profile/perf_map.h"

#include "support/file.h"

static const size_t SIZE_LIMIT = (size_t)2 << 30;

static uint32_t process_in_name(const char *path)
{
    const char *prefix = strcasestr(file_name(path), "perf-");
    char *end = NULL;
    unsigned long process = prefix ? strtoul(prefix + strlen("perf-"), &end, 10) : 0;
    return end && *end != '-' && process <= INT32_MAX ? (uint32_t)process : ANY_PROCESS;
}

static bool take_number(char **rest, uint64_t *value)
{
    char *word = *rest + strspn(*rest, " \t");
    char *end = word + strcspn(word, " \t");
    *rest = end + strspn(end, " \t");
    *end = '\0';
    return parse_unsigned(word, 16, value);
}

static bool parse_entry(char *line, struct perf_map_entry *entry)
{
    uint64_t address, size;
    if (!take_number(&line, &address) || !take_number(&line, &size) || size > UINT32_MAX || !*line)
        return false;
    *entry = (struct perf_map_entry){.address = address, .size = (uint32_t)size, .name = line};
    char *bracket = strrchr(line, '[');
    if (bracket && bracket > line && bracket[-1] == ')' && ends_with(bracket, "]")) {
        bracket[strlen(bracket) - 1] = '\0';
        *bracket = '\0';
        entry->tier = code_tier_named(bracket + 1);
    }
    entry->is_method = ends_with(line, ")") && strstr(line, "::");
    return true;
}

bool perf_map_read(struct perf_map *map, const char *path, struct error *error)
{
    *map = (struct perf_map){.process = process_in_name(path)};
    if (!file_read(path, SIZE_LIMIT, &map->text, error))
        return false;
    if (strlen(buffer_string(&map->text)) != map->text.size)
        return fail(error, "%s is not UTF-8 text, as a perf map is", path);
    struct lines lines = lines_of(buffer_string(&map->text));
    for (char *line; (line = lines_next(&lines));) {
        struct perf_map_entry entry;
        if (!*line || *line == '#')
            continue;
        if (!parse_entry(line, &entry))
            return fail(error, "%s:%u: expected a perf map's address, size and name", path, lines.number);
        vector_push(&map->entries, entry);
    }
    return map->entries.count || fail(error, "%s lists no code; run the program with DOTNET_PerfMapEnabled=1", path);
}

void perf_map_free(struct perf_map *map)
{
    vector_free(&map->entries);
    buffer_free(&map->text);
}

// A value of `by_key` is a position in `methods`, from 1, with this bit where other methods have the key too.
static const uint64_t SHARED_KEY = 1ULL << 63;

// The hash of the key last made, together with the rest of what must match.
static uint64_t match_hash(const struct buffer *key, enum key_detail detail, enum code_tier tier, uint32_t size)
{
    return hash_more((struct hash){size, (uint64_t)detail << 8 | tier}, key->bytes, key->size).low;
}

static void index_method(struct known_methods *known, uint64_t hash, uint64_t method)
{
    uint64_t first = map_get(&known->by_key, hash) & ~SHARED_KEY;
    if (!first)
        map_put(&known->by_key, hash, known->methods.count);
    else if (known->methods.items[first - 1] != method)
        map_put(&known->by_key, hash, first | SHARED_KEY);
}

void known_methods_add(struct known_methods *known, const char *name, const char *tier, uint32_t size, uint64_t method)
{
    vector_push(&known->methods, method);
    enum code_tier known_tier = code_tier_named(tier);
    for (enum key_detail detail = KEY_INSTANTIATION; detail <= KEY_METHOD; detail++)
        if (method_key(name, detail, &known->key))
            index_method(known, match_hash(&known->key, detail, known_tier, size), method);
}

void known_methods_free(struct known_methods *known)
{
    map_free(&known->by_key);
    vector_free(&known->methods);
    buffer_free(&known->key);
}

// An unknown tier, on either side, fits every tier.
static uint64_t match_at(struct known_methods *known, const struct perf_map_entry *entry, enum key_detail detail)
{
    if (!method_key(entry->name, detail, &known->key))
        return 0;
    uint64_t found = 0;
    for (enum code_tier tier = TIER_UNKNOWN; tier < TIER_PRECOMPILED; tier++) {
        if (tier != entry->tier && tier != TIER_UNKNOWN && entry->tier != TIER_UNKNOWN)
            continue;
        uint64_t value = map_get(&known->by_key, match_hash(&known->key, detail, tier, entry->size));
        if (value)
            found = found ? found | SHARED_KEY : value;
    }
    return found;
}

static uint64_t match(struct known_methods *known, const struct perf_map_entry *entry)
{
    // The JIT names a dynamic method after the class that owns it, which the runtime does not tell.
    if (strstr(entry->name, "dynamicClass::"))
        return match_at(known, entry, KEY_METHOD);
    // Type arguments can differ for the same code: the JIT prints an enum as its underlying type.
    uint64_t found = match_at(known, entry, KEY_INSTANTIATION);
    return found ? found : match_at(known, entry, KEY_CLASS);
}

struct perf_map_matches perf_map_place(const struct perf_map *map, struct known_methods *known, struct code_map *code)
{
    struct perf_map_matches matches = {0};
    vector_each (entry, &map->entries) {
        if (!entry->is_method || entry->tier == TIER_PRECOMPILED)
            continue;
        uint64_t found = match(known, entry);
        matches.matched += found != 0;
        matches.unmatched += found == 0;
        matches.ambiguous += (found & SHARED_KEY) != 0;
        if (found)
            code_map_add(code, (struct placed_code){.address = entry->address,
                                                    .size = entry->size,
                                                    .process = map->process,
                                                    .method = known->methods.items[(found & ~SHARED_KEY) - 1]});
    }
    return matches;
}
