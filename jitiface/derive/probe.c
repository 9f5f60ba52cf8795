// Finds a checkout's headers, and runs the compiler and the probes in a temporary folder.

#include "jitiface/derive/internal.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_OUTPUT_BYTES = 64 << 20
};

static const char *path_of(struct probes *probes, const char *name)
{
    return arena_printf(&probes->arena, "%s/%s", probes->folder, name);
}

static bool find_headers(struct probes *probes, const char *checkout, struct error *error)
{
    static const char *const places[] = {"/src/coreclr/inc", "/src/coreclr/src/inc", "/src/runtime/src/coreclr/inc",
                                         ""};
    if (access(checkout, R_OK) != 0)
        return fail_errno(error, "cannot read the checkout %s", checkout);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        probes->headers = arena_printf(&probes->arena, "%s%s", checkout, places[i]);
        if (access(arena_printf(&probes->arena, "%s/corjit.h", probes->headers), F_OK) == 0)
            return true;
    }
    return fail(error,
                "%s has no src/coreclr/inc/corjit.h; name the root of a dotnet/runtime checkout, or the folder that "
                "holds corjit.h",
                checkout);
}

bool probes_open(struct probes *probes, const char *checkout, struct error *error)
{
    *probes = (struct probes){0};
    if (!find_headers(probes, checkout, error))
        return false;

    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    probes->folder = mkdtemp(arena_printf(&probes->arena, "%s/replay-derive-XXXXXX", temporary));
    if (!probes->folder)
        return fail_errno(error, "cannot make a temporary folder in %s", temporary);

    bool ok = make_folders(path_of(probes, "minipal"), 0700, error);
    for (const struct prelude_file *file = prelude_files; ok && file->name; file++)
        ok = file_replace(path_of(probes, file->name), file->text, strlen(file->text), error);
    return ok;
}

void probes_close(struct probes *probes)
{
    if (probes->folder)
        remove_tree(probes->folder);
    arena_free(&probes->arena);
}

// The first line that reports an error, or else the first line.
static bool fail_with_complaint(const char *path, int status, struct error *error)
{
    LOCAL_BUFFER(text);
    if (file_read(path, MAX_OUTPUT_BYTES, &text, error)) {
        struct lines lines = lines_of(buffer_string(&text));
        const char *first = lines_next(&lines);
        for (const char *line = first; line; line = lines_next(&lines))
            if (strstr(line, "error: ") || strstr(line, "undefined reference"))
                return fail(error, "%s", line);
        if (first && *first)
            return fail(error, "%s", first);
    }
    if (WIFSIGNALED(status))
        return fail(error, "%s", strsignal(WTERMSIG(status)));
    return fail(error, "exit status %d, with no message", WEXITSTATUS(status));
}

// `out` is NULL where the output is not wanted.
static bool run(struct probes *probes, const char *const *arguments, struct buffer *out, struct error *error)
{
    const char *output = path_of(probes, "output"), *complaints = path_of(probes, "complaints");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, complaints, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int refusal = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (refusal)
        return fail(error, "cannot run %s: %s", arguments[0], strerror(refusal));

    int status;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return fail_errno(error, "cannot wait for %s", arguments[0]);
    if (status != 0)
        return fail_with_complaint(complaints, status, error);
    return !out || file_read(output, MAX_OUTPUT_BYTES, out, error);
}

// `action` ends with NULL. The shell splits $CXX into words, as make does.
static bool compile(struct probes *probes, const char *target, const char *const *action, struct buffer *out,
                    struct error *error)
{
    struct arena *arena = &probes->arena;
    const char *common[] = {
        "/bin/sh",
        "-c",
        "LC_ALL=C exec ${CXX:-c++} -std=gnu++17 -w -fno-access-control -fdiagnostics-color=never \"$@\"",
        "sh",
        arena_printf(arena, "-D%s", target),
        strcmp(target, "TARGET_ARM") == 0 ? "-UTARGET_64BIT" : "-DTARGET_64BIT",
        arena_printf(arena, "-I%s", probes->folder),
        arena_printf(arena, "-I%s", probes->headers),
        arena_printf(arena, "-I%s/../../native", probes->headers),
    };
    word_list arguments = {0};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        arena_push(arena, &arguments, common[i]);
    do
        arena_push(arena, &arguments, *action);
    while (*action++);
    return run(probes, arguments.items, out, error) ||
           fail_within(error, "cannot compile the headers in %s for %s (CXX names the compiler)", probes->headers,
                       target);
}

bool probe_macros(struct probes *probes, const char *target, struct buffer *out, struct error *error)
{
    const char *action[] = {"-E", "-dM", "-xc++", path_of(probes, PRELUDE_NAME), NULL};
    return compile(probes, target, action, out, error);
}

const char *probe_build(struct probes *probes, const char *target, const char *source, struct error *error)
{
    const char *program = arena_printf(&probes->arena, "%s/probe%u", probes->folder, ++probes->count);
    const char *file = arena_printf(&probes->arena, "%s.cpp", program);
    const char *text = arena_printf(&probes->arena, "#include \"" PRELUDE_NAME "\"\n%s", source);
    const char *action[] = {"-O0", "-g", "-fno-eliminate-unused-debug-types", file, "-o", program, NULL};
    return file_replace(file, text, strlen(text), error) && compile(probes, target, action, NULL, error) ? program
                                                                                                         : NULL;
}

bool probe_run(struct probes *probes, const char *program, const char *argument, struct buffer *out,
               struct error *error)
{
    const char *arguments[] = {program, argument, NULL};
    return run(probes, arguments, out, error) || fail_within(error, "a probe of %s failed", probes->headers);
}
