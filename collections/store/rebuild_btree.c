// Rebuilds the b-trees of a damaged store in memory. The first page is the same in every store, and a table's inner
// pages follow from its leaves. So the leaves are found by a scan, told apart by the columns of their rows, and given
// new inner pages after the end of the file. That matters most for a file that was cut short, since SQLite moves the
// top of a growing table towards the end.
//
// https://www.sqlite.org/fileformat2.html gives the layout of pages.
#include "collections/store/internal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE_BYTES = STORE_PAGE_BYTES,
    FORMAT_OFFSET = 60,
    LAST_LIKELY_FORMAT = 100,

    INNER_PAGE = 0x05,
    LEAF_PAGE = 0x0d,
    LEAF_HEADER_BYTES = 8,
    INNER_HEADER_BYTES = 12,
    CHILDREN = 256,
    KEY_BYTES = 5,
    FIRST_TEXT_OR_BLOB = 12,
    FIRST_ROOT = 3, // After the schema and the totals, which never outgrow their pages.
};

// In the order of the schema. A row's first column is its id, which is stored as NULL.
static const struct {
    unsigned columns;
    bool second_is_number;
} tables[] = {{6, false}, {10, false}, {6, true}, {2, false}, {8, true}, {4, true}};

struct child {
    uint32_t page, last_id;
};

typedef VECTOR(struct child) child_list;

static uint32_t get_number(const uint8_t *bytes, unsigned size)
{
    return size ? get_number(bytes, size - 1) << 8 | bytes[size - 1] : 0;
}

static void put_number(uint8_t *bytes, unsigned size, size_t value)
{
    for (; size--; value >>= 8)
        bytes[size] = (uint8_t)value;
}

// SQLite's varint has its highest bits first, unlike LEB128.
static uint64_t get_varint(struct reader *reader)
{
    uint64_t value = 0;
    for (uint8_t byte = 0x80; byte & 0x80;) {
        byte = reader_byte(reader);
        value = value << 7 | (byte & 0x7f);
    }
    return value;
}

// The table that the cell is a row of, or -1.
static int table_of(const uint8_t *page, uint32_t offset, uint32_t *id)
{
    struct reader cell = reader_of(page + offset, PAGE_BYTES - offset);
    get_varint(&cell);
    *id = (uint32_t)get_varint(&cell);
    size_t size = reader_byte(&cell) - (size_t)1;
    const void *types = reader_take(&cell, size);
    struct reader header = reader_of(types, types ? size : 0);
    uint64_t first = get_varint(&header), second = get_varint(&header);
    unsigned columns = 2;
    for (; reader_left(&header); columns++)
        get_varint(&header);
    for (size_t i = 0; !header.failed && !first && i < COUNT_OF(tables); i++)
        if (tables[i].columns == columns && tables[i].second_is_number == (second < FIRST_TEXT_OR_BLOB))
            return (int)i;
    return -1;
}

// If the page is a leaf, adds it to the list of its table.
static void classify_page(const uint8_t *page, uint32_t number, child_list leaves[])
{
    uint32_t cells = page[0] == LEAF_PAGE ? MIN(get_number(page + 3, 2), (PAGE_BYTES - LEAF_HEADER_BYTES) / 2) : 0, id;
    for (size_t cell = cells; cell--;) {
        int table = table_of(page, get_number(page + LEAF_HEADER_BYTES + 2 * cell, 2) % PAGE_BYTES, &id);
        if (table >= 0) {
            vector_push(&leaves[table], (struct child){number, id});
            return;
        }
    }
}

static int by_last_id(const void *a, const void *b)
{
    return COMPARE(((const struct child *)a)->last_id, ((const struct child *)b)->last_id);
}

// SQLite wants at least one cell besides the last child, so an only child is named twice.
static void write_inner_page(uint8_t *page, const struct child *children, size_t count)
{
    size_t cells = MAX(count - 1, 1), start = PAGE_BYTES;
    memset(page, 0, PAGE_BYTES);
    for (size_t i = 0; i < cells; i++) {
        start -= 4 + KEY_BYTES;
        put_number(page + INNER_HEADER_BYTES + 2 * i, 2, start);
        put_number(page + start, 4, children[i].page);
        for (unsigned byte = 0; byte < KEY_BYTES; byte++)
            page[start + 3 + KEY_BYTES - byte] =
                (uint8_t)((children[i].last_id >> 7 * byte & 0x7f) | (byte ? 0x80 : 0));
    }
    page[0] = INNER_PAGE;
    put_number(page + 3, 2, cells);
    put_number(page + 5, 2, start);
    put_number(page + 8, 4, children[count - 1].page);
}

static uint8_t *page_at(uint8_t *bytes, uint32_t number)
{
    return bytes + (number - (size_t)1) * PAGE_BYTES;
}

// Each level replaces the list with that of its own pages.
static void build_table(uint8_t *bytes, uint32_t root, child_list *level, uint32_t *pages)
{
    if (vector_find(leaf, level, leaf->page == root))
        return;
    vector_sort(level, by_last_id);
    while (level->count > CHILDREN) {
        size_t count = 0;
        for (size_t i = 0; i < level->count; i += CHILDREN) {
            size_t children = MIN(CHILDREN, level->count - i);
            write_inner_page(page_at(bytes, ++*pages), level->items + i, children);
            level->items[count++] = (struct child){*pages, level->items[i + children - 1].last_id};
        }
        level->count = count;
    }
    write_inner_page(page_at(bytes, root), level->items, level->count);
}

// Returns how many pages there are then.
static uint32_t build_tables(uint8_t *bytes, uint32_t pages)
{
    child_list leaves[COUNT_OF(tables)] = {0};
    for (uint32_t number = FIRST_ROOT; number <= pages; number++)
        classify_page(page_at(bytes, number), number, leaves);
    pages = MAX(pages, FIRST_ROOT + (uint32_t)COUNT_OF(tables));
    for (uint32_t i = 0; i < COUNT_OF(tables); i++) {
        if (leaves[i].count)
            build_table(bytes, FIRST_ROOT + i, &leaves[i], &pages);
        vector_free(&leaves[i]);
    }
    return pages;
}

// Returns the file's length in pages, or 0. Zeroed pages follow it, enough for the new ones.
static uint32_t map_file(struct store_file *view, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), flags = MAP_PRIVATE | MAP_NORESERVE;
    if (file < 0)
        return 0;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? align_up((uint64_t)status.st_size, PAGE_BYTES) : 0;
    size_t room = size + size / (CHILDREN / 2) + (size_t)CHILDREN * PAGE_BYTES;
    void *bytes = mmap(NULL, room, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    if (bytes != MAP_FAILED)
        *view = (struct store_file){path, .mapping = bytes, .mapping_size = room, .is_in_memory = true};
    bool mapped = bytes != MAP_FAILED && mmap(bytes, size, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, 0) == bytes;
    (void)close(file);
    return mapped ? (uint32_t)(size / PAGE_BYTES) : 0;
}

static bool write_first_page(uint8_t *bytes)
{
    ON_LEAVING(database_close) struct database database;
    database_open(&database, "", "", SQLITE_OPEN_READWRITE);
    schema_add_checksum(&database);
    database_run(&database, store_schema);
    uint8_t *empty = database.failed ? NULL : sqlite3_serialize(database.handle, "main", NULL, 0);
    if (!empty)
        return false;
    memcpy(bytes, empty, PAGE_BYTES);
    sqlite3_free(empty);
    return true;
}

bool store_file_open_rebuilt(struct store_file *file, const char *path)
{
    uint32_t pages = map_file(file, path);
    uint8_t *bytes = file->mapping;
    uint32_t format = pages ? get_number(bytes + FORMAT_OFFSET, 4) : 0;
    if (!pages || (format > STORE_FORMAT && format <= LAST_LIKELY_FORMAT) || !write_first_page(bytes))
        return false;
    put_number(bytes + STORE_PAGE_COUNT_OFFSET, 4, build_tables(bytes, pages));
    return true;
}
