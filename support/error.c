// Formats error messages.
#include "support/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void compose(struct error *error, const char *cause, const char *format,
                                                          va_list arguments)
{
    struct error composed; // The arguments may point into `error`.
    (void)vsnprintf(composed.message, sizeof composed.message, format, arguments);
    size_t used = strlen(composed.message);
    if (*cause && snprintf(composed.message + used, sizeof composed.message - used, ": %s", cause) < 0)
        composed.message[used] = '\0';
    *error = composed;
}

bool fail(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, "", format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, strerror(errno), format, arguments);
    va_end(arguments);
    return false;
}

bool fail_within(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
    return false;
}
