// Writes the JITs' own output.
#include "replay/run/printed.h"

#include "support/file.h"

#include <fcntl.h>
#include <unistd.h>

bool printed_open(struct printed *printed, const struct sides *sides, struct error *error)
{
    for (size_t side = 0; side < sides->count; side++) {
        const char *path =
            setting_value((struct setting_sources){sides->items[side].settings, NULL}, "JitStdOutFile", NULL);
        if (!check_output_path(path, error))
            return false;
        if (path && (printed->files[side] = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0)
            return fail_errno(error, "cannot write %s", path);
        printed->paths[side] = path;
    }
    return true;
}

bool printed_pass_on(struct printed *printed, const struct row *row, struct progress *progress, struct error *error)
{
    for (enum side_index side = BASE; side < SIDES; side++) {
        const struct attachment *text = row_attachment(row, ATTACHMENT_PRINTED(side));
        const char *path = printed->paths[side];
        if (text)
            progress_hide(progress);
        if (text && !write_fully(path ? printed->files[side] : STDOUT_FILENO, text->bytes, text->size))
            return fail_errno(error, "cannot write %s", path ? path : "to the standard output");
    }
    return true;
}

void printed_close(struct printed *printed)
{
    for (enum side_index side = BASE; side < SIDES; side++)
        if (printed->paths[side])
            (void)close(printed->files[side]);
}
