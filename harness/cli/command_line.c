#include "cli/command_line.h"

#include "base/text.h"
#include "cli/values.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long returns, besides letters. */
enum {
    CODE_OPERAND = 1,
    CODE_HELP = 'h',
    CODE_VERSION = 256,
    CODE_FIRST_ROW,
};

static void *value_of(const struct command_line *line, size_t row)
{
    return (char *)&line->options + line->rows.items[row].offset;
}

static void name_rows(struct command_line *line)
{
    for (size_t i = 0; i < line->rows.count; i++) {
        string_list_add(&line->names, line->rows.items[i].name ? line->rows.items[i].name : "");
        for (char *at = line->names.items[i]; (at = strchr(at, '_'));)
            *at = '-';
    }
    string_list_add(&line->names, "help");
    string_list_add(&line->names, "version");
}

static int code_of(const struct command_line *line, size_t row)
{
    return line->rows.items[row].letter ? line->rows.items[row].letter : CODE_FIRST_ROW + (int)row;
}

static struct option *describe_for_getopt(const struct command_line *line, struct buffer *letters)
{
    struct option *options = xcalloc(line->names.count + 1, sizeof *options), *next = options;
    buffer_add_text(letters, "-:h"); /* Operands come in order, and mistakes are ours to report. */
    *next++ = (struct option){"help", no_argument, NULL, CODE_HELP};
    *next++ = (struct option){"version", no_argument, NULL, CODE_VERSION};
    for (size_t i = 0; i < line->rows.count; i++) {
        const struct option_row *row = &line->rows.items[i];
        int argument = row->implied       ? optional_argument
                       : row->placeholder ? required_argument
                                          : no_argument;
        if (row->name)
            *next++ = (struct option){line->names.items[i], argument, NULL, code_of(line, i)};
        if (row->letter)
            buffer_format(letters, "%c%s", row->letter, argument == required_argument ? ":" : "");
    }
    return options;
}

/* Refuses the abbreviations that getopt_long accepts, since a new option could make one
 * ambiguous. */
static bool check_known(const struct command_line *line, const char *word, int code,
                        struct error *error)
{
    bool is_long = word[1] == '-';
    AUTO_FREE char *name = xstrndup(word + 1 + is_long, strcspn(word + 1 + is_long, "="));
    if (is_long ? *name && string_list_has(&line->names, name) : code != '?')
        return code != '?' || error_set(error, "--%s takes no value", name);
    const char *nearest = strlen(name) > 2 ? text_nearest(name, &line->names) : NULL;
    if (nearest)
        return error_set(error, "unknown option %s; did you mean --%s?", word, nearest);
    return error_set(error, "unknown option %s; see --help (a suite's own options go after --)",
                     word);
}

static void keep_for_rerun(struct command_line *line, size_t row, const char *text)
{
    const struct option_row *option = &line->rows.items[row];
    struct string_list *words =
        option->rerun == RERUN_ALWAYS ? &line->options.rerun_words : &line->options.selection_words;
    if (option->rerun == RERUN_NEVER)
        return;
    bool is_joined = option->placeholder && (option->implied || strcmp(text, "--") == 0);
    string_list_format(words, is_joined ? "--%s=%s" : "--%s", line->names.items[row], text);
    if (option->placeholder && !is_joined)
        string_list_add(words, text);
}

static bool take_value(struct command_line *line, size_t row, char *text, struct error *error)
{
    const struct option_row *option = &line->rows.items[row];
    keep_for_rerun(line, row, text);
    settings_mark_given(&line->options.settings,
                        option->offset - offsetof(struct options, settings));
    return value_parse(option, line->names.items[row], text, value_of(line, row), error);
}

/* For an option that does not repeat, only the last value counts. It is kept in `last_values`. */
static bool take_option(struct command_line *line, int code, char *const *argv, char **last_values,
                        struct error *error)
{
    size_t row = 0;
    while (code_of(line, row) != (code == ':' ? optopt : code))
        row++;
    const struct option_row *option = &line->rows.items[row];
    if (code == ':' || (optarg == argv[optind - 1] && strcmp(optarg, "--") == 0))
        return error_set(error, "--%s needs a value: %s", line->names.items[row],
                         option->placeholder);
    char *text = optarg ? optarg : (char *)(option->implied ? option->implied : "");
    if (value_is_list(option->type))
        return take_value(line, row, text, error);
    last_values[row] = text;
    return true;
}

bool command_line_parse(struct command_line *line, int argc, char **argv, struct error *error)
{
    struct options *options = &line->options;
    AUTO_BUFFER letters = {0};
    line->rows = options_of(line->command);
    name_rows(line);
    AUTO_FREE struct option *long_options = describe_for_getopt(line, &letters);
    AUTO_FREE char **last_values = xcalloc(line->rows.count, sizeof *last_values);
    options->runner.list_timeout_us = DEFAULT_LIST_TIMEOUT_US;
    optind = 0; /* Makes getopt_long start afresh. */
    for (int at = 1, code; (code = getopt_long(argc, argv, letters.data, long_options, NULL)) != -1;
         at = optind) {
        if (code == CODE_OPERAND) {
            string_list_add(&options->operands, optarg);
            continue;
        }
        if (!check_known(line, argv[at], code, error))
            return false;
        line->wants_help = code == CODE_HELP;
        line->wants_version = code == CODE_VERSION;
        if (line->wants_help || line->wants_version)
            return true;
        if (!take_option(line, code, argv, last_values, error))
            return false;
    }
    for (int i = optind; i < argc; i++)
        string_list_add(line->command & SUITE_COMMANDS ? &options->settings.arguments
                                                       : &options->operands,
                        argv[i]);
    for (size_t row = 0; row < line->rows.count; row++)
        if (last_values[row] && !take_value(line, row, last_values[row], error))
            return false;
    return true;
}

void command_line_print_options(const struct command_line *line)
{
    for (size_t i = 0; i < line->rows.count; i++) {
        const struct option_row *row = &line->rows.items[i];
        AUTO_BUFFER form = {0};
        if (!row->name) {
            if (i + 1 < line->rows.count && row[1].name)
                printf("\n%s:\n", row->help);
            continue;
        }
        if (row->letter)
            buffer_format(&form, "-%c, ", row->letter);
        buffer_format(&form, "--%s", line->names.items[i]);
        if (row->placeholder)
            buffer_format(&form, row->implied ? "[=%s]" : " %s", row->placeholder);
        printf("  %-24s %s\n", form.data, row->help);
    }
}

void command_line_release(struct command_line *line)
{
    for (size_t row = 0; row < line->rows.count; row++)
        if (value_is_list(line->rows.items[row].type))
            string_list_release(value_of(line, row));
    string_list_release(&line->options.operands);
    string_list_release(&line->options.paths);
    string_list_release(&line->options.selection.nodes);
    string_list_release(&line->options.selection.whole_paths);
    string_list_release(&line->options.rerun_words);
    string_list_release(&line->options.selection_words);
    string_list_release(&line->options.settings.arguments);
    string_list_release(&line->options.runner.wrapper);
    string_list_release(&line->names);
    free(line->rows.items);
}
