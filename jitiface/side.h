// The two sides of a comparison.
#pragma once

enum side_index {
    BASE,
    DIFF,
    SIDES,
};

static inline const char *side_name(enum side_index side)
{
    return side == BASE ? "base" : "diff";
}
