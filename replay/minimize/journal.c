// A journal is a run of records: a kind, the number of words that follow, and those words.
//
// The JIT begins an inline twice: to check the candidate, while it imports the caller, and later to inline it. That
// second time it names the method being compiled as the inliner, at any depth. But it works depth first, so a call
// belongs to the import during which it was last checked.
#include "replay/minimize/journal.h"

enum record_kind {
    RECORD_ENTRY,
    RECORD_COMPILE,  // The method, and the side.
    RECORD_BEGIN,    // An inlinee.
    RECORD_DECISION, // An inlinee, and an `enum decision`.
};

enum decision {
    DECISION_REFUSED,
    DECISION_CHECKED,
    DECISION_INLINED,
};

enum {
    HEADER_WORDS = 2,
};

static void append(struct journal *journal, enum record_kind kind, const void *words, size_t size)
{
    size_t count = size / sizeof(uint64_t);
    journal->is_full |= journal->size + HEADER_WORDS + count > COUNT_OF(journal->words);
    if (journal->is_full)
        return;
    uint64_t *record = journal->words + journal->size;
    record[0] = kind;
    record[1] = count;
    memcpy(record + HEADER_WORDS, words, size);
    journal->size += HEADER_WORDS + count;
}

static void append_pair(struct journal_writer *writer, enum record_kind kind, uint64_t method, uint64_t detail)
{
    const uint64_t words[] = {method, detail};
    append(writer->journal, kind, words, sizeof words);
}

void journal_clear(struct journal_writer *writer)
{
    writer->journal->size = 0;
    writer->journal->is_full = false;
    map_clear(&writer->noted);
}

void journal_begin(struct journal_writer *writer, enum side_index side, uint64_t method)
{
    append_pair(writer, RECORD_COMPILE, method, side);
}

void journal_note(struct journal_writer *writer, const struct entry *entry)
{
    append(writer->journal, RECORD_ENTRY, entry, entry_size(entry));
}

// The runtime's refusals are negative.
static enum decision decision_of(const struct call *call)
{
    if ((uint32_t)call->frame[3] == call->interface->constants.INLINE_PASS)
        return DECISION_INLINED;
    return (int32_t)call->frame[3] < 0 ? DECISION_REFUSED : DECISION_CHECKED;
}

void journal_observe(void *writer, const struct call *call, const struct entry *entry)
{
    struct journal_writer *self = writer;
    const struct query *query = call->query;
    if (entry && !map_get(&self->noted, as_word(entry))) {
        map_put(&self->noted, as_word(entry), 1);
        journal_note(self, entry);
    }
    if (query->traits.hook == HOOK_INLINING)
        append_pair(self, RECORD_DECISION, call->frame[2], decision_of(call));
    else if (!entry && strcmp(query->name, "beginInlining") == 0)
        append_pair(self, RECORD_BEGIN, call->frame[2], 0);
}

struct tree_reader {
    struct usage usage;
    struct arena *arena;
    enum side_index side;
    VECTOR(struct inline_call) candidates; // The method is 0 once it has been tried.
    VECTOR(uint64_t) undecided;            // The outermost first.
    size_t candidates_before;              // The outermost began with this many.
    struct inline_call outermost;
};

static struct inline_call *last_candidate(const struct tree_reader *reader, uint64_t method)
{
    for (size_t i = reader->candidates_before; i-- > 0;)
        if (reader->candidates.items[i].method == method)
            return &reader->candidates.items[i];
    return NULL;
}

static void end_compile(struct tree_reader *reader)
{
    if (reader->undecided.count)
        arena_push(reader->arena, &reader->usage.inlines, reader->outermost);
    reader->undecided.count = reader->candidates.count = 0;
}

// Where a side was compiled more than once, its last tree counts.
static void begin_compile(struct tree_reader *reader, uint64_t method, enum side_index side)
{
    end_compile(reader);
    size_t kept = 0;
    vector_each (call, &reader->usage.inlines)
        if (call->side != side)
            reader->usage.inlines.items[kept++] = *call;
    reader->usage.inlines.count = kept;
    arena_push(reader->arena, &reader->usage.inlines, (struct inline_call){method, 0, side});
    reader->side = side;
}

static void begin_inline(struct tree_reader *reader, uint64_t method)
{
    if (!reader->undecided.count) {
        reader->candidates_before = reader->candidates.count;
        const struct inline_call *candidate = last_candidate(reader, method);
        reader->outermost = candidate ? *candidate : (struct inline_call){method, 1, reader->side};
    }
    arena_push(reader->arena, &reader->undecided, method);
}

static void decide_inline(struct tree_reader *reader, uint64_t method, enum decision decision)
{
    size_t level = reader->undecided.count;
    while (level && reader->undecided.items[level - 1] != method)
        level--;
    if (!level)
        return;
    reader->undecided.count = --level;
    if (decision == DECISION_CHECKED)
        arena_push(reader->arena, &reader->candidates,
                   (struct inline_call){method, level ? reader->outermost.depth + 1 : 1, reader->side});
    if (decision == DECISION_CHECKED || level)
        return;
    struct inline_call *tried = last_candidate(reader, method);
    if (tried)
        tried->method = 0;
    if (decision == DECISION_INLINED)
        arena_push(reader->arena, &reader->usage.inlines, reader->outermost);
    else
        reader->candidates.count = reader->candidates_before;
}

struct usage usage_read(const uint64_t *words, size_t count, struct arena *arena)
{
    struct tree_reader reader = {.arena = arena};
    struct usage *usage = &reader.usage;
    for (size_t at = 0; at < count; at += HEADER_WORDS + words[at + 1]) {
        const uint64_t *content = words + at + HEADER_WORDS;
        if (words[at] == RECORD_ENTRY)
            arena_push(arena, &usage->entries, (const struct entry *)content);
        else if (words[at] == RECORD_COMPILE)
            begin_compile(&reader, content[0], (enum side_index)content[1]);
        else if (words[at] == RECORD_BEGIN)
            begin_inline(&reader, content[0]);
        else
            decide_inline(&reader, content[0], (enum decision)content[1]);
    }
    end_compile(&reader);
    struct map listed = {0};
    vector_each (call, &usage->inlines) {
        if (!map_get(&listed, call->method))
            arena_push(arena, &usage->methods, call->method);
        map_put(&listed, call->method, 1);
    }
    map_free(&listed);
    return *usage;
}
