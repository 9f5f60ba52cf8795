// Loads the sides, and finds out in a child what each JIT is.
#include "replay/engine/sides.h"

#include "jitiface/description/catalog.h"
#include "jitiface/jit/libraries.h"
#include "jitiface/replayer/target_probe.h"
#include "support/file.h"
#include "support/modules.h"
#include "support/process/worker.h"

enum {
    STEP_START,
    STEP_TARGETS,
    START_SECONDS = 20,
};

static bool load(struct sides *sides, struct error *error)
{
    const struct engine_config *config = sides->config;
    if (!config->jits[BASE])
        return fail(error, "no JIT is named: give -base JIT; see --help");
    if (config->rebase && !config_has_diff_side(config))
        return fail(error, "-rebase moves the diff side, but there is none: give -diff JIT");
    if (config->jits[DIFF] && same_file(config->jits[BASE], config->jits[DIFF]))
        return fail(error,
                    "%s and %s are one module, whose two sides would share their state; name a copy, or leave out "
                    "-diff to compare settings",
                    config->jits[BASE], config->jits[DIFF]);
    for (enum side_index i = BASE; i <= (config_has_diff_side(config) ? DIFF : BASE); i++) {
        struct side *side = &sides->items[sides->count++];
        side->settings = &config->settings[i];
        if (!jit_open_apart(&side->jit, config_jit_path(config, i), error))
            return false;
        side->system = modules_hash((struct hash){0}, SIZE_MAX);
    }
    return true;
}

struct starting {
    struct sides *sides;
    const struct selection *selection;
    struct buffer libraries[SIDES]; // What each side's child says of them.
};

static uint32_t probe_targets(struct side *side, const struct selection *selection, const char *guid)
{
    vector_each (collection, &selection->collections)
        vector_each (interface, &collection->store.interfaces)
            if (strcmp((*interface)->abi.guid, guid) == 0)
                return jit_probe_targets(&side->jit, *interface);
    return 0;
}

static bool start_side(void *state, struct task task, struct buffer *reply, struct error *error)
{
    struct starting *starting = state;
    struct side *side = &starting->sides->items[task.item];
    const struct crash *crash = step_begin(STEP_FOREIGN, STEP_START);
    if (crash)
        return fail(error, "%s did not start: %s", side->jit.path, crash_cause(crash).text);
    if (!jit_start(&side->jit, (struct setting_sources){side->settings, NULL}, error))
        return false;
    compiler_guid(side->jit.compiler, side->guid);
    step_end();
    if (!step_begin(STEP_FOREIGN, STEP_TARGETS)) {
        side->targets = probe_targets(side, starting->selection, side->guid);
        step_end();
    }
    buffer_append(reply, side->guid, sizeof side->guid);
    buffer_varint(reply, side->targets);
    libraries_write(&side->jit, &starting->libraries[task.item]);
    buffer_sized(reply, starting->libraries[task.item].bytes, starting->libraries[task.item].size);
    vector_each (read, &side->jit.host->reads) {
        buffer_sized_string(reply, read->name);
        buffer_byte(reply, read->is_number);
        buffer_varint(reply, read->usual);
    }
    return true;
}

static bool receive_side(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct starting *starting = state;
    struct sides *sides = starting->sides;
    struct side *side = &sides->items[task.item];
    reader_copy(reply, side->guid, sizeof side->guid);
    side->targets = (uint32_t)reader_varint(reply);
    // A JIT that fails even an empty method gets every context, so that each failure is reported.
    side->targets = side->targets ? side->targets : UINT32_MAX;
    size_t size = 0;
    const void *libraries = reader_sized(reply, &size);
    buffer_append(&starting->libraries[task.item], libraries, size);
    for (const char *name; reader_left(reply) && (name = reader_sized_string(reply));) {
        struct setting_read read = {arena_string(&sides->arena, name), .is_number = reader_byte(reply)};
        read.usual = (uint32_t)reader_varint(reply);
        arena_push(&sides->arena, &side->reads, read);
    }
    return !reply->failed || fail(error, "a worker sent a result that makes no sense");
}

enum exit_code sides_open(struct sides *sides, const struct selection *selection, struct error *error)
{
    if (!load(sides, error))
        return EXIT_FATAL;
    struct starting starting = {sides, .selection = selection};
    uint32_t count = (uint32_t)sides->count;
    struct limits limits = {sides->config->limits.seconds > 0 ? START_SECONDS : 0, sides->config->limits.megabytes};
    struct pool_job job = {&starting,        start_side,       receive_side,    &count,
                           .group_count = 1, .workers = count, .limits = limits};
    enum exit_code code = pool_run(&job, error) ? EXIT_CLEAN : EXIT_JIT_DID_NOT_START;
    for (size_t i = 0; i < count; i++) {
        struct reader libraries = reader_of(starting.libraries[i].bytes, starting.libraries[i].size);
        if (code == EXIT_CLEAN && !libraries_settle(&sides->items[i].jit, &libraries, error))
            code = EXIT_FATAL;
        buffer_free(&starting.libraries[i]);
    }
    return code;
}

static bool fits(const void *state, const struct process *process)
{
    vector_each (side, (const struct sides *)state)
        if (strcmp(side->guid, process->interface->abi.guid) != 0 || !(side->targets & target_bit(process->target)))
            return false;
    return true;
}

static void describe_jit(const struct side *side, struct buffer *out)
{
    const char *abi = builtin_abi_for(side->guid), *name = abi ? strstr(abi, "\nname ") : NULL;
    name = name ? name + strlen("\nname ") : "a release that is not built in";
    buffer_printf(out, "%s is %.*s (%s)", side->jit.path, (int)strcspn(name, "\n"), name, side->guid);
    const char *joint = " for ";
    for (unsigned i = 0; side->targets != UINT32_MAX && i < ARCHITECTURE_COUNT * TARGET_OS_COUNT; i++) {
        if (side->targets >> i & 1) {
            buffer_printf(out, "%s%s-%s", joint, target_os_name(i % TARGET_OS_COUNT),
                          architecture_name(i / TARGET_OS_COUNT));
            joint = ", ";
        }
    }
}

static bool fail_as_none_fits(const struct sides *sides, const struct selection *selection, struct error *error)
{
    LOCAL_BUFFER(text);
    LOCAL_BUFFER(kind);
    vector_each (side, sides) {
        describe_jit(side, &text);
        buffer_text(&text, "; ");
    }
    size_t start = text.size;
    vector_each (collection, &selection->collections) {
        vector_each (process, &collection->store.processes) {
            kind.size = 0;
            buffer_printf(&kind, "%s (%s) for %s-%s;", process->interface->abi.name, process->interface->abi.guid,
                          target_os_name(process->target.os), architecture_name(process->target.architecture));
            if (!strstr(buffer_string(&text) + start, buffer_string(&kind)))
                buffer_printf(&text, "%s %s", text.size == start ? "the contexts are of" : " and of",
                              buffer_string(&kind));
        }
    }
    bool unknown = false;
    vector_each (side, sides)
        unknown |= !builtin_abi_for(side->guid);
    bool apart = sides->count == SIDES && (strcmp(sides->items[BASE].guid, sides->items[DIFF].guid) != 0 ||
                                           !(sides->items[BASE].targets & sides->items[DIFF].targets));
    fail(error, "no context fits: %s %s%s", buffer_string(&text),
         apart ? "the two JITs must have one interface and one target" : "record with that JIT",
         unknown && !apart ? ", using `-iface` and the file from `replay iface derive CHECKOUT -o FILE`" : "");
    return false;
}

bool sides_select(const struct sides *sides, struct selection *selection, struct error *error)
{
    if (!selection_select(selection, fits, sides, error))
        return false;
    return vector_find(collection, &selection->collections, collection->selected) ||
           fail_as_none_fits(sides, selection, error);
}

void sides_close(struct sides *sides)
{
    vector_each (side, sides)
        jit_close(&side->jit);
    arena_free(&sides->arena);
}
