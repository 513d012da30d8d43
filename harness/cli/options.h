/* Command lines, described by tables. Commands share groups of options, and the same tables give
 * --help. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

enum option_type {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char *, pointing into argv */
    OPTION_LIST,    /* struct string_list; the option repeats */
    OPTION_COUNT,   /* unsigned, from `least` to `most` */
    OPTION_SECONDS, /* int64_t microseconds, above zero */
    OPTION_BYTES,   /* int64_t, with K, M or G */
};

struct option {
    const char *name;  /* Without its dashes. */
    const char *value; /* What --help calls the value. */
    const char *help;
    enum option_type type;
    size_t offset; /* Into the group's values. */
    unsigned least, most;
    char letter;
    const char *implied; /* If set, the value is optional and must be joined with "=". */
};

struct option_group {
    const char *title;
    const struct option *options; /* Ends with one that has no name. */
    void *values;
};

struct command_line {
    const char *usage;                 /* What --help prints before the options. */
    const struct option_group *groups; /* Ends with one that has no options. */
    struct string_list operands;
    struct string_list after_dashes;
};

/* Returns false if the command is over, with its exit status in `*status`: --help and --version
 * have been answered, or a mistake has been reported. Release the line in either case. */
MUST_CHECK bool command_line_parse(struct command_line *line, int argc, char **argv, int *status);

/* Also releases the lists among the groups' values. */
void command_line_release(struct command_line *line);

MUST_CHECK bool parse_count(const char *text, unsigned least, unsigned most, unsigned *count);
