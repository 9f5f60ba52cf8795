// Makes room for static TLS. glibc sizes it after it has loaded a program's libraries, unless there is an audit module:
// then it does so before, and a library such as jemalloc no longer fits. A tunable adds room, but no one value serves,
// since the room comes out of every thread's stack. So a process that needs more is executed again with just that much.
// None of its own code has run by then. The tunable comes in a last variable, which is removed before the program can
// see it.
#include "collections/recorder/static_tls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TUNABLE "glibc.rtld.optional_static_tls="
// glibc passes over a tunable that it does not know. This one holds the room added, and the process's name.
#define MARK "GLIBC_TUNABLES=replay.added="

enum {
    DEFAULT_OPTIONAL_BYTES = 512,
    SMALL_BYTES = 256,  // glibc's spare room serves for this much, in the rare case that it has to be static.
    MAX_ALIGNMENT = 64, // Of the room that is added.
    NAME_SIZE = 16,
};

static char **variables;
static size_t variable_count, added, needed;

void static_tls_begin(char **environment)
{
    variables = environment;
    while (variables[variable_count])
        variable_count++;
    if (!variable_count || strncmp(variables[variable_count - 1], MARK, strlen(MARK)) != 0)
        return;
    char *rest, name[NAME_SIZE] = "";
    added = strtoul(variables[--variable_count] + strlen(MARK), &rest, 10);
    variables[variable_count] = NULL;
    for (size_t i = 0; i < NAME_SIZE - 1 && *rest == ','; i++)
        name[i] = (char)strtoul(rest + 1, &rest, 10);
    (void)prctl(PR_SET_NAME, name);
}

// The loader changes the arguments in memory when it is run as a command, so they are read from the kernel.
static char **read_arguments(void)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    char **arguments = NULL, *argument = NULL;
    for (size_t count = 0, size = 0; file && getdelim(&argument, &size, '\0', file) > 0; argument = NULL) {
        char **longer = (char **)reallocarray((void *)arguments, count + 2, sizeof *arguments);
        if (!longer)
            break;
        arguments = longer;
        arguments[count++] = argument;
        arguments[count] = NULL;
    }
    free(argument);
    if (file)
        (void)fclose(file);
    return arguments;
}

// The path that was executed is that of a script, where this process is its interpreter.
static void execute_again(char **environment)
{
    const char *self = "/proc/self/exe", *path = (const char *)getauxval(AT_EXECFN); // NOLINT(*-no-int-to-ptr)
    struct stat running, named;
    bool same = path && stat(self, &running) == 0 && stat(path, &named) == 0 && running.st_dev == named.st_dev &&
                running.st_ino == named.st_ino;
    char **arguments = read_arguments();
    if (arguments)
        execve(same ? path : self, arguments, environment);
    free((void *)arguments);
}

static size_t usual_optional_bytes(void)
{
    size_t bytes = DEFAULT_OPTIONAL_BYTES;
    for (const char *at = getenv("GLIBC_TUNABLES"); at && (at = strstr(at, TUNABLE)); at++)
        bytes = strtoul(at + strlen(TUNABLE), NULL, 0);
    return bytes;
}

static void execute_with_room(void)
{
    char variable[256], name[NAME_SIZE] = "";
    int length = snprintf(variable, sizeof variable, MARK "%zu", needed);
    (void)prctl(PR_GET_NAME, name);
    for (const char *at = name; *at; at++)
        length += snprintf(variable + length, sizeof variable - length, ",%u", (unsigned char)*at);
    (void)snprintf(variable + length, sizeof variable - length, ":" TUNABLE "%zu", usual_optional_bytes() + needed);
    char **environment = (char **)calloc(variable_count + 2, sizeof *environment);
    if (!environment)
        return;
    memcpy((void *)environment, (void *)variables, variable_count * sizeof *environment);
    environment[variable_count] = variable;
    execute_again(environment);
    free((void *)environment);
}

static const Elf64_Phdr *tls_of(const struct link_map *library)
{
    Dl_info about;
    const Elf64_Ehdr *header = library->l_ld && dladdr(library->l_ld, &about) ? about.dli_fbase : NULL;
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > (size_t)getpagesize())
        return NULL;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    for (unsigned i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return &segments[i];
    return NULL;
}

static bool asks_for_static_tls(const struct link_map *library)
{
    for (const Elf64_Dyn *item = library->l_ld; item->d_tag != DT_NULL; item++)
        if (item->d_tag == DT_FLAGS)
            return item->d_un.d_val & DF_STATIC_TLS;
    return false;
}

bool static_tls_add(const struct link_map *library)
{
    // The loader has made room for these two.
    const char *slash = strrchr(library->l_name, '/');
    const Elf64_Phdr *tls = !*library->l_name || (slash && strcmp(slash, "/libc.so.6") == 0) ? NULL : tls_of(library);
    if (!tls || (tls->p_memsz <= SMALL_BYTES && !asks_for_static_tls(library)))
        return true;
    if (tls->p_align > MAX_ALIGNMENT && asks_for_static_tls(library))
        return false;
    needed += tls->p_memsz + MAX_ALIGNMENT;
    if (needed > added)
        execute_with_room();
    return true;
}

void static_tls_stop_auditing(void)
{
    if (getenv("LD_AUDIT") && unsetenv("LD_AUDIT") == 0)
        execute_again(environ);
}
