// The function symbols and source lines of an ELF file, from the file itself or from the .dbg file beside it.
#pragma once

#include "support/buffer.h"

// A file that cannot be read has no symbols, like one that is all zeroes. Addresses are those in the file.
struct symbols {
    struct Dwfl *session;
    struct Dwfl_Module *module;
};

struct function_symbol {
    const char *name; // Mangled. It lasts until the symbols are closed.
    uint64_t address;
    int index; // In the symbol table.
};

// Reads the snapshots of both files, where there are any.
struct symbols symbols_open(const char *path);
void symbols_close(struct symbols *symbols);

// Steps through all functions, starting from a zeroed `symbol`. Returns false after the last.
bool symbols_next_function(const struct symbols *symbols, struct function_symbol *symbol);
// The function that contains the address. Its name is NULL where there is none.
struct function_symbol symbols_function_at(const struct symbols *symbols, uint64_t address);
// The source file of the code at the address, or NULL.
const char *symbols_source_at(const struct symbols *symbols, uint64_t address, int *line);

// Appends a name that is not a mangled C++ name as it is.
void append_demangled(struct buffer *out, const char *name);
