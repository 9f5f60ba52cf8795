// Opens an output file, or the standard output in its place.
#include "diff/results/output_paths.h"

#include <fcntl.h>
#include <unistd.h>

bool is_standard_output(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

bool output_paths_open(const struct output_paths *paths, struct new_file *file, const char *path, mode_t mode,
                       struct error *error)
{
    if (!is_standard_output(path))
        return new_file_open_if(file, path, mode & paths->mode_of(path), paths->may_replace, error);
    *file = (struct new_file){.path = copy_string("to the standard output"),
                              .descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)};
    return file->descriptor >= 0 || fail_errno(error, "cannot write %s", file->path);
}
