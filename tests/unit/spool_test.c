// However a spool ends, each whole context in it is read, and the damaged ones are counted as lost.
#include "collections/spool/reader.h"
#include "collections/spool/writer.h"
#include "support/file.h"
#include "tests/unit/helpers/scripted.h"
#include "tests/unit/helpers/testing.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CONTEXTS = 3,
};

struct spool {
    struct script script;
    char *folder;
    const char *segment, *process;
    size_t ends[CONTEXTS]; // Of each context in the segment.
};

static void journal_close(struct journal *journal)
{
    for (unsigned i = 0; i < journal->view_count; i++)
        (void)munmap(journal->views[i].start, journal->views[i].size);
    free(journal->path);
}

static void fill_journal(struct journal *journal, const struct script *script)
{
    journal_clear(journal);
    vector_each (entry, &script->entries) {
        struct entry *copy = journal_reserve(journal, entry_size(*entry));
        memcpy(copy, *entry, entry_size(*entry));
        journal_commit(journal, copy);
    }
}

// Leaves some finished contexts. The journal has one that is under way, or else still has the last of them.
static void write_spool(struct spool *spool, bool under_way)
{
    script_open(&spool->script);
    struct arena *arena = &spool->script.arena;
    const struct interface *interface = spool->script.process.interface;
    spool->folder = mkdtemp(arena_printf(arena, "%s/spool-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp"));
    struct error error;
    assert_true(file_replace(arena_printf(arena, "%s/%s.description", spool->folder, interface->abi.guid),
                             interface->text, strlen(interface->text), &error));
    struct spooled_process process = {.target = spool->script.process.target, .described = true};
    memcpy(process.guid, interface->abi.guid, sizeof process.guid);
    struct spool_writer writer = {
        .folder = spool->folder, .status = arena_new(arena, struct spool_status, 1), .process = process};
    struct journal journal;
    spool_writer_begin(&writer);
    spool_write_process(&writer, "/jit.so", &(struct settings){0});
    assert_true(spool_open_journal(&writer, &journal));
    for (uint64_t i = 0; i < CONTEXTS; i++) {
        script_add(&spool->script, "getClassSize", (uint64_t[FRAME_WORDS]){8, 0x1000 + i});
        fill_journal(&journal, &spool->script);
        assert_true(spool_write_context(&writer, (struct spooled_context){.own_count = UINT32_MAX}, &journal));
        spool->ends[i] = writer.segment_bytes;
    }
    if (under_way)
        fill_journal(&journal, &spool->script);
    journal_close(&journal);
    buffer_free(&writer.process_text);
    const char *stem = arena_printf(arena, "%s/%s", spool->folder, hash_text(writer.process.identity).digits);
    spool->segment = arena_printf(arena, "%s.0.contexts", stem);
    spool->process = arena_printf(arena, "%s.process", stem);
}

static void remove_spool(struct spool *spool)
{
    remove_tree(spool->folder);
    script_close(&spool->script);
}

struct found {
    unsigned finished, unfinished;
};

static bool take(void *state, const struct spooled *spooled, struct error *error)
{
    (void)error;
    struct found *found = state;
    if (spooled->context->recorded.outcome == OUTCOME_UNKNOWN)
        found->unfinished++;
    else
        assert_int_equal(spooled->context->count, 2 + found->finished++);
    return true;
}

// The reader is used again, since loading a description takes longer than all the rest.
static void check_reading(struct spool_reader *reader, struct found expected, unsigned lost)
{
    struct found found = {0};
    struct error error;
    reader->state = &found;
    reader->lost = 0;
    assert_true(spool_read(reader, true, &error));
    reader->state = NULL;
    assert_int_equal(found.finished, expected.finished);
    assert_int_equal(found.unfinished, expected.unfinished);
    assert_int_equal(reader->lost, lost);
}

TEST(a_segment_can_be_cut_at_any_byte)
{
    struct spool spool;
    write_spool(&spool, true);
    struct spool_reader reader = {.folder = spool.folder, .take = take};
    unsigned whole = CONTEXTS;
    for (size_t size = spool.ends[CONTEXTS - 1] + 1; size--;) {
        assert_int_equal(truncate(spool.segment, (off_t)size), 0);
        whole -= whole && size < spool.ends[whole - 1];
        check_reading(&reader, (struct found){whole, 1}, 0);
    }
    spool_reader_free(&reader);
    remove_spool(&spool);
}

TEST(a_context_whose_write_was_cut_short_comes_from_its_journal)
{
    struct spool spool;
    write_spool(&spool, false);
    struct spool_reader reader = {.folder = spool.folder, .take = take};
    assert_int_equal(truncate(spool.segment, (off_t)spool.ends[CONTEXTS - 1] - 8), 0);
    check_reading(&reader, (struct found){CONTEXTS, 0}, 0);
    spool_reader_free(&reader);
    remove_spool(&spool);
}

TEST(the_contexts_of_a_damaged_or_missing_process_count_as_lost)
{
    struct spool spool;
    write_spool(&spool, true);
    struct spool_reader reader = {.folder = spool.folder, .take = take};
    assert_int_equal(truncate(spool.process, 10), 0);
    check_reading(&reader, (struct found){0}, CONTEXTS + 1);
    assert_int_equal(reader.problems.count, 1);
    assert_int_equal(unlink(spool.process), 0);
    check_reading(&reader, (struct found){0}, CONTEXTS + 1);
    spool_reader_free(&reader);
    remove_spool(&spool);
}

TEST(a_segment_is_read_early_only_once_it_has_a_later_one)
{
    struct spool spool;
    write_spool(&spool, true);
    assert_int_equal(spool_backlog(spool.folder), 0);
    struct error error;
    const char *later = arena_printf(&spool.script.arena, "%.*s.10.contexts",
                                     (int)(strlen(spool.process) - strlen(".process")), spool.process);
    assert_true(file_replace(later, "part", 4, &error));
    assert_int_equal(spool_backlog(spool.folder), spool.ends[CONTEXTS - 1]);

    struct found found = {0};
    struct spool_reader reader = {.folder = spool.folder, .take = take, .state = &found};
    assert_true(spool_read(&reader, false, &error));
    assert_true(found.finished == CONTEXTS && !found.unfinished && !reader.lost);
    spool_remove_read_files(&reader);
    check_reading(&reader, (struct found){0, 1}, 0);
    spool_reader_free(&reader);
    remove_spool(&spool);
}

TEST(a_journal_grows_to_its_limit_without_moving_an_entry)
{
    struct spool spool;
    write_spool(&spool, true);
    struct journal journal;
    assert_true(journal_open(&journal, arena_printf(&spool.script.arena, "%s/growing", spool.folder)));
    struct entry *entries[100];
    for (uint32_t i = 0; i < COUNT_OF(entries); i++) {
        struct entry header = {.hash = i, .answer_words = 10000};
        *(entries[i] = journal_reserve(&journal, entry_size(&header))) = header;
        journal_commit(&journal, entries[i]);
    }
    for (uint32_t i = 0; i < COUNT_OF(entries); i++) {
        assert_int_equal(entries[i]->hash, i);
        assert_memory_equal(entries[i], (char *)(journal.header + 1) + i * entry_size(*entries), sizeof **entries);
    }
    assert_null(journal_reserve(&journal, MAX_CONTEXT_BYTES));
    assert_int_equal(errno, E2BIG);
    journal_clear(&journal);
    assert_true(journal.view_count == 1 && journal.views[0].size <= 2 << 20 && !journal.header->size);
    journal_close(&journal);
    remove_spool(&spool);
}

TEST(a_status_counts_every_event_even_without_room_for_it)
{
    static struct spool_status status;
    char cause[16], long_name[1000];
    (void)snprintf(long_name, sizeof long_name, "%0990d:Method", 0);
    for (int i = 0; i < 1000; i++) {
        (void)snprintf(cause, sizeof cause, "%d", i < 100 ? 0 : i);
        status_note(&status, (struct event){NOTE_LOST, 0, cause, 0}, long_name);
    }
    struct note note;
    struct noted_name name;
    assert_int_equal(status.totals[NOTE_LOST], 1000);
    assert_true(status_read_note(&status, 0, &note) && note.count == 100);
    assert_true(status_read_name(&status, 0, MAX_NAMES_OF_A_NOTE - 1, &name) && ends_with(name.text, "0:Method"));
    assert_false(status_read_name(&status, 0, MAX_NAMES_OF_A_NOTE, &name));
}

RUN_TESTS(cmocka_unit_test(a_context_whose_write_was_cut_short_comes_from_its_journal),
          cmocka_unit_test(a_journal_grows_to_its_limit_without_moving_an_entry),
          cmocka_unit_test(a_status_counts_every_event_even_without_room_for_it),
          cmocka_unit_test(a_segment_can_be_cut_at_any_byte),
          cmocka_unit_test(the_contexts_of_a_damaged_or_missing_process_count_as_lost),
          cmocka_unit_test(a_segment_is_read_early_only_once_it_has_a_later_one))
