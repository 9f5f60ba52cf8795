// Binary search.
#pragma once

#include <stddef.h>

// How many of `count` items meet the condition, in which `index` names an item. Those that do must all come first.
#define partition_point(index, count, condition) \
    ({ \
        size_t passed = 0; \
        for (size_t choices = (size_t)(count) + 1; choices > 1; choices -= choices / 2) { \
            size_t index = passed + choices / 2 - 1; \
            passed += (condition) ? choices / 2 : 0; \
        } \
        passed; \
    })
