// The ICorJitInfo that a replayed JIT calls. `handle_call` runs hundreds of times a compile, so all but the commonest
// case is kept out of it.
#include "jitiface/replayer.h"

#include "jitiface/context/print.h"
#include "jitiface/context/walk.h"
#include "jitiface/instruction_sets.h"
#include "jitiface/layout.h"
#include "jitiface/unwind.h"
#include "support/file.h"

#define RARELY __attribute__((noinline, cold))

struct session {
    struct object object;
    const struct query *queries;
    struct replayer *replayer;
    bool watchful; // Some call needs more than its recorded answer.
    struct arena *arena;
    const struct interface *interface;
    const struct context *context;
    const struct replay_options *options;
    struct jit *jit;
    struct compilation *compilation;
    struct capture capture;
    VECTOR(uint64_t) bad_inlinees; // Those that this compile has marked.
    bool models_marks;
    const struct query *class_name; // Set where options have made Vector<T> narrower than it was recorded.
    uint32_t result, native_size;
};

RARELY __attribute__((noreturn)) static void miss(struct session *session, struct key key, const char *remark)
{
    struct buffer text = {0};
    key_print(&text, session->interface, key);
    buffer_text(&text, remark);
    session->compilation->failure = arena_string(session->arena, buffer_string(&text));
    key.words = arena_copy(session->arena, key.words, key.count * sizeof *key.words);
    session->compilation->missed = key;
    buffer_free(&text);
    unwind_start(UNWINDING_MISS);
}

static void observe(const struct session *session, const struct call *call, const struct entry *entry)
{
    if (session->options->observe)
        session->options->observe(session->options->observer, call, entry);
}

static bool recording_marked_bad(const struct session *session, uint64_t method)
{
    uint64_t words[] = {method, session->interface->constants.CORINFO_FLG_BAD_INLINEE};
    struct key key = key_of_words(session->interface->known.setMethodAttribs->index, words, COUNT_OF(words));
    return answers_find(&session->replayer->answers, key)->entry != NULL;
}

// A recorded answer may show the recording JIT's own mark, which this JIT has not made, or not yet.
static uint64_t modelled_attributes(const struct session *session, uint64_t method, uint64_t attributes)
{
    uint64_t dont_inline = session->interface->constants.CORINFO_FLG_DONT_INLINE;
    vector_each (marked, &session->bad_inlinees)
        if (*marked == method)
            return attributes | dont_inline;
    return attributes & dont_inline && recording_marked_bad(session, method) ? attributes & ~dont_inline : attributes;
}

static void disable_instruction_sets(struct session *session, void *flags)
{
    struct jit *jit = session->jit;
    const struct interface *interface = session->interface;
    if (jit->disabled_for != interface)
        for (enum architecture architecture = 0; architecture < ARCHITECTURE_COUNT; architecture++)
            instruction_sets_disabled(interface, architecture, jit->host->sources, jit->disabled_sets[architecture]);
    jit->disabled_for = interface;
    enum architecture architecture = session->context->process->target.architecture;
    if (instruction_sets_apply(interface, architecture, jit->disabled_sets[architecture], flags)) {
        session->class_name = interface_query(interface, "getClassNameFromMetadata");
        session->watchful = true;
    }
}

static void adjust_answer(struct session *session, const struct call *call)
{
    const struct interface *interface = session->interface;
    enum hook hook = call->query->traits.hook;
    if (hook == HOOK_ATTRIBUTES && session->models_marks) {
        call->frame[0] = modelled_attributes(session, call->frame[1], call->frame[0]);
    } else if (hook == HOOK_CALL_INFO && session->models_marks) {
        void *info = as_pointer(call->frame[call->query->parameter_count]);
        struct known_field flags = interface->fields.CORINFO_CALL_INFO_methodFlags;
        uint64_t method = field_read(interface->fields.CORINFO_CALL_INFO_hMethod, info);
        field_write(flags, info, modelled_attributes(session, method, field_read(flags, info)));
    } else if (hook == HOOK_FLAGS) {
        disable_instruction_sets(session, as_pointer(call->frame[1]));
    }
}

RARELY static void watch(struct session *session, const struct call *call, const struct entry *entry)
{
    observe(session, call, entry);
    if (call->query != session->class_name)
        return;
    struct visit name = entry_find(session->interface, entry, PART_ANSWER, "return");
    if (name.bytes && strcmp((const char *)name.bytes, "Vector`1") == 0)
        miss(session, entry_key(entry), ": Vector<T> was recorded wider than these instruction sets allow");
}

static inline uint64_t give_answer(struct session *session, const struct call *call, const struct entry *entry)
{
    if (session->watchful)
        watch(session, call, entry);
    if (entry->status != ENTRY_ANSWERED)
        unwind_start(UNWINDING_THROW);
    if (call->query->plain_answer)
        call->frame[0] = *entry_answer(entry);
    else if (!call_answer(call, entry, session->arena))
        miss(session, entry_key(entry), ": its recorded answer does not fit the call");
    if (call->query->traits.hook)
        adjust_answer(session, call);
    return call->frame[0];
}

RARELY static uint64_t answer_unrecorded(struct session *session, const struct call *call, struct key key)
{
    const struct replay_options *options = session->options;
    const struct entry *entry = options->borrow ? options->borrow(options->lender, session->context, key) : NULL;
    if (entry) {
        answers_add(&session->replayer->answers, entry);
        arena_push(session->arena, &session->compilation->borrowed, entry);
        return give_answer(session, call, entry);
    }
    observe(session, call, NULL);
    const struct query *query = call->query;
    if (query->traits.fallback)
        call->frame[0] = query->fallback_argument ? call->frame[query->fallback_argument] : query->fallback_value;
    else if (!options->improvise || !options->improvise(session->context, call))
        miss(session, key, "");
    session->compilation->made_up++;
    return call->frame[0];
}

// A miss must pass through the JIT's ordinary trap, or it would silently become a failed inline.
static bool run_trapped(const uint64_t *frame, enum unwinding also_caught)
{
    enum unwinding reason = unwind_catch((void (*)(void *))as_pointer(frame[1]), as_pointer(frame[2]));
    if (reason != also_caught && (reason == UNWINDING_MISS || reason == UNWINDING_ASSERT))
        unwind_start(reason);
    return reason == UNWINDING_NONE;
}

static uint64_t serve_notice(struct session *session, const struct call *call)
{
    const uint64_t *frame = call->frame;
    switch (call->query->traits.hook) {
    case HOOK_TRAP:
        return run_trapped(frame, UNWINDING_THROW);
    case HOOK_MISS_TRAP:
        return run_trapped(frame, UNWINDING_MISS);
    case HOOK_ASSERT:
        session->compilation->failure = arena_printf(session->arena, "%s (%s:%d)", (const char *)as_pointer(frame[3]),
                                                     file_name(as_pointer(frame[1])), (int)frame[2]);
        unwind_start(UNWINDING_ASSERT);
    case HOOK_ALLOCATE:
    case HOOK_GC_INFO:
        return as_word(arena_allocate(session->arena, frame[1], 1));
    case HOOK_ALLOCATE_FOR_GOOD:
        return as_word(allocate_zeroed(frame[1], 1));
    case HOOK_FREE_FOR_GOOD:
        free(as_pointer(frame[1]));
        return 0;
    case HOOK_MARK:
        if (frame[2] & session->interface->constants.CORINFO_FLG_BAD_INLINEE)
            arena_push(session->arena, &session->bad_inlinees, frame[1]);
        return 0;
    case HOOK_CODE:
        layout_blocks(session->context, session->options->rebase, as_pointer(frame[1]), session->arena);
        return 0;
    default:
        return 0;
    }
}

RARELY static void throw_if_recorded(struct session *session, const struct call *call)
{
    struct key key;
    const struct entry *entry =
        call_key(call, &session->replayer->key, &key) ? answers_find(&session->replayer->answers, key)->entry : NULL;
    if (entry && entry->status == ENTRY_THREW)
        unwind_start(UNWINDING_THROW);
}

__attribute__((noinline)) static uint64_t handle_notice(struct session *session, const struct call *call)
{
    observe(session, call, NULL);
    if (call->query->traits.role == ROLE_UNDESCRIBED)
        miss(session, key_of_words(call->query->index, NULL, 0),
             arena_printf(session->arena, " is undescribed: %s", call->query->problem));
    if (session->context->flags & CONTEXT_THROWS)
        throw_if_recorded(session, call);
    if (!call->query->traits.hook)
        return 0;
    capture_before(&session->capture, call);
    call->frame[0] = serve_notice(session, call);
    capture_after(&session->capture, call);
    return call->frame[0];
}

__attribute__((noinline)) static uint64_t handle_any_call(struct session *session, uint64_t *frame, unsigned slot)
{
    struct replayer *replayer = session->replayer;
    struct call call = {session->interface, &session->queries[slot], frame, NULL};
    if (call.query->traits.role != ROLE_QUERY)
        return handle_notice(session, &call);
    struct key key;
    if (!call_key(&call, &replayer->key, &key))
        miss(session, key_of_words(call.query->index, NULL, 0), ": its arguments are past the size limit");
    struct answer_cell *cell = answers_find(&replayer->answers, key);
    if (!cell->entry)
        return answer_unrecorded(session, &call, key);
    if (cell->next && session->options->order == ANSWERS_IN_ORDER)
        answers_take_in_order(&replayer->answers, session->context, cell);
    return give_answer(session, &call, cell->entry);
}

static uint64_t handle_call(struct object *self, uint64_t *frame, unsigned slot)
{
    struct session *session = (struct session *)self;
    const struct query *query = &session->queries[slot];
    if (query->plain && !session->watchful) {
        const struct answer_cell *cell = answers_find_quickly(&session->replayer->answers, query, frame);
        if (cell && !cell->next)
            return cell->entry->words[query->parameter_count];
    }
    return handle_any_call(session, frame, slot);
}

static void call_jit(void *state)
{
    struct session *session = state;
    const struct interface *interface = session->interface;
    uint64_t flags = 0, entry_point = 0;
    void *info = arena_allocate(session->arena, interface->fields.CORINFO_METHOD_INFO_ftn.owner_size, 1);
    uint64_t frame[FRAME_WORDS] = {0, as_word(info), as_word(&flags)};
    give_answer(session, &(struct call){interface, interface->request, frame, NULL}, session->context->entries[0]);

    frame[1] = session->context->process->target.os;
    vtable_call(&interface->compiler_vtable, session->jit->compiler, interface->set_target_os_slot, frame);
    uint64_t arguments[] = {0,     as_word(session),      as_word(info),
                            flags, as_word(&entry_point), as_word(&session->native_size)};
    session->result =
        (uint32_t)vtable_call(&interface->compiler_vtable, session->jit->compiler, interface->compile_slot, arguments);
}

static enum outcome outcome_of(struct session *session, enum unwinding reason)
{
    static const enum outcome outcomes[] = {
        [UNWINDING_THROW] = OUTCOME_THREW, [UNWINDING_MISS] = OUTCOME_MISS, [UNWINDING_ASSERT] = OUTCOME_ASSERT};
    struct compilation *compilation = session->compilation;
    if (reason != UNWINDING_MISS && reason != UNWINDING_ASSERT)
        compilation->failure = NULL; // That of a miss which the JIT trapped.
    if (reason != UNWINDING_NONE && reason != UNWINDING_FOREIGN)
        return outcomes[reason];
    if (session->result == session->interface->constants.CORJIT_SKIPPED)
        return OUTCOME_SKIPPED;
    if (session->result) {
        const char *name = abi_constant_name(&session->interface->abi, "CorJitResult", session->result);
        compilation->failure =
            arena_printf(session->arena, "compileMethod returned 0x%x (%s)", session->result, name ? name : "unknown");
        return OUTCOME_REJECTED;
    }
    struct error error;
    if (reason == UNWINDING_FOREIGN)
        fail(&error, "an exception of the JIT's own escaped from compileMethod");
    else if (capture_finish(&session->capture, session->native_size, &error))
        return OUTCOME_CODE;
    compilation->failure = arena_string(session->arena, error.message);
    return OUTCOME_INVALID;
}

bool replay_compile(struct replayer *replayer, struct jit *jit, const struct context *context,
                    const struct replay_options *options, struct arena *arena, struct compilation *compilation,
                    struct error *error)
{
    const struct process *process = context->process;
    if (!jit_start(jit, replay_sources(options, context), error))
        return false;
    jit->host->context_number = options->context_number;
    jit->host->garbage_seed = options->garbage_seed;
    uint64_t settings_read = jit->host->read_count;

    bool ahead_of_time = context->flags & CONTEXT_AHEAD_OF_TIME;
    struct session session = {
        .object = {process->interface->info_vtable.slots, handle_call},
        .queries = process->interface->queries.items,
        .replayer = replayer,
        .watchful = options->observe != NULL,
        .arena = arena,
        .interface = process->interface,
        .context = context,
        .options = options,
        .jit = jit,
        .compilation = compilation,
        .capture = {process->interface, arena, {.target = process->target, .ahead_of_time = ahead_of_time}},
        .models_marks = options->order == ANSWERS_FIRST && !ahead_of_time, // Those compilers ignore marks.
    };
    *compilation = (struct compilation){0};
    answers_load(&replayer->answers, context);
    enum outcome outcome = outcome_of(&session, unwind_catch(call_jit, &session));
    compilation->output = session.capture.output;
    compilation->summary = summary_of(outcome, session.result, &compilation->output);
    compilation->read_settings = jit->host->read_count != settings_read;
    return true;
}

void replayer_free(struct replayer *replayer)
{
    answers_free(&replayer->answers);
    buffer_free(&replayer->key);
}
