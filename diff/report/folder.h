// The files of a report's folder. Whatever else is in it belongs to the user, and is never touched.
#pragma once

#include "diff/results/results.h"

// In the first line of each of the two files, so that a later report knows them for ours.
#define REPORT_MARK "<!-- A report of replay. -->"
#define SUMMARY_FILE "summary.md"
#define PAGE_FILE "index.html"

// Fails where the folder holds something with one of a report's names that is not of an earlier report.
bool folder_check(const char *folder, struct error *error);

// The mode of a report's files: no wider than the results allow, nor than any file of an earlier report there.
mode_t folder_file_mode(const struct results *results, const char *folder, struct arena *arena);
// Makes a folder that those can enter who may read files of that mode.
bool folder_make(const char *folder, mode_t file_mode, struct error *error);

// Where a collection's .dasm files go within base/ and diff/: "" for the only one, or else such as "2-csc/".
const char *folder_of_collection(const struct results *results, size_t collection, struct arena *arena);

// Removes the .dasm files of an earlier report, and writes those of the results.
bool folder_replace_dasm(struct results *results, const char *folder, mode_t mode, struct error *error);
