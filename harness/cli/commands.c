#include "cli/command.h"

#include <stddef.h>

command_function run_command;
command_function list_command;

const struct command commands[] = {
    {"run", "run the tests (the default)", run_command},
    {"list", "print the ids of the tests", list_command},
    {NULL, NULL, NULL},
};
