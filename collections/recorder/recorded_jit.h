// One JIT in the recorded process: stands between it and the runtime, as its host and as its ICorJitCompiler.
#pragma once

#include "collections/recorder/entry.h"
#include "collections/recorder/marks.h"
#include "collections/spool/writer.h"
#include "jitiface/jit/host.h"

typedef struct hash output_digester(const struct output *output, struct arena *arena);

struct recorded_jit {
    struct object compiler; // What the runtime calls.
    void *real_compiler;
    const struct interface *interface;
    struct mark_table marks;
    struct extra_plan plan;
    struct extra_jits *extras; // Those of `record -with`, or NULL.
    output_digester *digest;
    const char *path;
    struct spool_writer spool;
    struct recorded_jit *next; // In this process.

    struct recording_host {
        const struct host_methods *methods;
        const struct host_methods *const *real;
        struct recorded_jit *jit;
    } host;

    pthread_mutex_t lock; // Protects the rest.
    struct arena arena;
    struct settings settings;
    bool announced;          // The target is known, and the spool has been told of the process.
    bool out_of_memory;      // The settings are incomplete, so no more contexts can be kept.
    uint64_t settings_asked; // Atomic.
    struct recording *idle_recordings;
};

// The recorder's two entry points. `digest` is passed in because diff/ has it, and this folder may not use that.
void recorded_jit_start(struct hooked_jit *hooked, void *host, output_digester *digest);
void *recorded_jit_compiler(struct hooked_jit *hooked);
