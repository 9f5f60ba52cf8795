// `replay verify`: reads all of each collection, and names any damage.
#include "collections/store/store.h"
#include "replay/cli/verb.h"
#include "support/escape.h"

#include <inttypes.h>

enum {
    MAX_SHOWN = 20,
};

static void show_damage(void *shown, const char *damage)
{
    if (++*(uint64_t *)shown <= MAX_SHOWN)
        print_warning("%s", damage);
}

static void advise(const char *path, uint64_t count)
{
    LOCAL_BUFFER(quoted);
    escape_shell(&quoted, path);
    if (count > MAX_SHOWN)
        print_warning("and %" PRIu64 " more like these", count - MAX_SHOWN);
    print_warning("to save what is left, run: replay copy -o NEW.db %s", buffer_string(&quoted));
}

static bool verify(const char *path)
{
    ON_LEAVING(store_close) struct store store;
    struct error error;
    LOCAL_BUFFER(line);
    uint64_t shown = 0;
    bool opened = store_open(&store, path, &error), intact = opened && !store_verify(&store, show_damage, &shown);
    escape_line(&line, path);
    buffer_printf(&line, ": %u contexts, no damage\n", store.context_count);
    bool passed = intact && print_buffer(&line, &error);
    if (!passed && !shown)
        print_warning("%s", error.message);
    if (shown || (!opened && strstr(error.message, "is damaged")))
        advise(path, shown);
    return passed;
}

static int run(const struct options *options, struct error *error)
{
    bool passed = options->run.selector.paths.count || fail(error, "no collection is named; see --help");
    vector_each (path, &options->run.selector.paths)
        passed &= verify(*path);
    return passed ? EXIT_CLEAN : EXIT_FATAL;
}

VERB(.name = "verify", .order = 23, .usage = "COLLECTION...",
     .summary = "Reads all of each collection and names any damage. Exits 255 if there is some.", .run = run);
