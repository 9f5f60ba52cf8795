// Prints a context's summary and its entries.
#include "collections/tools/dump.h"

#include "jitiface/context/print.h"
#include "jitiface/context/walk.h"
#include "support/escape.h"

#include <inttypes.h>

// Begins a line of the summary. It takes the label.
#define LINE "\n  %-18s"

enum {
    MAX_NAMED_HANDLES = 3, // On one line.
};

void append_target(struct buffer *out, struct target target)
{
    buffer_printf(out, "%s-%s", target_os_name(target.os), architecture_name(target.architecture));
}

static void dump_flags(struct buffer *out, const struct interface *interface, uint64_t flags)
{
    buffer_printf(out, LINE, "JIT flags");
    for (unsigned bit = 0; bit < 64; bit++) {
        const char *name = flags >> bit & 1 ? abi_constant_name(&interface->abi, "CorJitFlag", bit) : "";
        if (!name)
            buffer_printf(out, " bit%u", bit);
        else if (*name)
            buffer_printf(out, " %s", name + (starts_with(name, "CORJIT_FLAG_") ? strlen("CORJIT_FLAG_") : 0));
    }
}

static void keep_instruction_sets(void *words, const struct visit *visit)
{
    if (visit->event == VISIT_VALUE && strstr(visit->name, "instructionSetFlags"))
        buffer_append(words, visit->word, sizeof *visit->word);
}

static void dump_instruction_sets(struct buffer *out, const struct context *context)
{
    const struct interface *interface = context->process->interface;
    const struct entry *flags = context_find(context, interface->known.getJitFlags);
    LOCAL_BUFFER(bits);
    if (flags)
        entry_walk(interface, flags, PART_ANSWER, keep_instruction_sets, &bits);
    buffer_printf(out, LINE, "Instruction sets");
    vector_each (set, &interface->abi.instruction_sets)
        if (set->architecture == context->process->target.architecture && set->bit / 8 < bits.size &&
            bits.bytes[set->bit / 8] >> set->bit % 8 & 1)
            buffer_printf(out, " %s", set->name);
}

static void dump_process(struct buffer *out, const struct process *process)
{
    buffer_printf(out, LINE " ", "Target");
    append_target(out, process->target);
    buffer_printf(out, LINE " ", "Interface");
    escape_line(out, process->interface->abi.name);
    buffer_printf(out, ", %s", process->interface->abi.guid);
    buffer_printf(out, LINE " pid %u, with ", "Process", process->pid);
    escape_line(out, process->jit_name);
    buffer_printf(out, " (%s)", hash_text(process->jit_hash).digits);
    buffer_printf(out, LINE, "Settings");
    vector_each (setting, &process->settings) {
        buffer_byte(out, ' ');
        escape_line(out, setting->name);
        buffer_byte(out, '=');
        escape_line(out, setting->value);
    }
    buffer_text(out, process->settings.count ? "" : " none");
}

static void dump_recorded(struct buffer *out, const struct context *context)
{
    static const char *const outcomes[] = {
        [OUTCOME_CODE] = "code",       [OUTCOME_REJECTED] = "an error", [OUTCOME_THREW] = "an exception",
        [OUTCOME_SKIPPED] = "skipped", [OUTCOME_UNKNOWN] = "not known",
    };
    static const struct {
        enum context_flag flag;
        const char *text;
    } remarks[] = {{CONTEXT_AHEAD_OF_TIME, "compiled ahead of time"},
                   {CONTEXT_AMBIGUOUS, "a question got two answers"},
                   {CONTEXT_THROWS, "a query threw"},
                   {CONTEXT_UNDESCRIBED, "the JIT called a method that has no description"},
                   {CONTEXT_LATE_SETTINGS, "the JIT read a setting during the compile"}};
    const struct summary *recorded = &context->recorded;
    buffer_printf(out, LINE " %s", "Recorded result", outcomes[recorded->outcome]);
    if (recorded->outcome == OUTCOME_REJECTED)
        buffer_printf(out, ", 0x%x", recorded->result);
    for (enum metric metric = 0; recorded->outcome == OUTCOME_CODE && metric < METRIC_COUNT; metric++)
        buffer_printf(out, ", %s %u", metric_name(metric), recorded->metrics[metric]);
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (context->flags & remarks[i].flag)
            buffer_printf(out, LINE " %s", "Note", remarks[i].text);
}

static void dump_summary(struct buffer *out, const struct context *context)
{
    buffer_printf(out, LINE " %s", "Hash", hash_text(context_hash(context)).digits);
    buffer_printf(out, LINE " %s", "Tier", tier_name(context->tier));
    dump_flags(out, context->process->interface, context_jit_flags(context->process->interface, context));
    dump_instruction_sets(out, context);
    dump_process(out, context->process);
    dump_recorded(out, context);
}

bool dump_handle_name(struct dump *dump, enum value_kind kind, uint64_t handle, struct buffer *out)
{
    LOCAL_BUFFER(name);
    bool named = kind == VALUE_METHOD && (name_method(&dump->own.namer, handle, true, &name) ||
                                          name_method(&dump->own.namer, handle, false, &name));
    escape_line(out, buffer_string(&name));
    return named || handle_names_append(&dump->nearby, handle, out);
}

struct remark {
    struct dump *dump;
    uint64_t handles[MAX_NAMED_HANDLES];
    size_t count;
};

static void remark_on_handle(void *state, const struct visit *visit)
{
    struct remark *remark = state;
    enum value_kind kind = visit->step->kind;
    bool skip = visit->event != VISIT_VALUE || kind < VALUE_CLASS || kind > VALUE_FIELD || !*visit->word ||
                remark->count == MAX_NAMED_HANDLES;
    for (size_t i = 0; i < remark->count; i++)
        skip = skip || remark->handles[i] == *visit->word;
    if (skip)
        return;
    struct buffer *out = remark->dump->out;
    size_t start = out->size;
    buffer_printf(out, "%s 0x%" PRIx64 " is ", remark->count ? ";" : "  //", *visit->word);
    if (dump_handle_name(remark->dump, kind, *visit->word, out))
        remark->handles[remark->count++] = *visit->word;
    else
        out->size = start;
}

static void dump_queries(struct dump *dump)
{
    const struct context *context = dump->own.context;
    const struct interface *interface = context->process->interface;
    buffer_printf(dump->out, "\nQueries, %u in the order first asked:\n", context->own_count);
    for (uint32_t i = 0; i < context->count; i++) {
        if (i == context->own_count)
            buffer_printf(dump->out, "\nQueries, %u added for other JITs or settings:\n", context->count - i);
        buffer_text(dump->out, "  ");
        entry_print(dump->out, interface, context->entries[i]);
        struct remark remark = {.dump = dump};
        entry_walk(interface, context->entries[i], PART_KEY, remark_on_handle, &remark);
        entry_walk(interface, context->entries[i], PART_ANSWER, remark_on_handle, &remark);
        buffer_byte(dump->out, '\n');
    }
}

void dump_context(struct dump *dump, unsigned parts)
{
    const struct context *context = dump->own.context;
    escape_line(dump->out, context_names_method(&dump->own, context_method(context)));
    if (parts & DUMP_SUMMARY)
        dump_summary(dump->out, context);
    buffer_byte(dump->out, '\n');
    if (parts & DUMP_IL)
        dump_il(dump);
    if (parts & DUMP_QUERIES)
        dump_queries(dump);
}
