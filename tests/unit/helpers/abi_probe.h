// Checks a description against headers without debug information: by member-function pointers, offsetof and sizeof.
#pragma once

#include "support/buffer.h"

// Appends a line for each slot, offset or size that differs, and then one line of totals. False if any differs, or if
// the probe cannot be built.
bool abi_agrees_with_headers(const char *abi_text, const char *checkout, struct buffer *report, struct error *error);
