// Turns the options into a plan for the recorder, and its events into notices.
#include "replay/record/with.h"

#include "jitiface/jit.h"
#include "replay/cli/verb.h"

#include <inttypes.h>
#include <unistd.h>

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
    struct jit jit;
    bool loads = jit_open(&jit, path, false, error);
    jit_close(&jit);
    char *absolute = loads ? realpath(path, NULL) : NULL;
    extra->jit = arena_string(&options.arena, absolute ? absolute : path);
    free(absolute);
    return loads && parse_settings(*rest ? rest + 1 : NULL, &extra->settings, error);
}

static const char *option_text(size_t number)
{
    return number < jits.count
               ? arena_printf(&options.arena, "-with %s", jits.items[number])
               : arena_printf(&options.arena, "-with-option %s", setting_lists.items[number - jits.count]);
}

bool with_plan(struct extra_plan *plan, struct error *error)
{
    *plan = (struct extra_plan){.timeout = options.timeout};
    if (jits.count + setting_lists.count > MAX_EXTRAS)
        return fail(error, "-with and -with-option can be given %d times in all", MAX_EXTRAS);
    for (size_t i = 0; i < jits.count + setting_lists.count; i++) {
        struct planned_extra extra = {0};
        if (!(i < jits.count ? parse_jit(jits.items[i], &extra, error)
                             : parse_settings(setting_lists.items[i - jits.count], &extra.settings, error)))
            return fail_within(error, "%s", option_text(i));
        arena_push(&options.arena, &plan->extras, extra);
    }
    return true;
}

bool with_report(const struct extra_plan *plan, const char *spool_folder)
{
    static const struct {
        const char *before, *after;
    } remarks[EXTRA_EVENT_COUNT] = {
        [EXTRA_UNFIT] = {"was left out of", "processes, where it did not start or is of another release"},
        [EXTRA_GIVEN_UP] = {"kept crashing, and was given up in", "processes"},
        [EXTRA_SKIPPED] = {"skipped", "methods, as a JIT for another target does"},
        [EXTRA_FAILED] = {"failed on", "methods, whose contexts may still miss"},
    };
    uint64_t counts[MAX_EXTRAS][EXTRA_EVENT_COUNT] = {0};
    extra_events_read(spool_folder, counts);
    bool all_ran = true, ahead_of_time = false;
    for (size_t i = 0; i < plan->extras.count; i++) {
        for (enum extra_event event = 0; event < EXTRA_EVENT_COUNT; event++)
            if (counts[i][event] && remarks[event].before)
                print_notice("%s %s %" PRIu64 " %s", option_text(i), remarks[event].before, counts[i][event],
                             remarks[event].after);
        all_ran &= counts[i][EXTRA_STARTED] != 0;
        ahead_of_time |= counts[i][EXTRA_AHEAD_OF_TIME] != 0;
    }
    if (ahead_of_time)
        print_notice("throw away the image that this run compiled ahead of time: the extra questions have changed it");
    return all_ran;
}
