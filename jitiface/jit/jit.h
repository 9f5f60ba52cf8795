// A JIT library, loaded with dlopen.
#pragma once

#include "jitiface/context/context.h"
#include "jitiface/jit/host.h"

struct jit {
    const char *path; // As the user gave it.
    void *library;
    struct libraries *libraries;       // NULL unless it was opened by jitiface/jit/libraries.h.
    struct hash content, file_content; // Of all those libraries, and of its own file.
    void (*startup)(void *host);
    void *(*get_compiler)(void);

    // Set by `jit_start`.
    void *compiler;
    struct host hosts[2], *host; // The JIT reads its settings again only when it is given another host.
    struct hash started_with;    // The hash of the settings.
    uint64_t disabled_sets[ARCHITECTURE_COUNT][INSTRUCTION_SET_WORDS];
    const struct interface *disabled_for;
};

// The libraries of the JIT that was last opened or given work, which is the one that calls dlopen.
extern struct libraries *running_libraries;

// A private copy has state of its own even where the library is loaded already.
bool jit_open(struct jit *jit, const char *path, bool private_copy, struct error *error);
// The first and the last step of opening one.
bool jit_check_file(const char *path, struct error *error);
bool jit_find_exports(struct jit *jit, struct error *error);
// Frees our memory. The library stays loaded, since a JIT cannot be shut down.
void jit_close(struct jit *jit);

struct hash jit_settings_hash(struct setting_sources sources);
// Whether the JIT was started with other settings. It can read JitConfig again, but keeps some first values in statics.
bool jit_has_other_settings(const struct jit *jit, struct setting_sources sources);

// Starts the JIT, or has it read its settings again if they have changed. The sources must outlive the compiles.
bool jit_start(struct jit *jit, struct setting_sources sources, struct error *error);

// Gives an ICorJitCompiler's JIT-EE GUID, in lower case.
void compiler_guid(void *compiler, char guid[GUID_TEXT_SIZE]);
