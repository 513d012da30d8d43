/* `harness op`: describes one of PyTorch's operators. */
#include "base/ci_log.h"
#include "base/command.h"
#include "base/text.h"
#include "driver/commands.h"
#include "model/json.h"
#include "replay/pytorch.h"

#include <stdio.h>

static int describe(struct pytorch *pytorch, const struct options *options)
{
    AUTO_STRING_LIST words = {0};
    AUTO_BUFFER text = {0};
    struct error error;
    AUTO_FREE char *repaired = text_repaired_string(options->operands.items[0]);
    string_list_format(&words, "op=%s", repaired);
    if (options->source)
        string_list_format(&words, "source=%s", options->source);
    int status = pytorch_open(pytorch, options, &words, NULL);
    const char *description = json_text_of(pytorch->answer, "text");
    if (status != EXIT_GREEN || !description)
        return LARGER(status, EXIT_NO_ANSWER);
    text_add_printable(&text, description);
    ci_log_disarm(&text, false);
    if (fputs(buffer_text(&text), stdout) >= 0 && fflush(stdout) == 0)
        return EXIT_GREEN;
    error_set_errno(&error, "cannot write to standard output");
    return command_fail(&error);
}

int op_command(const struct options *options)
{
    CLEANUP(pytorch_close) struct pytorch pytorch = {0};
    if (options->operands.count == 1)
        return describe(&pytorch, options);
    command_warn("op takes one name, as in `harness op aten.embedding`");
    return EXIT_NO_ANSWER;
}
