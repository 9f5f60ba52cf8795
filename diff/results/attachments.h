// The kinds of data that a worker attaches to a row.
#pragma once

#include "jitiface/side.h"

// These are passed on to the user, and not kept.
#define ATTACHMENT_PRINTED(side) ((side) == BASE ? "base printed" : "diff printed")
// The metrics that a JIT reported: for each, a sized string and a double.
#define ATTACHMENT_METRICS(side) ((side) == BASE ? "base metrics" : "diff metrics")

// A JSON object: "signature", "change", "lines" (how many rows of the listing changed), "instructions" (a pair), and
// the names of the inlinees "gained" and "lost", once for each call. "inlinees" has, for each one whose code changed in
// size, its name and the bytes that it gained and lost. The views of changes.c give these as columns.
#define ATTACHMENT_EDIT "edit"
// The start of a unified diff, and a unified diff with every line.
#define ATTACHMENT_SHORT_DIFF "short diff"
#define ATTACHMENT_WHOLE_DIFF "whole diff"
// These are packed; see diff/report/attachments.h.
#define ATTACHMENT_LISTING "listing"
#define ATTACHMENT_DASM(side) ((side) ? "diff dasm" : "base dasm")

// A JSON array, from the hottest calling context. Each is its samples, its executed ranges and its callers' names.
#define ATTACHMENT_CALLERS "callers"
// Text. Each debug finding is a line that names the range, the code around it, and an empty line.
#define ATTACHMENT_FINDINGS "findings"
// The name of the method that a missed query was about.
#define ATTACHMENT_MISS_CALLEE "miss callee"

// Lines of text that explain a failure, or a finding of `replay determinism`; and with each, the options that repeat
// it.
#define ATTACHMENT_TRIAGE "triage"
#define ATTACHMENT_TRIAGE_OPTIONS "triage options"
#define ATTACHMENT_EVIDENCE "determinism evidence"
#define ATTACHMENT_REPEAT "determinism options"
