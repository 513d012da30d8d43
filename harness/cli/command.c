#include "cli/command.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void command_warn(const char *format, ...)
{
    struct error text;
    AUTO_BUFFER line = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    text_add_printable(&line, text.message);
    fprintf(stderr, "harness: %s\n", buffer_text(&line));
}

int command_fail(const struct error *error)
{
    command_warn("%s", error->message);
    return EXIT_NO_ANSWER;
}
