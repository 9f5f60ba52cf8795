// Loads descriptions: the built-in ones, and files that the user names.
#pragma once

#include "jitiface/description/interface.h"

struct builtin_description {
    const char *file_name, *text;
};

// The ABIs in jitiface/description/data, ended by one with no name, and the meaning that they share.
extern const struct builtin_description builtin_abis[];
extern const char builtin_meaning[];

// Loads an ABI, with any meaning of its own, followed by the built-in meaning.
struct interface *interface_from_abi(const char *abi_text, struct error *error);
struct interface *interface_from_file(const char *path, struct error *error);

// The built-in ABI with that GUID, or NULL.
const char *builtin_abi_for(const char *guid);

// Says that no description has this GUID, and how to make one.
bool fail_unknown_guid(struct error *error, const char *jit_path, const char *guid);
