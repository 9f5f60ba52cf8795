// Parses the command line by tables.
#include "replay/cli/options.h"

#include "replay/cli/verb.h"
#include "support/text.h"

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <strings.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT = 120,
    DEFAULT_MEMORY_MEGABYTES = 2048,
    MAX_WORKERS = 1024,
    PAGE_BYTES = 4096,
};

struct options options;
static bool apply_diff, ignored;
static word_list listed_jits;

#define VERBOSITY_LETTERS "ewminvdaq"
#define USUAL_VERBOSITY "ewminv"

const struct option shared_options[] = {
    {"base", "JIT", OPTION_TEXT, &options.jits[BASE], "The JIT library to replay, or the base side of a diff"},
    {"diff", "JIT", OPTION_TEXT, &options.jits[DIFF], "The JIT library to compare with the base"},
    {"jitoption", "[force] K=V", OPTION_SETTING, &options.settings[BASE],
     "A setting for the base side; numbers are hexadecimal"},
    {"jit2option", "[force] K=V", OPTION_SETTING, &options.settings[DIFF],
     "A setting for the diff side; without -diff, that is a copy of the base"},
    {"ignoreStoredConfig", NULL, OPTION_SWITCH, &options.ignore_stored_config, "Ignore the recorded settings"},
    {"rebase", "BYTES", OPTION_NUMBER, &options.rebase,
     "Place the diff side's code this far from the base's; a multiple of 4096"},
    {"no-cache", NULL, OPTION_SWITCH, &options.no_cache, "Compile the base side even where its result is known"},
    {"no-borrow", NULL, OPTION_SWITCH, &options.no_borrow, "Use only the answers recorded for each context"},
    {"applyDiff a", NULL, OPTION_SWITCH, &apply_diff, "Accepted for SuperPMI's sake: two JITs are always compared"},
    {"jit j", "JIT", OPTION_TEXTS, &listed_jits, "The base the first time, and the diff side the second"},
    {"load l", "COLLECTION", OPTION_TEXTS, &options.arguments, "The same as naming the collection by itself"},
    {"c compile", "LIST", OPTION_TEXT, &options.contexts, "Take these contexts: 7, or 1,4-9, or a .mcl file"},
    {"name", "GLOB", OPTION_TEXT, &options.name, "Take the methods whose names match; * and ? are the wildcards"},
    {"m matchHash", "HASH", OPTION_TEXT, &options.hash, "Take the contexts whose hashes begin with this"},
    {"target", "MACHINE", OPTION_TEXT, &options.target, "Take the contexts for x64, arm64 or arm"},
    {"shard", "I/N", OPTION_SHARD, &options.shard, "Take the I-th of N equal shares"},
    {"p parallel", "[N]", OPTION_WORKERS, &options.workers, "Run this many workers; one for each core by default"},
    {"timeout", "SECONDS", OPTION_FRACTION, &options.timeout,
     "Give up on a compile after this long; 120 by default, 0 for never"},
    {"memory-limit", "MB", OPTION_NUMBER, &options.memory_limit,
     "Give up on a compile that takes more memory than this; 2048 by default, 0 for no limit"},
    {"failureLimit", "N", OPTION_NUMBER, &options.failure_limit, "Stop after this many failures"},
    {"repeatCount", "N", OPTION_NUMBER, &options.repeat_count,
     "Compile each context N times, or until it is not clean"},
    {"streaming", "FILE", OPTION_TEXT, &options.streaming,
     "Answer requests INDEX!K=V!K=V from a file, or from `stdin`"},
    {"check-debug", NULL, OPTION_SWITCH, &options.check_debug,
     "Check every context's debug ranges and inline scopes; exit 1 on an invalid one"},
    {"profile", "FILE", OPTION_TEXT, &options.profile,
     "Weigh diffs by the text of `perf script --show-mmap-events -F +pid`"},
    {"perf-map", "FILE", OPTION_TEXTS, &options.perf_maps,
     "The perf-PID.map of a profiled process that was not the recorded one"},
    {"o output", "PATH", OPTION_TEXT, &options.output, "Where to write"},
    {"force", NULL, OPTION_SWITCH, &options.force, "Replace a collection that is already there"},
    {"details", "FILE.csv", OPTION_TEXT, &options.details, "Write a row for each context"},
    {"json", "FILE", OPTION_TEXT, &options.json, "Write the summary as JSON"},
    {"f failingMCList", "FILE.mcl", OPTION_TEXT, &options.failing_list,
     "List the contexts that differed, missed or failed"},
    {"diffMCList", "FILE.mcl", OPTION_TEXT, &options.diff_list, "List those that differed here instead"},
    {"r reproName", "PREFIX", OPTION_TEXT, &options.repro_prefix,
     "Save each failing context as a collection of its own"},
    {"report", "DIR", OPTION_TEXT, &options.report, "Write summary.md, index.html and the disassembly of each diff"},
    {"results", "FILE.db", OPTION_TEXT, &options.results, "Keep the results, for `replay report` or for SQL"},
    {"miss-limit", "PERCENT", OPTION_FRACTION, &options.miss_limit, "Exit 1 where more contexts than this miss"},
    {"v verbosity", "LETTERS", OPTION_TEXT, &options.verbosity,
     "Print SuperPMI's log: e errors, w warnings, m misses, i issues, n summary, a all, q none"},
    {"w writeLogFile", "FILE", OPTION_TEXT, &options.log, "Write all of that log to a file"},
    {"skipCleanup coredistools", NULL, OPTION_SWITCH, &ignored, "Accepted for SuperPMI's sake, and ignored"},
    {"iface", "FILE", OPTION_TEXTS, &options.interface_files,
     "A description of a JIT-EE interface that is not built in"},
    {0},
};

// Whether the list, of words with spaces between them, holds this one.
static bool has_word(const char *list, const char *word, size_t length)
{
    for (; list && *list; list += strspn(list, " ")) {
        size_t item = strcspn(list, " ");
        if (item == length && strncasecmp(list, word, length) == 0)
            return true;
        list += item;
    }
    return false;
}

void options_each(const struct verb *verb, void (*visit)(const struct option *option, void *state), void *state)
{
    for (const struct option *option = shared_options; option->names; option++)
        if (has_word(verb->shared_options, option->names, strcspn(option->names, " ")))
            visit(option, state);
    for (size_t i = 0; i < COUNT_OF(verb->own_options); i++)
        for (const struct option *option = verb->own_options[i]; option && option->names; option++)
            visit(option, state);
}

struct search {
    const char *name;
    const struct option *found;
};

static void match_option(const struct option *option, void *state)
{
    struct search *search = state;
    if (has_word(option->names, search->name, strlen(search->name)))
        search->found = option;
}

struct words {
    char *const *next, *const *end;
};

static bool parse_shard(const char *text, struct error *error)
{
    char *count = arena_string(&options.arena, text), *index = strsep(&count, "/");
    return (count && parse_unsigned(index, 10, &options.shard.index) &&
            parse_unsigned(count, 10, &options.shard.count) && options.shard.index >= 1 &&
            options.shard.index <= options.shard.count && options.shard.count <= UINT32_MAX) ||
           fail(error, "expected I/N with I from 1 to N, not \"%s\"", text);
}

static bool parse_setting(struct settings *settings, const char *text, struct words *words, struct error *error)
{
    bool forced = strcasecmp(text, "force") == 0 && words->next < words->end;
    struct setting setting;
    if (!setting_parse(&setting, forced ? *words->next++ : text, &options.arena, error))
        return false;
    setting.forced = forced;
    return settings_add(settings, setting, &options.arena, error);
}

static bool parse_value(const struct option *option, const char *text, struct words *words, struct error *error)
{
    char *end;
    switch (option->type) {
    case OPTION_TEXT:
        if (*(const char **)option->variable)
            return fail(error, "it is given twice");
        *(const char **)option->variable = text;
        return *text || fail(error, "its value is empty");
    case OPTION_TEXTS:
        arena_push(&options.arena, (word_list *)option->variable, text);
        return true;
    case OPTION_FRACTION:
        *(double *)option->variable = strtod(text, &end);
        return (end > text && !*end && isfinite(*(double *)option->variable) && *(double *)option->variable >= 0) ||
               fail(error, "expected a number that is 0 or more, not \"%s\"", text);
    case OPTION_SETTING:
        return parse_setting(option->variable, text, words, error);
    case OPTION_SHARD:
        return parse_shard(text, error);
    default:
        return parse_unsigned(text, 0, option->variable) || fail(error, "expected a whole number, not \"%s\"", text);
    }
}

static bool fail_as_unknown(const struct verb *verb, const char *word, const char *name, struct error *error)
{
    static const struct {
        const char *names, *instead;
    } superpmi_only[] = {
        {"boe boa box", "`replay debug -base JIT -c N COLLECTION` runs a compile under gdb"},
        {"e emitMethodStats diffsInfo", "-details writes a row for each context"},
        {"metricsSummary baseMetricsSummary diffMetricsSummary", "-json writes the totals"},
        {"stride", "-shard I/N takes a share of the contexts"},
    };
    for (size_t i = 0; i < COUNT_OF(superpmi_only); i++)
        if (has_word(superpmi_only[i].names, name, strlen(name)))
            return fail(error, "SuperPMI's %s is not supported; %s", word, superpmi_only[i].instead);
    return fail(error, "there is no option %s here; see `replay %s%s--help`", word, verb->name, *verb->name ? " " : "");
}

static bool parse_option(const struct verb *verb, struct words *words, struct error *error)
{
    const char *word = *words->next++;
    struct search search = {.name = word + (word[1] == '-' ? 2 : 1)};
    options_each(verb, match_option, &search);
    const struct option *option = search.found;
    if (!option)
        return fail_as_unknown(verb, word, search.name, error);
    uint64_t number;
    if (option->type == OPTION_SWITCH)
        return *(bool *)option->variable = true;
    if (option->type == OPTION_WORKERS && (words->next == words->end || !parse_unsigned(*words->next, 10, &number)))
        return true;
    if (words->next == words->end)
        return fail(error, "%s needs a value: %s", word, option->value);
    const char *text = *words->next++;
    return parse_value(option, text, words, error) || fail_within(error, "%s", word);
}

// One that cannot be read goes by its name, so that the message is about the right thing.
static bool is_library(const char *path)
{
    char start[SELFMAG] = "";
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return ends_with(path, ".so");
    bool is_elf = pread(file, start, sizeof start, 0) == sizeof start && memcmp(start, ELFMAG, sizeof start) == 0;
    (void)close(file);
    return is_elf;
}

// SuperPMI's forms are JIT [JIT2] FILE, and -jit JIT once or twice. Whoever uses them also expects its log.
static bool take_superpmi_jits(struct error *error)
{
    word_list *arguments = &options.arguments;
    if (options.jits[BASE] && !listed_jits.count)
        return true;
    for (size_t i = 0; i < arguments->count && arguments->count > 1;) {
        if (!is_library(arguments->items[i]) && (i || listed_jits.count)) {
            i++;
            continue;
        }
        arena_push(&options.arena, &listed_jits, arguments->items[i]);
        arguments->count--;
        memmove((void *)&arguments->items[i], (const void *)&arguments->items[i + 1],
                (arguments->count - i) * sizeof *arguments->items);
    }
    vector_each (jit, &listed_jits) {
        if (options.jits[BASE] && options.jits[DIFF])
            return fail(error, "%s would be a third JIT, and a run takes one or two", *jit);
        options.jits[options.jits[BASE] ? DIFF : BASE] = *jit;
    }
    if (listed_jits.count && !options.verbosity)
        options.verbosity = USUAL_VERBOSITY;
    return true;
}

static bool settle_verbosity(struct error *error)
{
    if (!options.verbosity && options.streaming)
        options.verbosity = USUAL_VERBOSITY;
    if (!options.verbosity)
        return true;
    char *letters = arena_string(&options.arena, options.verbosity);
    for (char *letter = letters; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    options.verbosity = letters;
    return !letters[strspn(letters, VERBOSITY_LETTERS)] ||
           fail(error, "-v: expected some of the letters " VERBOSITY_LETTERS ", not \"%s\"", letters);
}

static void note_verb_option(const struct option *option, void *text)
{
    const void *value = option->variable;
    if (option->type == OPTION_NUMBER)
        buffer_printf(text, "%s=%llu;", option->names, (unsigned long long)*(const uint64_t *)value);
    else if (option->type == OPTION_FRACTION)
        buffer_printf(text, "%s=%g;", option->names, *(const double *)value);
    else if ((option->type == OPTION_SWITCH && *(const bool *)value) ||
             (option->type == OPTION_TEXT && *(const char *const *)value) ||
             (option->type == OPTION_TEXTS && ((const word_list *)value)->count))
        buffer_printf(text, "%s;", option->names);
}

static void note_verb_options(struct verb verb)
{
    struct buffer text = {0};
    verb.shared_options = NULL;
    options_each(&verb, note_verb_option, &text);
    options.verb_options = arena_string(&options.arena, buffer_string(&text));
    buffer_free(&text);
}

static bool check_options(struct error *error)
{
    if (options.workers < 1 || options.workers > MAX_WORKERS)
        return fail(error, "-p: expected from 1 to %d workers", MAX_WORKERS);
    if (options.rebase % PAGE_BYTES || options.rebase >> 44)
        return fail(error, "-rebase: expected a multiple of %d, below 16 TB", PAGE_BYTES);
    if (!options.repeat_count)
        return fail(error, "-repeatCount: expected 1 or more");
    if (options.perf_maps.count && !options.profile)
        return fail(error, "-perf-map says where the samples of a profile lie; name one with -profile");
    if (options.streaming && (options.profile || options.check_debug))
        return fail(error, "-streaming takes neither -profile nor -check-debug");
    return settle_verbosity(error);
}

bool options_parse(const struct verb *verb, int count, char *const *words, int first, struct error *error)
{
    cpu_set_t cores;
    options.workers = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    options.timeout = DEFAULT_TIMEOUT;
    options.memory_limit = DEFAULT_MEMORY_MEGABYTES;
    options.miss_limit = -1;
    options.repeat_count = 1;
    options.argument_count = count;
    options.argument_values = words;
    bool only_arguments = false;
    for (struct words rest = {words + first, words + count}; rest.next < rest.end;) {
        bool is_option = !only_arguments && **rest.next == '-' && (*rest.next)[1];
        if (is_option && strcmp(*rest.next, "--") == 0) {
            only_arguments = true;
            rest.next++;
        } else if (is_option) {
            if (!parse_option(verb, &rest, error))
                return false;
        } else if (verb->runs_command) {
            options.command = rest.next;
            break;
        } else {
            arena_push(&options.arena, &options.arguments, *rest.next++);
        }
    }
    note_verb_options(*verb);
    return (!has_word(verb->shared_options, "base", strlen("base")) || take_superpmi_jits(error)) &&
           check_options(error);
}
