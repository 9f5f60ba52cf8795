// Wraps a recorded JIT's ICorJitHost and ICorJitCompiler. Whatever goes wrong here, the program runs on with its real
// JIT.
#include "collections/recorder/recorded_jit.h"

#include "collections/recorder/internal.h"
#include "jitiface/jit/jit.h"
#include "support/file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static struct recorded_jit *all_jits;

// Runs the function under the JIT's lock.
static void update(struct recorded_jit *jit, void (*function)(void *), void *argument)
{
    int program_errno = errno;
    pthread_mutex_lock(&jit->lock);
    if (!jit->out_of_memory && !run_while_memory_lasts(function, argument))
        __atomic_store_n(&jit->out_of_memory, true, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&jit->lock);
    errno = program_errno;
}

// As the host gave it.
struct given_setting {
    struct recorded_jit *jit;
    const void *name, *value;
    bool value_is_utf16;
};

static void keep_setting(void *state)
{
    const struct given_setting *given = state;
    struct recorded_jit *jit = given->jit;
    LOCAL_BUFFER(name_text);
    LOCAL_BUFFER(value_text);
    const char *name = host_text(given->name, host_name_is_utf16(given->name), &name_text);
    const char *value = host_text(given->value, given->value_is_utf16, &value_text);
    if (setting_is_diagnostic(name) || vector_find(setting, &jit->settings, strcmp(setting->name, name) == 0))
        return;
    arena_push(&jit->arena, &jit->settings,
               (struct setting){arena_string(&jit->arena, name), arena_string(&jit->arena, value), false});
    if (jit->announced)
        spool_write_process(&jit->spool, jit->path, &jit->settings);
}

#define REAL_HOST(self, method, ...) \
    (*((struct recording_host *)(self))->real)->method((void *)((struct recording_host *)(self))->real, __VA_ARGS__)

static int32_t get_number(void *self, const void *name, int32_t usual)
{
    struct recorded_jit *jit = ((struct recording_host *)self)->jit;
    __atomic_add_fetch(&jit->settings_asked, 1, __ATOMIC_RELAXED);
    int32_t number = REAL_HOST(self, get_number, name, usual);
    if (number != usual) {
        char value[sizeof "ffffffff"];
        (void)snprintf(value, sizeof value, "%x", (unsigned)number);
        update(jit, keep_setting, &(struct given_setting){jit, name, value, false});
    }
    return number;
}

static const void *get_text(void *self, const void *name)
{
    struct recorded_jit *jit = ((struct recording_host *)self)->jit;
    __atomic_add_fetch(&jit->settings_asked, 1, __ATOMIC_RELAXED);
    const void *text = REAL_HOST(self, get_text, name);
    if (text)
        update(jit, keep_setting, &(struct given_setting){jit, name, text, host_name_is_utf16(name)});
    return text;
}

static void *allocate_memory(void *self, size_t size)
{
    return REAL_HOST(self, allocate_memory, size);
}

static void free_memory(void *self, void *memory)
{
    REAL_HOST(self, free_memory, memory);
}

static void free_text(void *self, const void *text)
{
    REAL_HOST(self, free_text, text);
}

static void *allocate_slab(void *self, size_t size, size_t *actual_size)
{
    return REAL_HOST(self, allocate_slab, size, actual_size);
}

static void free_slab(void *self, void *slab, size_t actual_size)
{
    REAL_HOST(self, free_slab, slab, actual_size);
}

// The parent goes on using its journals and its segment, and its other threads may have held our locks.
static void begin_again_after_fork(void)
{
    for (struct recorded_jit *jit = all_jits; jit; jit = jit->next) {
        jit->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        jit->idle_recordings = NULL;
        spool_writer_begin(&jit->spool);
    }
}

static struct recorded_jit *new_jit(const struct hooked_jit *hooked, void *host, output_digester *digest)
{
    static const struct host_methods methods = {allocate_memory, free_memory,   get_number, get_text,
                                                free_text,       allocate_slab, free_slab};
    struct recorded_jit *jit = malloc(sizeof *jit);
    if (!jit || (!all_jits && pthread_atfork(NULL, NULL, begin_again_after_fork) != 0)) {
        status_note_unrecorded(hooked->status, OUT_OF_MEMORY, 0);
        free(jit);
        return NULL;
    }
    *jit = (struct recorded_jit){
        .digest = digest,
        .path = realpath(hooked->path, NULL) ?: hooked->path,
        .spool = {.folder = hooked->spool_folder, .status = hooked->status, .process.target.os = TARGET_OS_UNIX},
        .host = {&methods, host, jit},
        .lock = PTHREAD_MUTEX_INITIALIZER};
    spool_writer_begin(&jit->spool);
    jit->next = __atomic_exchange_n(&all_jits, jit, __ATOMIC_RELEASE);
    return jit;
}

void recorded_jit_start(struct hooked_jit *hooked, void *host, output_digester *digest)
{
    hooked->state = hooked->state ? hooked->state : new_jit(hooked, host, digest);
    hooked->startup(hooked->state && hooked->state->host.real == host ? &hooked->state->host : host);
}

struct announcement {
    struct recorded_jit *jit;
    enum architecture architecture;
};

static void announce_once(void *state)
{
    const struct announcement *announcement = state;
    struct recorded_jit *jit = announcement->jit;
    if (jit->announced)
        return;
    jit->spool.process.target.architecture = announcement->architecture;
    if (!spool_write_process(&jit->spool, jit->path, &jit->settings) && !announcement->architecture)
        status_note_unrecorded(jit->spool.status, CANNOT_WRITE, errno);
    jit->extras = extra_jits_plan(jit);
    __atomic_store_n(&jit->announced, true, __ATOMIC_RELEASE);
}

// The runtime says what machine it wants only during a compile.
static void announce(struct recorded_jit *jit, void *runtime)
{
    uint64_t frame[FRAME_WORDS] = {0};
    const struct interface *interface = jit->interface;
    vtable_call(&interface->info_vtable, runtime, interface->known.getExpectedTargetArchitecture->index, frame);
    update(jit, announce_once, &(struct announcement){jit, interface_architecture(interface, frame[0])});
}

static uint64_t handle_compiler_call(struct object *self, uint64_t *frame, unsigned slot)
{
    struct recorded_jit *jit = (struct recorded_jit *)self;
    const struct interface *interface = jit->interface;
    if (slot == interface->set_target_os_slot)
        jit->spool.process.target.os = (uint32_t)frame[1];
    if (slot == interface->compile_slot && !__atomic_load_n(&jit->spool.status->finished, __ATOMIC_RELAXED)) {
        if (!__atomic_load_n(&jit->announced, __ATOMIC_ACQUIRE))
            announce(jit, as_pointer(frame[COMPILE_RUNTIME]));
        if (jit->spool.process.target.architecture || __atomic_load_n(&jit->out_of_memory, __ATOMIC_RELAXED))
            return record_compile(jit, frame);
    }
    return vtable_call(&interface->compiler_vtable, jit->real_compiler, slot, frame);
}

// `replay record` tells of an unknown GUID, from the process's file.
static void identify(void *state)
{
    struct recorded_jit *jit = state;
    struct spooled_process *process = &jit->spool.process;
    LOCAL_BUFFER(text);
    struct error error;
    const char *path = arena_printf(&jit->arena, "%s/%s.description", jit->spool.folder, process->guid);
    const struct interface *interface = NULL;
    process->described = access(path, F_OK) == 0;
    if (!file_hash(jit->path, &process->jit_hash, &error))
        process->jit_hash = (struct hash){0};
    if (!process->described && !spool_write_process(&jit->spool, jit->path, &jit->settings))
        status_note_unrecorded(jit->spool.status, CANNOT_WRITE, errno);
    if (process->described && !(extra_plan_read(&jit->plan, jit->spool.folder, &jit->arena, &error) &&
                                file_read_text(path, MAX_DESCRIPTION_BYTES, &text, &error) &&
                                (interface = interface_load(buffer_string(&text), &error))))
        status_note_unrecorded(jit->spool.status, error.message, 0);
    jit->compiler = (struct object){interface ? interface->compiler_vtable.slots : NULL, handle_compiler_call};
    jit->interface = interface;
}

void *recorded_jit_compiler(struct hooked_jit *hooked)
{
    void *compiler = hooked->get_compiler();
    struct recorded_jit *jit = hooked->state;
    if (!jit || !compiler)
        return compiler;
    pthread_mutex_lock(&jit->lock);
    if (!jit->real_compiler) {
        jit->real_compiler = compiler;
        compiler_guid(compiler, jit->spool.process.guid);
        if (jit->out_of_memory || !run_while_memory_lasts(identify, jit))
            status_note_unrecorded(jit->spool.status, OUT_OF_MEMORY, 0);
    }
    pthread_mutex_unlock(&jit->lock);
    return jit->interface ? &jit->compiler : compiler;
}
