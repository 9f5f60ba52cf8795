// `replay iface`: derives, checks and prints descriptions of the JIT-EE interface.
#include "collections/store/output_file.h"
#include "collections/store/store.h"
#include "jitiface/derive/derive.h"
#include "jitiface/description/catalog.h"
#include "replay/cli/verb.h"

#include <strings.h>
#include <unistd.h>

// Each returns an exit code, and appends what it has to print.
typedef int action(const struct interface *interface, const char *source, struct buffer *out);

static int check(const struct interface *interface, const char *source, struct buffer *out)
{
    LOCAL_BUFFER(gaps);
    size_t count = describe_gaps(interface, &gaps);
    buffer_printf(out, "%s: %s (%s) has %zu methods, of which %zu are undescribed\n%s", source, interface->abi.name,
                  interface->abi.guid, (size_t)interface->request->index, count, buffer_string(&gaps));
    if (count)
        buffer_text(
            out, "A context that calls one of these is recorded, but misses on replay. To describe one, put its line "
                 "after a line\n`meaning` in the file, and check which pointers are in, out or arrays. The line of a "
                 "notice must say of each\nargument that it is compared, or why it is not.\n");
    vector_each (missing, &interface->missing)
        buffer_printf(out, "%s\n", missing->warning);
    return count || interface->missing.count ? EXIT_FAILED : EXIT_CLEAN;
}

static int show(const struct interface *interface, UNUSED const char *source, struct buffer *out)
{
    buffer_text(out, interface->text);
    return EXIT_CLEAN;
}

// Frees the interface, which may be NULL after a failure.
static int act_once(action *act, struct interface *interface, const char *source, struct buffer *out)
{
    int code = interface ? act(interface, source, out) : EXIT_FATAL;
    interface_free(interface);
    return code;
}

static int act_on_store(action *act, const char *path, struct buffer *out, struct error *error)
{
    ON_LEAVING(store_close) struct store store;
    int code = store_open(&store, path, error) ? EXIT_CLEAN : EXIT_FATAL;
    for (size_t i = 0; code != EXIT_FATAL && i < store.interfaces.count; i++)
        code |= act(store.interfaces.items[i], path, out);
    return code;
}

// "10", "net10" and the GUID all name net10.abi.
static bool names_builtin(const char *name, const struct builtin_description *abi)
{
    const char *release = abi->file_name + (strncasecmp(name, "net", strlen("net")) == 0 ? 0 : strlen("net"));
    return (strncasecmp(name, release, strlen(name)) == 0 && release[strlen(name)] == '.') ||
           (strlen(name) == GUID_TEXT_SIZE - 1 && builtin_abi_for(name) == abi->text);
}

// With no name, on all that are built in.
static int act_on(action *act, const char *name, struct buffer *out, struct error *error)
{
    int code = -1;
    for (const struct builtin_description *abi = builtin_abis; abi->file_name; abi++)
        if (!name || (access(name, F_OK) != 0 && names_builtin(name, abi)))
            code = MAX(code, 0) | act_once(act, interface_from_abi(abi->text, error), abi->file_name, out);
    if (code >= 0 || !name)
        return code;
    return is_store(name) ? act_on_store(act, name, out, error)
                          : act_once(act, interface_from_file(name, error), name, out);
}

// The file is written even where replay cannot use it, since it shows what has changed.
static int derive(const char *checkout, const char *output, struct buffer *out, struct error *error)
{
    LOCAL_BUFFER(text);
    struct error problem;
    bool derived = check_output_path(output, error) && derive_abi(checkout, &text, error);
    struct interface *interface = derived ? interface_from_abi(buffer_string(&text), &problem) : NULL;
    buffer_text(&text, "\nmeaning\n");
    if (interface) {
        describe_gaps(interface, &text);
        check(interface, output, out);
    }
    bool usable = derived && check_output_path(output, error) && file_replace(output, text.bytes, text.size, error) &&
                  (interface || fail(error, "%s is written, but cannot be used: %s", output, problem.message));
    interface_free(interface);
    return usable ? EXIT_CLEAN : EXIT_FATAL;
}

static int dispatch(const struct options *options, struct buffer *out, struct error *error)
{
    size_t count = options->run.selector.paths.count;
    const char *what = count ? options->run.selector.paths.items[0] : "";
    const char *subject = count > 1 ? options->run.selector.paths.items[1] : NULL;
    if (count <= 2 && options->output && subject && strcasecmp(what, "derive") == 0)
        return derive(subject, options->output, out, error);
    if (count <= 2 && !options->output && strcasecmp(what, "check") == 0)
        return act_on(check, subject, out, error);
    if (count <= 2 && !options->output && subject && strcasecmp(what, "show") == 0)
        return act_on(show, subject, out, error);
    return REFUSE(error,
                  "expected `iface derive CHECKOUT -o FILE`, `iface check [DESCRIPTION]` or `iface show DESCRIPTION`");
}

static int run(const struct options *options, struct error *error)
{
    LOCAL_BUFFER(out);
    int code = dispatch(options, &out, error);
    return code == EXIT_FATAL || print_buffer(&out, error) ? code : EXIT_FATAL;
}

VERB(.name = "iface", .order = 200, .usage = "derive CHECKOUT -o FILE | check [DESCRIPTION] | show DESCRIPTION",
     .summary =
         "Derives, checks or prints a description of the JIT-EE interface.\n"
         "A DESCRIPTION is a file, a collection, or a built-in release such as net10. `check` exits 1 where a method\n"
         "is undescribed, or a feature is off for lack of a name.",
     .shared_options = TAKES_OUTPUT | TAKES_FORCE, .run = run);
