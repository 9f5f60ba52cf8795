// Reads a spool folder, process by process.
#include "collections/spool/reader.h"

#include "jitiface/description/catalog.h"
#include "jitiface/float_control.h"
#include "support/file.h"
#include "support/map.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    ID_LENGTH = 32,
    MAX_FILE_BYTES = SEGMENT_BYTES + 2 * MAX_CONTEXT_BYTES,
};

struct spool_file {
    const char *name, *path;
    uint64_t size, time;
    bool complete; // A segment that has a later one.
};

typedef VECTOR(struct spool_file) spool_files;

static bool same_process(const struct spool_file *a, const struct spool_file *b)
{
    return strncmp(a->name, b->name, ID_LENGTH) == 0;
}

// Each process's files come together, with its segments in order and its ID.process last.
static spool_files list_files(const char *folder, struct arena *arena)
{
    spool_files files = {0};
    word_list names = folder_names(folder, arena);
    size_t last_segment = SIZE_MAX;
    vector_each (name, &names) {
        const char *path = arena_printf(arena, "%s/%s", folder, *name);
        struct stat status;
        if (strstr(*name, ".part-") || stat(path, &status) != 0)
            continue;
        uint64_t time = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
        arena_push(arena, &files, (struct spool_file){*name, path, (uint64_t)status.st_size, time, false});
        if (!ends_with(path, ".contexts"))
            continue;
        if (last_segment != SIZE_MAX)
            files.items[last_segment].complete =
                same_process(&files.items[last_segment], &files.items[files.count - 1]);
        last_segment = files.count - 1;
    }
    return files;
}

uint64_t spool_backlog(const char *folder)
{
    LOCAL_ARENA(arena);
    spool_files files = list_files(folder, &arena);
    uint64_t bytes = 0;
    vector_each (file, &files)
        bytes += file->complete ? file->size : 0;
    return bytes;
}

static const struct interface *interface_for(struct spool_reader *reader, const char *guid, struct error *error)
{
    vector_each (known, &reader->interfaces)
        if (strcmp((*known)->abi.guid, guid) == 0)
            return *known;
    LOCAL_BUFFER(text);
    const char *path = arena_printf(&reader->arena, "%s/%s.description", reader->folder, guid);
    struct interface *interface =
        file_read_text(path, MAX_DESCRIPTION_BYTES, &text, error) ? interface_load(buffer_string(&text), error) : NULL;
    if (interface)
        arena_push(&reader->arena, &reader->interfaces, interface);
    return interface;
}

// State for reading one process's files.
struct reading {
    struct spool_reader *reader;
    struct process *process; // NULL where its own file is missing or unusable, so that its contexts are lost.
    struct map variants;     // Of that process, by their floating-point control.
    const char *jit_path;
    struct buffer content;
    VECTOR(const struct entry *) entries;
};

// Sets `reading->process` from the content of an ID.process file.
static bool parse_process(struct reading *reading, struct error *error)
{
    struct spool_reader *reader = reading->reader;
    struct spooled_process spooled = {0};
    const char *text = buffer_string(&reading->content);
    if (reading->content.size > sizeof spooled)
        memcpy(&spooled, text, sizeof spooled);
    if (spooled.magic != SPOOL_MAGIC || spooled.guid[GUID_TEXT_SIZE - 1] ||
        spooled.target.architecture >= ARCHITECTURE_COUNT || spooled.target.os >= TARGET_OS_COUNT)
        return fail(error, "a spooled process is damaged, or was recorded by another build of replay");
    reading->jit_path = arena_string(&reader->arena, text + sizeof spooled);
    if (!spooled.described)
        return fail_unknown_guid(error, reading->jit_path, spooled.guid);
    if (!spooled.target.architecture)
        return fail(error, "%s compiles for a machine other than x64, arm64 and arm, so it was not recorded",
                    reading->jit_path);
    const char *settings = text + MIN(sizeof spooled + strlen(reading->jit_path) + 1, reading->content.size);
    // A JIT can read more settings later, and what it compiles from then on counts as another process.
    struct process process = {.identity = hash_more(spooled.identity, settings, strlen(settings)),
                              .interface = interface_for(reader, spooled.guid, error),
                              .target = spooled.target,
                              .pid = spooled.pid,
                              .jit_hash = spooled.jit_hash,
                              .jit_name = file_name(reading->jit_path)};
    settings_read(&process.settings, settings, &reader->arena);
    reading->process = process.interface ? arena_copy(&reader->arena, &process, sizeof process) : NULL;
    return reading->process != NULL;
}

static bool split_entries(struct reading *reading, const uint8_t *bytes, size_t size)
{
    reading->entries.count = 0;
    while (size >= sizeof(struct entry) && entry_size((const struct entry *)bytes) <= size) {
        const struct entry *entry = (const struct entry *)bytes;
        vector_push(&reading->entries, entry);
        bytes += entry_size(entry);
        size -= entry_size(entry);
    }
    return size == 0;
}

// What a thread compiled with non-default floating-point control bits (MXCSR) counts as another process, with one more
// setting.
static const struct process *process_under(struct reading *reading, uint32_t changed_bits)
{
    if (!changed_bits || !reading->process)
        return reading->process;
    struct arena *arena = &reading->reader->arena;
    struct process *variant = as_pointer(map_get(&reading->variants, changed_bits));
    if (variant)
        return variant;
    variant = arena_copy(arena, reading->process, sizeof *variant);
    variant->identity = hash_more(variant->identity, &changed_bits, sizeof changed_bits);
    variant->settings.capacity = variant->settings.count;
    const char *value = arena_printf(arena, "%x", changed_bits ^ FLOAT_CONTROL_DEFAULT);
    arena_push(arena, &variant->settings, (struct setting){FLOAT_CONTROL_SETTING, value, false});
    map_put(&reading->variants, changed_bits, as_word(variant));
    return variant;
}

static bool give_context(struct reading *reading, const struct spooled_context *spooled, const uint8_t *entries,
                         struct error *error)
{
    bool whole = split_entries(reading, entries, spooled->size);
    struct context context = {.process = process_under(reading, (uint32_t)spooled->float_control),
                              .entries = reading->entries.items,
                              .count = (uint32_t)reading->entries.count,
                              .own_count = MIN(spooled->own_count, (uint32_t)reading->entries.count),
                              .recorded = spooled->summary,
                              .flags = spooled->flags};
    if (!whole || !context.process || context.recorded.outcome > OUTCOME_UNKNOWN || !context_check(&context, error)) {
        reading->reader->lost++;
        return true;
    }
    context_describe(&context);
    struct spooled given = {&context, reading->jit_path, spooled->address, spooled->time};
    return reading->reader->take(reading->reader->state, &given, error);
}

static bool read_segment(struct reading *reading, struct error *error)
{
    struct reader bytes = reader_of(reading->content.bytes, reading->content.size);
    while (reader_left(&bytes)) {
        struct spooled_context spooled;
        reader_copy(&bytes, &spooled, sizeof spooled);
        const uint8_t *entries = reader_take(&bytes, spooled.size);
        if (bytes.failed)
            break;
        reading->reader->found++;
        if (spooled.magic != SPOOL_MAGIC || spooled.size % sizeof(uint64_t)) {
            reading->reader->lost++;
            break;
        }
        if (!give_context(reading, &spooled, entries, error))
            return false;
    }
    return true;
}

static bool read_journal(struct reading *reading, struct error *error)
{
    struct reader bytes = reader_of(reading->content.bytes, reading->content.size);
    struct spooled_context spooled;
    reader_copy(&bytes, &spooled, sizeof spooled);
    const uint8_t *entries = reader_take(&bytes, spooled.size);
    if (spooled.magic != SPOOL_MAGIC)
        spooled = (struct spooled_context){.size = spooled.size,
                                           .own_count = UINT32_MAX,
                                           .summary.outcome = OUTCOME_UNKNOWN,
                                           .float_control = spooled.float_control};
    return bytes.failed || !spooled.size || give_context(reading, &spooled, entries, error);
}

static bool read_file(struct reading *reading, const struct spool_file *file, struct error *error)
{
    reading->content.size = 0;
    return file_read(file->path, MAX_FILE_BYTES, &reading->content, error);
}

// A running process still has its journals mapped.
static bool note_if_running(struct spool_reader *reader, const struct process *process, const struct spool_file *file)
{
    if (vector_find(pid, &reader->running, *pid == process->pid))
        return true;
    LOCAL_BUFFER(maps);
    struct error error;
    bool running =
        file_read(arena_printf(&reader->arena, "/proc/%u/maps", process->pid), MAX_FILE_BYTES, &maps, &error) &&
        strstr(buffer_string(&maps), arena_copy(&reader->arena, file->name, ID_LENGTH));
    if (running)
        arena_push(&reader->arena, &reader->running, process->pid);
    return running;
}

// `last` is the last of one process's files.
static bool read_process(struct reading *reading, const spool_files *files, const struct spool_file *last,
                         bool everything, struct error *error)
{
    struct spool_reader *reader = reading->reader;
    reading->process = NULL;
    map_clear(&reading->variants);
    if (ends_with(last->name, ".process")) {
        if (!read_file(reading, last, error))
            return false;
        if (!parse_process(reading, error) && !word_list_has(&reader->problems, error->message))
            arena_push(&reader->arena, &reader->problems, arena_string(&reader->arena, error->message));
    }
    bool has_ended = everything && !(reading->process && note_if_running(reader, reading->process, last));
    const struct spool_file *first = last;
    while (first > files->items && same_process(first - 1, last))
        first--;
    for (int journals = 0; journals <= has_ended; journals++) {
        for (const struct spool_file *file = first; file <= last; file++) {
            if (!ends_with(file->name, journals ? ".journal" : ".contexts") || !(everything || file->complete))
                continue;
            if (!read_file(reading, file, error) || !(journals ? read_journal : read_segment)(reading, error))
                return false;
            arena_push(&reader->arena, &reader->finished_files, file->path);
        }
    }
    return true;
}

static int by_time(const void *a, const void *b)
{
    const struct spool_file *const *first = a, *const *second = b;
    return COMPARE((*first)->time, (*second)->time);
}

bool spool_read(struct spool_reader *reader, bool everything, struct error *error)
{
    spool_files files = list_files(reader->folder, &reader->arena);
    VECTOR(const struct spool_file *) processes = {0};
    vector_each (file, &files)
        if (file + 1 == files.items + files.count || !same_process(file, file + 1))
            arena_push(&reader->arena, &processes, file);
    vector_sort(&processes, by_time);
    struct reading reading = {.reader = reader};
    bool read = true;
    vector_each (process, &processes)
        read = read && read_process(&reading, &files, *process, everything, error);
    buffer_free(&reading.content);
    vector_free(&reading.entries);
    map_free(&reading.variants);
    return read;
}

void spool_remove_read_files(struct spool_reader *reader)
{
    vector_each (path, &reader->finished_files)
        (void)unlink(*path);
    reader->finished_files.count = 0;
}

void spool_reader_free(struct spool_reader *reader)
{
    vector_each (interface, &reader->interfaces)
        interface_free(*interface);
    arena_free(&reader->arena);
}
