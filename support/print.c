// Prints warnings and output.
#include "support/print.h"

#include "support/escape.h"
#include "support/file.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void print_warning(const char *format, ...)
{
    struct error notice;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(notice.message, sizeof notice.message, format, arguments);
    va_end(arguments);
    LOCAL_BUFFER(line);
    buffer_text(&line, "replay: ");
    escape_whole_line(&line, notice.message);
    (void)write_fully(STDERR_FILENO, line.bytes, line.size);
}

bool print_buffer(struct buffer *text, struct error *error)
{
    size_t size = text->size;
    text->size = 0;
    return write_fully(STDOUT_FILENO, text->bytes, size) || fail_errno(error, "cannot write to the standard output");
}
