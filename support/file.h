// Whole files: reading them, and replacing them so that a reader sees the old content or the new, never a part.
#pragma once

#include "support/arena.h"
#include "support/hash.h"
#include "support/text.h"

#include <stdio.h>
#include <sys/types.h>

// For ON_LEAVING. The file may be NULL.
void close_file(FILE **file);

// Appends the file to `out`. A file of more than `limit` bytes is refused.
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error);
// As `file_read`, but refuses a file with a zero byte, such as one saved as UTF-16.
bool file_read_text(const char *path, size_t limit, struct buffer *out, struct error *error);
bool file_hash(const char *path, struct hash *hash, struct error *error);

// Writes all the bytes, or returns false with errno set.
bool write_fully(int descriptor, const void *bytes, size_t size);

// Whether both paths exist and lead to one file, through any links.
bool same_file(const char *a, const char *b);
// The part after the last slash.
const char *file_name(const char *path);
bool make_folders(const char *path, mode_t mode, struct error *error);
void remove_tree(const char *path);
// The names in a folder, in the order of `ls -v`. None where it cannot be read.
word_list folder_names(const char *path, struct arena *arena);

// Who may read and write a file.
struct file_access {
    mode_t mode;
    gid_t group; // NO_GROUP where the group's bits are for others too, as with an access control list.
};

#define NO_GROUP ((gid_t)-1)

// Only the owner's, where the file is not there.
struct file_access file_access_of(const char *path);
// Clears each permission of `access` that could admit a user whom `limit` does not.
struct file_access file_access_within(struct file_access access, struct file_access limit);
// The widest mode that is within the limit, given the group that a new file at the path would get.
mode_t mode_for_new_file(const char *path, struct file_access limit);

// Whether the path is a pipe or a device, or stands for a descriptor as /dev/stdout does.
bool is_stream(const char *path);

// Whether the file at the path, if there is one, may be replaced.
typedef bool replace_check(const char *path, struct error *error);

// A file being written under a temporary name beside `path`. Where `path` is a pipe or a device, such as /dev/stdout,
// it is written directly.
struct new_file {
    char *path, *temporary;
    int descriptor;
    replace_check *may_replace;
};

// The file never gets a looser mode than one that it replaces.
bool new_file_open(struct new_file *file, const char *path, mode_t mode, struct error *error);
// The check, which may be NULL, is made now and again at the commit.
bool new_file_open_if(struct new_file *file, const char *path, mode_t mode, replace_check *may_replace,
                      struct error *error);
// Writes the buffer's content and empties it.
bool new_file_write(struct new_file *file, struct buffer *content, struct error *error);
// Gives the file its name. The file is closed whether or not this succeeds.
bool new_file_commit(struct new_file *file, struct error *error);
// Does nothing to a file that is zeroed, committed or discarded.
void new_file_discard(struct new_file *file);

// Removes every file that is still being written. Safe in a signal handler.
void new_files_remove(void);

// Opens, writes and commits, for a file that others may read.
bool file_replace(const char *path, const void *bytes, size_t size, struct error *error);
