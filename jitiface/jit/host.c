// The host of a replayed JIT. Every compile takes slabs, and fresh ones cost page faults, so they are kept for reuse.
#include "jitiface/jit/host.h"

#include "support/random.h"
#include "support/text.h"

enum {
    MAX_KEPT_SLAB = 1 << 20,
    MAX_KEPT_BYTES = 32 << 20,
};

// Shared by all hosts in the process, so that two JITs reuse the same warm memory.
static struct kept_slab {
    struct kept_slab *next;
    size_t size;
} * kept_slabs;
static size_t kept_bytes;

const char *host_text(const void *given, bool utf16, struct buffer *text)
{
    size_t length = 0;
    while (utf16 && ((const uint16_t *)given)[length])
        length++;
    text->size = 0;
    if (utf16)
        append_utf16_as_utf8(text, given, length);
    else
        buffer_text(text, given);
    return buffer_string(text);
}

static void *with_garbage(struct host *host, void *memory, size_t size)
{
    if (host->garbage_seed == GARBAGE_ZEROES)
        return memset(memory, 0, size);
    for (size_t i = 0; host->garbage_seed && i < size / sizeof(uint64_t); i++)
        ((uint64_t *)memory)[i] = random_next(&host->garbage_seed);
    return memory;
}

// Running out of memory here is the JIT's failure, and a signal shows its stack.
static void *allocate_memory(void *self, size_t size)
{
    void *memory = malloc(MAX(size, 1));
    if (!memory)
        abort();
    return with_garbage(self, memory, size);
}

static void free_memory(UNUSED void *self, void *memory)
{
    free(memory);
}

static void *allocate_slab(void *self, size_t size, size_t *actual_size)
{
    for (struct kept_slab **link = &kept_slabs; *link; link = &(*link)->next) {
        struct kept_slab *slab = *link;
        if (slab->size >= size && slab->size / 2 < size) {
            *link = slab->next;
            *actual_size = slab->size;
            kept_bytes -= slab->size;
            return with_garbage(self, slab, slab->size);
        }
    }
    *actual_size = size;
    return allocate_memory(self, size);
}

static void free_slab(void *self, void *memory, size_t size)
{
    if (size < sizeof *kept_slabs || size > MAX_KEPT_SLAB || kept_bytes + size > MAX_KEPT_BYTES) {
        free_memory(self, memory);
        return;
    }
    *(struct kept_slab *)memory = (struct kept_slab){kept_slabs, size};
    kept_slabs = memory;
    kept_bytes += size;
}

const struct setting_read *find_setting_read(const setting_reads *reads, const char *name)
{
    return vector_find(read, reads, strcasecmp(read->name, name) == 0);
}

bool check_setting_number(const char *name, const char *value, struct error *error)
{
    uint32_t number;
    return !*value || setting_number(value, &number) ||
           fail(error, "%s takes a 32-bit hexadecimal number, not \"%s\"", name, value);
}

const char *host_value(struct setting_sources sources, const struct setting_read *read, struct arena *arena)
{
    const char *value = setting_value(sources, read->name, NULL);
    if (!value && strcmp(read->name, "JitReportMetrics") == 0)
        value = "1";
    if (value && !*value) // As in the runtime, an empty value is none.
        return NULL;
    uint32_t number;
    // The JIT prints to its standard output, which the harness keeps apart for each compile and sends on to that file.
    if (!value || !read->is_number)
        return strcmp(read->name, "JitStdOutFile") == 0 ? NULL : value;
    return setting_number(value, &number) && number != read->usual ? arena_printf(arena, "%x", number) : NULL;
}

static const char *read_setting(struct host *host, const void *name, struct setting_read read, struct arena *scratch)
{
    LOCAL_BUFFER(text);
    read.name = host_text(name, host_name_is_utf16(name), &text);
    if (strcmp(read.name, "SuperPMIMethodContextNumber") == 0)
        return arena_printf(scratch, "%x", host->context_number);
    if (!vector_find(earlier, &host->reads, strcmp(earlier->name, read.name) == 0))
        arena_push(&host->arena, &host->reads,
                   (struct setting_read){arena_string(&host->arena, read.name), read.is_number, read.usual});
    host->read_count++;
    return host_value(host->sources, &read, scratch);
}

static int32_t get_number(void *self, const void *name, int32_t usual)
{
    LOCAL_ARENA(scratch);
    uint32_t number = (uint32_t)usual;
    const char *value = read_setting(self, name, (struct setting_read){.is_number = true, .usual = number}, &scratch);
    if (value)
        setting_number(value, &number);
    return (int32_t)number;
}

static const void *get_text(void *self, const void *name)
{
    LOCAL_ARENA(scratch);
    struct buffer copy = {0};
    const char *value = read_setting(self, name, (struct setting_read){0}, &scratch);
    if (value && host_name_is_utf16(name))
        append_utf8_as_utf16(&copy, value);
    else if (value)
        buffer_append(&copy, value, strlen(value) + 1);
    return copy.bytes;
}

static void free_text(void *self, const void *text)
{
    free_memory(self, (void *)text);
}

void host_init(struct host *host, struct setting_sources sources)
{
    static const struct host_methods methods = {allocate_memory, free_memory,   get_number, get_text,
                                                free_text,       allocate_slab, free_slab};
    *host = (struct host){.methods = &methods, .sources = sources};
}
