// The precedence of settings, and their stored form.
#include "jitiface/settings.h"

#include "support/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

static const char *const environment_prefixes[] = {"DOTNET_", "COMPlus_"};

bool setting_parse(struct setting *setting, const char *text, struct arena *arena, struct error *error)
{
    const char *name = text;
    for (size_t i = 0; i < COUNT_OF(environment_prefixes); i++)
        if (strncasecmp(text, environment_prefixes[i], strlen(environment_prefixes[i])) == 0)
            name += strlen(environment_prefixes[i]);
    size_t length = strcspn(name, "=#");
    if (!length || !name[length])
        return fail(error, "expected a JIT setting as NAME=VALUE, not \"%s\"", text);
    *setting = (struct setting){arena_copy(arena, name, length), arena_string(arena, name + length + 1), false};
    return true;
}

bool setting_number(const char *value, uint32_t *number)
{
    uint64_t wide;
    if (!parse_unsigned(value, 16, &wide) || wide > UINT32_MAX)
        return false;
    *number = (uint32_t)wide;
    return true;
}

bool setting_values_equal(const char *a, const char *b)
{
    uint32_t first, second;
    return setting_number(a, &first) && setting_number(b, &second) ? first == second : strcmp(a, b) == 0;
}

bool settings_add(struct settings *settings, struct setting setting, struct arena *arena, struct error *error)
{
    vector_each (earlier, settings)
        if (strcasecmp(earlier->name, setting.name) == 0 &&
            (earlier->forced == setting.forced || !setting_values_equal(earlier->value, setting.value)))
            return fail(error, "%s is given twice, as \"%s\" and as \"%s\"; give it once", earlier->name,
                        earlier->value, setting.value);
    arena_push(arena, settings, setting);
    return true;
}

static const char *last_value(const struct settings *settings, const char *name, bool forced)
{
    const char *value = NULL;
    for (size_t i = 0; settings && i < settings->count; i++)
        if (settings->items[i].forced == forced && strcasecmp(settings->items[i].name, name) == 0)
            value = settings->items[i].value;
    return value;
}

static const char *environment_value(const char *name)
{
    const char *value = NULL;
    char variable[256];
    for (size_t i = 0; i < COUNT_OF(environment_prefixes) && !value; i++)
        if (snprintf(variable, sizeof variable, "%s%s", environment_prefixes[i], name) < (int)sizeof variable)
            value = getenv(variable);
    return value && *value ? value : NULL;
}

const char *setting_value(struct setting_sources sources, const char *name, enum setting_source *source)
{
    const char *values[] = {
        [SETTING_DEFAULT] = NULL,
        [SETTING_ENVIRONMENT] = environment_value(name),
        [SETTING_OPTION] = last_value(sources.options, name, false),
        [SETTING_RECORDED] = last_value(sources.recorded, name, false),
        [SETTING_FORCED] = last_value(sources.options, name, true),
    };
    enum setting_source winner = SETTING_FORCED;
    while (winner > SETTING_DEFAULT && !values[winner])
        winner--;
    if (source)
        *source = winner;
    return values[winner];
}

bool setting_is_diagnostic(const char *name)
{
    static const char *const patterns[] = {"*Disasm*",    "*Dump*",      "*Dasm*",           "JitStdOutFile",
                                           "Jit*LogFile", "JitTimeLog*", "JitMeasure*",      "JitMemStats",
                                           "JitPrint*",   "JitOrder",    "JitReportMetrics", "JitFunctionTrace"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

void settings_write(const struct settings *settings, struct buffer *out)
{
    vector_each (setting, settings) {
        buffer_printf(out, "%s=", setting->name);
        for (const char *at = setting->value; *at; at++) {
            if (*at == '\\' || *at == '\n')
                buffer_byte(out, '\\');
            buffer_byte(out, *at == '\n' ? 'n' : (uint8_t)*at);
        }
        buffer_byte(out, '\n');
    }
}

void settings_read(struct settings *settings, const char *text, struct arena *arena)
{
    *settings = (struct settings){0};
    char *rest = arena_string(arena, text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "=");
        if (!line)
            continue;
        char *to = line;
        for (const char *from = line; *from; from++)
            *to++ = (char)(*from != '\\' || !from[1] ? *from : *++from == 'n' ? '\n' : *from);
        *to = '\0';
        arena_push(arena, settings, (struct setting){name, line, false});
    }
}

bool setting_names_log(const char *name)
{
    static const char *const logs[] = {"JitTimeLogCsv", "JitTimeLogFile", "JitFuncInfoLogFile", "JitInlineDumpXmlFile"};
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        if (strcasecmp(name, logs[i]) == 0)
            return true;
    return false;
}
