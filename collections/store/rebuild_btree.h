// A private view of a damaged store, in which all of SQLite's structure above the rows has been made anew.
#pragma once

#include "collections/store/connection.h"

// As `store_file_open`, for such a view. Fails for a file that seems to have a later format.
bool store_file_open_rebuilt(struct store_file *file, const char *path);
