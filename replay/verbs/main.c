// Finds the verb, runs it, and prints any error.
#include "jitiface/jit/libraries.h"
#include "replay/cli/verb.h"
#include "support/file.h"

#include <dlfcn.h>
#include <signal.h>
#include <strings.h>
#include <unistd.h>

// The linker gathers what VERB defines.
extern const struct verb *const first_verb[] __asm__("__start_verbs");
extern const struct verb *const after_last_verb[] __asm__("__stop_verbs");

static const struct verb *verb_named(const char *name)
{
    for (const struct verb *const *verb = first_verb; verb < after_last_verb; verb++)
        if (strcasecmp((*verb)->name, name) == 0)
            return *verb;
    return NULL;
}

static void describe_option(const struct option *option, void *text)
{
    LOCAL_BUFFER(form);
    for (const char *name = option->names; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        buffer_printf(&form, "%s-%.*s", form.size ? ", " : "", length, name);
        name += length;
    }
    buffer_printf(&form, " %s", option->value ? option->value : "");
    buffer_printf(text, "  %-28s %s\n", buffer_string(&form), option->help);
}

static int by_order(const void *a, const void *b)
{
    return (int)(*(const struct verb *const *)a)->order - (int)(*(const struct verb *const *)b)->order;
}

static void describe_verbs(struct buffer *text)
{
    size_t count = (size_t)(after_last_verb - first_verb), size = sizeof(const struct verb *);
    const struct verb **verbs = memcpy(reallocate(NULL, count, size), (const void *)first_verb, count * size);
    qsort((void *)verbs, count, size, by_order);
    buffer_text(text, "\nOther verbs, each with a --help of its own:\n");
    for (size_t i = 0; i < count; i++)
        if (*verbs[i]->name)
            buffer_printf(text, "  %-12s %.*s\n", verbs[i]->name, (int)strcspn(verbs[i]->summary, "\n"),
                          verbs[i]->summary);
    free((void *)verbs);
}

static void describe(const struct verb *verb, struct buffer *text)
{
    buffer_printf(text, "Usage: replay %s%s%s\n\n%s\n\nOptions:\n", verb->name, *verb->name ? " " : "", verb->usage,
                  verb->summary);
    options_each(verb, describe_option, text);
    buffer_printf(text, "  %-28s %s\n", "--help, --version", "Print this help, or the version");
    if (!*verb->name)
        describe_verbs(text);
}

// Whether the option stands before any command.
static bool asks_for(const char *name, const struct verb *verb, char *const *words)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (**words == '-' && strcasecmp(*words + strspn(*words, "-"), name) == 0)
            return true;
        if (verb->runs_command)
            break;
    }
    return false;
}

// Workers die with us, and a file that is half written has no name of its own yet.
static void leave_cleanly(int signal_number)
{
    new_files_remove();
    (void)raise(signal_number);
}

static void do_nothing(UNUSED int signal_number)
{
}

// A signal that is ignored stays so, for a recorded program to inherit.
static void handle_signal(int signal_number, struct sigaction action)
{
    struct sigaction old;
    if (sigaction(signal_number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(signal_number, &action, NULL);
}

static void handle_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        handle_signal(signals[i], (struct sigaction){.sa_handler = leave_cleanly, .sa_flags = SA_RESETHAND});
    // A write past the size limit then fails, as on a full disk. Unlike SIG_IGN, a handler is not passed on by exec.
    handle_signal(SIGXFSZ, (struct sigaction){.sa_handler = do_nothing});
}

static int run_verb(const struct verb *verb, const struct options *options, struct error *error)
{
    return options ? verb->run(options, error) : EXIT_FATAL;
}

static int run(int count, char **words, struct error *error)
{
    bool helps = count > 1 && strcasecmp(words[1], "help") == 0;
    const char *word = count > 1 + helps ? words[1 + helps] : "";
    // The main job needs no verb, but superpmi.py has two for it.
    bool names_main_job = strcasecmp(word, "asmdiffs") == 0 || strcasecmp(word, "replay") == 0;
    const struct verb *verb = *word ? verb_named(names_main_job ? "" : word) : NULL;
    if (!verb && *word && !word[strcspn(word, "-./")] && access(word, F_OK) != 0)
        return REFUSE(error, "there is no verb or file \"%s\"; `replay --help` lists the verbs", word);
    int first = verb ? 2 : 1;
    verb = verb ? verb : verb_named("");
    LOCAL_BUFFER(text);
    if (asks_for("version", verb, words + first))
        buffer_text(&text, "replay " REPLAY_VERSION "\n");
    else if (helps || asks_for("help", verb, words + first) || asks_for("h", verb, words + first) ||
             asks_for("?", verb, words + first))
        describe(verb, &text);
    else
        return run_verb(verb, options_parse(verb, count, words, first, error), error);
    return print_buffer(&text, error) ? EXIT_CLEAN : EXIT_FATAL;
}

// JITs call these in place of the C library's, so that each side gets libraries of its own.
__attribute__((visibility("default"))) void *dlopen(const char *file, int mode)
{
    return libraries_dlopen(__builtin_return_address(0), file, mode);
}

__attribute__((visibility("default"))) void *dlmopen(Lmid_t nsid, const char *file, int mode)
{
    return libraries_dlmopen(__builtin_return_address(0), nsid, file, mode);
}

int main(int count, char **words)
{
    struct error error = {""};
    handle_signals();
    int code = run(count, words, &error);
    if (code != EXIT_CLEAN && *error.message)
        print_warning("%s", error.message);
    options_free();
    return code;
}
