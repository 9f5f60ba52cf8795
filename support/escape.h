// Escapes untrusted text for each output format. In every format but the shell's, bytes that are not UTF-8 appear as
// \xNN, and so do control characters that the format has no way to hold.
#pragma once

#include "support/buffer.h"

// For a terminal or a log: one line, without escape sequences.
void escape_line(struct buffer *out, const char *text);
// The same, and then a line feed.
void escape_whole_line(struct buffer *out, const char *text);
// One field, quoted where needed. An apostrophe goes before text that a spreadsheet would run as a formula.
void escape_csv(struct buffer *out, const char *text);
// A string with its quotes; safe inside an HTML script element too.
void escape_json(struct buffer *out, const char *text);
// Inline text or a table cell of GitHub's Markdown.
void escape_markdown(struct buffer *out, const char *text);
// One word of a POSIX shell command, quoted where needed.
void escape_shell(struct buffer *out, const char *text);
