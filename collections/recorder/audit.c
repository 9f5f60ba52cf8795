// Gets the recorder into a process. The dynamic loader loads this through LD_AUDIT and shows it every dlsym, and a
// runtime finds its JIT's two entry points with dlsym, whatever the JIT's file is called. We hand it stand-ins.
//
// This module lives in a namespace of its own, with its own C library, and exceptions must pass through the recorder.
// So the recorder is a second module, loaded into the program's namespace when a JIT first starts.
#include "collections/recorder/entry.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define RECORDER_FILE "librecorder.so"

// All of these change only inside dlsym, under the loader's lock.
static struct hooked_jit jits[MAX_HOOKED_JITS];
static const struct link_map *modules[MAX_HOOKED_JITS];
static bool is_inner[MAX_HOOKED_JITS]; // Loaded by the recorder or by another JIT, not by a runtime.
static unsigned jit_count;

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

static void start(struct hooked_jit *jit, void *host)
{
    jit->recorder = jit->recorder ? jit->recorder : load_recorder();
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
#define DEFINE_STAND_INS(n) \
    static void start_##n(void *host) \
    { \
        start(&jits[n], host); \
    } \
    static void *get_compiler_##n(void) \
    { \
        return get_compiler(&jits[n]); \
    }
#define NAME_STAND_INS(n) {start_##n, get_compiler_##n},

EACH_JIT(DEFINE_STAND_INS)
static const struct {
    void (*startup)(void *host);
    void *(*get_compiler)(void);
} stand_ins[MAX_HOOKED_JITS] = {EACH_JIT(NAME_STAND_INS)};

static unsigned index_of(const struct link_map *module)
{
    unsigned index = 0;
    while (index < jit_count && modules[index] != module)
        index++;
    return index;
}

#pragma GCC visibility push(default)

unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// Ordinary calls between libraries would also need LA_FLG_BINDFROM, so they run at full speed.
unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)map, (void)cookie;
    return lmid == LM_ID_BASE ? LA_FLG_BINDTO : 0;
}

// A cookie that is left alone is the module's link map.
// NOLINTBEGIN(performance-no-int-to-ptr)
uintptr_t la_symbind64(Elf64_Sym *sym, unsigned ndx, uintptr_t *refcook, uintptr_t *defcook, unsigned *flags,
                       const char *symname)
{
    (void)ndx, (void)flags;
    bool is_startup = strcmp(symname, "jitStartup") == 0;
    if (!is_startup && strcmp(symname, "getJit") != 0)
        return sym->st_value;
    const struct link_map *asker = (const struct link_map *)*refcook, *module = (const struct link_map *)*defcook;
    unsigned index = index_of(module);
    if (index == MAX_HOOKED_JITS)
        return sym->st_value;
    if (index == jit_count) {
        is_inner[index] = index_of(asker) < jit_count || strstr(asker->l_name, "/" RECORDER_FILE);
        jits[index].path = module->l_name;
        modules[jit_count++] = module;
    }
    if (is_inner[index])
        return sym->st_value;
    if (is_startup)
        jits[index].startup = (void (*)(void *))sym->st_value;
    else
        jits[index].get_compiler = (void *(*)(void))sym->st_value;
    return is_startup ? (uintptr_t)stand_ins[index].startup : (uintptr_t)stand_ins[index].get_compiler;
}
// NOLINTEND(performance-no-int-to-ptr)

#pragma GCC visibility pop
