// Offers the JIT an empty static method once for each target, and makes up every answer.
#include "jitiface/replayer/target_probe.h"

#include "jitiface/replayer/replayer.h"

enum {
    IL_RET = 0x2a,
    SOME_HANDLE = 0x420000,
    PAGE_BYTES = 4096,
};

static struct found_answer answer_with_defaults(UNUSED void *state, const struct unanswered *query)
{
    const struct context *context = query->context;
    const struct call *call = query->call;
    if (has_default_answer(context, call))
        return (struct found_answer){0};
    const struct interface *interface = call->interface;
    call_clear_outputs(call);
    if (call->query == interface->known.getExpectedTargetArchitecture) {
        call->frame[0] = interface->machines[context->process->target.architecture];
    } else if (call->query == interface->known.getEEInfo) {
        // No hook requires this name, so a line of meaning may use another.
        void *info = as_pointer(call->frame[MAX(call->query->position.info, 1)]);
        field_write(interface->fields.CORINFO_EE_INFO_osType, info, context->process->target.os);
        field_write(interface->fields.CORINFO_EE_INFO_osPageSize, info, PAGE_BYTES);
    } else if (call->query == interface->known.getJitFlags) {
        field_write(interface->fields.CORJIT_FLAGS_corJitFlags, POINTER_ARGUMENT(call, flags),
                    UINT64_C(1) << interface->constants.CORJIT_FLAG_MIN_OPT % 64);
        call->frame[0] = interface->fields.CORJIT_FLAGS_corJitFlags.owner_size;
    } else if (call->query->traits.hook == HOOK_ATTRIBUTES) {
        call->frame[0] = interface->constants.CORINFO_FLG_STATIC;
    }
    bool answered = call->query->traits.hook || call->query->plain_answer || call->query == interface->known.getEEInfo;
    return (struct found_answer){.origin = answered ? ANSWER_MADE_UP : ANSWER_NONE};
}

static const struct entry *empty_method(const struct interface *interface, struct arena *arena)
{
    static const uint8_t il[] = {IL_RET};
    uint8_t *info = arena_allocate(arena, interface->fields.CORINFO_METHOD_INFO_ftn.owner_size, 1);
    field_write(interface->fields.CORINFO_METHOD_INFO_ftn, info, SOME_HANDLE);
    field_write(interface->fields.CORINFO_METHOD_INFO_ILCode, info, as_word(il));
    field_write(interface->fields.CORINFO_METHOD_INFO_ILCodeSize, info, sizeof il);
    field_write(interface->fields.CORINFO_SIG_INFO_retType, info + interface->fields.CORINFO_METHOD_INFO_args.offset,
                interface->constants.CORINFO_TYPE_VOID);
    uint32_t flags = UINT32_MAX; // Ask getJitFlags.
    uint64_t frame[FRAME_WORDS] = {0, as_word(info), as_word(&flags)};
    return entry_of_call(&(struct call){interface, interface->request, frame, NULL}, arena);
}

uint32_t jit_probe_targets(struct jit *jit, const struct interface *interface)
{
    LOCAL_ARENA(arena);
    ON_LEAVING(replayer_free) struct replayer replayer = {0};
    const struct entry *request = empty_method(interface, &arena);
    struct process process = {.interface = interface};
    struct context context = {.process = &process, .entries = &request, .count = 1, .own_count = 1};
    struct replay_options options = {
        .settings = jit->host->sources.options, .ignore_recorded_settings = true, .source.find = answer_with_defaults};
    uint32_t targets = 0;
    for (unsigned i = TARGET_OS_COUNT; request && i < ARCHITECTURE_COUNT * TARGET_OS_COUNT; i++) {
        process.target = (struct target){i / TARGET_OS_COUNT, i % TARGET_OS_COUNT};
        struct compilation compilation;
        struct error error;
        if (replay_compile(&replayer, jit, &context, &options, &arena, &compilation, &error) &&
            compilation.summary.outcome != OUTCOME_SKIPPED)
            targets |= target_bit(process.target);
    }
    return targets;
}
