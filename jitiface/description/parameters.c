// Finds the positions of a method's named parameters.
#include "jitiface/description/meaning.h"

#include <stdio.h>

// NULL for a name that no hook or rule reads.
static uint8_t *position_named(struct parameter_positions *positions, const char *name)
{
    static const char *const names[] = {
#define X(name) #name,
        NAMED_PARAMETERS(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i][0] == name[0] && strcmp(names[i], name) == 0)
            return (uint8_t *)positions + i;
    return NULL;
}

// A description with no `digest` line is old, and may use other names. Its parameters are then taken by position.
static bool require(const char *names, struct parameter_positions *positions, const struct method_meaning *method,
                    const struct meaning *meaning, struct error *error)
{
    char name[32];
    int length;
    for (uint8_t usual = 1; sscanf(names, "%31s%n", name, &length) == 1; usual++, names += length) {
        uint8_t *position = position_named(positions, name);
        if (!position || *position)
            continue;
        if (meaning->digest_version || usual > method->parameters.count)
            return fail(error, "its hook or rule needs a parameter named %s", name);
        *position = usual;
    }
    return true;
}

bool parameters_find(struct parameter_positions *found, const struct method_meaning *method,
                     const struct meaning *meaning, struct error *error)
{
    static const char *const by_hook[] = {
#define X(hook, name, parameters) parameters,
        HOOKS(X)
#undef X
    };
    struct parameter_positions positions = {0};
    const char *by_rule = method->traits.keeps_signature ? "sig" : "";
    for (size_t i = 0; i < method->parameters.count; i++) {
        const struct declaration *parameter = &method->parameters.items[i];
        uint8_t *position = position_named(&positions, parameter->name);
        if (position)
            *position = (uint8_t)(i + 1);
        if (parameter->count && strcmp(parameter->count, "@gc-layout") == 0)
            by_rule = "class";
        if (parameter->count && strcmp(parameter->count, "@pgo-data") == 0)
            by_rule = "_ schema count";
    }
    if (!require(by_hook[method->traits.hook], &positions, method, meaning, error) ||
        !require(by_rule, &positions, method, meaning, error))
        return false;
    *found = positions;
    return true;
}
