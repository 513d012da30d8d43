#include "base/command.h"
#include "base/file.h"
#include "base/output.h"
#include "base/signals.h"
#include "cli/command_line.h"
#include "cli/log_driver_options.h"
#include "driver/commands.h"
#include "driver/operands.h"
#include "watch/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* The first is the default. */
static const struct command_row {
    const char *name;
    enum command command;
    int (*function)(const struct options *options); /* Returns the exit status. */
    const char *summary, *usage;
} commands[] = {
    {"run", COMMAND_RUN, run_command, "run the tests (the default)",
     "Usage: harness [run] [OPTION...] [PATH...] [-- SUITE-ARG...]\n"
     "Finds the test suites under each PATH and runs every test in a process of its own.\n"},
    {"list", COMMAND_LIST, list_command, "print the ids of the tests",
     "Usage: harness list [OPTION...] [PATH...] [-- SUITE-ARG...]\n"
     "Prints the id of each test that a run would select.\n"},
    {"merge", COMMAND_MERGE, merge_command, "join the results of shards, or convert a report",
     "Usage: harness merge [OPTION...] RESULTS.json...\n"
     "Joins the results of shards and proves that each test ran exactly once. It also joins the\n"
     "findings of sharded hunts. With one file, which may be a journal from .harness/, it "
     "converts\n"
     "that into other reports.\n"},
    {"hunt", COMMAND_HUNT, hunt_command, "search for tests that depend on their order",
     "Usage: harness hunt [OPTION...] [--budget SECONDS] [PATH...]\n"
     "Runs the tests in many orders, and bisects each one whose verdict depends on the order.\n"},
    {"bisect", COMMAND_BISECT, bisect_command, "find the tests that make one test fail",
     "Usage: harness bisect [OPTION...] --test TEST [--shuffle=SEED | --from FILE] [PATH...]\n"
     "Finds the fewest tests that make TEST fail, and what they left changed.\n"},
    {"replay", COMMAND_REPLAY, replay_command, "time each operator of a PyTorch graph",
     "Usage: harness replay [OPTION...] GRAPH\n"
     "Runs and times each operator of a PyTorch FX graph, with valid inputs. GRAPH holds\n"
     "print_readable() output, fx_graph_readable.py, fx_graph_runnable.py or a log of\n"
     "TORCH_LOGS=aot_graphs, or is a .pt2 archive of torch.export.save; - is standard input.\n"
     "It is read as data and never executed.\n"},
    {"op", COMMAND_OP, op_command, "show a PyTorch operator's schemas and kernels",
     "Usage: harness op [--python PATH] [--source FOLDER] NAME\n"
     "Prints a PyTorch operator's overloads, its kernels, and where they are declared and\n"
     "registered, and with --source where they are defined. NAME is such as\n"
     "aten.embedding or aten.add.Tensor.\n"},
};

static void print_help(const struct command_row *command, const struct command_line *line)
{
    fputs(command->usage, stdout);
    command_line_print_options(line);
    puts("\nCommands, each with its own --help:");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        printf("  %-24s %s\n", commands[i].name, commands[i].summary);
}

static int carry_out(const struct command_row *command, int argc, char **argv)
{
    CLEANUP(command_line_release) struct command_line line = {command->command};
    struct log_driver_options driver;
    struct error error;
    bool is_driver =
        command->command == COMMAND_RUN && log_driver_options_take(&argc, argv, &driver);
    if (!command_line_parse(&line, argc, argv, &error))
        return command_fail(&error);
    if (is_driver && (line.options.only_changed || line.options.watches)) {
        error_set(&error,
                  "a LOG_DRIVER takes neither --changed nor --watch; give harness the folder");
        return command_fail(&error);
    }
    if (!is_driver && command->command & (COMMAND_RUN | COMMAND_LIST | COMMAND_HUNT))
        operands_resolve(&line.options);
    if (line.wants_help)
        print_help(command, &line);
    else if (line.wants_version)
        puts(PACKAGE_STRING);
    else if (is_driver)
        return log_driver_command(&driver, &line.options);
    else
        return (line.options.watches ? watch_command : command->function)(&line.options);
    return EXIT_GREEN;
}

/* A file opened later must not become a standard stream. */
static void fill_closed_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    file_close(&fd);
}

/* A reader may leave when it has seen enough, but output that found no room is an error. */
static int account_for_output(int status)
{
    struct error error;
    fflush(stdout);
    if (output_was_given_up())
        return EXIT_SIGNAL_BASE + signals_first_stop();
    errno = output_fault();
    if (errno != ENOSPC && errno != EDQUOT && errno != EFBIG)
        return status;
    error_set_errno(&error, "cannot write standard output");
    command_fail(&error);
    return LARGER(status, EXIT_NO_ANSWER);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    output_take_standard_streams();
    /* A reader that has gone or a file that is too large is an error to handle, not a death. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return account_for_output(carry_out(&commands[i], argc - 1, argv + 1));
    return account_for_output(carry_out(&commands[0], argc, argv));
}
