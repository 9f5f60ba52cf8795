// Runs the extra compiles of `record -with`. Each is a replay of the context so far, so its output and its
// notifications go nowhere. Where that replay would miss, the runtime is asked. The compile is repeated until it needs
// the runtime no more, since only a recorded answer is adjusted for the compile's own bad-inlinee marks; the last round
// is then just what a diff run will do.
#include "collections/recorder/internal.h"

#include "collections/recorder/extra_settings.h"
#include "collections/recorder/fault_trap.h"
#include "jitiface/context/walk.h"
#include "jitiface/float_control.h"
#include "jitiface/jit/throw.h"
#include "jitiface/replayer/replayer.h"
#include "jitiface/replayer/synthesize.h"

#include <unistd.h>

enum {
    MAX_ROUNDS = 8,
    USUAL_BYTES = 16 << 20, // Few compiles take more.
};

// After `extra_jits_plan`, these change only in trapped calls, or atomically.
struct extra_jits {
    struct process process;
    struct extra_jit {
        struct jit jit;
        struct settings settings; // The planned ones, and those that silence it.
        bool tried, fits;
        bool given_up; // It was left by a jump, so it may hold its own locks.
    } jits[MAX_EXTRAS];
    uint32_t compiles;
};

// The environment's dumps and listings are meant for the program's own JIT.
static struct settings silenced(const struct settings *settings, struct arena *arena)
{
    struct settings all = {0};
    for (char **variable = environ; variable && *variable; variable++) {
        struct setting setting;
        struct error error;
        if (setting_parse(&setting, *variable, arena, &error) && setting_is_diagnostic(setting.name))
            arena_push(arena, &all, (struct setting){setting.name, "", true});
    }
    vector_each (setting, settings)
        arena_push(arena, &all, (struct setting){setting->name, setting->value, true});
    return all;
}

struct extra_jits *extra_jits_plan(struct recorded_jit *jit)
{
    if (!jit->plan.extras.count)
        return NULL;
    struct extra_jits *extras = arena_new(&jit->arena, struct extra_jits, 1);
    for (size_t i = 0; i < jit->plan.extras.count; i++)
        extras->jits[i].settings = silenced(&jit->plan.extras.items[i].settings, &jit->arena);
    extras->process =
        (struct process){.interface = jit->interface, .target = jit->spool.process.target, .settings = jit->settings};
    return extras;
}

struct extra_compile {
    struct context context;
    struct extra_jits *extras;
    uint32_t number;
    struct extra_jit *extra;
    struct recording *recording;
    struct replay_options options;
    struct replayer replayer;
    struct compilation compilation;
    struct arena arena;
    uint64_t allocated;  // By the JIT, in this round.
    const char *stopped; // Why we made the JIT leave the compile; or NULL.
    bool out_of_memory;

    // The query that the runtime is being asked.
    struct call call;
    bool answered;
    bool hidden; // By a mark, so the query must miss.
};

// These belong to the trapped call that is running.
static struct extra_compile *running;
static const struct host_methods *usual_host;

static void tell(const struct extra_compile *compile, enum note_kind kind, const char *cause)
{
    status_note(compile->recording->jit->spool.status, (struct event){kind, compile->number, cause, 0}, NULL);
}

// An exception lets the JIT release its memory and its locks.
__attribute__((noreturn)) static void stop(struct extra_compile *compile, const char *cause)
{
    compile->stopped = cause;
    throw_exception(THROWN_ASSERT);
}

// The JIT's destructors send notifications, and must not throw.
static void stop_if_due(void *state, const struct call *call, UNUSED const struct entry *entry)
{
    struct extra_compile *compile = state;
    if (call->query->traits.role == ROLE_QUERY && !compile->stopped && fault_trap_is_late())
        stop(compile, PAST_TIME_LIMIT);
}

static void *allocate_memory(UNUSED void *host, size_t size)
{
    uint64_t limit = running->recording->jit->plan.limits.bytes;
    running->allocated += size;
    void *memory = limit && running->allocated > limit ? NULL : malloc(MAX(size, 1));
    if (!memory)
        stop(running, "out of memory");
    return memory;
}

// The replayer's own ICorJitHost reuses slabs, but aborts when it finds no memory, so it serves only the first few.
static void *allocate_slab(void *host, size_t size, size_t *actual_size)
{
    uint64_t limit = running->recording->jit->plan.limits.bytes;
    *actual_size = size;
    if (running->allocated + size > (limit ? MIN(limit, USUAL_BYTES) : USUAL_BYTES))
        return allocate_memory(host, size);
    running->allocated += size;
    return usual_host->allocate_slab(host, size, actual_size);
}

static void limit_memory(struct host *host)
{
    static struct host_methods limited;
    usual_host = host->methods;
    limited = *usual_host;
    limited.allocate_memory = allocate_memory;
    limited.allocate_slab = allocate_slab;
    host->methods = &limited;
}

// The arrays of a signature that was answered from the context last only as long as this compile.
static void copy_arrays_to_heap(const struct step *step, size_t count, uint8_t *base)
{
    for (const struct step *end = step + count; step < end; step += step->code == STEP_CONDITION ? 1 : 1 + step->body) {
        uint8_t *pointer =
            step->code > STEP_CONDITION ? as_pointer(read_number(base + step->offset, sizeof pointer)) : NULL;
        if (!pointer || step->code != STEP_ARRAY || step->source.from != SOURCE_FIELD)
            continue;
        size_t size = read_number(base + step->source.offset, step->source.width) * step->size;
        void *copy = memcpy(allocate_zeroed(size + 1, 1), pointer, size);
        memcpy(base + step->offset, &copy, sizeof copy);
    }
}

// The runtime keeps the signature that the call passes. getMethodSig's answer has its whole plan.
static void copy_signature_to_heap(const struct call *call)
{
    const struct step *signature = call->interface->known.getMethodSig->answer.items;
    if (ARGUMENT(call, sig) && call->interface->known.getMethodSig->answer.count)
        copy_arrays_to_heap(signature + 1, signature->body, POINTER_ARGUMENT(call, sig));
}

static void ask_trapped(void *state)
{
    struct extra_compile *compile = state;
    const struct call *call = &compile->call;
    compile->answered = recording_ask(compile->recording, call->query, call->frame);
    marks_add_to_context(compile->recording); // Any that the answer shows.
    compile->hidden = !compile->answered && call->query == call->interface->known.canInline &&
                      marks_can_inline(compile->recording, ARGUMENT(call, callee)).is_marked;
}

static void ask_runtime(void *state)
{
    recording_run_trapped(((struct extra_compile *)state)->recording, ask_trapped, state);
}

// Where only the extra JIT instruments the method, an empty set of counters gives the next round a place for its own.
// Any address of the process's heap will do.
static void make_room_for_counters(struct extra_compile *compile, const struct call *call)
{
    uint64_t data = as_word(compile->recording);
    if (call->query == call->interface->known.allocPgoInstrumentationBySchema &&
        !context_find(&compile->context, call->query))
        recording_keep(compile->recording, call->query,
                       (uint64_t[FRAME_WORDS]){0, ARGUMENT(call, method), ARGUMENT(call, schema), 0, as_word(&data)});
}

static struct found_answer answer_live(void *state, const struct unanswered *query)
{
    struct extra_compile *compile = state;
    const struct context *context = query->context;
    const struct call *call = query->call;
    if (has_default_answer(context, call))
        return (struct found_answer){0};
    const struct traits *traits = &call->query->traits;
    bool ahead_of_time = context->flags & CONTEXT_AHEAD_OF_TIME;
    make_room_for_counters(compile, call);
    if (traits->acts || (traits->only_ahead_of_time && !ahead_of_time))
        return synthesize_counters(query);
    if (traits->keeps_signature)
        copy_signature_to_heap(call);
    compile->call = *call;
    compile->answered = compile->hidden = false;
    fault_trap_unlock_while(ask_runtime, compile);
    running = compile;
    if (compile->hidden)
        return (struct found_answer){0};
    if (!compile->answered)
        throw_exception(THROWN_BY_RUNTIME);
    return (struct found_answer){.origin = ANSWER_MADE_UP};
}

static void start(struct extra_compile *compile)
{
    const struct recorded_jit *recorded = compile->recording->jit;
    const struct planned_extra *planned = &recorded->plan.extras.items[compile->number];
    struct extra_jit *extra = compile->extra;
    struct error error = {"it is of another release"};
    char guid[GUID_TEXT_SIZE] = "";
    extra->tried = true;
    if (jit_open(&extra->jit, planned->jit ? planned->jit : recorded->path, true, &error) &&
        jit_start(&extra->jit, replay_sources(&compile->options, &compile->context), &error))
        compiler_guid(extra->jit.compiler, guid);
    extra->fits = strcmp(guid, recorded->interface->abi.guid) == 0;
    tell(compile, extra->fits ? NOTE_STARTED : NOTE_UNFIT, extra->fits ? NULL : error.message);
    if (!extra->fits)
        return;
    limit_memory(extra->jit.host);
    vector_each (setting, &planned->settings)
        if (!extra_setting_check(setting, &extra->jit.host->reads, recorded->interface, &error))
            tell(compile, NOTE_BAD_SETTING, error.message);
    if (compile->context.flags & CONTEXT_AHEAD_OF_TIME)
        tell(compile, NOTE_AHEAD_OF_TIME, NULL);
}

static void compile_once(void *state)
{
    struct extra_compile *compile = running = state;
    struct extra_jit *extra = compile->extra;
    struct error error;
    if (!extra->tried)
        start(compile);
    if (extra->fits && !__atomic_load_n(&extra->given_up, __ATOMIC_RELAXED))
        replay_compile(&compile->replayer, &extra->jit, &compile->context, &compile->options, &compile->arena,
                       &compile->compilation, &error);
}

static void compile_while_memory_lasts(void *state)
{
    ((struct extra_compile *)state)->out_of_memory = !run_while_memory_lasts(compile_once, state);
}

static void take_context(struct extra_compile *compile)
{
    const struct recording *recording = compile->recording;
    arena_reset(&compile->arena);
    compile->context = (struct context){
        .process = &compile->extras->process,
        .entries = arena_copy(&compile->arena, recording->entries.items, recording->entries.count * sizeof(void *)),
        .count = (uint32_t)recording->entries.count,
        .own_count = recording->spooled.own_count};
    context_describe(&compile->context);
}

// Gives the reason where the JIT was left by a jump. A diff run compiles with all inherited marks to learn which marks
// the JIT makes here, and then with only those that it made earlier.
static const char *compile_until_settled(struct extra_compile *compile, bool lifts_marks)
{
    inherited_marks *marks = &compile->options.marks;
    for (int round = 0; round < MAX_ROUNDS && !compile->stopped && !compile->recording->loss; round++) {
        take_context(compile);
        *marks = context_marks(&compile->context, &compile->arena);
        if (lifts_marks && !marks_lift_for_extra(compile->recording, compile->number, marks))
            break;
        do {
            compile->compilation = (struct compilation){0};
            compile->allocated = 0;
            const char *jumped =
                fault_trap_run(compile_while_memory_lasts, compile, compile->recording->jit->plan.limits.microseconds);
            if (jumped || compile->out_of_memory)
                return jumped ? jumped : OUT_OF_MEMORY;
        } while (compile->recording->entries.count == compile->context.count && !compile->stopped &&
                 marks_restore(marks, &compile->compilation.marks));
        if (compile->recording->entries.count == compile->context.count)
            break;
    }
    return NULL;
}

static const char *failure_of(const struct extra_compile *compile)
{
    static const char *const causes[] = {[OUTCOME_REJECTED] = "compileMethod returned an error",
                                         [OUTCOME_THREW] = "the runtime threw an exception",
                                         [OUTCOME_MISS] = "a query could not be answered",
                                         [OUTCOME_ASSERT] = "an assert",
                                         [OUTCOME_INVALID] = "its output is invalid"};
    enum outcome outcome = compile->compilation.summary.outcome;
    return compile->stopped ? compile->stopped : outcome < COUNT_OF(causes) ? causes[outcome] : NULL;
}

static bool compile_with_marks(struct extra_compile *compile, bool lifts_marks)
{
    compile->compilation = (struct compilation){0};
    const char *jumped = compile_until_settled(compile, lifts_marks), *failure = jumped ? jumped : failure_of(compile);
    if (compile->recording->loss)
        failure = NULL;
    if (jumped && !__atomic_exchange_n(&compile->extra->given_up, true, __ATOMIC_RELAXED))
        tell(compile, NOTE_GIVEN_UP, NULL);
    if (failure)
        recording_note(compile->recording, (struct event){NOTE_FAILED, compile->number, failure, 0});
    else if (compile->compilation.summary.outcome == OUTCOME_SKIPPED)
        tell(compile, NOTE_SKIPPED, NULL);
    if (!jumped)
        recording_ask_names(compile->recording, compile->context.own_count, &compile->compilation.output);
    return !failure && compile->compilation.summary.outcome == OUTCOME_CODE;
}

static void compile_with_extra(void *state)
{
    struct extra_compile *compile = state;
    if (!compile_with_marks(compile, false))
        return;
    marks_note_remade(compile->recording, compile->number, &compile->compilation.marks);
    compile_with_marks(compile, true);
}

void extra_jits_compile(struct extra_jits *extras, struct recording *recording)
{
    struct extra_compile compile = {.extras = extras, .recording = recording};
    uint32_t context_number = __atomic_add_fetch(&extras->compiles, 1, __ATOMIC_RELAXED);
    uint32_t float_control = float_control_get();
    for (; compile.number < recording->jit->plan.extras.count && !recording->loss; compile.number++) {
        compile.extra = &extras->jits[compile.number];
        compile.stopped = NULL;
        compile.options = (struct replay_options){.order = ANSWERS_FIRST,
                                                  .settings = &compile.extra->settings,
                                                  .context_number = context_number,
                                                  .source = {answer_live, &compile},
                                                  .observe = stop_if_due,
                                                  .observer = &compile};
        if (__atomic_load_n(&compile.extra->given_up, __ATOMIC_RELAXED))
            continue;
        recording_try(recording, compile_with_extra, &compile);
        float_control_set(float_control); // A signal handler starts with the default, and a jump from it keeps that.
        if (compile.out_of_memory) {
            replayer_free(&compile.replayer);
            compile.out_of_memory = false;
        }
    }
    replayer_free(&compile.replayer);
    arena_free(&compile.arena);
}
