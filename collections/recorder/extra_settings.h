// Tells whether a setting of `record -with` or `-with-option` would have any effect.
#pragma once

#include "jitiface/description/interface.h"
#include "jitiface/jit/host.h"

// `reads` are those of the started JIT; or NULL, to check only what holds for any JIT of that interface.
bool extra_setting_check(const struct setting *setting, const setting_reads *reads, const struct interface *interface,
                         struct error *error);
