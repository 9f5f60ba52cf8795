// Lists of context numbers: "1,4-9", or the same in a .mcl file, where line breaks and blanks also separate them.
#pragma once

#include "support/error.h"
#include "support/memory.h"

struct index_range {
    uint32_t first, last;
};

typedef VECTOR(struct index_range) index_list;

// Modifies the text. The ranges come out sorted, and do not overlap.
bool index_list_parse(index_list *list, char *text, struct error *error);
// `given` is a list itself, or the path of a file.
bool index_list_read(index_list *list, const char *given, struct error *error);
