// Finds the targets that a JIT compiles for. It cannot be asked, but it declines a method of any other target.
#pragma once

#include "jitiface/jit/jit.h"

static inline uint32_t target_bit(struct target target)
{
    return 1U << (target.architecture * TARGET_OS_COUNT + target.os);
}

// A set of `target_bit`s. This compiles, so call it in a forked process, where a crash does no harm.
uint32_t jit_probe_targets(struct jit *jit, const struct interface *interface);
