// Errors are values. A function that can fail takes a `struct error *` last and returns false or NULL after filling
// it in; the command prints it, in one place.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    char message[2048];
};

// Sets the message. Always returns false, so that a caller can write `return fail(error, ...)`.
PRINTF_LIKE(2) bool fail(struct error *error, const char *format, ...);

// As `fail`, followed by ": " and the text of errno.
PRINTF_LIKE(2) bool fail_errno(struct error *error, const char *format, ...);

// Puts where it happened, and ": ", before the message that is already there.
PRINTF_LIKE(2) bool fail_within(struct error *error, const char *format, ...);
