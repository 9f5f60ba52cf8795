// Gets the recorder into a process. The dynamic loader loads this through LD_AUDIT and shows it every dlsym, and a
// runtime finds its JIT's two entry points with dlsym, whatever the JIT's file is called. We return wrappers.
//
// This module lives in a namespace of its own, with its own C library, and exceptions must pass through the recorder.
// So the recorder is a second module, loaded into the program's namespace when a JIT first starts.
#include "collections/recorder/entry.h"
#include "collections/recorder/static_tls.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECORDER_FILE "librecorder.so"

// A module's cookie is its link map, with this in the low bit.
enum {
    IS_JIT = 1,
};

// These change only under the loader's lock.
static struct hooked_jit jits[MAX_HOOKED_JITS];
static const struct link_map *modules[MAX_HOOKED_JITS];
static unsigned jit_count;
static const struct link_map *program;
static bool libraries_loaded;

// From the environment, which the program may change.
static char spool_folder[PATH_MAX];
static int status_segment;

__attribute__((constructor)) static void read_environment(int count, char **arguments, char **environment)
{
    (void)count, (void)arguments;
    static_tls_begin(environment);
    // Run as a program, glibc prints its version. With any audit module, the loader fails an assertion first.
    if (strcmp(program_invocation_short_name, "libc.so.6") == 0)
        static_tls_stop_auditing();
    char *rest = getenv(SPOOL_VARIABLE);
    status_segment = rest ? (int)strtol(rest, &rest, 10) : -1;
    if (rest && *rest == ':')
        (void)snprintf(spool_folder, sizeof spool_folder, "%s", rest + 1);
}

static void note_unrecorded(const char *cause, int error)
{
    struct spool_status *status = *spool_folder ? status_map_file(spool_folder) : NULL;
    status = status ? status : status_attach_segment(status_segment);
    if (status && status->magic == STATUS_MAGIC)
        status_note_unrecorded(status, cause, error);
}

static const struct recorder_entry *load_recorder(void)
{
    Dl_info self;
    const char *slash = dladdr((void *)load_recorder, &self) ? strrchr(self.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    if (!slash || snprintf(path, sizeof path, "%.*s/" RECORDER_FILE, (int)(slash - self.dli_fname), self.dli_fname) < 0)
        return NULL;
    void *recorder = dlmopen(LM_ID_BASE, path, RTLD_NOW | RTLD_LOCAL);
    return recorder ? dlsym(recorder, "recorder_entry") : NULL;
}

static void join_recording(struct hooked_jit *jit)
{
    jit->spool_folder = spool_folder;
    jit->status = status_map_file(spool_folder);
    if (!jit->status) {
        note_unrecorded(errno == EACCES ? "the spool is private to the user who records" : "cannot open the spool",
                        errno);
        return;
    }
    jit->recorder = load_recorder();
    if (!jit->recorder) {
        char cause[NOTE_TEXT_SIZE];
        (void)snprintf(cause, sizeof cause, "cannot load the recorder: %s", dlerror() ?: RECORDER_FILE);
        status_note_unrecorded(jit->status, cause, 0);
    }
}

static void start(struct hooked_jit *jit, void *host)
{
    if (!jit->spool_folder)
        join_recording(jit);
    if (jit->recorder)
        jit->recorder->start(jit, host);
    else
        jit->startup(host);
}

static void *get_compiler(struct hooked_jit *jit)
{
    return jit->recorder ? jit->recorder->get_compiler(jit) : jit->get_compiler();
}

#define EACH_JIT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_WRAPPERS(n) \
    static void start_##n(void *host) \
    { \
        start(&jits[n], host); \
    } \
    static void *get_compiler_##n(void) \
    { \
        return get_compiler(&jits[n]); \
    }
#define NAME_WRAPPERS(n) {start_##n, get_compiler_##n},

EACH_JIT(DEFINE_WRAPPERS)
static const struct {
    void (*startup)(void *host);
    void *(*get_compiler)(void);
} wrappers[MAX_HOOKED_JITS] = {EACH_JIT(NAME_WRAPPERS)};

static unsigned index_of(const struct link_map *module)
{
    unsigned index = 0;
    while (index < jit_count && modules[index] != module)
        index++;
    return index;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static const struct link_map *module_of(uintptr_t cookie)
{
    return (const struct link_map *)(cookie & ~(uintptr_t)IS_JIT);
}

// Only the runtime itself exports this symbol.
static bool holds_runtime(const struct link_map *module)
{
    static const char symbol[] = "\0DotNetRuntimeInfo";
    uintptr_t names = 0, size = 0;
    for (const Elf64_Dyn *item = module->l_ld; item && item->d_tag != DT_NULL; item++) {
        names = item->d_tag == DT_STRTAB ? item->d_un.d_ptr : names;
        size = item->d_tag == DT_STRSZ ? item->d_un.d_val : size;
    }
    // The loader leaves a read-only dynamic section unrelocated.
    return names &&
           memmem((void *)(names < module->l_addr ? module->l_addr + names : names), size, symbol, sizeof symbol);
}

// A JIT that the recorder or another JIT has loaded is not the program's.
static void add_jit(const struct link_map *module, uintptr_t asker)
{
    if (asker & IS_JIT || strstr(module_of(asker)->l_name, "/" RECORDER_FILE))
        return;
    if (jit_count == MAX_HOOKED_JITS) {
        note_unrecorded("only the first 16 JITs of a process are recorded", 0);
        return;
    }
    jits[jit_count].path = module->l_name;
    modules[jit_count++] = module;
}

#pragma GCC visibility push(default)

unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// Ordinary calls between libraries would also need LA_FLG_BINDFROM, so they run at full speed.
unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)cookie;
    if (lmid != LM_ID_BASE)
        return 0;
    program = program ? program : map;
    if (!libraries_loaded && !static_tls_add(map)) {
        note_unrecorded("a library's thread-local data is aligned to more than 64 bytes, which rules out LD_AUDIT for "
                        "the process and its children",
                        0);
        static_tls_stop_auditing();
    }
    return LA_FLG_BINDTO;
}

void la_activity(uintptr_t *cookie, unsigned flag)
{
    if (libraries_loaded || flag != LA_ACT_CONSISTENT || !program || module_of(*cookie) != program)
        return;
    libraries_loaded = true;
    if (holds_runtime(program))
        note_unrecorded("a self-contained single-file app has its JIT linked in; publish it with "
                        "-p:PublishSingleFile=false, or with --no-self-contained",
                        0);
}

// The next library may get the same link map.
unsigned la_objclose(uintptr_t *cookie)
{
    unsigned index = index_of(module_of(*cookie));
    if (index < jit_count)
        modules[index] = NULL;
    return 0;
}

uintptr_t la_symbind64(Elf64_Sym *sym, unsigned ndx, uintptr_t *refcook, uintptr_t *defcook, unsigned *flags,
                       const char *symname)
{
    (void)ndx, (void)flags;
    bool is_startup = strcmp(symname, "jitStartup") == 0;
    if ((!is_startup && strcmp(symname, "getJit") != 0) || !*spool_folder)
        return sym->st_value;
    if (!(*defcook & IS_JIT))
        add_jit(module_of(*defcook), *refcook);
    *defcook |= IS_JIT;
    unsigned index = index_of(module_of(*defcook));
    if (index == jit_count)
        return sym->st_value;
    if (is_startup)
        jits[index].startup = (void (*)(void *))sym->st_value;
    else
        jits[index].get_compiler = (void *(*)(void))sym->st_value;
    return is_startup ? (uintptr_t)wrappers[index].startup : (uintptr_t)wrappers[index].get_compiler;
}
// NOLINTEND(performance-no-int-to-ptr)

#pragma GCC visibility pop
