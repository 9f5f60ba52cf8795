// Gives a process the static thread-local storage that it would have without an audit module.
#pragma once

#include <link.h>
#include <stdbool.h>

// Call it first, with the environment that the process was started with.
void static_tls_begin(char **environment);

// Call it for each library that is loaded at the start. It may run the program again, from the beginning. Returns false
// where the library can load only without auditing.
bool static_tls_add(const struct link_map *library);

// Runs the program again without the audit module. Returns only if it cannot.
void static_tls_stop_auditing(void);
