// A release JIT does not name its phases, so they are told from what it asks.
#include "replay/triage/trail.h"

#include "jitiface/context/print.h"
#include "support/escape.h"

#include <inttypes.h>
#include <sys/mman.h>

enum phase {
    PHASE_STARTING,
    PHASE_IMPORTING,
    PHASE_OPTIMIZING,
    PHASE_GENERATING,
    PHASE_EMITTING,
    PHASE_REPORTING,
};

static const char *const phase_names[] = {"starting",   "importing, or in a later phase that had asked nothing yet",
                                          "optimizing", "optimizing or generating code",
                                          "emitting",   "reporting unwind, debug and GC information"};

static const struct {
    const char *query;
    enum phase phase;
} marks[] = {
    {"getBoundaries", PHASE_IMPORTING},          {"resolveToken", PHASE_IMPORTING},
    {"canAllocateOnStack", PHASE_OPTIMIZING},    {"getIsClassInitedFlagAddress", PHASE_OPTIMIZING},
    {"getFunctionEntryPoint", PHASE_GENERATING}, {"getHelperFtn", PHASE_GENERATING},
    {"reserveUnwindInfo", PHASE_EMITTING},       {"allocMem", PHASE_EMITTING},
    {"allocUnwindInfo", PHASE_REPORTING},        {"allocGCInfo", PHASE_REPORTING},
};

struct trail *trail_create(void)
{
    void *memory =
        mmap(NULL, sizeof(struct trail), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void trail_free(struct trail *trail)
{
    if (trail)
        (void)munmap(trail, sizeof *trail);
}

static void follow_phase(struct trail *trail, const char *query)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        // The importer now and then asks what later phases do, and they what it does.
        bool may_go_back = trail->phase < PHASE_EMITTING && !trail->inlined_count;
        if (strcmp(query, marks[i].query) == 0 && (may_go_back || marks[i].phase > trail->phase))
            trail->phase = marks[i].phase;
    }
}

// Weighing a call and inlining it begin and end alike, but only the second sets up a compiler, which asks getEEInfo.
static void follow_inlining(struct trail *trail, const struct call *call, struct traced_call *traced)
{
    struct open_inline *open = &trail->inlines[MIN(MAX(trail->depth, 1), MAX_INLINE_DEPTH) - 1];
    if (strcmp(call->query->name, "beginInlining") == 0) {
        traced->inlinee = call->frame[2];
        if (trail->depth++ < MAX_INLINE_DEPTH)
            trail->inlines[trail->depth - 1] = (struct open_inline){.method = traced->inlinee};
    } else if (!trail->depth) {
        follow_phase(trail, call->query->name);
    } else if (call->query->traits.hook == HOOK_INLINING) {
        traced->inlinee = call->frame[2];
        trail->inlined_count += (uint32_t)call->frame[3] == call->interface->constants.INLINE_PASS;
        trail->depth--;
    } else if (call->query == call->interface->known.getEEInfo) {
        open->is_importing = true;
        trail->phase = PHASE_OPTIMIZING;
    }
}

static void keep_borrowed(struct trail *trail)
{
    while (trail->borrowed_count < trail->compilation->borrowed.count) {
        const struct entry *entry = trail->compilation->borrowed.items[trail->borrowed_count++];
        size_t words = entry_size(entry) / sizeof(uint64_t);
        if (words > MAX_BORROWED_WORDS - trail->borrowed_words)
            continue;
        memcpy(trail->borrowed + trail->borrowed_words, entry, entry_size(entry));
        trail->borrowed_words += words;
    }
}

static void describe_call(const struct call *call, const struct entry *entry, char line[TRAIL_LINE_BYTES])
{
    struct buffer text = {0}, words = {0};
    struct key key;
    if (entry) {
        entry_print(&text, call->interface, entry);
    } else if (call->query->traits.role == ROLE_QUERY && call_key(call, &words, &key)) {
        key_print(&text, call->interface, key);
        buffer_text(&text, " has no recorded answer");
    } else {
        buffer_text(&text, call->query->name);
    }
    if (text.size >= TRAIL_LINE_BYTES) {
        text.size = TRAIL_LINE_BYTES - sizeof "...";
        buffer_text(&text, "...");
    }
    memcpy(line, buffer_string(&text), text.size + 1);
    buffer_free(&text);
    buffer_free(&words);
}

static void observe(void *observer, const struct call *call, const struct entry *entry)
{
    struct trail *trail = observer;
    if (call->query->traits.hook == HOOK_ASSERT)
        crash_state_note_stack(&trail->assertion);
    if (call->query->traits.hook == HOOK_METRIC || call->query == call->interface->request)
        return;
    struct traced_call traced = {0};
    describe_call(call, entry, traced.text);
    follow_inlining(trail, call, &traced);
    trail->calls[trail->call_count % TRAIL_CALLS] = traced;
    trail->call_count++;
    keep_borrowed(trail);
}

void trail_follow(struct trail *trail, struct replay_options *how, const struct compilation *compilation)
{
    trail->compilation = compilation;
    how->observe = observe;
    how->observer = trail;
}

static void print_phase(const struct trail *trail, struct context_names *names, struct buffer *out)
{
    buffer_printf(out, "Phase: %s", trail->depth ? "" : phase_names[trail->phase % COUNT_OF(phase_names)]);
    for (unsigned depth = MIN(trail->depth, MAX_INLINE_DEPTH); depth--;) {
        const struct open_inline *open = &trail->inlines[depth];
        buffer_text(out, open->is_importing ? "inlining " : "weighing whether to inline ");
        escape_line(out, context_names_method(names, open->method));
        buffer_text(out, depth ? ", while " : open->is_importing ? "" : ", while importing");
    }
    buffer_printf(out, " (callees inlined so far: %u)\n", trail->inlined_count);
}

void trail_print(const struct trail *trail, struct context_names *names, struct buffer *out)
{
    print_phase(trail, names, out);
    if (trail->call_count)
        buffer_printf(out, "Last queries, of %" PRIu64 ":\n", trail->call_count);
    for (uint64_t i = trail->call_count - MIN(trail->call_count, TRAIL_CALLS); i < trail->call_count; i++) {
        const struct traced_call *call = &trail->calls[i % TRAIL_CALLS];
        buffer_text(out, "  ");
        escape_line(out, call->text);
        if (call->inlinee) {
            buffer_byte(out, ' ');
            escape_line(out, context_names_method(names, call->inlinee));
        }
        buffer_byte(out, '\n');
    }
}

struct context trail_complete(const struct trail *trail, const struct context *context, struct arena *arena)
{
    struct context whole = *context;
    whole.entries = arena_new(arena, const struct entry *, context->count + trail->borrowed_count);
    memcpy((void *)whole.entries, (const void *)context->entries, context->count * sizeof(const struct entry *));
    for (size_t at = 0; at < trail->borrowed_words;) {
        const struct entry *entry = (const struct entry *)(trail->borrowed + at);
        whole.entries[whole.count++] = entry;
        at += entry_size(entry) / sizeof(uint64_t);
    }
    context_describe(&whole);
    return whole;
}
