// Loads the sides, and finds out in a worker what each JIT is.
#include "replay/engine/sides.h"

#include "jitiface/description/catalog.h"
#include "jitiface/jit/libraries.h"
#include "jitiface/replayer/target_probe.h"
#include "replay/engine/marks.h"
#include "replay/engine/side_settings.h"
#include "support/file.h"
#include "support/modules.h"
#include "support/process/pool.h"

enum {
    STAGE_START,
    STAGE_TARGETS,
    TRIAL_SECONDS = 20,
};

bool options_have_diff_side(void)
{
    return options.jits[DIFF] || options.settings[DIFF].count;
}

struct setting_sources side_sources(const struct side *side, const struct process *process)
{
    return (struct setting_sources){side->settings, options.ignore_stored_config ? NULL : &process->settings};
}

static bool load(struct sides *sides, struct error *error)
{
    if (!options.jits[BASE])
        return fail(error, "no JIT is named: give -base JIT; see --help");
    if (options.rebase && !options_have_diff_side())
        return fail(error, "-rebase moves the diff side, but there is none: give -diff JIT");
    if (options.jits[DIFF] && same_file(options.jits[BASE], options.jits[DIFF]))
        return fail(error,
                    "%s and %s are one module, whose two sides would share their state; name a copy, or leave out "
                    "-diff to compare settings",
                    options.jits[BASE], options.jits[DIFF]);
    for (enum side_index i = BASE; i <= (options_have_diff_side() ? DIFF : BASE); i++) {
        struct side *side = &sides->items[sides->count++];
        side->settings = &options.settings[i];
        if (!jit_open_apart(&side->jit, options.jits[options.jits[i] ? i : BASE], error))
            return false;
        side->system = modules_hash((struct hash){0}, SIZE_MAX);
    }
    return true;
}

struct trial {
    struct sides *sides;
    const struct selection *selection;
    struct buffer libraries[SIDES]; // What each side's trial says of them.
};

static uint32_t probe_targets(struct side *side, const struct selection *selection, const char *guid)
{
    vector_each (collection, &selection->collections)
        vector_each (interface, &collection->store.interfaces)
            if (strcmp((*interface)->abi.guid, guid) == 0)
                return jit_probe_targets(&side->jit, *interface);
    return 0;
}

static void try_side(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    struct trial *trial = state;
    struct side *side = &trial->sides->items[task.item];
    const struct crash *crash = task_crash(task, STAGE_START);
    struct error error = {""};
    char guid[GUID_TEXT_SIZE] = "";
    worker_enter(worker, STAGE_START);
    if (crash) {
        struct buffer cause = {0};
        crash_describe(crash, &cause);
        fail(&error, "%s did not start: %s", side->jit.path, buffer_string(&cause));
    } else if (jit_start(&side->jit, (struct setting_sources){side->settings, NULL}, &error)) {
        compiler_guid(side->jit.compiler, guid);
    }
    buffer_sized_string(reply, error.message);
    buffer_append(reply, guid, sizeof guid);
    worker_enter(worker, STAGE_TARGETS);
    buffer_varint(reply, *guid && !task_crash(task, STAGE_TARGETS) ? probe_targets(side, trial->selection, guid) : 0);
    worker_enter(worker, STAGE_OURS);
    libraries_write(&side->jit, &trial->libraries[task.item]);
    buffer_sized(reply, trial->libraries[task.item].bytes, trial->libraries[task.item].size);
    setting_reads reads = *guid ? side->jit.host->reads : (setting_reads){0};
    vector_each (read, &reads) {
        buffer_sized_string(reply, read->name);
        buffer_byte(reply, read->is_number);
        buffer_varint(reply, read->usual);
    }
}

static bool receive_trial(void *state, struct task task, struct reader *reply, struct error *error)
{
    struct trial *trial = state;
    struct sides *sides = trial->sides;
    struct side *side = &sides->items[task.item];
    const char *problem = reader_sized_string(reply);
    reader_copy(reply, side->guid, sizeof side->guid);
    side->targets = (uint32_t)reader_varint(reply);
    // A JIT that fails even an empty method gets every context, so that each failure is reported.
    side->targets = side->targets ? side->targets : UINT32_MAX;
    size_t size = 0;
    const void *libraries = reader_sized(reply, &size);
    buffer_append(&trial->libraries[task.item], libraries, size);
    for (const char *name; reader_left(reply) && (name = reader_sized_string(reply));) {
        struct setting_read read = {arena_string(&sides->arena, name), .is_number = reader_byte(reply)};
        read.usual = (uint32_t)reader_varint(reply);
        arena_push(&sides->arena, &side->reads, read);
    }
    return !problem || !*problem || fail(error, "%s", problem);
}

static enum exit_code try_sides(struct sides *sides, const struct selection *selection, struct error *error)
{
    struct trial trial = {sides, .selection = selection};
    uint32_t count = (uint32_t)sides->count;
    struct pool_job job = {
        &trial, &count, 1, count, options.timeout > 0 ? TRIAL_SECONDS : 0, try_side, .receive = receive_trial};
    enum exit_code code = pool_run(&job, error) ? EXIT_CLEAN : EXIT_JIT_DID_NOT_START;
    for (size_t i = 0; i < count; i++) {
        struct reader libraries = reader_of(trial.libraries[i].bytes, trial.libraries[i].size);
        if (code == EXIT_CLEAN && !libraries_settle(&sides->items[i].jit, &libraries, error))
            code = EXIT_FATAL;
        buffer_free(&trial.libraries[i]);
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

static bool fail_as_unfit(const struct sides *sides, const struct selection *selection, struct error *error)
{
    struct buffer text = {0}, kind = {0};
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
    buffer_free(&text);
    buffer_free(&kind);
    return false;
}

// A context's words mean something only under the description that it was recorded with, so that one is always used.
static bool check_interface_files(const struct selection *selection, struct error *error)
{
    vector_each (path, &options.interface_files) {
        struct interface *given = interface_from_file(*path, error);
        if (!given)
            return false;
        vector_each (collection, &selection->collections)
            vector_each (stored, &collection->store.interfaces)
                if (strcmp((*stored)->abi.guid, given->abi.guid) == 0 && !hash_equal((*stored)->hash, given->hash))
                    print_warning("%s replays with the description that it holds, which differs from %s; record again "
                                  "to use that",
                                  collection->store.path, *path);
        interface_free(given);
    }
    return true;
}

static bool check_named_once(struct error *error)
{
    vector_each (path, &options.arguments)
        for (const char **earlier = options.arguments.items; earlier < path; earlier++)
            if (same_file(*earlier, *path))
                return fail(error, "%s is named twice, so its contexts would count twice", *path);
    return true;
}

enum exit_code sides_open(struct sides *sides, struct selection *selection, struct error *error)
{
    *sides = (struct sides){.remade_marks = allocate_shared(sizeof *sides->remade_marks)};
    if (!check_named_once(error) || !check_interface_files(selection, error) || !load(sides, error))
        return EXIT_FATAL;
    enum exit_code code = try_sides(sides, selection, error);
    if (code != EXIT_CLEAN)
        return code;
    if (!selection_select(selection, fits, sides, error))
        return EXIT_FATAL;
    bool any_fit = false;
    vector_each (collection, &selection->collections)
        any_fit |= collection->selected != 0;
    return (any_fit || fail_as_unfit(sides, selection, error)) && sides_check_settings(sides, selection, error)
               ? EXIT_CLEAN
               : EXIT_FATAL;
}

void sides_close(struct sides *sides)
{
    vector_each (side, sides)
        jit_close(&side->jit);
    free_shared(sides->remade_marks, sizeof *sides->remade_marks);
    arena_free(&sides->arena);
}
