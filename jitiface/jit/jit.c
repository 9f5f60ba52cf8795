// Loads and starts a JIT.
#include "jitiface/jit/jit.h"

#include "support/file.h"
#include "support/process/host_x64.h"
#include "support/snapshot.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    VERSION_SLOT = 2, // getVersionIdentifier can never move.
};

struct libraries *running_libraries;

// The loader tells files apart by name and inode, so the copy's descriptor stays open, and its name unique.
static bool name_private_copy(const char *path, struct buffer *name, struct error *error)
{
    int copy = copy_to_memory(path, path, error);
    // A debugger opens the library by this name too, and "self" would then be the debugger.
    char *descriptors = copy >= 0 ? realpath("/proc/self/fd", NULL) : NULL;
    if (!descriptors)
        return copy >= 0 && fail_errno(error, "cannot make a private copy of %s without /proc", path);
    buffer_printf(name, "%s/%d", descriptors, copy);
    free(descriptors);
    return true;
}

// The loader dies of SIGBUS on a file that is cut short, and says "No such file" of one for another machine.
bool jit_check_file(const char *path, struct error *error)
{
    ON_LEAVING(close_file) FILE *file = fopen(path, "rbe");
    Elf64_Ehdr header = {0};
    bool has_header =
        file && fread(&header, sizeof header, 1, file) == 1 && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    if (!file || ferror(file))
        return fail_errno(error, "cannot read %s", path);
    if (!has_header)
        return fail(error, "%s is not a JIT: it is not a Linux shared library", path);
    if (header.e_machine != HOST_ELF_MACHINE)
        return fail(error,
                    "%s runs on another machine than " HOST_NAME "; for another target, use a cross JIT such as "
                    "libclrjit_universal_arm64_" HOST_NAME ".so",
                    path);
    uint64_t size = fseek(file, 0, SEEK_END) == 0 ? (uint64_t)ftell(file) : 0;
    // The section headers come last.
    return header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize <= size ||
           fail(error, "%s is cut short; is it still being built or copied?", path);
}

bool jit_open(struct jit *jit, const char *path, bool private_copy, struct error *error)
{
    *jit = (struct jit){.path = path};
    LOCAL_BUFFER(name);
    if (!private_copy)
        buffer_printf(&name, "%s%s", strchr(path, '/') ? "" : "./", path); // Never search for it.
    if (!jit_check_file(path, error) || !file_hash(path, &jit->content, error) ||
        (private_copy && !name_private_copy(path, &name, error)))
        return false;
    jit->file_content = jit->content;
    jit->library = dlopen(buffer_string(&name), RTLD_NOW | RTLD_LOCAL);
    return jit->library ? jit_find_exports(jit, error) : fail(error, "cannot load %s as a JIT: %s", path, dlerror());
}

bool jit_find_exports(struct jit *jit, struct error *error)
{
    jit->startup = (void (*)(void *))dlsym(jit->library, "jitStartup");
    jit->get_compiler = (void *(*)(void))dlsym(jit->library, "getJit");
    return (jit->startup && jit->get_compiler) ||
           fail(error, "%s is not a JIT: it does not export jitStartup and getJit", jit->path);
}

void jit_close(struct jit *jit)
{
    arena_free(&jit->hosts[0].arena);
    arena_free(&jit->hosts[1].arena);
}

static struct hash hash_settings(struct hash hash, const struct settings *settings)
{
    for (size_t i = 0; settings && i < settings->count; i++) {
        const struct setting *setting = &settings->items[i];
        hash = hash_more(hash, setting->name, strlen(setting->name) + setting->forced);
        hash = hash_more(hash, setting->value, strlen(setting->value));
    }
    return hash_more(hash, NULL, 0);
}

struct hash jit_settings_hash(struct setting_sources sources)
{
    return hash_settings(hash_settings((struct hash){0}, sources.options), sources.recorded);
}

bool jit_has_other_settings(const struct jit *jit, struct setting_sources sources)
{
    return jit->compiler && !hash_equal(jit_settings_hash(sources), jit->started_with);
}

bool jit_start(struct jit *jit, struct setting_sources sources, struct error *error)
{
    if (jit->libraries)
        running_libraries = jit->libraries;
    struct hash settings = jit_settings_hash(sources);
    if (jit->compiler && hash_equal(settings, jit->started_with)) {
        jit->host->sources = sources;
        return true;
    }
    jit->host = &jit->hosts[jit->host == &jit->hosts[0]];
    arena_free(&jit->host->arena);
    host_init(jit->host, sources);
    jit->startup(jit->host);
    jit->compiler = jit->get_compiler();
    jit->started_with = settings;
    jit->disabled_for = NULL;
    return jit->compiler || fail(error, "%s did not start: getJit returned null", jit->path);
}

void compiler_guid(void *compiler, char guid[GUID_TEXT_SIZE])
{
    struct {
        uint32_t a;
        uint16_t b, c;
        uint8_t d[8];
    } id = {0};
    ((void (*)(void *, void *))((struct object *)compiler)->slots[VERSION_SLOT])(compiler, &id);
    (void)snprintf(guid, GUID_TEXT_SIZE, "%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x", id.a, id.b, id.c, id.d[0],
                   id.d[1], id.d[2], id.d[3], id.d[4], id.d[5], id.d[6], id.d[7]);
}
