// Parses the command line by tables.
#include "replay/cli/options.h"

#include "collections/store/output_file.h"
#include "replay/cli/verb.h"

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

static struct options options;
static struct arena arena;
static bool apply_diff, ignored;
static word_list listed_jits;

#define VERBOSITY_LETTERS "ewminvdaq"
#define USUAL_VERBOSITY "ewminv"

static const struct {
    unsigned group;
    struct option option;
} shared_options[] = {
    {TAKES_JITS,
     {"base", "JIT", OPTION_TEXT, &options.run.engine.jits[BASE],
      "The JIT library to replay, or the base side of a diff"}},
    {TAKES_JITS,
     {"diff", "JIT", OPTION_TEXT, &options.run.engine.jits[DIFF], "The JIT library to compare with the base"}},
    {TAKES_JITS,
     {"jitoption", "[force] K=V", OPTION_SETTING, &options.run.engine.settings[BASE],
      "A setting for the base side; numbers are hexadecimal"}},
    {TAKES_JITS,
     {"jit2option", "[force] K=V", OPTION_SETTING, &options.run.engine.settings[DIFF],
      "A setting for the diff side; without -diff, that is a copy of the base"}},
    {TAKES_JITS,
     {"ignoreStoredConfig", NULL, OPTION_SWITCH, &options.run.engine.ignore_stored_config,
      "Ignore the recorded settings"}},
    {TAKES_JITS,
     {"rebase", "BYTES", OPTION_NUMBER, &options.run.engine.rebase,
      "Place the diff side's code this far from the base's; a multiple of 4096"}},
    {TAKES_MAIN_JOB,
     {"no-cache", NULL, OPTION_SWITCH, &options.run.engine.no_cache,
      "Compile the base side even where its result is known"}},
    {TAKES_NO_BORROW,
     {"no-borrow", NULL, OPTION_SWITCH, &options.run.engine.no_borrow,
      "Use only the answers recorded for each context"}},
    {TAKES_JITS,
     {"applyDiff a", NULL, OPTION_SWITCH, &apply_diff, "Accepted for SuperPMI's sake: two JITs are always compared"}},
    {TAKES_JITS, {"jit j", "JIT", OPTION_TEXTS, &listed_jits, "The base the first time, and the diff side the second"}},
    {TAKES_JITS,
     {"load l", "COLLECTION", OPTION_TEXTS, &options.run.selector.paths,
      "The same as naming the collection by itself"}},
    {TAKES_SELECTION,
     {"c compile", "LIST", OPTION_TEXT, &options.run.selector.contexts,
      "Take these contexts: 7, or 1,4-9, or a .mcl file"}},
    {TAKES_SELECTION,
     {"name", "GLOB", OPTION_TEXT, &options.run.selector.name,
      "Take the methods whose names match; * and ? are the wildcards"}},
    {TAKES_SELECTION,
     {"m matchHash", "HASH", OPTION_TEXT, &options.run.selector.hash,
      "Take the contexts whose hashes begin with this"}},
    {TAKES_SELECTION,
     {"target", "MACHINE", OPTION_TEXT, &options.run.selector.target, "Take the contexts for x64, arm64 or arm"}},
    {TAKES_RUN, {"shard", "I/N", OPTION_SHARD, &options.run.selector.shard, "Take the I-th of N equal shares"}},
    {TAKES_WORKERS,
     {"p parallel", "[N]", OPTION_WORKERS, &options.run.engine.workers,
      "Run this many workers; one for each core by default"}},
    {TAKES_LIMITS,
     {"timeout", "SECONDS", OPTION_FRACTION, &options.run.engine.limits.seconds,
      "Give up on a compile after this long; 120 by default, 0 for never"}},
    {TAKES_LIMITS,
     {"memory-limit", "MB", OPTION_NUMBER, &options.run.engine.limits.megabytes,
      "Give up on a compile that takes more memory than this; 2048 by default, 0 for no limit"}},
    {TAKES_RUN, {"failureLimit", "N", OPTION_NUMBER, &options.run.failure_limit, "Stop after this many failures"}},
    {TAKES_MAIN_JOB,
     {"repeatCount", "N", OPTION_NUMBER, &options.run.repeat_count,
      "Compile each context N times, or until it is not clean"}},
    {TAKES_MAIN_JOB,
     {"streaming", "FILE", OPTION_TEXT, &options.streaming,
      "Answer requests INDEX!K=V!K=V from a file, or from `stdin`"}},
    {TAKES_MAIN_JOB,
     {"check-debug", NULL, OPTION_SWITCH, &options.run.check_debug,
      "Check every context's debug ranges and inline scopes; exit 1 on an invalid one"}},
    {TAKES_MAIN_JOB,
     {"profile", "FILE", OPTION_TEXT, &options.run.profile,
      "Weigh diffs by the text of `perf script --show-mmap-events -F +pid`"}},
    {TAKES_MAIN_JOB,
     {"perf-map", "FILE", OPTION_TEXTS, &options.run.perf_maps,
      "The perf-PID.map of a profiled process that was not the recorded one"}},
    {TAKES_OUTPUT, {"o output", "PATH", OPTION_TEXT, &options.output, "Where to write"}},
    {TAKES_FORCE, {"force", NULL, OPTION_SWITCH, &options.force, "Replace a collection that is already there"}},
    {TAKES_RESULTS, {"details", "FILE.csv", OPTION_TEXT, &options.run.outputs.details, "Write a row for each context"}},
    {TAKES_RESULTS, {"json", "FILE", OPTION_TEXT, &options.run.outputs.json, "Write the summary as JSON"}},
    {TAKES_RESULTS,
     {"f failingMCList", "FILE.mcl", OPTION_TEXT, &options.run.outputs.failing_list,
      "List the contexts that differed, missed or failed"}},
    {TAKES_RESULTS,
     {"diffMCList", "FILE.mcl", OPTION_TEXT, &options.run.outputs.diff_list, "List those that differed here instead"}},
    {TAKES_RUN,
     {"r reproName", "PREFIX", OPTION_TEXT, &options.run.engine.repro_prefix,
      "Save each failing context as a collection of its own"}},
    {TAKES_REPORT,
     {"report", "DIR", OPTION_TEXT, &options.run.outputs.report,
      "Write summary.md, index.html and the disassembly of each diff"}},
    {TAKES_RESULTS,
     {"results", "FILE.db", OPTION_TEXT, &options.run.outputs.results,
      "Keep the results, for `replay report` or for SQL"}},
    {TAKES_RESULTS,
     {"miss-limit", "PERCENT", OPTION_FRACTION, &options.run.miss_limit, "Exit 1 where more contexts than this miss"}},
    {TAKES_RUN,
     {"v verbosity", "LETTERS", OPTION_TEXT, &options.run.verbosity,
      "Print SuperPMI's log: e errors, w warnings, m misses, i issues, n summary, a all, q none"}},
    {TAKES_RUN, {"w writeLogFile", "FILE", OPTION_TEXT, &options.run.log, "Write all of that log to a file"}},
    {TAKES_RUN,
     {"skipCleanup coredistools", NULL, OPTION_SWITCH, &ignored, "Accepted for SuperPMI's sake, and ignored"}},
    {TAKES_IFACE,
     {"iface", "FILE", OPTION_TEXTS, &options.run.engine.interface_files,
      "A description of a JIT-EE interface that is not built in"}},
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
    for (size_t i = 0; i < COUNT_OF(shared_options); i++)
        if (verb->shared_options & shared_options[i].group)
            visit(&shared_options[i].option, state);
    for (const struct option *option = verb->own_options; option && option->names; option++)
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
    char *count = arena_string(&arena, text), *index = strsep(&count, "/");
    return (count && parse_unsigned(index, 10, &options.run.selector.shard.index) &&
            parse_unsigned(count, 10, &options.run.selector.shard.count) && options.run.selector.shard.index >= 1 &&
            options.run.selector.shard.index <= options.run.selector.shard.count &&
            options.run.selector.shard.count <= UINT32_MAX) ||
           fail(error, "expected I/N with I from 1 to N, not \"%s\"", text);
}

static bool parse_setting(struct settings *settings, const char *text, struct words *words, struct error *error)
{
    bool forced = strcasecmp(text, "force") == 0 && words->next < words->end;
    struct setting setting;
    if (!setting_parse(&setting, forced ? *words->next++ : text, &arena, error))
        return false;
    setting.forced = forced;
    return settings_add(settings, setting, &arena, error);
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
        arena_push(&arena, (word_list *)option->variable, text);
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
    if (option->type == OPTION_SWITCH) {
        *(bool *)option->variable = true;
        return true;
    }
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
    word_list *arguments = &options.run.selector.paths;
    if (options.run.engine.jits[BASE] && !listed_jits.count)
        return true;
    for (size_t i = 0; i < arguments->count && arguments->count > 1;) {
        if (!is_library(arguments->items[i]) && (i || listed_jits.count)) {
            i++;
            continue;
        }
        arena_push(&arena, &listed_jits, arguments->items[i]);
        arguments->count--;
        memmove((void *)&arguments->items[i], (const void *)&arguments->items[i + 1],
                (arguments->count - i) * sizeof *arguments->items);
    }
    vector_each (jit, &listed_jits) {
        if (options.run.engine.jits[BASE] && options.run.engine.jits[DIFF])
            return fail(error, "%s would be a third JIT, and a run takes one or two", *jit);
        options.run.engine.jits[options.run.engine.jits[BASE] ? DIFF : BASE] = *jit;
    }
    if (listed_jits.count && !options.run.verbosity)
        options.run.verbosity = USUAL_VERBOSITY;
    return true;
}

static bool settle_verbosity(struct error *error)
{
    if (!options.run.verbosity && options.streaming)
        options.run.verbosity = USUAL_VERBOSITY;
    if (!options.run.verbosity)
        return true;
    char *letters = arena_string(&arena, options.run.verbosity);
    for (char *letter = letters; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    options.run.verbosity = letters;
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
    LOCAL_BUFFER(text);
    verb.shared_options = 0;
    options_each(&verb, note_verb_option, &text);
    options.run.verb_options = arena_string(&arena, buffer_string(&text));
}

static bool check_options(struct error *error)
{
    if (options.run.engine.workers < 1 || options.run.engine.workers > MAX_WORKERS)
        return fail(error, "-p: expected from 1 to %d workers", MAX_WORKERS);
    if (options.run.engine.rebase % PAGE_BYTES || options.run.engine.rebase >> 44)
        return fail(error, "-rebase: expected a multiple of %d, below 16 TB", PAGE_BYTES);
    if (!options.run.repeat_count)
        return fail(error, "-repeatCount: expected 1 or more");
    if (options.run.perf_maps.count && !options.run.profile)
        return fail(error, "-perf-map says where the samples of a profile lie; name one with -profile");
    return settle_verbosity(error);
}

static void set_output_rules(void)
{
    const struct run_config *run = &options.run;
    struct output_rules rules = {run->selector.paths, .force = options.force};
    const char *named[] = {run->engine.jits[BASE], run->engine.jits[DIFF], run->profile, options.streaming};
    const word_list lists[] = {{named, .count = COUNT_OF(named)}, run->engine.interface_files, run->perf_maps};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vector_each (path, &lists[i])
            arena_push(&arena, &rules.other_inputs, *path);
    // A run may bring its list of failing contexts up to date.
    const char *list = run->selector.contexts;
    if (list && !(run->outputs.failing_list && same_file(list, run->outputs.failing_list)) &&
        !(run->outputs.diff_list && same_file(list, run->outputs.diff_list)))
        rules.context_list = list;
    output_rules_set(&rules);
}

const struct options *options_parse(const struct verb *verb, int count, char *const *words, int first,
                                    struct error *error)
{
    cpu_set_t cores;
    options.run.engine.workers = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    options.run.engine.limits.seconds = DEFAULT_TIMEOUT;
    options.run.engine.limits.megabytes = DEFAULT_MEMORY_MEGABYTES;
    options.run.miss_limit = -1;
    options.run.repeat_count = 1;
    options.run.command = (word_list){(const char **)words, .count = (size_t)count};
    options.run.outputs.mode_of = output_mode;
    options.run.outputs.may_replace = check_output_path;
    bool only_arguments = false;
    for (struct words rest = {words + first, words + count}; rest.next < rest.end;) {
        bool is_option = !only_arguments && **rest.next == '-' && (*rest.next)[1];
        if (is_option && strcmp(*rest.next, "--") == 0) {
            only_arguments = true;
            rest.next++;
        } else if (is_option) {
            if (!parse_option(verb, &rest, error))
                return NULL;
        } else if (verb->runs_command) {
            options.command = rest.next;
            break;
        } else {
            arena_push(&arena, &options.run.selector.paths, *rest.next++);
        }
    }
    note_verb_options(*verb);
    if ((verb->shared_options & TAKES_JITS && !take_superpmi_jits(error)) || !check_options(error))
        return NULL;
    set_output_rules();
    return &options;
}

void options_free(void)
{
    arena_free(&arena);
}
