// The writer, and what verify and salvage make of stores whose checksums are in order but whose content is not.
#include "collections/store/internal.h"
#include "collections/store/salvage.h"
#include "collections/store/store.h"
#include "collections/store/writer.h"
#include "support/file.h"
#include "tests/unit/helpers/random_context.h"

#include "tests/unit/helpers/testing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COUNT = 30, // Three packs: of one process, of the other, and of the first again.
};

static struct error error;
static char folder[] = "/tmp/store_test-XXXXXX";
static struct process processes[2];
static struct context contexts[COUNT];
static struct context_maker maker;

static bool save(const char *path, const struct context *first, size_t count)
{
    struct store_writer *writer = store_writer_replace(path, NULL, &error);
    uint32_t index;
    for (size_t i = 0; writer && i < count; i++)
        assert_true(store_writer_add(writer, &first[i], &index, &error));
    return writer && store_writer_commit(writer, &error);
}

static int set_up(void **state)
{
    (void)state;
    memset(folder + strlen(folder) - 6, 'X', 6);
    maker = (struct context_maker){0};
    for (uint32_t i = 0; i < COUNT_OF(processes); i++)
        processes[i] = random_process(i + 1);
    for (size_t i = 0; i < COUNT; i++)
        contexts[i] = random_context(&maker, &processes[i / 10 % 2]);
    return !mkdtemp(folder) || chdir(folder) != 0 || !save("a.db", contexts, COUNT);
}

static int tear_down(void **state)
{
    (void)state;
    remove_tree(folder);
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        interface_free((struct interface *)processes[i].interface);
    arena_free(&maker.arena);
    return 0;
}

static void keep_first(void *first, const char *damage)
{
    if (!*((struct error *)first)->message)
        fail(first, "%s", damage);
}

// Empty where there is none.
static const char *first_damage(void)
{
    static struct error first;
    struct store store;
    *first.message = '\0';
    if (store_open(&store, "a.db", &first))
        store_verify(&store, keep_first, &first);
    store_close(&store);
    return first.message;
}

// How many can be saved. Each must be as it was written.
static uint32_t count_saved(void)
{
    struct store store;
    struct pack pack = {0};
    struct salvage salvage = {0};
    uint32_t saved = 0;
    assert_true(salvage_open(&salvage, &store, "a.db", &error));
    vector_each (stored, &store.packs) {
        salvage_pack(&salvage, &store, stored, &pack);
        for (uint32_t i = 0; i < stored->count; i++) {
            const struct context *context = &pack.contexts.items[i];
            saved += context->count > 0;
            assert_true(!context->count ||
                        hash_equal(context_hash(context), context_hash(&contexts[stored->first - 1 + i])));
        }
    }
    pack_free(&pack);
    store_close(&store);
    salvage_free(&salvage);
    return saved;
}

TEST(contexts_come_back_by_number_from_a_private_file)
{
    struct store store;
    struct pack pack = {0};
    assert_true(store_open(&store, "a.db", &error));
    assert_int_equal(store.context_count, COUNT);
    for (uint32_t index = 1; index <= COUNT; index++) {
        const struct stored_pack *stored = store_pack_of(&store, index);
        assert_true(store_read_pack(&store, stored, &pack, &error));
        assert_same_context(&pack.contexts.items[index - stored->first], &contexts[index - 1]);
        assert_int_equal(stored->process->pid, contexts[index - 1].process->pid);
    }
    pack_free(&pack);
    store_close(&store);
    struct stat status;
    assert_int_equal(stat("a.db", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_string_equal(first_damage(), "");
}

TEST(a_duplicate_gets_the_first_number_and_other_settings_are_no_duplicate)
{
    struct store_writer *writer = store_writer_append("a.db", &error);
    struct process other = processes[1];
    struct context twin = contexts[4];
    uint32_t index;
    twin.process = &other;
    assert_true(store_writer_add(writer, &twin, &index, &error));
    assert_int_equal(index, 5);
    other.identity.low++;
    other.settings = (struct settings){&(struct setting){.name = "JitMinOpts", .value = "1"}, 1, 1};
    assert_true(store_writer_add(writer, &twin, &index, &error));
    assert_int_equal(index, COUNT + 1);
    assert_true(store_writer_commit(writer, &error));
    assert_string_equal(first_damage(), "");
}

TEST(an_abandoned_write_changes_nothing)
{
    struct hash before, after;
    assert_true(file_hash("a.db", &before, &error));
    for (int replace = 0; replace < 2; replace++) {
        struct store_writer *writer =
            replace ? store_writer_replace("a.db", NULL, &error) : store_writer_append("a.db", &error);
        struct context context = random_context(&maker, &processes[0]);
        uint32_t index;
        assert_true(store_writer_add(writer, &context, &index, &error));
        store_writer_flush(writer);
        store_writer_abandon(writer);
        assert_true(file_hash("a.db", &after, &error));
        assert_true(hash_equal(before, after));
    }
}

enum {
    PLACEMENTS = 20000, // Several rows.
};

static struct placement placement_number(uint32_t number)
{
    struct hash noise = hash_bytes(&number, sizeof number);
    return (struct placement){number % (COUNT + 1), (uint32_t)noise.low, noise.high, noise.low};
}

static void check_placement(void *count, const struct process *process, struct placement placement)
{
    struct placement expected = placement_number((*(uint32_t *)count)++);
    assert_memory_equal(&placement, &expected, sizeof expected);
    assert_int_equal(process->pid, 2);
}

TEST(placements_come_back_in_order)
{
    struct store_writer *writer = store_writer_append("a.db", &error);
    for (uint32_t i = 0; i < PLACEMENTS; i++)
        assert_true(store_writer_place(writer, &processes[1], placement_number(i), &error));
    assert_true(store_writer_commit(writer, &error));
    struct store store;
    uint32_t count = 0;
    assert_true(store_open(&store, "a.db", &error));
    assert_true(store.placement_rows > 1 && store_read_placements(&store, check_placement, &count, &error));
    assert_int_equal(count, PLACEMENTS);
    store_close(&store);
}

#define WITH_ITS_CHECKSUM(change) \
    "UPDATE contexts SET " change " WHERE id = 12;" \
    "UPDATE contexts SET checksum = checksum(id, process, name, tier, il_size, code_size, hash)"

TEST(each_damage_is_named_and_the_rest_is_saved)
{
    static const struct {
        const char *sql, *damage;
        uint32_t saved;
    } cases[] = {
        {WITH_ITS_CHECKSUM("hash = zeroblob(16)"), "context 12 and its row disagree on its hash", 30},
        {WITH_ITS_CHECKSUM("process = 1"), "disagree on its process", 30},
        {WITH_ITS_CHECKSUM("tier = 'x'"), "disagree on its tier", 30},
        {WITH_ITS_CHECKSUM("il_size = il_size + 1"), "disagree on its sizes", 30},
        {"UPDATE contexts SET name = 'x' WHERE id = 3", "the row of context 3", 30},
        {"DELETE FROM contexts", "the row of context 1", 30},
        {"INSERT INTO contexts(id) VALUES (31)", "other numbers of rows", 30},
        {"ALTER TABLE packs ADD COLUMN more", "its schema has changed", 30},
        {"DELETE FROM pack_data WHERE id = 2", "contexts 11-20: its data is missing", 20},
        {"DELETE FROM packs WHERE id = 2", "a pack or a process is missing", 30},
        {"DELETE FROM packs WHERE id = 2; DELETE FROM pack_data WHERE id = 2", "a pack or a process is missing", 20},
        {"DELETE FROM packs; DELETE FROM totals", "its totals are missing", 30},
        {"UPDATE packs SET count = 7, process = 2 WHERE id = 1", "a row of its packs", 30},
        {"UPDATE processes SET jit_name = 'x' WHERE id = 1", "a row of its processes", 30},
        {"UPDATE processes SET settings = 'JitMinOpts=1' || char(10) WHERE id = 1", "a row of its processes", 10},
        {"DELETE FROM processes WHERE id = 1", "a process or a description is missing", 10},
        {"UPDATE descriptions SET text = 'x'", "a description fails its checksum", 30},
        {"UPDATE descriptions SET hash = 'x'", "a row of its descriptions", 30},
        {"PRAGMA application_id = 7", "its header is damaged", 30},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct database database;
        assert_true(save("a.db", contexts, COUNT));
        database_open(&database, "a.db", "a.db", SQLITE_OPEN_READWRITE);
        schema_add_checksum(&database);
        database_run(&database, cases[i].sql);
        assert_true(database_check(&database, &error));
        database_close(&database);
        assert_contains(first_damage(), cases[i].damage);
        assert_int_equal(count_saved(), cases[i].saved);
    }
}

static bool reads_as_written(struct store *store)
{
    struct pack pack = {0};
    bool same = store_read_pack(store, store_pack_of(store, COUNT), &pack, &error) &&
                hash_equal(context_hash(&pack.contexts.items[9]), context_hash(&contexts[COUNT - 1]));
    pack_free(&pack);
    return same;
}

static int lowest_free_descriptor(void)
{
    int descriptor = dup(STDERR_FILENO);
    assert_int_equal(close(descriptor), 0);
    return descriptor;
}

// Whether the child inherits no descriptor of the store, and reads it all the same.
static bool a_child_reads(struct store *store, int first_descriptor)
{
    pid_t child = fork();
    if (!child)
        _exit(lowest_free_descriptor() != first_descriptor || !reads_as_written(store));
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST(a_reader_and_its_children_keep_the_file_that_was_opened)
{
    int first_descriptor = lowest_free_descriptor();
    struct store stores[3];
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        assert_true(store_open(&stores[i], "a.db", &error));
    assert_ptr_equal(stores[0].interfaces.items[0], stores[1].interfaces.items[0]);
    assert_true(a_child_reads(&stores[0], first_descriptor));

    struct store_writer *writer = store_writer_append("a.db", &error);
    for (uint32_t i = 0; i < PLACEMENTS; i++)
        assert_true(store_writer_place(writer, &processes[1], placement_number(i), &error));
    assert_true(store_writer_commit(writer, &error) && save("a.db", contexts + 1, 1));
    assert_true(a_child_reads(&stores[1], first_descriptor) && reads_as_written(&stores[1]));

    assert_int_equal(unlink("a.db"), 0);
    assert_true(a_child_reads(&stores[2], first_descriptor) && reads_as_written(&stores[2]));
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        store_close(&stores[i]);
}

TEST(a_store_that_is_overwritten_under_a_reader_is_called_that)
{
    struct store store;
    struct buffer other = {0};
    assert_int_equal(utimensat(AT_FDCWD, "a.db", (struct timespec[2]){0}, 0), 0);
    assert_true(store_open(&store, "a.db", &error) && save("b.db", contexts, 1) &&
                file_read("b.db", SIZE_MAX, &other, &error));
    int file = open("a.db", O_WRONLY | O_TRUNC | O_CLOEXEC);
    assert_true(write_fully(file, other.bytes, other.size) && close(file) == 0);
    assert_false(reads_as_written(&store));
    assert_contains(error.message, "a.db was overwritten while it was being read");
    buffer_free(&other);
    store_close(&store);
}

TEST(a_failure_of_a_database_stays_once_it_is_read)
{
    struct database database;
    database_open(&database, "a.db", "a.db", SQLITE_OPEN_READWRITE);
    database_run(&database, "BEGIN; DELETE FROM packs; DELETE FROM absent");
    assert_false(database_check(&database, &error));
    database_run(&database, "COMMIT");
    assert_false(database_check(&database, &error));
    database_close(&database);
    assert_string_equal(first_damage(), "");
}

#define WITH_STORE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(WITH_STORE(contexts_come_back_by_number_from_a_private_file),
          WITH_STORE(a_duplicate_gets_the_first_number_and_other_settings_are_no_duplicate),
          WITH_STORE(an_abandoned_write_changes_nothing), WITH_STORE(placements_come_back_in_order),
          WITH_STORE(each_damage_is_named_and_the_rest_is_saved),
          WITH_STORE(a_reader_and_its_children_keep_the_file_that_was_opened),
          WITH_STORE(a_store_that_is_overwritten_under_a_reader_is_called_that),
          WITH_STORE(a_failure_of_a_database_stays_once_it_is_read))
