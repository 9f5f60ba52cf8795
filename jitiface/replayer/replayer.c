// The ICorJitInfo that a replayed JIT calls. `handle_call` runs hundreds of times a compile, so all but the commonest
// case is kept out of it.
#include "jitiface/replayer/replayer.h"

#include "jitiface/context/print.h"
#include "jitiface/context/walk.h"
#include "jitiface/float_control.h"
#include "jitiface/jit/instruction_sets.h"
#include "jitiface/jit/throw.h"
#include "jitiface/replayer/heap.h"
#include "support/file.h"

#define RARELY __attribute__((noinline, cold))

struct session {
    struct object object;
    const struct query *queries;
    struct replayer *replayer;
    bool slow_path; // Some call needs more than its recorded answer.
    struct arena *arena;
    const struct interface *interface;
    const struct context *context;
    const struct replay_options *options;
    struct jit *jit;
    struct compilation *compilation;
    struct capture capture;
    struct heap heap;
    bool models_marks;
    const struct query *class_name; // Set where options have made Vector<T> narrower than it was recorded.
    uint32_t result, native_size;
    uint64_t entry_point;
};

RARELY __attribute__((noreturn)) static void miss(struct session *session, struct key key, enum miss_kind kind,
                                                  const char *remark)
{
    struct buffer text = {0};
    key_print(&text, session->interface, key);
    buffer_text(&text, remark);
    session->compilation->failure = arena_take(session->arena, &text);
    key.words = arena_copy(session->arena, key.words, key.count * sizeof *key.words);
    session->compilation->missed = key;
    session->compilation->miss_kind = kind;
    throw_exception(THROWN_MISS);
}

static void observe(const struct session *session, const struct call *call, const struct entry *entry)
{
    if (session->options->observe)
        session->options->observe(session->options->observer, call, entry);
}

// Whether the recorded compile marked the method, which it had been free to inline until then.
static bool recording_made_mark(const struct session *session, uint64_t method)
{
    const struct interface *interface = session->interface;
    uint64_t words[] = {method, interface->constants.CORINFO_FLG_BAD_INLINEE};
    struct key key = key_of_words(interface->known.setMethodAttribs->index, words, COUNT_OF(words));
    return answers_find(&session->replayer->answers, key)->entry && context_shows_inlinable(session->context, method);
}

static struct mark_use *use_of(struct session *session, uint64_t method)
{
    mark_uses *uses = &session->compilation->marks;
    if (!find_mark_use(uses, method))
        arena_push(session->arena, uses, (struct mark_use){.method = method});
    return find_mark_use(uses, method);
}

// A recorded answer may show a mark of the recording JIT's, which this JIT has not made, or not yet.
static void model_marks(struct session *session, const struct call *call)
{
    uint64_t dont_inline = session->interface->constants.CORINFO_FLG_DONT_INLINE;
    struct method_attributes said = call_attributes(call);
    const struct mark_use *use = find_mark_use(&session->compilation->marks, said.method);
    const struct inherited_mark *inherited = find_mark(&session->options->marks, said.method);
    if ((use && use->made) || (inherited && inherited->stands)) {
        call_set_attributes(call, said.attributes | dont_inline);
    } else if (inherited && !inherited->stands) {
        if (!use && inherited->entry)
            observe(session, &(struct call){session->interface, session->interface->marked_earlier, call->frame, NULL},
                    inherited->entry);
        use_of(session, said.method);
        call_set_attributes(call, said.attributes & ~dont_inline);
    } else if (said.attributes & dont_inline && recording_made_mark(session, said.method)) {
        call_set_attributes(call, said.attributes & ~dont_inline);
    }
}

// The runtime refuses to inline a marked method, so the context has what it said before the mark.
static bool answer_can_inline(struct session *session, const struct call *call)
{
    const struct inherited_mark *mark = call->query == session->interface->known.canInline
                                            ? find_mark(&session->options->marks, ARGUMENT(call, callee))
                                            : NULL;
    if (!mark || mark->stands)
        return false;
    use_of(session, mark->method)->tried = true;
    call->frame[0] = mark->can_inline;
    return mark->knows_can_inline;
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
        session->class_name = interface->known.getClassNameFromMetadata;
        session->slow_path = true;
    }
}

static void adjust_answer(struct session *session, const struct call *call)
{
    enum hook hook = call->query->traits.hook;
    if ((hook == HOOK_ATTRIBUTES || hook == HOOK_CALL_INFO) && session->models_marks)
        model_marks(session, call);
    else if (hook == HOOK_FLAGS)
        disable_instruction_sets(session, POINTER_ARGUMENT(call, flags));
}

RARELY static void on_slow_path(struct session *session, const struct call *call, const struct entry *entry)
{
    observe(session, call, entry);
    if (call->query != session->class_name)
        return;
    struct visit name = entry_find(session->interface, entry, PART_ANSWER, "return");
    if (name.bytes && strcmp((const char *)name.bytes, "Vector`1") == 0)
        miss(session, entry_key(entry), MISS_VECTOR_WIDTH,
             ": Vector<T> was recorded wider than these instruction sets allow");
}

static inline uint64_t give_answer(struct session *session, const struct call *call, const struct entry *entry)
{
    if (session->slow_path)
        on_slow_path(session, call, entry);
    if (entry->status != ENTRY_ANSWERED)
        throw_exception(THROWN_BY_RUNTIME);
    if (call->query->plain_answer)
        call->frame[0] = *entry_answer(entry);
    else if (!call_answer(call, entry, session->arena))
        miss(session, entry_key(entry), MISS_UNUSABLE, ": its recorded answer does not fit the call");
    if (call->query->traits.hook)
        adjust_answer(session, call);
    return call->frame[0];
}

// The recorder keeps a question about an address inside the JIT under ADDRESS_IN_JIT.
static const struct entry *answer_about_jit(const struct session *session, struct key key)
{
    uint64_t address = ADDRESS_IN_JIT;
    if (key.count != 1 || !range_has(session->capture.jit, key.words[0]))
        return NULL;
    return answers_find(&session->replayer->answers, key_of_words(key.query, &address, 1))->entry;
}

// NativeAOT can refuse the use of an opportunistic instruction set. The other hosts accept whatever the JIT says.
bool has_default_answer(const struct context *context, const struct call *call)
{
    const struct query *query = call->query;
    if (!query->fallback_argument || !(uint8_t)call->frame[query->fallback_argument])
        return query->traits.fallback;
    const struct entry *info = context_find(context, call->interface->known.getEEInfo);
    return !(context->flags & CONTEXT_AHEAD_OF_TIME) ||
           (info && entry_value(call->interface, info, PART_ANSWER, "targetAbi") !=
                        call->interface->constants.CORINFO_NATIVEAOT_ABI);
}

RARELY static uint64_t answer_unrecorded(struct session *session, const struct call *call, struct key key)
{
    const struct replay_options *options = session->options;
    const struct entry *entry = answer_about_jit(session, key);
    if (entry)
        return give_answer(session, call, entry);
    if (answer_can_inline(session, call)) {
        observe(session, call, NULL);
        return call->frame[0];
    }
    struct unanswered unanswered = {session->context, call, key, session->arena};
    struct found_answer found =
        options->source.find ? options->source.find(options->source.state, &unanswered) : (struct found_answer){0};
    struct compilation *compilation = session->compilation;
    if (found.entry) {
        *(found.origin == ANSWER_BORROWED ? &compilation->borrowed : &compilation->made_up) += 1;
        answers_add(&session->replayer->answers, found.entry);
        arena_push(session->arena, &compilation->added, found.entry);
        return give_answer(session, call, found.entry);
    }
    observe(session, call, NULL);
    const struct query *query = call->query;
    if (!found.origin && !has_default_answer(session->context, call))
        miss(session, key, session->context->recorded.outcome == OUTCOME_CODE ? MISS_UNRECORDED : MISS_UNFINISHED, "");
    if (!found.origin)
        call->frame[0] = query->fallback_argument ? call->frame[query->fallback_argument] : query->fallback_value;
    compilation->made_up++;
    return call->frame[0];
}

// A miss must pass through the JIT's ordinary trap, or it would silently become a failed inline.
static bool run_trapped(const struct call *call, enum thrown also_caught)
{
    enum thrown reason =
        catch_exception((void (*)(void *))POINTER_ARGUMENT(call, function), POINTER_ARGUMENT(call, argument));
    if (reason != also_caught && (reason == THROWN_MISS || reason == THROWN_ASSERT))
        throw_exception(reason);
    return reason == THROWN_NOTHING;
}

static uint64_t serve_notification(struct session *session, const struct call *call)
{
    switch (call->query->traits.hook) {
    case HOOK_TRAP:
        return run_trapped(call, THROWN_BY_RUNTIME);
    case HOOK_MISS_TRAP:
        return run_trapped(call, THROWN_MISS);
    case HOOK_ASSERT:
        session->compilation->failure =
            arena_printf(session->arena, "%s (%s:%d)", (const char *)POINTER_ARGUMENT(call, expression),
                         file_name(POINTER_ARGUMENT(call, file)), (int)ARGUMENT(call, line));
        throw_exception(THROWN_ASSERT);
    case HOOK_ALLOCATE:
    case HOOK_GC_INFO:
        return as_word(heap_allocate(&session->heap, call));
    case HOOK_ALLOCATE_LONG_LIVED:
        return as_word(allocate_zeroed(ARGUMENT(call, size), 1));
    case HOOK_FREE_LONG_LIVED:
        free(POINTER_ARGUMENT(call, memory));
        return 0;
    case HOOK_MARK:
        if (ARGUMENT(call, marks) & session->interface->constants.CORINFO_FLG_BAD_INLINEE)
            use_of(session, ARGUMENT(call, method))->made = true;
        return 0;
    case HOOK_CODE:
        layout_blocks(session->context, session->options->rebase, POINTER_ARGUMENT(call, arguments), &session->heap);
        return 0;
    default:
        heap_release(&session->heap, call);
        return 0;
    }
}

RARELY static void throw_if_recorded(struct session *session, const struct call *call)
{
    struct key key;
    const struct entry *entry =
        call_key(call, &session->replayer->key, &key) ? answers_find(&session->replayer->answers, key)->entry : NULL;
    if (entry && entry->status == ENTRY_THREW)
        throw_exception(THROWN_BY_RUNTIME);
}

__attribute__((noinline)) static uint64_t handle_notification(struct session *session, const struct call *call)
{
    observe(session, call, NULL);
    if (call->query->traits.role == ROLE_UNDESCRIBED)
        miss(session, key_of_words(call->query->index, NULL, 0), MISS_UNUSABLE,
             arena_printf(session->arena, " is undescribed: %s", call->query->problem));
    if (call->query->not_accounted && !call->query->traits.comparison.compared)
        miss(session, key_of_words(call->query->index, NULL, 0), MISS_UNUSABLE,
             arena_printf(session->arena, " cannot be compared: %s", call->query->not_accounted));
    if (session->context->flags & CONTEXT_THROWS)
        throw_if_recorded(session, call);
    capture_before(&session->capture, call);
    call->frame[0] = serve_notification(session, call);
    capture_after(&session->capture, call);
    return call->frame[0];
}

__attribute__((noinline)) static uint64_t handle_any_call(struct session *session, uint64_t *frame, unsigned slot)
{
    struct replayer *replayer = session->replayer;
    struct call call = {session->interface, &session->queries[slot], frame, NULL};
    if (call.query->traits.role != ROLE_QUERY)
        return handle_notification(session, &call);
    if (call.query->traits.comparison.compared)
        capture_before(&session->capture, &call);
    struct key key;
    if (!call_key(&call, &replayer->key, &key))
        miss(session, key_of_words(call.query->index, NULL, 0), MISS_UNUSABLE,
             ": its arguments are past the size limit");
    struct answer_cell *cell = answers_find(&replayer->answers, key);
    if (!cell->entry)
        return answer_unrecorded(session, &call, key);
    // In an older context, a query of an ahead-of-time compiler's can hide two questions behind one key.
    if (cell->next && (session->options->order == ANSWERS_IN_ORDER || call.query->traits.only_ahead_of_time))
        answers_take_in_order(&replayer->answers, session->context, cell);
    return give_answer(session, &call, cell->entry);
}

static uint64_t handle_call(struct object *self, uint64_t *frame, unsigned slot)
{
    struct session *session = (struct session *)self;
    const struct query *query = &session->queries[slot];
    if (query->plain && !session->slow_path) {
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
    uint64_t flags = 0;
    void *info = arena_allocate(session->arena, interface->fields.CORINFO_METHOD_INFO_ftn.owner_size, 1);
    uint64_t frame[FRAME_WORDS] = {0, as_word(info), as_word(&flags)};
    give_answer(session, &(struct call){interface, interface->request, frame, NULL}, session->context->entries[0]);

    frame[1] = session->context->process->target.os;
    vtable_call(&interface->compiler_vtable, session->jit->compiler, interface->set_target_os_slot, frame);
    uint64_t arguments[] = {
        0, as_word(session), as_word(info), flags, as_word(&session->entry_point), as_word(&session->native_size)};
    session->result =
        (uint32_t)vtable_call(&interface->compiler_vtable, session->jit->compiler, interface->compile_slot, arguments);
}

static enum outcome outcome_of(struct session *session, enum thrown reason)
{
    static const enum outcome outcomes[] = {
        [THROWN_BY_RUNTIME] = OUTCOME_THREW, [THROWN_MISS] = OUTCOME_MISS, [THROWN_ASSERT] = OUTCOME_ASSERT};
    struct compilation *compilation = session->compilation;
    const char *damage = heap_damage(&session->heap);
    if (damage) {
        compilation->failure = damage;
        return OUTCOME_INVALID;
    }
    if (reason != THROWN_MISS && reason != THROWN_ASSERT)
        compilation->failure = NULL; // That of a miss which the JIT trapped.
    if (reason != THROWN_NOTHING && reason != THROWN_FOREIGN)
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
    if (reason == THROWN_FOREIGN)
        fail(&error, "an exception of the JIT's own escaped from compileMethod");
    else if (capture_finish(&session->capture, session->native_size, &error))
        return OUTCOME_CODE;
    compilation->failure = arena_string(session->arena, error.message);
    return OUTCOME_INVALID;
}

static struct address_range library_of(struct replayer *replayer, const struct jit *jit)
{
    struct known_library *known = replayer->libraries;
    if (known[1].compiler == jit->compiler)
        return known[1].range;
    if (known[0].compiler != jit->compiler) {
        known[1] = known[0];
        known[0] = (struct known_library){jit->compiler, library_at(jit->compiler)};
    }
    return known[0].range;
}

// The JIT computes under the floating-point traps and rounding of the thread that was recorded.
static enum thrown compile_as_recorded_thread(struct session *session)
{
    const struct settings *recorded = replay_sources(session->options, session->context).recorded;
    uint32_t control, ours = float_control_get();
    for (size_t i = 0; recorded && i < recorded->count; i++)
        if (strcmp(recorded->items[i].name, FLOAT_CONTROL_SETTING) == 0 &&
            setting_number(recorded->items[i].value, &control))
            float_control_set(control);
    enum thrown reason = catch_exception(call_jit, session);
    if (float_control_get() != ours)
        float_control_set(ours);
    return reason;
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
        .slow_path = options->observe != NULL,
        .arena = arena,
        .interface = process->interface,
        .context = context,
        .options = options,
        .jit = jit,
        .compilation = compilation,
        .capture = {process->interface,
                    arena,
                    {.target = process->target, .ahead_of_time = ahead_of_time},
                    &session.entry_point,
                    library_of(replayer, jit),
                    context},
        .heap.arena = arena,
        .models_marks = options->order != ANSWERS_IN_ORDER && !ahead_of_time, // Those compilers ignore marks.
    };
    *compilation = (struct compilation){0};
    answers_load(&replayer->answers, context);
    enum outcome outcome = outcome_of(&session, compile_as_recorded_thread(&session));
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
