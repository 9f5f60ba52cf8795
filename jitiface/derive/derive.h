// Derives the ABI description of a dotnet/runtime checkout, by asking a C++ compiler about its headers.
#pragma once

#include "support/buffer.h"

// `checkout` is the root of the tree, or the folder that holds corjit.h. Appends the description, in the format of
// docs/interfaces.md, or nothing on failure. The compiler is $CXX, or c++.
bool derive_abi(const char *checkout, struct buffer *abi_text, struct error *error);
