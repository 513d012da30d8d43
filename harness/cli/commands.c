#include "cli/command.h"

#include <stddef.h>

command_function run_command;
command_function list_command;
command_function merge_command;
command_function hunt_command;
command_function bisect_command;
command_function replay_command;
command_function op_command;

const struct command commands[] = {
    {"run", "run the tests (the default)", run_command},
    {"list", "print the ids of the tests", list_command},
    {"merge", "join the results of shards, or convert a report", merge_command},
    {"hunt", "search for tests that depend on their order", hunt_command},
    {"bisect", "find the tests that make one test fail", bisect_command},
    {"replay", "time each operator of a PyTorch graph", replay_command},
    {"op", "show a PyTorch operator's schemas and kernels", op_command},
    {NULL, NULL, NULL},
};
