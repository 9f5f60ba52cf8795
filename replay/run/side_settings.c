// Works out effective settings from the list of those that each JIT reads.
#include "replay/run/side_settings.h"

#include "jitiface/instruction_sets.h"

#include <inttypes.h>
#include <strings.h>

static const char *recorded_value(const struct process *process, const char *name)
{
    vector_each (setting, &process->settings)
        if (strcasecmp(setting->name, name) == 0)
            return setting->value;
    return NULL;
}

struct effective_settings side_settings(const struct side *side, const struct process *process)
{
    struct setting_sources sources = side_sources(side, process);
    uint64_t disabled[INSTRUCTION_SET_WORDS], none[INSTRUCTION_SET_WORDS] = {0};
    instruction_sets_disabled(process->interface, process->target.architecture, sources, disabled);
    struct effective_settings effective = {.hash = hash_bytes(disabled, sizeof disabled),
                                           .as_recorded = hash_equal(side->jit.content, process->jit_hash) &&
                                                          same_bytes(disabled, none, sizeof none)};
    struct arena arena = {0};
    vector_each (read, &side->reads) {
        const char *value = host_value(sources, read, &arena), *recorded = recorded_value(process, read->name);
        bool metrics = strcmp(read->name, "JitReportMetrics") == 0, diagnostic = setting_is_diagnostic(read->name);
        if (value)
            effective.hash = hash_more(hash_more(effective.hash, read->name, strlen(read->name)), value, strlen(value));
        effective.has_metrics |= value && metrics;
        effective.prints |= value && diagnostic && !metrics;
        effective.as_recorded &= diagnostic || (value && recorded ? strcmp(value, recorded) == 0 : value == recorded);
    }
    arena_free(&arena);
    return effective;
}

static const struct setting_read *read_of(const struct side *side, const char *name)
{
    vector_each (read, &side->reads)
        if (strcasecmp(read->name, name) == 0)
            return read;
    return NULL;
}

static bool same_value(const char *a, const char *b)
{
    uint32_t first, second;
    return setting_number(a, &first) && setting_number(b, &second) ? first == second : strcmp(a, b) == 0;
}

static bool names_instruction_set(const struct setting *option, const struct process *process)
{
    struct setting off = {option->name, "0", true}, on = {option->name, "1", true};
    uint64_t with[INSTRUCTION_SET_WORDS], without[INSTRUCTION_SET_WORDS];
    instruction_sets_disabled(process->interface, process->target.architecture,
                              (struct setting_sources){&(struct settings){&on, 1, 1}, NULL}, with);
    instruction_sets_disabled(process->interface, process->target.architecture,
                              (struct setting_sources){&(struct settings){&off, 1, 1}, NULL}, without);
    return !same_bytes(with, without, sizeof with);
}

// How an option stands to the selected contexts.
struct standing {
    bool is_instruction_set;
    uint64_t overridden;
    const char *winner;
    uint64_t recorded_off; // Contexts that lack the instruction set which it would turn on.
};

static struct standing standing_of(const struct side *side, const struct setting *option,
                                   const struct workload *workload)
{
    struct standing standing = {0};
    vector_each (batch, &workload->batches) {
        const struct process *process = batch->pack->process;
        if (batch == workload->batches.items || batch[-1].pack->process != process)
            standing.is_instruction_set |= names_instruction_set(option, process);
        enum setting_source source;
        const char *value = setting_value(side_sources(side, process), option->name, &source);
        const char *recorded = recorded_value(process, option->name);
        if (standing.is_instruction_set && recorded && same_value(recorded, "0") && !same_value(option->value, "0")) {
            standing.recorded_off += batch->positions.count;
        } else if (source == SETTING_RECORDED && !same_value(value, option->value)) {
            standing.overridden += batch->positions.count;
            standing.winner = value;
        }
    }
    return standing;
}

// Appends why the option has no effect, on some or all of the contexts.
static void explain_option(const struct side *side, const struct setting *option, const struct workload *workload,
                           struct buffer *why)
{
    struct standing standing = standing_of(side, option, workload);
    if (!read_of(side, option->name) && !standing.is_instruction_set)
        buffer_printf(why, "%s never reads %s", side->jit.path, option->name);
    else if (standing.recorded_off)
        buffer_printf(why, "%s=%s cannot turn on an instruction set in the %" PRIu64 " contexts recorded without it",
                      option->name, option->value, standing.recorded_off);
    else if (standing.overridden)
        buffer_printf(why,
                      "the recorded %s=%s overrides %s=%s in %" PRIu64
                      " contexts; put `force` before the option to change that",
                      option->name, standing.winner, option->name, option->value, standing.overridden);
}

static bool are_alike(const struct sides *sides, const struct workload *workload)
{
    const struct side *base = &sides->items[BASE], *diff = &sides->items[DIFF];
    if (sides->count < SIDES || options.rebase || !workload->batches.count ||
        !hash_equal(base->jit.content, diff->jit.content))
        return false;
    const struct process *checked = NULL;
    vector_each (batch, &workload->batches) {
        const struct process *process = batch->pack->process;
        if (process != checked && !hash_equal(side_settings(base, process).hash, side_settings(diff, process).hash))
            return false;
        checked = process;
    }
    return true;
}

static bool has_option(const struct settings *settings, const struct setting *option)
{
    vector_each (other, settings)
        if (strcasecmp(other->name, option->name) == 0 && strcmp(other->value, option->value) == 0)
            return true;
    return false;
}

static bool check_values(const struct sides *sides, const struct workload *workload, struct error *error)
{
    vector_each (side, sides) {
        vector_each (option, side->settings) {
            const struct setting_read *read = read_of(side, option->name);
            uint32_t number;
            if (read && read->is_number && *option->value && !setting_number(option->value, &number))
                return fail(error, "%s takes a 32-bit hexadecimal number, not \"%s\"", read->name, option->value);
            if (workload->context_count && standing_of(side, option, workload).recorded_off == workload->context_count)
                return fail(error,
                            "%s=%s cannot turn on an instruction set that the contexts were recorded without; record "
                            "with it on, and turn it off for one side",
                            option->name, option->value);
        }
    }
    return true;
}

bool sides_check_settings(const struct sides *sides, const struct workload *workload, struct error *error)
{
    if (!check_values(sides, workload, error))
        return false;
    bool alike = are_alike(sides, workload), meant_apart = !options.jits[DIFF];
    for (size_t i = 0; i < sides->count; i++)
        vector_each (option, sides->items[i].settings)
            meant_apart |= !has_option(&options.settings[1 - i], option);
    struct buffer why = {0};
    vector_each (side, sides) {
        vector_each (option, side->settings) {
            size_t start = why.size;
            explain_option(side, option, workload, &why);
            if (why.size > start && alike && meant_apart) {
                buffer_text(&why, "; ");
            } else if (why.size > start) {
                print_notice("%s", buffer_string(&why));
                why.size = 0;
            }
        }
    }
    if (alike && meant_apart)
        fail(error, "%s%s, so there is nothing to compare", buffer_string(&why),
             "both sides are the same JIT with the same settings");
    buffer_free(&why);
    return !(alike && meant_apart);
}
