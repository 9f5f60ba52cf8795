// A private view of a damaged store, in which all of SQLite's structure above the rows has been made anew.
#pragma once

#include "collections/store/store.h"

// Opens `store->database` on such a view of `store->path`. Fails for a file that seems to have a later format.
bool image_open(struct store *store);
