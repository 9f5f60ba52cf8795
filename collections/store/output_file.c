// Decides whether an output may be written, and who may read it.
#include "collections/store/output_file.h"

#include "collections/store/writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// There can be thousands of inputs, and of outputs, so the inputs are looked at once.
static struct {
    struct map files;          // By `identity_of`.
    struct file_access access; // What all the sources allow.
    uint64_t context_list;
    bool force;
} inputs;

// The same through any link. 0 where there is no path, or no file.
static uint64_t identity_of(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return 0;
    return hash_bytes((uint64_t[]){status.st_dev, status.st_ino}, 2 * sizeof(uint64_t)).low | 1;
}

void output_rules_set(const struct output_rules *rules)
{
    map_free(&inputs.files);
    vector_each (path, &rules->other_inputs)
        map_put(&inputs.files, identity_of(*path), true);
    inputs.access = file_access_of(rules->sources.count ? rules->sources.items[0] : "");
    vector_each (path, &rules->sources) {
        map_put(&inputs.files, identity_of(*path), true);
        inputs.access = file_access_within(file_access_of(*path), inputs.access);
    }
    inputs.context_list = identity_of(rules->context_list);
    inputs.force = rules->force;
}

bool check_output_path(const char *path, struct error *error)
{
    uint64_t file = identity_of(path);
    if (file && map_get(&inputs.files, file))
        return fail(error, "%s is one of the inputs, so it cannot be written", path);
    if (file && file == inputs.context_list)
        return fail(error, "%s is the list of contexts, so it cannot be written", path);
    if (!path || inputs.force || !may_be_store(path))
        return true;
    return fail(error, "%s %s a collection, so it is not replaced; name another output, or add -force", path,
                is_store(path) ? "is" : "is binary or unreadable and may be");
}

mode_t output_mode(const char *path)
{
    // A collection is often made read-only, which says nothing of its reports.
    return S_IRUSR | S_IWUSR | mode_for_new_file(path, inputs.access);
}

bool output_open(struct new_file *file, const char *path, struct error *error)
{
    return new_file_open_if(file, path, output_mode(path), check_output_path, error);
}

int output_open_in_place(const char *path, int flags, struct error *error)
{
    if (!check_output_path(path, error))
        return -1;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, output_mode(path));
    if (descriptor < 0) {
        fail_errno(error, "cannot write %s", path);
        return -1;
    }
    if (is_stream(path))
        return descriptor;
    // A file that was there has kept its mode and its group.
    struct file_access old = file_access_of(path), wanted = file_access_within(old, inputs.access);
    wanted.mode |= old.mode & S_IRWXU;
    if (wanted.mode == old.mode || fchmod(descriptor, wanted.mode) == 0)
        return descriptor;
    fail_errno(error, "cannot make %s as private as the collections", path);
    (void)close(descriptor);
    return -1;
}

static bool holds_only(const char *path, const struct context *context)
{
    ON_LEAVING(store_close) struct store store;
    ON_LEAVING(pack_free) struct pack pack = {0};
    struct error ignored;
    return store_open(&store, path, &ignored) && store.context_count == 1 &&
           store_read_pack(&store, store_pack_of(&store, 1), &pack, &ignored) &&
           hash_equal(context_hash(&pack.contexts.items[0]), context_hash(context));
}

bool output_save_context(const char *path, const struct context *context, struct error *error)
{
    if (!inputs.force && is_store(path) && holds_only(path, context))
        return true;
    struct store_writer *writer = store_writer_replace(path, check_output_path, error);
    uint32_t index;
    if (writer && store_writer_add(writer, context, &index, error))
        return store_writer_commit(writer, error);
    store_writer_abandon(writer);
    return false;
}
