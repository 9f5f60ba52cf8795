// Works out effective settings from the list of those that each JIT reads.
#include "replay/engine/sides.h"

#include "jitiface/jit/instruction_sets.h"
#include "support/print.h"

#include <inttypes.h>
#include <strings.h>

static const char *recorded_value(const struct process *process, const char *name)
{
    vector_each (setting, &process->settings)
        if (strcasecmp(setting->name, name) == 0)
            return setting->value;
    return NULL;
}

struct effective_settings side_settings(const struct side *side, struct setting_sources sources,
                                        const struct process *process)
{
    uint64_t disabled[INSTRUCTION_SET_WORDS], none[INSTRUCTION_SET_WORDS] = {0};
    instruction_sets_disabled(process->interface, process->target.architecture, sources, disabled);
    struct effective_settings effective = {.as_recorded = hash_equal(side->jit.file_content, process->jit_hash) &&
                                                          same_bytes(disabled, none, sizeof none)};
    LOCAL_ARENA(arena);
    vector_each (read, &side->reads) {
        const char *value = host_value(sources, read, &arena), *recorded = recorded_value(process, read->name);
        bool metrics = strcmp(read->name, "JitReportMetrics") == 0, diagnostic = setting_is_diagnostic(read->name);
        struct hash *hash =
            value && instruction_sets_have_switch(process, read->name) ? &effective.switches : &effective.hash;
        if (value)
            *hash = hash_more(hash_more(*hash, read->name, strlen(read->name)), value, strlen(value));
        effective.has_metrics |= value && metrics;
        effective.prints |= value && diagnostic && !metrics;
        effective.as_recorded &= diagnostic || (value && recorded ? strcmp(value, recorded) == 0 : value == recorded);
    }
    effective.without_sets = effective.hash;
    effective.hash = hash_more(effective.hash, disabled, sizeof disabled);
    return effective;
}

// What an option does to the selected contexts.
struct option_effect {
    bool is_instruction_set;
    uint64_t overridden;
    const char *winner;
    uint64_t recorded_off; // Contexts that lack the instruction set which it would turn on or off.
};

// The contexts of one process have the same instruction sets, so the first stands for all. A damaged pack is reported
// when its turn comes.
static bool is_recorded_off(const struct setting *option, struct selection *selection,
                            const struct selected_pack *selected, struct map *known)
{
    enum {
        LACKS = 1,
        HAS
    };
    uint64_t process = as_word(selected->pack->process);
    if (!map_get(known, process)) {
        struct error error;
        const struct context *context = selection_read(selection, selected_id(selected, 0), &error);
        map_put(known, process, context && instruction_set_is_lacking(context, option) ? LACKS : HAS);
    }
    return map_get(known, process) == LACKS;
}

static struct option_effect effect_of(const struct sides *sides, const struct side *side, const struct setting *option,
                                      struct selection *selection)
{
    struct option_effect effect = {0};
    LOCAL_MAP(known);
    vector_each (selected, &selection->packs) {
        const struct process *process = selected->pack->process;
        bool is_switch = instruction_sets_have_switch(process, option->name);
        effect.is_instruction_set |= is_switch;
        enum setting_source source;
        const char *value = setting_value(side_sources(sides->config, side->settings, process), option->name, &source);
        if (is_switch && is_recorded_off(option, selection, selected, &known)) {
            effect.recorded_off += selected->positions.count;
        } else if (source == SETTING_RECORDED && !setting_values_equal(value, option->value)) {
            effect.overridden += selected->positions.count;
            effect.winner = value;
        }
    }
    return effect;
}

static bool turns_off(const struct setting *option)
{
    return setting_values_equal(option->value, "0");
}

// Appends why the option has no effect, on some or all of the contexts.
static void explain_option(const struct sides *sides, const struct side *side, const struct setting *option,
                           struct selection *selection, struct buffer *why)
{
    struct option_effect effect = effect_of(sides, side, option, selection);
    if (!find_setting_read(&side->reads, option->name) && !effect.is_instruction_set)
        buffer_printf(why, "%s never reads %s", side->jit.path, option->name);
    else if (effect.recorded_off)
        buffer_printf(why, "%s=%s cannot turn %s an instruction set in the %" PRIu64 " contexts recorded without it",
                      option->name, option->value, turns_off(option) ? "off" : "on", effect.recorded_off);
    else if (effect.overridden)
        buffer_printf(why,
                      "the recorded %s=%s overrides %s=%s in %" PRIu64
                      " contexts; put `force` before the option to change that",
                      option->name, effect.winner, option->name, option->value, effect.overridden);
}

static bool is_any_set_switched(const struct sides *sides, struct selection *selection)
{
    vector_each (side, sides) {
        vector_each (option, side->settings) {
            struct option_effect effect = effect_of(sides, side, option, selection);
            if (effect.is_instruction_set && effect.recorded_off < selection->context_count)
                return true;
        }
    }
    return false;
}

static bool are_alike(const struct sides *sides, struct selection *selection)
{
    const struct side *base = &sides->items[BASE], *diff = &sides->items[DIFF];
    if (sides->count < SIDES || sides->config->rebase || !selection->packs.count ||
        !hash_equal(base->jit.content, diff->jit.content))
        return false;
    bool sets_count = is_any_set_switched(sides, selection);
    const struct process *checked = NULL;
    vector_each (selected, &selection->packs) {
        if (selected->pack->process == checked)
            continue;
        checked = selected->pack->process;
        struct effective_settings first = side_settings(base, side_sources(sides->config, base->settings, checked),
                                                        checked),
                                  second = side_settings(diff, side_sources(sides->config, diff->settings, checked),
                                                         checked);
        if (sets_count ? !hash_equal(first.hash, second.hash) : !hash_equal(first.without_sets, second.without_sets))
            return false;
    }
    return true;
}

static bool has_option(const struct settings *settings, const struct setting *option)
{
    return vector_find(other, settings,
                       strcasecmp(other->name, option->name) == 0 && strcmp(other->value, option->value) == 0);
}

static bool check_number(const struct side *side, const struct setting *option, bool is_switch, struct error *error)
{
    const struct setting_read *read = find_setting_read(&side->reads, option->name);
    return !(is_switch || (read && read->is_number)) ||
           check_setting_number(read ? read->name : option->name, option->value, error);
}

static bool fail_as_recorded_off(const struct setting *option, struct error *error)
{
    return fail(error,
                "%s=%s cannot turn on an instruction set that the contexts were recorded without; record with it on, "
                "and turn it off for one side",
                option->name, option->value);
}

bool side_check_setting(const struct side *side, const struct setting *setting, const struct context *context,
                        bool *is_read, struct error *error)
{
    bool is_switch = instruction_sets_have_switch(context->process, setting->name);
    *is_read = is_switch || find_setting_read(&side->reads, setting->name);
    return check_number(side, setting, is_switch, error) &&
           (turns_off(setting) || !instruction_set_is_lacking(context, setting) ||
            fail_as_recorded_off(setting, error));
}

static bool check_values(const struct sides *sides, struct selection *selection, struct error *error)
{
    vector_each (side, sides) {
        vector_each (option, side->settings) {
            struct option_effect effect = effect_of(sides, side, option, selection);
            if (!check_number(side, option, effect.is_instruction_set, error))
                return false;
            if (selection->context_count && !turns_off(option) && effect.recorded_off == selection->context_count)
                return fail_as_recorded_off(option, error);
        }
    }
    return true;
}

bool sides_check_settings(const struct sides *sides, struct selection *selection, struct error *error)
{
    if (!check_values(sides, selection, error))
        return false;
    bool alike = are_alike(sides, selection), meant_apart = !sides->config->jits[DIFF];
    for (size_t i = 0; i < sides->count; i++)
        vector_each (option, sides->items[i].settings)
            meant_apart |= !has_option(&sides->config->settings[1 - i], option);
    LOCAL_BUFFER(why);
    vector_each (side, sides) {
        vector_each (option, side->settings) {
            size_t start = why.size;
            explain_option(sides, side, option, selection, &why);
            if (why.size > start && alike && meant_apart) {
                buffer_text(&why, "; ");
            } else if (why.size > start) {
                print_warning("%s", buffer_string(&why));
                why.size = 0;
            }
        }
    }
    if (alike && meant_apart)
        fail(error, "%s%s, so there is nothing to compare", buffer_string(&why),
             "both sides are the same JIT with the same settings");
    return !(alike && meant_apart);
}
