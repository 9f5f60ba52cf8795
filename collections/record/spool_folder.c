// Creates, finds and removes spool folders.
#include "collections/record/spool_folder.h"

#include "jitiface/description/catalog.h"
#include "support/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#define INFIX ".spool-"

static bool lock(struct spool_folder *folder, const char *path, struct arena *arena)
{
    char absolute[PATH_MAX];
    int descriptor = realpath(path, absolute) ? open(absolute, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    *folder = (struct spool_folder){arena_string(arena, absolute), .lock = descriptor};
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return true;
    (void)close(descriptor);
    return false;
}

// Writes the description for recorders to load. Frees the interface, which may be NULL after a failure.
static bool offer(const struct spool_folder *folder, struct interface *interface, struct arena *arena,
                  struct error *error)
{
    bool offered =
        interface && file_replace(arena_printf(arena, "%s/%s.description", folder->path, interface->abi.guid),
                                  interface->text, strlen(interface->text), error);
    interface_free(interface);
    return offered;
}

static bool offer_descriptions(const struct spool_folder *folder, const word_list *files, struct arena *arena,
                               struct error *error)
{
    for (const struct builtin_description *abi = builtin_abis; abi->file_name; abi++)
        if (!offer(folder, interface_from_abi(abi->text, error), arena, error))
            return fail_within(error, "%s", abi->file_name);
    vector_each (path, files) {
        struct interface *interface = interface_from_file(*path, error);
        if (interface)
            interface_warn(interface, RECORDING_FEATURES, *path);
        if (!offer(folder, interface, arena, error))
            return false;
    }
    return true;
}

// The file is written whole, so that it needs no more disk later. The System V segment is removed when the last process
// detaches from it.
static bool create_statuses(struct spool_folder *folder, struct arena *arena, struct error *error)
{
    struct spool_status *empty = arena_new(arena, struct spool_status, 1);
    empty->magic = STATUS_MAGIC;
    if (!file_replace(arena_printf(arena, STATUS_FILE, folder->path), empty, sizeof *empty, error))
        return false;
    if (!(folder->status = status_map_file(folder->path)))
        return fail_errno(error, "cannot map a file in %s; record to a local disk", folder->path);
    int segment = shmget(IPC_PRIVATE, sizeof *empty, IPC_CREAT | 0666);
    if ((folder->public_status = status_attach_segment(segment)))
        folder->public_status->magic = STATUS_MAGIC;
    (void)shmctl(segment, IPC_RMID, NULL);
    folder->variable = arena_printf(arena, "%d:%s", segment, folder->path);
    return true;
}

bool spool_folder_create(struct spool_folder *folder, const char *store_path, const word_list *interface_files,
                         struct arena *arena, struct error *error)
{
    char *path = arena_printf(arena, "%s" INFIX "XXXXXX", store_path);
    if (!mkdtemp(path))
        return fail_errno(error, "cannot write beside %s", store_path);
    if (!lock(folder, path, arena)) {
        fail_errno(error, "cannot lock a folder beside %s; record to a local disk", store_path);
        (void)rmdir(path);
        return false;
    }
    if (create_statuses(folder, arena, error) && offer_descriptions(folder, interface_files, arena, error))
        return true;
    spool_folder_remove(folder);
    return false;
}

// A folder that passes is removed in the end, so its name is not proof enough. A spool gets its descriptions once it is
// locked, so one that is still being made does not pass either.
static bool is_our_spool(const char *path, struct arena *arena)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & ACCESSPERMS) != S_IRWXU)
        return false;
    word_list names = folder_names(path, arena);
    return vector_find(name, &names, strcmp(*name + strnlen(*name, GUID_TEXT_SIZE - 1), ".description") == 0);
}

bool spool_folder_adopt(struct spool_folder *folder, const char *store_path, struct arena *arena)
{
    const char *prefix = arena_printf(arena, "%s" INFIX, file_name(store_path));
    const char *parent = arena_printf(arena, "%.*s.", (int)(file_name(store_path) - store_path), store_path);
    word_list names = folder_names(parent, arena);
    vector_each (name, &names) {
        if (!starts_with(*name, prefix) || strlen(*name + strlen(prefix)) != strlen("XXXXXX"))
            continue;
        const char *path = arena_printf(arena, "%s/%s", parent, *name);
        if (is_our_spool(path, arena) && lock(folder, path, arena)) {
            folder->status = status_map_file(folder->path);
            return true;
        }
    }
    return false;
}

void spool_folder_remove(struct spool_folder *folder)
{
    // A process that outlives the recording may add a file at the last moment.
    for (int tries = 0; tries < 3 && access(folder->path, F_OK) == 0; tries++)
        remove_tree(folder->path);
    (void)close(folder->lock);
    if (folder->status)
        (void)munmap(folder->status, sizeof *folder->status);
    if (folder->public_status)
        (void)shmdt(folder->public_status);
}
