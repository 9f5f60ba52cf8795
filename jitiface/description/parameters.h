// Lets hooks and length rules find their arguments by name. Names become positions once, when a description is loaded.
#pragma once

#include "jitiface/description/meaning.h"

// clang-format off
#define NAMED_PARAMETERS(X) \
    X(addend) X(argument) X(arguments) X(bytes) X(callee) X(class) X(clause) X(cold) X(count) X(data) X(decision) \
    X(end) X(expression) X(file) X(flags) X(function) X(hot) X(info) X(inlinee) X(inliner) X(key) X(kind) X(line) \
    X(mappingCount) X(mappings) X(marks) X(memory) X(method) X(nodeCount) X(nodes) X(result) X(schema) X(sig) X(site) \
    X(size) X(start) X(target) X(value) X(variables) X(writableSite)
// clang-format on

// Which word of a query's frame holds each; 0 where it has no parameter of that name.
struct parameter_positions {
#define X(name) uint8_t name;
    NAMED_PARAMETERS(X)
#undef X
};

// Fails where the method's hook or length rule needs a parameter that its line lacks.
bool parameters_find(struct parameter_positions *found, const struct method_meaning *method,
                     const struct meaning *meaning, struct error *error);
