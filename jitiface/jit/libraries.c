// Loads a JIT's libraries, and intercepts its calls of dlopen.
#include "jitiface/jit/libraries.h"

#include "support/file.h"
#include "support/modules.h"
#include "support/snapshot.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

static struct libraries *all;
static struct arena arena;      // Like the modules, it is never freed.
static const char *copied_from; // While a private copy's constructors run, the loader has only its descriptor.

static const struct library *library_of(const struct libraries *libraries, const struct link_map *module)
{
    return vector_find(library, &libraries->loaded, library->module == module);
}

static bool check_unshared(const struct libraries *libraries, const struct link_map *module, const char *user,
                           struct error *error)
{
    for (const struct libraries *other = all; other; other = other->next)
        if (other != libraries && library_of(other, module))
            return fail(error,
                        "the two sides would share one module, %s, and so its state: the loader gives it to %s by its "
                        "name; link each side to a file and a SONAME of its own, or have it use dlopen",
                        module->l_name, user);
    return true;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool check_tried(struct libraries *libraries, const struct library *library, struct error *error)
{
    if (vector_find(content, &libraries->tried, hash_equal(*content, library->content)))
        return true;
    libraries->has_untried |= libraries->is_settled;
    struct stat status;
    return !libraries->is_settled || stat(library->path, &status) != 0 ||
           !is_later(status.st_ctim, libraries->opened) ||
           fail(error, "%s has changed since the run began, and a JIT loads it only in mid-run", library->path);
}

// Its symbols may be in a file beside it.
static bool take_snapshots(const char *path, struct error *error)
{
    bool is_first = snapshot_path(path) == path;
    const char *debug_file = arena_printf(&arena, "%s.dbg", path);
    if (is_first && access(debug_file, R_OK) == 0)
        snapshot_take(debug_file, error);
    return snapshot_take(path, error);
}

// Makes a loaded module one of the libraries, with all that it is linked to.
static bool adopt(struct libraries *libraries, struct link_map *module, const char *path, const char *user,
                  bool is_copy, struct error *error)
{
    struct library library = {arena_string(&arena, path), module, {0}};
    if (library_of(libraries, module))
        return true;
    if (!check_unshared(libraries, module, user, error) || !take_snapshots(path, error) ||
        !(is_copy || module_detach(module, error)) || !file_hash(snapshot_path(path), &library.content, error))
        return false;
    arena_push(&arena, &libraries->loaded, library);
    struct link_map *next;
    for (size_t i = 0; (next = module_dependency(module, i)); i++)
        if (!module_is_system(next->l_name) && !adopt(libraries, next, next->l_name, path, false, error))
            return false;
    return check_tried(libraries, &library, error);
}

// The loader tells files apart by name and inode, so the copy's descriptor stays open. Afterwards the module takes the
// name of its original, for dladdr, stacks and debuggers.
static struct link_map *open_copy(const char *path, int flags, struct error *error)
{
    int copy = copy_to_memory(snapshot_path(path), path, error);
    const char *outer = copied_from;
    copied_from = path;
    struct link_map *module = copy < 0 ? NULL : module_open(arena_printf(&arena, COPY_FOLDER "%d", copy), flags);
    copied_from = outer;
    if (module)
        module->l_name = arena_string(&arena, path);
    return module;
}

static void note_failure(struct libraries *libraries, const char *message)
{
    if (!libraries->failed)
        fail(&libraries->error, "%s", message);
    libraries->failed = true;
}

// Where the loader fails, this returns NULL and leaves the cause to dlerror. Any other problem sets `failed`.
static struct link_map *load(struct libraries *libraries, const char *path, int flags)
{
    vector_each (library, &libraries->loaded)
        if (strcmp(library->path, path) == 0)
            return library->module;
    flags = (flags & (RTLD_NOW | RTLD_LAZY | RTLD_NOLOAD)) | RTLD_LOCAL | RTLD_NODELETE;
    struct link_map *module = module_open(path, RTLD_LAZY | RTLD_NOLOAD);
    if (module && library_of(libraries, module))
        return module;
    if (flags & RTLD_NOLOAD)
        return NULL;
    struct error error = {""};
    bool is_file = strchr(path, '/') && (snapshot_path(path) != path || access(path, R_OK) == 0);
    bool is_taken = !is_file || take_snapshots(path, &error);
    bool is_copy = is_file && (module || !snapshot_is_current(path));
    module = !is_taken ? NULL : is_copy ? open_copy(path, flags, &error) : module_open(path, flags);
    const char *found = module && !is_file ? module->l_name : path;
    bool done = module ? adopt(libraries, module, found, libraries->path, is_copy, &error) : !*error.message;
    if (done && module && is_file && !is_copy && !snapshot_is_current(path))
        done = fail(&error, "%s changed while it was being loaded; is it still being built or copied?", path);
    if (!done)
        note_failure(libraries, error.message);
    return module;
}

bool libraries_check(const struct libraries *libraries, struct error *error)
{
    return !libraries->failed || fail(error, "%s", libraries->error.message);
}

static bool open_with(struct jit *jit, const char *path, struct libraries libraries, struct error *error)
{
    libraries.path = arena_printf(&arena, "%s%s", strchr(path, '/') ? "" : "./", path); // Never search for it.
    libraries.next = all;
    all = arena_copy(&arena, &libraries, sizeof libraries);
    *jit = (struct jit){.path = path, .libraries = all};
    running_libraries = all;
    if (!(jit->library = load(jit->libraries, libraries.path, RTLD_NOW)))
        return libraries_check(jit->libraries, error) && fail(error, "cannot load %s as a JIT: %s", path, dlerror());
    return jit_find_exports(jit, error);
}

bool jit_open_apart(struct jit *jit, const char *path, struct error *error)
{
    struct libraries libraries = {0};
    clock_gettime(CLOCK_REALTIME, &libraries.opened);
    if (!jit_check_file(path, error) || !open_with(jit, path, libraries, error) ||
        !libraries_check(jit->libraries, error))
        return false;
    jit->content = jit->file_content = library_of(jit->libraries, jit->library)->content;
    return true;
}

bool jit_open_again(struct jit *jit, const struct jit *original, struct error *error)
{
    const struct libraries *first = original->libraries;
    return open_with(jit, original->path,
                     (struct libraries){.tried = first->tried, .is_settled = true, .opened = first->opened}, error);
}

void libraries_write(const struct jit *jit, struct buffer *out)
{
    buffer_sized_string(out, jit->libraries->failed ? jit->libraries->error.message : NULL);
    buffer_varint(out, jit->libraries->loaded.count);
    vector_each (library, &jit->libraries->loaded) {
        buffer_sized_string(out, library->path);
        buffer_append(out, &library->content, sizeof library->content);
    }
}

bool libraries_settle(struct jit *jit, struct reader *reader, struct error *error)
{
    struct libraries *libraries = running_libraries = jit->libraries;
    const char *problem = reader_sized_string(reader), *path;
    if (problem)
        return fail(error, "%s", problem);
    for (uint64_t left = reader_varint(reader); left && (path = reader_sized_string(reader)); left--) {
        struct hash content;
        reader_copy(reader, &content, sizeof content);
        arena_push(&arena, &libraries->tried, content);
        // A file that the JIT made for itself has gone with its process.
        if (!starts_with(path, "/proc/"))
            load(libraries, path, RTLD_LAZY);
    }
    if (libraries->tried.count > 1)
        jit->content = hash_bytes(libraries->tried.items, libraries->tried.count * sizeof(struct hash));
    libraries->is_settled = true;
    vector_each (library, &libraries->loaded)
        libraries->failed = libraries->failed || !check_tried(libraries, library, &libraries->error);
    return libraries_check(libraries, error);
}

// The file that the loader would take for that module; or the name as it is, where none of its folders has one.
static const char *resolve(struct link_map *caller, const char *name)
{
    const char *origin = copied_from && starts_with(caller->l_name, COPY_FOLDER) ? copied_from : caller->l_name;
    LOCAL_BUFFER(path);
    Dl_serinfo sizes, *folders = NULL;
    if (strchr(name, '/'))
        module_expand_origin(origin, name, &path);
    else if (dlinfo(caller, RTLD_DI_SERINFOSIZE, &sizes) == 0)
        *(folders = allocate_zeroed(1, MAX(sizes.dls_size, sizeof sizes))) = sizes;
    unsigned count = folders && dlinfo(caller, RTLD_DI_SERINFO, folders) == 0 ? sizes.dls_cnt : 0;
    for (unsigned i = 0; i < count && !path.size; i++) {
        const Dl_serpath *folder = folders->dls_serpath + i;
        module_expand_origin(origin, arena_printf(&arena, "%s/%s", folder->dls_name, name), &path);
        if (access(snapshot_path(buffer_string(&path)), R_OK) != 0)
            path.size = 0;
    }
    free(folders);
    return path.size ? arena_take(&arena, &path) : name;
}

// NULL unless a JIT is asking for a library that could be part of it.
static const char *wanted_by_jit(const void *caller, const char *name)
{
    Dl_info place;
    struct link_map *module;
    bool is_wanted = running_libraries && name && *name && !module_is_runtime(name) &&
                     dladdr1(caller, &place, (void **)&module, RTLD_DL_LINKMAP) &&
                     (library_of(running_libraries, module) || !module_is_system(module->l_name));
    return is_wanted ? resolve(module, name) : NULL;
}

void *libraries_dlopen(const void *caller, const char *name, int flags)
{
    const char *path = wanted_by_jit(caller, name);
    return path ? load(running_libraries, path, flags) : module_open(name, flags);
}

void *libraries_dlmopen(const void *caller, long space, const char *name, int flags)
{
    const char *path = wanted_by_jit(caller, name);
    if (path && space == LM_ID_BASE)
        return load(running_libraries, path, flags);
    if (path)
        note_failure(running_libraries,
                     arena_printf(&arena,
                                  "%s opens %s with dlmopen, where the exceptions of a replay cannot unwind; use "
                                  "dlopen, which gives each side a copy of its own",
                                  running_libraries->path, path));
    return ((void *(*)(Lmid_t, const char *, int))dlsym(RTLD_NEXT, "dlmopen"))(space, path ? path : name, flags);
}
