// Whatever goes wrong here, the program runs on with its real JIT.
#include "collections/recorder/recorded_jit.h"

#include "collections/recorder/extra_jits.h"
#include "jitiface/jit.h"
#include "support/file.h"

// The settings that the JIT asks for, on this thread, since a compile began.
static _Thread_local unsigned settings_asked;

static void keep_setting(struct recorded_jit *jit, const void *name, const char *value)
{
    struct buffer text = {0};
    const char *plain_name = host_text(name, host_name_is_utf16(name), &text);
    pthread_mutex_lock(&jit->lock);
    bool wanted = !setting_is_diagnostic(plain_name);
    vector_each (setting, &jit->settings)
        wanted &= strcmp(setting->name, plain_name) != 0;
    if (wanted)
        arena_push(&jit->arena, &jit->settings,
                   (struct setting){arena_string(&jit->arena, plain_name), arena_string(&jit->arena, value), false});
    if (wanted && jit->announced)
        spool_write_process(&jit->spool, jit->path, &jit->settings);
    pthread_mutex_unlock(&jit->lock);
    buffer_free(&text);
}

#define REAL_HOST(self, method, ...) \
    (*((struct recording_host *)(self))->real)->method((void *)((struct recording_host *)(self))->real, __VA_ARGS__)

static int32_t get_number(void *self, const void *name, int32_t usual)
{
    settings_asked++;
    int32_t number = REAL_HOST(self, get_number, name, usual);
    if (number != usual) {
        struct buffer value = {0};
        buffer_printf(&value, "%x", (unsigned)number);
        keep_setting(((struct recording_host *)self)->jit, name, buffer_string(&value));
        buffer_free(&value);
    }
    return number;
}

static const void *get_text(void *self, const void *name)
{
    settings_asked++;
    const void *text = REAL_HOST(self, get_text, name);
    if (text) {
        struct buffer value = {0};
        keep_setting(((struct recording_host *)self)->jit, name, host_text(text, host_name_is_utf16(name), &value));
        buffer_free(&value);
    }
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

void recorded_jit_start(struct hooked_jit *hooked, void *host, output_digester *digest)
{
    static const struct host_methods methods = {allocate_memory, free_memory,   get_number, get_text,
                                                free_text,       allocate_slab, free_slab};
    const char *folder = getenv(SPOOL_VARIABLE);
    if (!hooked->state && folder) {
        struct recorded_jit *jit = hooked->state = allocate_zeroed(1, sizeof *jit);
        *jit =
            (struct recorded_jit){.digest = digest, .host = {&methods, host, jit}, .lock = PTHREAD_MUTEX_INITIALIZER};
        jit->path = realpath(hooked->path, NULL);
        jit->path = jit->path ? jit->path : hooked->path;
        spool_writer_init(&jit->spool, copy_string(folder), (struct spooled_process){.target.os = TARGET_OS_UNIX});
    }
    hooked->startup(hooked->state && hooked->state->host.real == host ? &hooked->state->host : host);
}

// The runtime says what machine it wants only during a compile.
static void announce(struct recorded_jit *jit, void *runtime)
{
    uint64_t frame[FRAME_WORDS] = {0};
    const struct interface *interface = jit->interface;
    vtable_call(&interface->info_vtable, runtime, interface->known.getExpectedTargetArchitecture->index, frame);
    pthread_mutex_lock(&jit->lock);
    if (!jit->announced) {
        jit->spool.process.target.architecture = interface_architecture(interface, frame[0]);
        spool_write_process(&jit->spool, jit->path, &jit->settings);
        jit->ahead_queries = ahead_queries_of(interface);
        jit->extras = extra_jits_plan(jit);
        __atomic_store_n(&jit->announced, true, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&jit->lock);
}

static uint64_t handle_compiler_call(struct object *self, uint64_t *frame, unsigned slot)
{
    struct recorded_jit *jit = (struct recorded_jit *)self;
    const struct interface *interface = jit->interface;
    if (slot == interface->set_target_os_slot)
        jit->spool.process.target.os = (uint32_t)frame[1];
    if (slot == interface->compile_slot && !__atomic_load_n(&jit->announced, __ATOMIC_ACQUIRE))
        announce(jit, as_pointer(frame[1]));
    if (slot == interface->compile_slot && jit->spool.process.target.architecture &&
        !__atomic_load_n(&jit->spool.gone, __ATOMIC_RELAXED))
        return record_compile(jit, frame, &settings_asked);
    return vtable_call(&interface->compiler_vtable, jit->real_compiler, slot, frame);
}

static void identify(struct recorded_jit *jit)
{
    struct spooled_process *process = &jit->spool.process;
    compiler_guid(jit->real_compiler, process->guid);
    struct buffer text = {0};
    struct error error;
    const char *path = arena_printf(&jit->arena, "%s/%s.description", jit->spool.folder, process->guid);
    if (file_read_text(path, MAX_DESCRIPTION_BYTES, &text, &error))
        jit->interface = interface_load(buffer_string(&text), &error);
    buffer_free(&text);
    if (!file_hash(jit->path, &process->jit_hash, &error))
        process->jit_hash = (struct hash){0};
    process->described = jit->interface != NULL;
    if (jit->interface)
        jit->compiler = (struct object){jit->interface->compiler_vtable.slots, handle_compiler_call};
    else
        spool_write_process(&jit->spool, jit->path, &jit->settings);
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
        identify(jit);
    }
    pthread_mutex_unlock(&jit->lock);
    return jit->interface ? &jit->compiler : compiler;
}
