// An extra compile is a replay of the context so far, so its output and its notices go nowhere. Where that replay would
// miss, the runtime is asked. It is repeated until it needs the runtime no more, since only a recorded answer is
// adjusted for the compile's own marks; the last round is then just what a diff run will do.
#include "collections/recorder/extra_jits.h"

#include "collections/recorder/guard.h"
#include "collections/recorder/queries.h"
#include "collections/spool/extras.h"
#include "jitiface/context/walk.h"
#include "jitiface/improvise.h"
#include "jitiface/replayer.h"
#include "jitiface/unwind.h"

#include <unistd.h>

enum {
    MAX_ROUNDS = 8,
    MAX_CRASHES = 20, // Each loses some memory, and may have cost the whole timeout.
};

// After `extra_jits_plan`, these change only in guarded calls, or atomically.
struct extra_jits {
    struct extra_plan plan;
    struct process process;
    struct extra_jit {
        struct jit jit;
        bool tried, fits;
        unsigned crashes;
    } jits[MAX_EXTRAS];
    uint32_t compiles;
};

// The environment's dumps and listings are meant for the program's own JIT.
static void silence(struct settings *settings, struct arena *arena)
{
    struct settings all = {0};
    for (char **variable = environ; *variable; variable++) {
        struct setting setting;
        struct error error;
        if (setting_parse(&setting, *variable, arena, &error) && setting_is_diagnostic(setting.name))
            arena_push(arena, &all, (struct setting){setting.name, "", true});
    }
    vector_each (setting, settings)
        arena_push(arena, &all, (struct setting){setting->name, setting->value, true});
    *settings = all;
}

struct extra_jits *extra_jits_plan(struct recorded_jit *jit)
{
    struct extra_plan plan = extra_plan_read(jit->spool.folder, &jit->arena);
    if (!plan.extras.count)
        return NULL;
    vector_each (extra, &plan.extras) {
        extra->jit = extra->jit ? extra->jit : jit->path;
        silence(&extra->settings, &jit->arena);
    }
    struct extra_jits *extras = arena_new(&jit->arena, struct extra_jits, 1);
    extras->plan = plan;
    extras->process =
        (struct process){.interface = jit->interface, .target = jit->spool.process.target, .settings = jit->settings};
    return extras;
}

struct extra_compile {
    struct context context; // First, since `improvise` is given nothing else.
    struct extra_jits *extras;
    size_t number;
    struct recording *recording;
    struct replay_options options;
    struct replayer replayer;
    struct compilation compilation;
    struct arena arena;

    // The question that the runtime is being asked.
    struct call call;
    bool answered;
};

static void tell(const struct extra_compile *compile, enum extra_event event)
{
    extra_event_write(compile->recording->jit->spool.folder, compile->number, event);
}

// The arrays of a signature that was answered from the context last only as long as this compile.
static void make_arrays_last(const struct step *step, size_t count, uint8_t *base)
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

// The runtime keeps the signature that the call's first argument points to. getMethodSig's answer has its whole plan.
static void make_signature_last(const struct call *call)
{
    const struct step *signature = call->interface->known.getMethodSig->answer.items;
    if (call->frame[1] && call->interface->known.getMethodSig->answer.count)
        make_arrays_last(signature + 1, signature->body, as_pointer(call->frame[1]));
}

static void ask_trapped(void *state)
{
    struct extra_compile *compile = state;
    compile->answered = recording_ask_again(compile->recording, compile->call.query, compile->call.frame);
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
                       (uint64_t[FRAME_WORDS]){0, call->frame[1], call->frame[2], 0, as_word(&data)});
}

static bool answer_live(const struct context *context, const struct call *call)
{
    struct extra_compile *compile = (struct extra_compile *)context;
    const struct traits *traits = &call->query->traits;
    bool ahead_of_time = context->flags & CONTEXT_AHEAD_OF_TIME;
    make_room_for_counters(compile, call);
    if (traits->acts || (traits->only_ahead_of_time && !ahead_of_time))
        return improvise_answer(context, call);
    if (traits->keeps_signature)
        make_signature_last(call);
    compile->call = *call;
    compile->answered = false;
    guard_step_outside(ask_runtime, compile);
    if (!compile->answered)
        unwind_start(UNWINDING_THROW);
    return true;
}

static void start(struct extra_compile *compile, struct extra_jit *extra)
{
    struct error error;
    char guid[GUID_TEXT_SIZE] = "";
    extra->tried = true;
    if (jit_open(&extra->jit, compile->extras->plan.extras.items[compile->number].jit, true, &error) &&
        jit_start(&extra->jit, replay_sources(&compile->options, &compile->context), &error))
        compiler_guid(extra->jit.compiler, guid);
    extra->fits = strcmp(guid, compile->recording->interface->abi.guid) == 0;
    tell(compile, extra->fits ? EXTRA_STARTED : EXTRA_UNFIT);
    if (extra->fits && compile->context.flags & CONTEXT_AHEAD_OF_TIME)
        tell(compile, EXTRA_AHEAD_OF_TIME);
}

static void compile_once(void *state)
{
    struct extra_compile *compile = state;
    struct extra_jit *extra = &compile->extras->jits[compile->number];
    struct error error;
    if (!extra->tried)
        start(compile, extra);
    if (extra->fits)
        replay_compile(&compile->replayer, &extra->jit, &compile->context, &compile->options, &compile->arena,
                       &compile->compilation, &error);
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
    compile->options.marks = context_marks(&compile->context, &compile->arena);
}

// Returns false where the JIT crashed or hung.
static bool compile_until_settled(struct extra_compile *compile)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        take_context(compile);
        compile->compilation = (struct compilation){0};
        if (!guard_run(compile_once, compile, compile->extras->plan.timeout))
            return false;
        if (compile->recording->entries.count == compile->context.count)
            break;
    }
    return true;
}

static void compile_with(struct extra_compile *compile, struct extra_jit *extra)
{
    if (!compile_until_settled(compile)) {
        tell(compile, EXTRA_FAILED);
        if (__atomic_add_fetch(&extra->crashes, 1, __ATOMIC_RELAXED) == MAX_CRASHES)
            tell(compile, EXTRA_GIVEN_UP);
        return;
    }
    enum outcome outcome = compile->compilation.summary.outcome;
    if (outcome != OUTCOME_CODE)
        tell(compile, outcome == OUTCOME_SKIPPED ? EXTRA_SKIPPED : EXTRA_FAILED);
    recording_ask_names(compile->recording, compile->context.own_count, &compile->compilation.output);
}

void extra_jits_compile(struct extra_jits *extras, struct recording *recording)
{
    struct extra_compile compile = {.extras = extras, .recording = recording};
    uint32_t context_number = __atomic_add_fetch(&extras->compiles, 1, __ATOMIC_RELAXED);
    for (; compile.number < extras->plan.extras.count; compile.number++) {
        struct extra_jit *extra = &extras->jits[compile.number];
        compile.options = (struct replay_options){.order = ANSWERS_FIRST,
                                                  .settings = &extras->plan.extras.items[compile.number].settings,
                                                  .context_number = context_number,
                                                  .improvise = answer_live};
        if (__atomic_load_n(&extra->crashes, __ATOMIC_RELAXED) < MAX_CRASHES)
            compile_with(&compile, extra);
    }
    replayer_free(&compile.replayer);
    arena_free(&compile.arena);
}
