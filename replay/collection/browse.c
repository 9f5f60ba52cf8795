// Opens, selects and prints for the verbs that only read.
#include "replay/collection/browse.h"

#include "replay/cli/verb.h"
#include "support/escape.h"

#include <signal.h>

enum {
    FULL_BYTES = 64 << 10,
};

bool print_when_full(struct buffer *out, struct error *error)
{
    return out->size < FULL_BYTES || print_buffer(out, error);
}

void append_collection_prefix(struct buffer *out, const struct workload *workload, const struct batch *batch)
{
    if (workload->collections.count == 1)
        return;
    escape_line(out, workload->collections.items[batch->collection].store.path);
    buffer_byte(out, ':');
}

int run_browser(browser *browse, struct error *error)
{
    (void)signal(SIGPIPE, SIG_DFL); // A closed pipe ends us quietly, even under a parent that ignores the signal.
    struct workload workload;
    struct buffer out = {0};
    bool done = workload_open(&workload, error) && workload_select(&workload, NULL, NULL, error) &&
                browse(&workload, &out, error);
    struct error later;
    done &= print_buffer(&out, done ? error : &later);
    buffer_free(&out);
    workload_close(&workload);
    return done ? EXIT_CLEAN : EXIT_FATAL;
}
