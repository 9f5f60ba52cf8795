// JIT settings (JitConfig values), and which of several values for one of them applies.
#pragma once

#include "support/arena.h"

// A number's value is in hexadecimal, as the runtime reads it.
struct setting {
    const char *name, *value;
    bool forced; // Wins over a recorded value.
};

struct settings {
    struct setting *items;
    size_t count, capacity;
};

// "K=V" or "K#V". Any DOTNET_ before the name is dropped.
bool setting_parse(struct setting *setting, const char *text, struct arena *arena, struct error *error);
// Fails where the setting is among them already. Only a forced value and the same one unforced go together, since
// superpmi.py forces some settings and then adds the user's.
bool settings_add(struct settings *settings, struct setting setting, struct arena *arena, struct error *error);
// Compares them as numbers where both are, and otherwise as text.
bool setting_values_equal(const char *a, const char *b);
// With or without 0x.
bool setting_number(const char *value, uint32_t *number);

enum setting_source {
    SETTING_DEFAULT,
    SETTING_ENVIRONMENT,
    SETTING_OPTION,
    SETTING_RECORDED,
    SETTING_FORCED,
};

// All the places that a replayed JIT's settings come from, besides the environment. Either may be NULL.
struct setting_sources {
    const struct settings *options, *recorded;
};

// A forced option, else the recorded value, a plain option, DOTNET_name, COMPlus_name, or else NULL. Among options, the
// last wins, and letter case does not matter. `source` may be NULL.
const char *setting_value(struct setting_sources sources, const char *name, enum setting_source *source);

// Whether it only chooses what the JIT prints or logs. Such settings are never recorded.
bool setting_is_diagnostic(const char *name);
// Whether its value is the path of a log that the JIT writes itself. Not JitStdOutFile, which replay writes for it.
bool setting_names_log(const char *name);

// As lines of "name=value", in which a backslash escapes itself and line breaks.
void settings_write(const struct settings *settings, struct buffer *out);
void settings_read(struct settings *settings, const char *text, struct arena *arena);
