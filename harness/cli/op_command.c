#include "base/text.h"
#include "cli/command.h"
#include "cli/pytorch.h"

#include <stdio.h>
#include <string.h>

static const char usage[] =
    "usage: harness op [--python PATH] NAME\n"
    "Prints a PyTorch operator's overloads, its kernels, and where they are declared and\n"
    "registered. NAME is such as aten.embedding or aten.add.Tensor.\n";

static int describe(struct pytorch *pytorch, const char *name)
{
    AUTO_STRING_LIST words = {0};
    AUTO_BUFFER text = {0};
    struct error error;
    AUTO_FREE char *repaired = text_repaired(name, strlen(name));
    string_list_add_owned(&words, xformat("op=%s", repaired));
    int status = pytorch_open(pytorch, &words, NULL);
    const char *description = json_string_value(json_object_get(pytorch->answer, "text"));
    if (status != EXIT_GREEN || !description)
        return LARGER(status, EXIT_NO_ANSWER);
    text_add_printable(&text, description);
    if (fputs(buffer_text(&text), stdout) >= 0 && fflush(stdout) == 0)
        return EXIT_GREEN;
    error_set_errno(&error, "cannot write to standard output");
    return command_fail(&error);
}

command_function op_command;

int op_command(int argc, char **argv)
{
    struct pytorch pytorch = {0};
    const struct option_group groups[] = {{"Options", pytorch_options, &pytorch}, {0}};
    struct command_line line = {.usage = usage, .groups = groups};
    int status;
    if (command_line_parse(&line, argc, argv, &status)) {
        string_list_add_all(&line.operands, &line.after_dashes);
        status = EXIT_NO_ANSWER;
        if (line.operands.count == 1)
            status = describe(&pytorch, line.operands.items[0]);
        else
            command_warn("op takes one name, as in `harness op aten.embedding`");
    }
    pytorch_close(&pytorch);
    command_line_release(&line);
    return status;
}
