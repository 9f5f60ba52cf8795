// Turns the options into a plan for the recorder, and its events into notices.
#include "collections/record/with.h"

#include "collections/record/losses.h"
#include "collections/recorder/extra_settings.h"
#include "jitiface/description/catalog.h"
#include "jitiface/jit/jit.h"
#include "replay/cli/verb.h"
#include "support/process/pool.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

enum {
    STAGE_START,
};

static word_list jits, setting_lists;

const struct option with_options[] = {
    {"with", "JIT[,K=V...]", OPTION_TEXTS, &jits, "Also compile each method with this JIT, and record what it asks"},
    {"with-option", "K=V[,K=V...]", OPTION_TEXTS, &setting_lists,
     "Also compile each method with the program's JIT and these settings"},
    {0},
};

// A comma that no name and "=" follow is part of a value.
static bool parse_settings(const char *text, struct settings *settings, struct error *error)
{
    for (const char *end; text; text = *end ? end + 1 : NULL) {
        end = strchrnul(text, ',');
        while (*end && !strchr("=#", end[1 + strcspn(end + 1, ",=#")] ?: ','))
            end = strchrnul(end + 1, ',');
        struct setting setting;
        if (!setting_parse(&setting, arena_copy(&options.arena, text, (size_t)(end - text)), &options.arena, error))
            return false;
        vector_each (earlier, settings)
            if (strcasecmp(earlier->name, setting.name) == 0)
                return fail(error, "%s is given twice", setting.name);
        arena_push(&options.arena, settings, setting);
    }
    return true;
}

// The path is the longest part before a comma that names a file.
static bool parse_jit(const char *text, struct planned_extra *extra, struct error *error)
{
    char *path = arena_string(&options.arena, text);
    for (char *comma; access(path, F_OK) != 0 && (comma = strrchr(path, ','));)
        *comma = '\0';
    const char *rest = text + strlen(path);
    char *absolute = realpath(path, NULL);
    extra->jit = arena_string(&options.arena, absolute ? absolute : path);
    free(absolute);
    return parse_settings(*rest ? rest + 1 : NULL, &extra->settings, error);
}

// Takes over the interface, which may be NULL after a failure. A started JIT is checked only against its own.
static bool check_against(struct interface *interface, const struct planned_extra *extra, const struct jit *jit,
                          struct error *error)
{
    char guid[GUID_TEXT_SIZE] = "";
    if (jit)
        compiler_guid(jit->compiler, guid);
    bool usable = interface != NULL;
    if (usable && (!jit || strcmp(guid, interface->abi.guid) == 0))
        vector_each (setting, &extra->settings)
            usable = usable && extra_setting_check(setting, jit ? &jit->host->reads : NULL, interface, error);
    interface_free(interface);
    return usable;
}

static bool check_settings(const struct planned_extra *extra, const struct jit *jit, struct error *error)
{
    bool usable = true;
    for (const struct builtin_description *abi = builtin_abis; extra->settings.count && abi->file_name; abi++)
        usable = usable && check_against(interface_from_abi(abi->text, error), extra, jit, error);
    vector_each (path, &options.interface_files)
        usable = usable && check_against(interface_from_file(*path, error), extra, jit, error);
    return usable;
}

// In a worker. The reply is the error, if any.
static void try_jit(void *state, struct worker *worker, struct task task, struct buffer *reply)
{
    static struct jit jit;
    struct planned_extra *extra = state;
    struct error error;
    if (task.crash_count) {
        struct buffer cause = {0};
        crash_describe(task.crashes, &cause);
        fail(&error, "the JIT does not start: %s", buffer_string(&cause));
        buffer_free(&cause);
    }
    worker_enter(worker, STAGE_START);
    bool started = !task.crash_count && jit_open(&jit, extra->jit, false, &error) &&
                   jit_start(&jit, (struct setting_sources){&extra->settings, NULL}, &error);
    worker_enter(worker, STAGE_OURS);
    buffer_sized_string(reply, started && check_settings(extra, &jit, &error) ? NULL : error.message);
}

static bool receive_error(void *state, struct task task, struct reader *reply, struct error *error)
{
    (void)state, (void)task;
    const char *message = reader_sized_string(reply);
    return !message || fail(error, "%s", message);
}

// Which JIT the program has, and so what that reads, is known only once it runs.
static bool check_extra(struct planned_extra *extra, struct error *error)
{
    struct pool_job job = {extra, &(uint32_t){1}, 1, 1, options.timeout, try_jit, .receive = receive_error};
    return extra->jit ? pool_run(&job, error) : check_settings(extra, NULL, error);
}

static const char *option_text(size_t number)
{
    return number < jits.count
               ? arena_printf(&options.arena, "-with %s", jits.items[number])
               : arena_printf(&options.arena, "-with-option %s", setting_lists.items[number - jits.count]);
}

bool with_plan(struct extra_plan *plan, struct error *error)
{
    *plan = (struct extra_plan){
        .limits = {(uint64_t)(MIN(options.timeout, INT32_MAX) * 1e6), MIN(options.memory_limit, UINT32_MAX) << 20}};
    if (jits.count + setting_lists.count > MAX_EXTRAS)
        return fail(error, "-with and -with-option can be given %d times in all", MAX_EXTRAS);
    for (size_t i = 0; i < jits.count + setting_lists.count; i++) {
        struct planned_extra extra = {0};
        if (!(i < jits.count ? parse_jit(jits.items[i], &extra, error)
                             : parse_settings(setting_lists.items[i - jits.count], &extra.settings, error)) ||
            !check_extra(&extra, error))
            return fail_within(error, "%s", option_text(i));
        arena_push(&options.arena, &plan->extras, extra);
    }
    return true;
}

static uint64_t count_of(const struct spool_status *status, uint32_t extra, enum note_kind kind, const char *cause)
{
    uint64_t count = 0;
    struct note note;
    for (uint32_t i = 0; i < MAX_NOTES; i++)
        if (status_read_note(status, i, &note) && note.kind == kind && note.extra == extra &&
            strcmp(note.cause, cause) == 0)
            count += note.count;
    return count;
}

bool with_report(const struct extra_plan *plan, const struct spool_status *status)
{
    static const struct {
        const char *before, *after;
    } remarks[NOTE_KIND_COUNT] = {
        [NOTE_UNFIT] = {"was left out of", "processes"},
        [NOTE_BAD_SETTING] = {"has a setting without effect in", "processes"},
        [NOTE_GIVEN_UP] = {"was given up in", "processes, whose later contexts may miss"},
        [NOTE_SKIPPED] = {"skipped", "methods, as a JIT for another target does"},
        [NOTE_FAILED] = {"failed on", "methods, whose contexts may still miss"},
    };
    bool all_ran = true;
    for (uint32_t extra = 0; extra < plan->extras.count; extra++)
        all_ran &= count_of(status, extra, NOTE_STARTED, "") != 0;
    struct note note;
    struct buffer text = {0};
    for (uint32_t i = 0; i < MAX_NOTES; i++) {
        if (!status_read_note(status, i, &note) || note.kind >= NOTE_KIND_COUNT || !remarks[note.kind].before ||
            note.extra >= plan->extras.count)
            continue;
        text.size = 0;
        note_describe(status, i, &note, &text);
        print_warning("%s %s %" PRIu64 " %s%s", option_text(note.extra), remarks[note.kind].before, note.count,
                      remarks[note.kind].after, buffer_string(&text));
        all_ran &= note.kind != NOTE_BAD_SETTING || count_of(status, note.extra, NOTE_BAD_SETTING, note.cause) <
                                                        count_of(status, note.extra, NOTE_STARTED, "");
    }
    buffer_free(&text);
    if (status->totals[NOTE_AHEAD_OF_TIME])
        print_warning("throw away the image that this run compiled ahead of time: the extra questions have changed it");
    return all_ran;
}
