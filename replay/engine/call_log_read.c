// Reads a call log, and rebuilds each compile's inline tree.
//
// The JIT begins an inline twice: to check the candidate, while it imports the caller, and later to inline it. That
// second time it names the method being compiled as the inliner, at any depth. But it works depth first, so a call
// belongs to the import during which it was last checked.
#include "replay/engine/call_log.h"

struct tree_reader {
    struct usage usage;
    struct arena *arena;
    enum side_index side;
    VECTOR(struct inline_call) candidates; // The method is 0 once it has been tried.
    size_t candidates_before;              // The outermost open inline began with this many.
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
    if (reader->usage.open.count)
        arena_push(reader->arena, &reader->usage.inlines, reader->outermost);
}

// Where a side was compiled more than once, its last tree counts.
static void begin_compile(struct tree_reader *reader, uint64_t method, enum side_index side)
{
    end_compile(reader);
    reader->usage.open.count = reader->candidates.count = reader->usage.inlined_count = 0;
    reader->usage.phase = PHASE_STARTING;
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
    if (!reader->usage.open.count) {
        reader->candidates_before = reader->candidates.count;
        const struct inline_call *candidate = last_candidate(reader, method);
        reader->outermost = candidate ? *candidate : (struct inline_call){method, 1, reader->side};
    }
    arena_push(reader->arena, &reader->usage.open, (struct open_inline){.method = method});
}

static void decide_inline(struct tree_reader *reader, uint64_t method, enum decision decision)
{
    size_t level = reader->usage.open.count;
    while (level && reader->usage.open.items[level - 1].method != method)
        level--;
    if (!level)
        return;
    reader->usage.open.count = --level;
    reader->usage.inlined_count += decision == DECISION_INLINED;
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

// Weighing a call and inlining it begin and end alike, but only the second sets up a compiler.
static void begin_import(struct usage *usage)
{
    if (!usage->open.count)
        return;
    usage->open.items[usage->open.count - 1].is_importing = true;
    usage->phase = PHASE_OPTIMIZING;
}

// The importer now and then asks what later phases do, and they what it does.
static void follow_phase(struct usage *usage, enum phase phase)
{
    bool may_go_back = usage->phase < PHASE_EMITTING && !usage->inlined_count;
    if (!usage->open.count && (may_go_back || phase > usage->phase))
        usage->phase = phase;
}

struct usage usage_read(const uint64_t *words, size_t count, struct arena *arena)
{
    struct tree_reader reader = {.arena = arena};
    struct usage *usage = &reader.usage;
    for (size_t at = 0; at < count; at += 2 + words[at + 1]) {
        const uint64_t *content = words + at + 2;
        if (words[at] == RECORD_ENTRY)
            arena_push(arena, &usage->entries, (const struct entry *)content);
        else if (words[at] == RECORD_COMPILE)
            begin_compile(&reader, content[0], (enum side_index)content[1]);
        else if (words[at] == RECORD_BEGIN)
            begin_inline(&reader, content[0]);
        else if (words[at] == RECORD_IMPORT)
            begin_import(usage);
        else if (words[at] == RECORD_PHASE)
            follow_phase(usage, (enum phase)MIN(content[0], PHASE_REPORTING));
        else
            decide_inline(&reader, content[0], (enum decision)content[1]);
    }
    end_compile(&reader);
    LOCAL_MAP(listed);
    vector_each (call, &usage->inlines)
        if (map_add(&listed, call->method, true))
            arena_push(arena, &usage->methods, call->method);
    return *usage;
}
