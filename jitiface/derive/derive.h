// Derives the ABI description of a dotnet/runtime checkout, by asking a C++ compiler about its headers.
#pragma once

#include "jitiface/description/interface.h"

// `checkout` is the root of the tree, or the folder that holds corjit.h. Appends the description, in the format of
// docs/interfaces.md, or nothing on failure. The compiler is $CXX, or c++.
bool derive_abi(const char *checkout, struct buffer *abi_text, struct error *error);

// Appends two comment lines for each method that has no usable meaning: why, and a line to start from. Returns how many
// such methods there are.
size_t describe_gaps(const struct interface *interface, struct buffer *out);
