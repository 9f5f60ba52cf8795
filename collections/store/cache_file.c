// Reads, writes and evicts cache files. A file holds the size and the bytes of each part, padded to whole words, and
// then the hash of its key and of the parts.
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

// Returns the key mixed with this build's ID, which is what names the file.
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
    LOCAL_BUFFER(path);
    struct error error;
    file->size = 0;
    if (!append_folder(&path))
        return false;
    key = append_name(&path, key, kind);
    if (!file_read(buffer_string(&path), MAX_FILE_BYTES, file, &error) ||
        !split(reader_of(file->bytes, file->size), key, parts, count))
        return false;
    (void)utimensat(AT_FDCWD, buffer_string(&path), NULL, 0); // Marks it as just used.
    return true;
}

void cache_file_write(struct hash key, enum cache_kind kind, const struct iovec *parts, size_t count)
{
    LOCAL_BUFFER(path);
    ON_LEAVING(new_file_discard) struct new_file file = {0};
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
}

// All keys share one lock file. Each locks the byte at an offset taken from its hash.
int cache_file_lock(struct hash key)
{
    LOCAL_BUFFER(path);
    bool has_folder = make_folder(&path);
    buffer_text(&path, "/lock");
    int file = has_folder ? open(buffer_string(&path), O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file >= 0)
        (void)fcntl(file, F_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_start = (off_t)(key.low >> 2), .l_len = 1});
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
    const struct cache_file *first = a, *second = b;
    if (first->kind != second->kind)
        return COMPARE(first->kind, second->kind);
    return COMPARE(second->used.tv_sec, first->used.tv_sec) ?: COMPARE(second->used.tv_nsec, first->used.tv_nsec);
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
    LOCAL_BUFFER(path);
    DIR *folder = append_folder(&path) ? opendir(buffer_string(&path)) : NULL;
    if (!folder)
        return;
    LOCAL_ARENA(arena);
    VECTOR(struct cache_file) files = {0};
    struct stat status;
    for (struct dirent *item; (item = readdir(folder));)
        if (kind_of(item->d_name) < CACHE_KINDS && fstatat(dirfd(folder), item->d_name, &status, 0) == 0)
            arena_push(&arena, &files,
                       (struct cache_file){arena_string(&arena, item->d_name), kind_of(item->d_name),
                                           (uint64_t)status.st_blocks * 512, status.st_mtim});
    vector_sort(&files, most_valuable_first);
    const char *limit = getenv("REPLAY_CACHE_MB");
    uint64_t megabytes, total = 0;
    if (!limit || !parse_unsigned(limit, 10, &megabytes))
        megabytes = DEFAULT_MEGABYTES;
    vector_each (file, &files)
        if ((total += file->size) >> 20 >= megabytes)
            (void)unlinkat(dirfd(folder), file->name, 0);
    (void)closedir(folder);
}
