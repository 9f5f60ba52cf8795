// Turns -with and -with-option into a plan for the recorder, and the recorder's notes on them into warnings.
#include "collections/record/with.h"

#include "collections/record/spool_folder.h"
#include "collections/recorder/extra_settings.h"
#include "jitiface/description/catalog.h"
#include "jitiface/jit/jit.h"
#include "support/print.h"
#include "support/process/worker.h"

#include <strings.h>
#include <unistd.h>

static bool starts_with_setting(const char *text)
{
    char after_name = text[strcspn(text, ",=#")];
    return after_name == '=' || after_name == '#';
}

// A comma that no name and "=" follow is part of a value.
static bool parse_settings(const char *text, struct settings *settings, struct arena *arena, struct error *error)
{
    for (const char *end; text; text = *end ? end + 1 : NULL) {
        end = strchrnul(text, ',');
        while (*end && !starts_with_setting(end + 1))
            end = strchrnul(end + 1, ',');
        struct setting setting;
        if (!setting_parse(&setting, arena_copy(arena, text, (size_t)(end - text)), arena, error))
            return false;
        if (vector_find(earlier, settings, strcasecmp(earlier->name, setting.name) == 0))
            return fail(error, "%s is given twice", setting.name);
        arena_push(arena, settings, setting);
    }
    return true;
}

// The path is the longest part before a comma that names a file.
static bool parse_jit(const char *text, struct planned_extra *extra, struct arena *arena, struct error *error)
{
    char *path = arena_string(arena, text);
    for (char *comma; access(path, F_OK) != 0 && (comma = strrchr(path, ','));)
        *comma = '\0';
    const char *rest = text + strlen(path);
    char absolute[PATH_MAX];
    extra->jit = realpath(path, absolute) ? arena_string(arena, absolute) : path;
    return parse_settings(*rest ? rest + 1 : NULL, &extra->settings, arena, error);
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

static bool check_settings(const struct with_config *config, const struct planned_extra *extra, const struct jit *jit,
                           struct error *error)
{
    bool usable = true;
    for (const struct builtin_description *abi = builtin_abis; extra->settings.count && abi->file_name; abi++)
        usable = usable && check_against(interface_from_abi(abi->text, error), extra, jit, error);
    vector_each (path, &config->interface_files)
        usable = usable && check_against(interface_from_file(*path, error), extra, jit, error);
    return usable;
}

struct extra_check {
    const struct with_config *config;
    struct planned_extra *extra;
};

static bool start_and_check(void *state, UNUSED struct task task, UNUSED struct buffer *reply, struct error *error)
{
    static struct jit jit;
    const struct extra_check *check = state;
    const struct crash *crash = step_begin(STEP_FOREIGN, 0);
    if (crash)
        return fail(error, "the JIT does not start: %s", crash_cause(crash).text);
    bool started = jit_open(&jit, check->extra->jit, false, error) &&
                   jit_start(&jit, (struct setting_sources){&check->extra->settings, NULL}, error);
    step_end();
    return started && check_settings(check->config, check->extra, &jit, error);
}

// Which JIT the program has, and so what that reads, is known only once it runs.
static bool check_extra(const struct with_config *config, struct planned_extra *extra, struct error *error)
{
    LOCAL_BUFFER(reply);
    return extra->jit
               ? run_in_child(start_and_check, &(struct extra_check){config, extra}, config->limits, &reply, error)
               : check_settings(config, extra, NULL, error);
}

static const char *option_text(const struct with_config *config, size_t number)
{
    return number < config->jits.count ? arena_printf(config->arena, "-with %s", config->jits.items[number])
                                       : arena_printf(config->arena, "-with-option %s",
                                                      config->setting_lists.items[number - config->jits.count]);
}

bool with_plan(const struct with_config *config, struct extra_plan *plan, struct error *error)
{
    *plan = (struct extra_plan){.limits = {(uint64_t)(MIN(config->limits.seconds, INT32_MAX) * 1e6),
                                           MIN(config->limits.megabytes, UINT32_MAX) << 20}};
    if (config->jits.count + config->setting_lists.count > MAX_EXTRAS)
        return fail(error, "-with and -with-option can be given %d times in all", MAX_EXTRAS);
    for (size_t i = 0; i < config->jits.count + config->setting_lists.count; i++) {
        struct planned_extra extra = {0};
        if (!(i < config->jits.count ? parse_jit(config->jits.items[i], &extra, config->arena, error)
                                     : parse_settings(config->setting_lists.items[i - config->jits.count],
                                                      &extra.settings, config->arena, error)) ||
            !check_extra(config, &extra, error))
            return fail_within(error, "%s", option_text(config, i));
        arena_push(config->arena, &plan->extras, extra);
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

bool with_report(const struct with_config *config, const struct extra_plan *plan, const struct spool_status *status)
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
    for (uint32_t i = 0; i < MAX_NOTES; i++) {
        if (!status_read_note(status, i, &note) || note.kind >= NOTE_KIND_COUNT || !remarks[note.kind].before ||
            note.extra >= plan->extras.count)
            continue;
        const char *before =
            arena_printf(config->arena, "%s %s ", option_text(config, note.extra), remarks[note.kind].before);
        print_note(status, i, &note, before, remarks[note.kind].after);
        all_ran &= note.kind != NOTE_BAD_SETTING || count_of(status, note.extra, NOTE_BAD_SETTING, note.cause) <
                                                        count_of(status, note.extra, NOTE_STARTED, "");
    }
    if (status->totals[NOTE_AHEAD_OF_TIME])
        print_warning("throw away the image that this run compiled ahead of time: the extra questions have changed it");
    return all_ran;
}
