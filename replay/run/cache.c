// A file holds records, each of one context, and then the hash of its key and of those records.
#include "replay/run/cache.h"

#include "support/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_MEGABYTES = 512,
    MAX_FILE_BYTES = 64 << 20,
};

#define SUFFIX ".base"

// Returns false where there is nowhere to put a cache.
static bool append_folder(struct buffer *path)
{
    static const char *const places[][2] = {
        {"REPLAY_CACHE", ""}, {"XDG_CACHE_HOME", "/replay"}, {"HOME", "/.cache/replay"}};
    for (size_t i = 0; i < COUNT_OF(places) && !path->size; i++) {
        const char *value = getenv(places[i][0]);
        if (value && *value)
            buffer_printf(path, "%s%s", value, places[i][1]);
    }
    return path->size != 0;
}

// The program's notes hold its build ID, which changes with any change to our code.
static int hash_own_notes(struct dl_phdr_info *program, size_t size, void *hash)
{
    (void)size;
    for (const Elf64_Phdr *part = program->dlpi_phdr; part < program->dlpi_phdr + program->dlpi_phnum; part++)
        if (part->p_type == PT_NOTE)
            *(struct hash *)hash =
                hash_more(*(struct hash *)hash, as_pointer(program->dlpi_addr + part->p_vaddr), part->p_memsz);
    return 1;
}

struct hash cache_key(const struct side *base, const struct effective_settings *settings,
                      const struct stored_pack *pack)
{
    const struct process *process = pack->process;
    struct hash parts[] = {{0},
                           base->jit.content,
                           settings->hash,
                           process->interface->hash,
                           pack->hash,
                           {pack->first, (uint64_t)process->target.architecture << 32 | process->target.os}};
    dl_iterate_phdr(hash_own_notes, &parts[0]);
    return hash_bytes(parts, sizeof parts);
}

// Leaves the file's records in the buffer, or nothing.
static void read_records(struct hash key, struct buffer *records)
{
    struct buffer path = {0};
    struct error error;
    struct hash check;
    records->size = 0;
    if (append_folder(&path))
        buffer_printf(&path, "/%s" SUFFIX, hash_text(key).digits);
    bool intact =
        path.size && file_read(buffer_string(&path), MAX_FILE_BYTES, records, &error) && records->size >= sizeof check;
    if (intact) {
        memcpy(&check, records->bytes + (records->size -= sizeof check), sizeof check);
        intact = hash_equal(check, hash_more(key, records->bytes, records->size));
        (void)utimensat(AT_FDCWD, buffer_string(&path), NULL, 0);
    }
    records->size = intact ? records->size : 0;
    buffer_free(&path);
}

void cache_load(struct cached_pack *pack, struct hash key)
{
    memset(pack->results, 0, sizeof pack->results);
    read_records(key, &pack->file);
    for (struct reader reader = reader_of(pack->file.bytes, pack->file.size); reader_left(&reader) && !reader.failed;) {
        struct cached_result *result = &pack->results[reader_varint(&reader) % MAX_PACK_CONTEXTS];
        result->made_up = (uint32_t)reader_varint(&reader);
        reader_copy(&reader, &result->summary, sizeof result->summary);
        result->metrics = reader_sized(&reader, &result->metrics_size);
        result->present = !reader.failed;
    }
}

void cache_note(struct buffer *notes, uint32_t position, const struct row *row)
{
    const struct side_result *base = &row->facts.sides[BASE];
    const struct attachment *metrics = row_attachment(row, ATTACHMENT_METRICS(BASE));
    buffer_varint(notes, position);
    buffer_varint(notes, base->made_up);
    buffer_append(notes, &base->summary, sizeof base->summary);
    buffer_sized(notes, metrics ? metrics->bytes : NULL, metrics ? metrics->size : 0);
}

void cache_add(struct hash key, struct buffer *notes)
{
    struct buffer path = {0}, records = {0};
    struct error error;
    if (notes->size && append_folder(&path) && make_folders(buffer_string(&path), 0700, &error)) {
        read_records(key, &records);
        buffer_append(&records, notes->bytes, notes->size);
        struct hash check = hash_more(key, records.bytes, records.size);
        buffer_append(&records, &check, sizeof check);
        buffer_printf(&path, "/%s" SUFFIX, hash_text(key).digits);
        file_replace(buffer_string(&path), records.bytes, records.size, &error);
    }
    buffer_free(&path);
    buffer_free(&records);
    buffer_free(notes);
}

struct cache_file {
    const char *name;
    uint64_t size;
    struct timespec used;
};

static int newest_first(const void *a, const void *b)
{
    struct timespec first = ((const struct cache_file *)a)->used, second = ((const struct cache_file *)b)->used;
    int64_t difference = first.tv_sec != second.tv_sec ? second.tv_sec - first.tv_sec : second.tv_nsec - first.tv_nsec;
    return (difference > 0) - (difference < 0);
}

// The folder may be one that the user chose, so nothing else in it is touched.
static bool is_ours(const char *name)
{
    size_t digits = sizeof(struct hash_text) - 1;
    return strspn(name, "0123456789abcdef") == digits && starts_with(name + digits, SUFFIX);
}

void cache_trim(void)
{
    struct buffer path = {0};
    DIR *folder = append_folder(&path) ? opendir(buffer_string(&path)) : NULL;
    buffer_free(&path);
    if (!folder)
        return;
    struct arena arena = {0};
    VECTOR(struct cache_file) files = {0};
    struct stat status;
    for (struct dirent *item; (item = readdir(folder));)
        if (is_ours(item->d_name) && fstatat(dirfd(folder), item->d_name, &status, 0) == 0)
            arena_push(&arena, &files,
                       (struct cache_file){arena_string(&arena, item->d_name), (uint64_t)status.st_blocks * 512,
                                           status.st_mtim});
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, newest_first);
    const char *limit = getenv("REPLAY_CACHE_MB");
    uint64_t megabytes, total = 0;
    if (!limit || !parse_unsigned(limit, 10, &megabytes))
        megabytes = DEFAULT_MEGABYTES;
    vector_each (file, &files)
        if ((total += file->size) >> 20 >= megabytes)
            (void)unlinkat(dirfd(folder), file->name, 0);
    (void)closedir(folder);
    arena_free(&arena);
}
