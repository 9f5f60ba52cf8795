// Writes the JITs' own output.
#include "replay/run/reporting.h"

#include "collections/store/output_file.h"

#include <fcntl.h>
#include <unistd.h>

// The JIT writes its other logs itself, such as that of JitTimeLogCsv. So their files are checked, and made,
// beforehand.
static bool prepare_logs(const struct settings *settings, struct error *error)
{
    vector_each (setting, settings) {
        if (!*setting->value || is_standard_output(setting->value) || !setting_names_log(setting->name))
            continue;
        int file = output_open_in_place(setting->value, O_APPEND, error);
        if (file < 0)
            return false;
        (void)close(file);
    }
    return true;
}

bool printed_open(struct printed *printed, const struct run_config *config, struct error *error)
{
    if (!prepare_logs(&config->engine.settings[BASE], error) || !prepare_logs(&config->engine.settings[DIFF], error))
        return false;
    for (enum side_index side = BASE; side <= (config_has_diff_side(&config->engine) ? DIFF : BASE); side++) {
        const char *path = reporting_printed_path(config, side);
        if (!path || is_standard_output(path)) {
            printed->files[side] = path ? STDOUT_FILENO : reporting_console(config);
            continue;
        }
        printed->files[side] = output_open_in_place(path, O_APPEND, error);
        if (printed->files[side] < 0)
            return false;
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
        if (text && !write_fully(printed->files[side], text->bytes, text->size))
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
