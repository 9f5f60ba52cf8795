// A file holds the size and the bytes of each part, padded to whole words, and then the hash of its key and of the
// parts.
#include "collections/store/cache_file.h"

#include "support/arena.h"
#include "support/file.h"
#include "support/modules.h"
#include "support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_MEGABYTES = 512,
    MAX_FILE_BYTES = 128 << 20,
};

static const char *const suffixes[CACHE_KINDS] = {".base", ".lending"};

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

static bool make_folder(struct buffer *path)
{
    struct error error;
    return append_folder(path) && make_folders(buffer_string(path), 0700, &error);
}

// Returns the key as this build uses it.
static struct hash append_name(struct buffer *path, struct hash key, enum cache_kind kind)
{
    key = modules_hash(key, 1); // The program's build ID changes with any change to our code.
    buffer_printf(path, "/%s%s", hash_text(key).digits, suffixes[kind]);
    return key;
}

static bool split(struct reader reader, struct hash expected, struct iovec *parts, size_t count)
{
    for (size_t i = 0; i < count && !reader.failed; i++) {
        reader_copy(&reader, &parts[i].iov_len, sizeof parts[i].iov_len);
        parts[i].iov_base = (void *)reader_take(&reader, parts[i].iov_len);
        reader_take(&reader, -parts[i].iov_len % sizeof(uint64_t));
        expected = reader.failed ? expected : hash_more(expected, parts[i].iov_base, parts[i].iov_len);
    }
    struct hash check;
    reader_copy(&reader, &check, sizeof check);
    return !reader.failed && !reader_left(&reader) && hash_equal(check, expected);
}

bool cache_file_read(struct hash key, enum cache_kind kind, struct buffer *file, struct iovec *parts, size_t count)
{
    struct buffer path = {0};
    struct error error;
    file->size = 0;
    bool intact = append_folder(&path);
    key = append_name(&path, key, kind);
    intact = intact && file_read(buffer_string(&path), MAX_FILE_BYTES, file, &error) &&
             split(reader_of(file->bytes, file->size), key, parts, count);
    if (intact)
        (void)utimensat(AT_FDCWD, buffer_string(&path), NULL, 0);
    buffer_free(&path);
    return intact;
}

void cache_file_write(struct hash key, enum cache_kind kind, const struct iovec *parts, size_t count)
{
    struct buffer path = {0};
    struct new_file file = {0};
    struct error error;
    bool written = make_folder(&path);
    struct hash check = append_name(&path, key, kind);
    written = written && new_file_open(&file, buffer_string(&path), 0600, &error);
    for (size_t i = 0; written && i < count; i++) {
        check = hash_more(check, parts[i].iov_base, parts[i].iov_len);
        written = write_fully(file.descriptor, &parts[i].iov_len, sizeof parts[i].iov_len) &&
                  write_fully(file.descriptor, parts[i].iov_base, parts[i].iov_len) &&
                  write_fully(file.descriptor, &(uint64_t){0}, -parts[i].iov_len % sizeof(uint64_t));
    }
    if (written && write_fully(file.descriptor, &check, sizeof check))
        new_file_commit(&file, &error);
    new_file_discard(&file);
    buffer_free(&path);
}

// One byte of one file stands for each key.
int cache_file_lock(struct hash key)
{
    struct buffer path = {0};
    bool has_folder = make_folder(&path);
    buffer_text(&path, "/lock");
    int file = has_folder ? open(buffer_string(&path), O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file >= 0)
        (void)fcntl(file, F_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_start = (off_t)(key.low >> 2), .l_len = 1});
    buffer_free(&path);
    return file;
}

struct cache_file {
    const char *name;
    enum cache_kind kind;
    uint64_t size;
    struct timespec used;
};

static int most_valuable_first(const void *a, const void *b)
{
    int by_kind = (int)((const struct cache_file *)a)->kind - (int)((const struct cache_file *)b)->kind;
    if (by_kind)
        return by_kind;
    struct timespec first = ((const struct cache_file *)a)->used, second = ((const struct cache_file *)b)->used;
    int64_t difference = first.tv_sec != second.tv_sec ? second.tv_sec - first.tv_sec : second.tv_nsec - first.tv_nsec;
    return (difference > 0) - (difference < 0);
}

// The folder may be one that the user chose, so nothing else in it is touched.
static enum cache_kind kind_of(const char *name)
{
    size_t digits = sizeof(struct hash_text) - 1;
    enum cache_kind kind = 0;
    while (kind < CACHE_KINDS &&
           !(strspn(name, "0123456789abcdef") == digits && starts_with(name + digits, suffixes[kind])))
        kind++;
    return kind;
}

void cache_files_trim(void)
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
        if (kind_of(item->d_name) < CACHE_KINDS && fstatat(dirfd(folder), item->d_name, &status, 0) == 0)
            arena_push(&arena, &files,
                       (struct cache_file){arena_string(&arena, item->d_name), kind_of(item->d_name),
                                           (uint64_t)status.st_blocks * 512, status.st_mtim});
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, most_valuable_first);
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
