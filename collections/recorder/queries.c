// The ICorJitInfo that a recorded JIT calls: passes each call to the runtime, and keeps each new query or answer.
//
// The runtime reports failures as C++ exceptions, which unwind through here. Cleanup functions record them.
#include "collections/recorder/internal.h"

// Nothing lies this high, so no handle or address is one of these.
#define ARGUMENT_NUMBERS (UINT64_C(1) << 56)

// A call that has not returned yet.
struct pending {
    struct recording *recording;
    const struct call *call;
};

static void lose_to_size(struct recording *recording, const struct call *call)
{
    recording_lose(recording,
                   arena_printf(&recording->arena, "an array of %s is past the size limit", call->query->name));
}

static void keep_key(struct recording *recording, const struct call *call, enum entry_status status)
{
    struct key key;
    if (call_key(call, &recording->words, &key))
        recording_add_entry(recording, key, status);
    else
        lose_to_size(recording, call);
}

static void keep_if_thrown(const struct pending *pending)
{
    if (pending->call)
        keep_key(pending->recording, pending->call, ENTRY_THREW);
}

static void forward(struct recording *recording, const struct call *call)
{
    enum hook hook = call->query->traits.hook;
    bool own_throw = hook != HOOK_TRAP && hook != HOOK_MISS_TRAP && call->query->traits.role != ROLE_UNDESCRIBED;
    ON_LEAVING(keep_if_thrown) struct pending pending = {recording, own_throw ? call : NULL};
    vtable_call(&recording->interface->info_vtable, recording->runtime, call->query->index, call->frame);
    recording->forwarded = call->frame;
    pending.call = NULL;
}

// A JIT's library lies elsewhere in each process, and a pointer into the JIT's stack is the same for many arguments. So
// a key holds a number in place of either.
static bool read_key(struct recording *recording, const struct call *call, struct key *key)
{
    const struct query_state *state = &recording->state;
    if (!call_key(call, &recording->words, key))
        return false;
    uint64_t *words = (uint64_t *)recording->words.bytes;
    bool changed = key->count == 1 && range_has(state->jit, words[0]);
    if (changed)
        words[0] = ADDRESS_IN_JIT;
    vector_each (argument, &state->argument_pointers) {
        for (uint32_t i = 0; i < key->count; i++) {
            changed |= words[i] == argument->pointer;
            words[i] = words[i] == argument->pointer ? argument->number : words[i];
        }
    }
    if (changed)
        *key = key_of_words(key->query, words, key->count);
    return true;
}

// crossgen2 can answer with a pointer to an argument, which it reads when the JIT passes it back. The answer gets a
// number that follows from the key, and so from what the argument held.
static void number_argument_pointers(struct recording *recording, const struct call *call, struct key key)
{
    struct query_state *state = &recording->state;
    uint64_t *words = (uint64_t *)recording->words.bytes;
    for (const struct step *step = call->query->key.items, *end = step + call->query->key.count; step < end;
         step += 1 + step->body) {
        uint64_t pointer = step->code == STEP_POINTEE && step->body ? call->frame[step->offset / sizeof pointer] : 0;
        for (size_t i = key.count; pointer && i < recording->words.size / sizeof *words; i++) {
            if (words[i] != pointer)
                continue;
            words[i] = ARGUMENT_NUMBERS | (uint64_t)key.hash << 3;
            struct argument_pointer *known = vector_find(item, &state->argument_pointers, item->pointer == pointer);
            if (known)
                known->number = words[i];
            else
                vector_push(&state->argument_pointers, (struct argument_pointer){pointer, words[i]});
        }
    }
}

static const struct entry *keep_answer(struct recording *recording, const struct call *call, struct key key)
{
    if (!call_read(call, &call->query->answer, &recording->words)) {
        lose_to_size(recording, call);
        return NULL;
    }
    if (recording->state.ahead_of_time && !call->query->plain_answer)
        number_argument_pointers(recording, call, key);
    return recording_add_entry(recording, key, ENTRY_ANSWERED);
}

// The JIT is about to act on the flags, and so are we.
static void take_flags(struct recording *recording, const struct call *call)
{
    const struct interface *interface = recording->interface;
    uint64_t flags = field_read(interface->fields.CORJIT_FLAGS_corJitFlags, POINTER_ARGUMENT(call, flags));
    recording->state.ahead_of_time = jit_flags_are_ahead_of_time(interface, flags);
    recording->state.may_inline = !recording->state.ahead_of_time && !jit_flags_forbid_inlining(interface, flags);
}

// With `reuse`, the runtime is asked only if the context has no answer yet. Returns false where that answer is a throw.
static bool ask(struct recording *recording, const struct call *call, bool reuse)
{
    if (call->query->has_gc_layout)
        ask_before_gc_layout(recording, ARGUMENT(call, class));
    struct key key;
    bool has_key = read_key(recording, call, &key);
    const struct entry *entry = has_key && reuse ? answers_find(&recording->answers, key)->entry : NULL;
    if (entry)
        return entry->status == ENTRY_ANSWERED && call_answer(call, entry, &recording->arena);
    if (!call->query->plain_answer)
        call_clear_outputs(call);
    forward(recording, call);
    if (!has_key)
        lose_to_size(recording, call);
    entry = has_key ? keep_answer(recording, call, key) : NULL;
    marks_after_answer(recording, call, entry);
    if (call->query->traits.hook == HOOK_FLAGS)
        take_flags(recording, call);
    return !entry || !call->query->traits.snapshot || call_answer(call, entry, &recording->arena);
}

uint64_t recording_handle_call(struct object *self, uint64_t *frame, unsigned slot)
{
    struct recording *recording = (struct recording *)self;
    const struct query *query = &recording->interface->queries.items[slot];
    struct call call = {recording->interface, query, frame, &recording->answers};
    if (query->traits.role == ROLE_QUERY) {
        if (query->traits.comparison.compared)
            capture_before(&recording->capture, &call);
        // Even a stable query must reach the runtime each time: asking it can add a fixup to an image.
        if (!ask(recording, &call, query->traits.snapshot))
            ask(recording, &call, false);
        return frame[0];
    }
    if (query->traits.role == ROLE_UNDESCRIBED)
        keep_key(recording, &call, ENTRY_UNDESCRIBED);
    marks_before_notification(recording, &call);
    // A method that was to be compiled quickly is now optimized after all.
    if (query->traits.hook == HOOK_MARK &&
        ARGUMENT(&call, marks) & recording->interface->constants.CORINFO_FLG_SWITCHED_TO_OPTIMIZED)
        recording->state.may_inline = !recording->state.ahead_of_time;
    capture_before(&recording->capture, &call);
    forward(recording, &call);
    capture_after(&recording->capture, &call);
    if (query->traits.hook == HOOK_MARK)
        keep_key(recording, &call, ENTRY_ANSWERED);
    return frame[0];
}

// What the runtime says of a marked callee is never kept, since a replay would take it for the answer without the mark.
static bool ask_can_inline(struct recording *recording, const struct call *call)
{
    struct key key;
    struct unmarked_answer unmarked = marks_can_inline(recording, ARGUMENT(call, callee));
    if (!unmarked.is_marked || !call_key(call, &recording->words, &key) ||
        answers_find(&recording->answers, key)->entry)
        return ask(recording, call, true);
    call->frame[0] = unmarked.can_inline;
    return unmarked.is_known && keep_answer(recording, call, key);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
bool recording_ask(struct recording *recording, const struct query *query, uint64_t *frame)
{
    struct call call = {recording->interface, query, frame, &recording->answers};
    if (query->traits.role != ROLE_QUERY)
        return false;
    return query == recording->interface->known.canInline ? ask_can_inline(recording, &call)
                                                          : ask(recording, &call, true);
}

uint64_t recording_peek(struct recording *recording, const struct query *query, uint64_t *frame)
{
    return query->problem ? 0
                          : vtable_call(&recording->interface->info_vtable, recording->runtime, query->index, frame);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
void recording_keep(struct recording *recording, const struct query *query, uint64_t *frame)
{
    struct call call = {recording->interface, query, frame, &recording->answers};
    struct key key;
    if (call_key(&call, &recording->words, &key))
        keep_answer(recording, &call, key);
}

bool recording_ask_for_name(struct namer *namer, const struct query *query, uint64_t *frame)
{
    return recording_ask((struct recording *)((char *)namer - offsetof(struct recording, namer)), query, frame);
}

struct trapped {
    struct recording *recording;
    void (*function)(void *);
    void *argument;
};

// A failed allocation leaves by a jump, which must not pass the runtime's frames.
static void try_trapped(void *state)
{
    const struct trapped *trapped = state;
    recording_try(trapped->recording, trapped->function, trapped->argument);
}

void runtime_run_trapped(const struct recording *recording, void (*function)(void *), void *argument)
{
    struct call call = {.query = recording->interface->known.runWithErrorTrap, .frame = (uint64_t[FRAME_WORDS]){0}};
    ARGUMENT(&call, function) = as_word((void *)function);
    ARGUMENT(&call, argument) = as_word(argument);
    vtable_call(&recording->interface->info_vtable, recording->runtime, call.query->index, call.frame);
}

void recording_run_trapped(struct recording *recording, void (*function)(void *), void *argument)
{
    runtime_run_trapped(recording, try_trapped, &(struct trapped){recording, function, argument});
}

// Enough to name a compile that never finishes. A signature could load classes, so that must wait.
static void name_briefly(void *state)
{
    struct recording *recording = state;
    recording->text.size = 0;
    name_method(&recording->namer, recording->method, false, &recording->text);
}

struct wanted_names {
    struct recording *recording;
    size_t first;
    const struct output *output;
};

static void name_everything(void *state)
{
    const struct wanted_names *wanted = state;
    struct recording *recording = wanted->recording;
    for (size_t i = wanted->first, asked = recording->entries.count; i < asked; i++)
        name_addresses(&recording->namer, recording->entries.items[i], &recording->text, NULL, NULL);
    vector_each (call, &wanted->output->inlined_calls) {
        recording->text.size = 0;
        name_method(&recording->namer, call->inlinee, false, &recording->text);
    }
    recording->text.size = 0;
    name_method(&recording->namer, recording->method, true, &recording->text);
}

void recording_ask_names(struct recording *recording, size_t first, const struct output *output)
{
    recording_run_trapped(recording, name_everything, &(struct wanted_names){recording, first, output});
}

void recording_ask_before_compile(struct recording *recording, const uint64_t *frame)
{
    struct query_state *state = &recording->state;
    state->ahead_of_time = state->may_inline = false;
    state->argument_pointers.count = 0;
    state->jit = state->jit.size ? state->jit : library_at(recording->jit->real_compiler);
    recording->capture.jit = state->jit;
    recording->capture.entry_point = as_pointer(frame[COMPILE_ENTRY_POINT]);
    marks_begin(recording);
    uint64_t request[FRAME_WORDS] = {0, frame[COMPILE_METHOD_INFO], as_word(&frame[COMPILE_FLAGS])};
    recording_keep(recording, recording->interface->request, request);
    recording_run_trapped(recording, name_briefly, recording);
}
