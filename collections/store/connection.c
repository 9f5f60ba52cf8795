// Opens connections on demand, and closes the one that has been idle longest to make room.
#include "collections/store/internal.h"

#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LEAST_CONNECTIONS = 2,
    MOST_CONNECTIONS = 32,
    DESCRIPTORS_PER_CONNECTION = 16, // The rest are for workers and outputs.
};

static struct connection connections[MOST_CONNECTIONS];
static uint64_t use_count;

static void disconnect(struct connection *connection)
{
    database_close(&connection->database);
    *connection = (struct connection){0};
}

static void disconnect_all(void)
{
    for (size_t i = 0; i < COUNT_OF(connections); i++)
        disconnect(&connections[i]);
}

static struct connection *connection_of(const struct store_file *file)
{
    for (size_t i = 0; file->number && i < COUNT_OF(connections); i++)
        if (connections[i].file_number == file->number)
            return &connections[i];
    return NULL;
}

static struct connection *least_recently_used(void)
{
    struct rlimit limit = {0};
    (void)getrlimit(RLIMIT_NOFILE, &limit);
    size_t count = MAX(LEAST_CONNECTIONS, MIN(MOST_CONNECTIONS, limit.rlim_cur / DESCRIPTORS_PER_CONNECTION));
    struct connection *oldest = connections;
    for (size_t i = 1; i < count; i++)
        oldest = connections[i].last_use < oldest->last_use ? &connections[i] : oldest;
    return oldest;
}

bool store_file_open(struct store_file *file, const char *path, struct error *error)
{
    *file = (struct store_file){.path = path};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool opened =
        (descriptor >= 0 && fstat(descriptor, &file->status) == 0) || fail_errno(error, "cannot read %s", path);
    void *page = opened ? mmap(NULL, STORE_PAGE_BYTES, PROT_READ, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    if (page != MAP_FAILED) { // Without it, only a file that stays where it is can be read.
        file->mapping = page;
        file->mapping_size = STORE_PAGE_BYTES;
    }
    if (descriptor >= 0)
        (void)close(descriptor);
    return opened;
}

void store_file_close(struct store_file *file)
{
    struct connection *connection = connection_of(file);
    if (connection)
        disconnect(connection);
    if (file->mapping)
        (void)munmap(file->mapping, file->mapping_size);
    *file = (struct store_file){0};
}

static bool is_at_its_path(const struct store_file *file, struct stat *now)
{
    return !file->is_in_memory && stat(file->path, now) == 0 && now->st_dev == file->status.st_dev &&
           now->st_ino == file->status.st_ino;
}

bool store_file_has_changed(const struct store_file *file)
{
    struct stat now;
    return is_at_its_path(file, &now) && memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim) != 0;
}

// A recording may have added to the file before it was unlinked, so its length is taken from its header.
static bool map_whole_file(struct store_file *file)
{
    uint32_t pages = 0;
    if (file->mapping)
        memcpy(&pages, (const char *)file->mapping + STORE_PAGE_COUNT_OFFSET, sizeof pages);
    size_t size = (size_t)be32toh(pages) * STORE_PAGE_BYTES;
    void *whole = size ? mremap(file->mapping, file->mapping_size, size, MREMAP_MAYMOVE) : MAP_FAILED;
    if (whole == MAP_FAILED)
        return false;
    file->mapping = whole;
    file->mapping_size = size;
    file->is_in_memory = true;
    return true;
}

// Opens the path if it still leads to our file, and else the mapping. The path is checked after the open, so that a
// rename between the two cannot go unnoticed.
static void open_database(struct store_file *file, struct database *database)
{
    struct stat now;
    if (!file->is_in_memory)
        database_open(database, file->path, file->path, SQLITE_OPEN_READONLY);
    if (is_at_its_path(file, &now) && !database->failed)
        return;
    database_close(database);
    database_open(database, "", file->path, SQLITE_OPEN_READWRITE);
    if (!(file->is_in_memory || map_whole_file(file)) ||
        sqlite3_deserialize(database->handle, "main", file->mapping, (int64_t)file->mapping_size,
                            (int64_t)file->mapping_size, SQLITE_DESERIALIZE_READONLY) != SQLITE_OK)
        database->failed = !fail(&database->error, "cannot read %s any more; was it replaced or deleted?", file->path);
}

// A writer that was killed leaves a journal, and only a connection that may write can roll it back.
static void roll_back_any_journal(struct database *reader)
{
    database_number(reader, "PRAGMA user_version");
    if (!reader->failed || sqlite3_extended_errcode(reader->handle) != SQLITE_READONLY_ROLLBACK)
        return;
    struct database writer;
    if (database_open(&writer, reader->name, reader->name, SQLITE_OPEN_READWRITE))
        database_number(&writer, "PRAGMA user_version");
    database_close(&writer);
    reader->failed = writer.failed;
    fail(&reader->error,
         "%s was being written when its writer was killed; open it once with the right to write to it and to its "
         "folder, or save it with `replay copy`",
         reader->name);
}

struct connection *store_file_connect(struct store_file *file)
{
    struct connection *connection = connection_of(file);
    if (connection) {
        connection->database.failed = false;
    } else {
        if (!use_count)
            (void)pthread_atfork(disconnect_all, NULL, NULL); // SQLite forbids a child even to close one.
        connection = least_recently_used();
        disconnect(connection);
        open_database(file, &connection->database);
        roll_back_any_journal(&connection->database);
        schema_add_checksum(&connection->database);
        database_run(&connection->database, "PRAGMA cache_size = -128"); // Pages are read once, in order.
        file->number = use_count + 1;
        connection->file_number = connection->database.failed ? 0 : file->number;
    }
    connection->last_use = ++use_count;
    return connection;
}
