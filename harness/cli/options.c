#include "cli/options.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SECONDS 1e9
#define MOST_BYTES 1e18

struct parser {
    struct command_line *line;
    char **next, **end;
};

bool parse_count(const char *text, unsigned least, unsigned most, unsigned *count)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least || number > most)
        return false;
    *count = (unsigned)number;
    return true;
}

static bool parse_seconds(const char *text, int64_t *microseconds)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= MOST_SECONDS))
        return false;
    *microseconds = LARGER((int64_t)(seconds * SECOND_US), 1);
    return true;
}

static bool parse_bytes(const char *text, int64_t *bytes)
{
    static const char units[] = "KMGT";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!unit || (end[1] && strcasecmp(end + 1, "B") != 0 && strcasecmp(end + 1, "iB") != 0))
        return false;
    number *= (double)(INT64_C(1) << (10 * (unit - units + 1)));
    if (!(number >= 1 && number <= MOST_BYTES))
        return false;
    *bytes = (int64_t)number;
    return true;
}

static bool store(const struct option *option, void *place, const char *value, struct error *error)
{
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)place = true;
        return true;
    case OPTION_TEXT:
        *(const char **)place = value;
        return true;
    case OPTION_LIST:
        string_list_add(place, value);
        return true;
    case OPTION_COUNT:
        return parse_count(value, option->least, option->most, place) ||
               error_set(error, "--%s takes a whole number from %u to %u, not '%s'", option->name,
                         option->least, option->most, value);
    case OPTION_SECONDS:
        return parse_seconds(value, place) ||
               error_set(error, "--%s takes a number of seconds above 0, not '%s'", option->name,
                         value);
    case OPTION_BYTES:
        return parse_bytes(value, place) ||
               error_set(error, "--%s takes a size such as 512M or 2G, not '%s'", option->name,
                         value);
    }
    return false;
}

static bool apply(struct parser *parser, const struct option *option, void *values,
                  const char *value, struct error *error)
{
    if (option->type == OPTION_FLAG && value)
        return error_set(error, "--%s takes no value", option->name);
    if (option->type != OPTION_FLAG && !value) {
        if (!option->implied && (parser->next == parser->end || strcmp(*parser->next, "--") == 0))
            return error_set(error, "--%s needs a value: %s", option->name, option->value);
        value = option->implied ? option->implied : *parser->next++;
    }
    return store(option, (char *)values + option->offset, value ? value : "", error);
}

static bool parse_option(struct parser *parser, const char *word, struct error *error)
{
    AUTO_STRING_LIST known = {0};
    bool is_long = word[1] == '-';
    AUTO_FREE char *name = xstrndup(word + 1 + is_long, strcspn(word + 1 + is_long, "="));
    const char *equals = strchr(word, '=');
    const char *value = is_long ? (equals ? equals + 1 : NULL) : (word[2] ? word + 2 : NULL);
    string_list_add(&known, "help");
    string_list_add(&known, "version");
    for (const struct option_group *group = parser->line->groups; group->options; group++) {
        for (const struct option *option = group->options; option->name; option++) {
            if (is_long ? strcmp(option->name, name) == 0 : option->letter == word[1])
                return apply(parser, option, group->values, value, error);
            string_list_add(&known, option->name);
        }
    }
    const char *nearest = strlen(name) > 2 ? text_nearest(name, &known) : NULL;
    if (nearest)
        return error_set(error, "unknown option %s; did you mean --%s?", word, nearest);
    return error_set(error, "unknown option %s; see --help (a suite's own options go after --)",
                     word);
}

static void print_help(const struct command_line *line)
{
    fputs(line->usage, stdout);
    for (const struct option_group *group = line->groups; group->options; group++) {
        if (group->title)
            printf("\n%s:\n", group->title);
        for (const struct option *option = group->options; option->name; option++) {
            AUTO_BUFFER form = {0};
            if (option->letter)
                buffer_format(&form, "-%c, ", option->letter);
            buffer_format(&form, "--%s", option->name);
            if (option->value)
                buffer_format(&form, option->implied ? "[=%s]" : " %s", option->value);
            printf("  %-24s %s\n", form.data, option->help);
        }
    }
    puts("\nCommands, each with its own --help:");
    for (const struct command *command = commands; command->name; command++)
        printf("  %-24s %s\n", command->name, command->summary);
}

bool command_line_parse(struct command_line *line, int argc, char **argv, int *status)
{
    struct parser parser = {line, argv, argv + argc};
    struct error error;
    *status = EXIT_GREEN;
    while (parser.next < parser.end) {
        const char *word = *parser.next++;
        if (strcmp(word, "--") == 0) {
            while (parser.next < parser.end)
                string_list_add(&line->after_dashes, *parser.next++);
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(line);
            return false;
        } else if (strcmp(word, "--version") == 0) {
            puts(PACKAGE_STRING);
            return false;
        } else if (word[0] != '-' || word[1] == '\0') {
            string_list_add(&line->operands, word);
        } else if (!parse_option(&parser, word, &error)) {
            *status = command_fail(&error);
            return false;
        }
    }
    return true;
}

void command_line_release(struct command_line *line)
{
    for (const struct option_group *group = line->groups; group->options; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option->type == OPTION_LIST)
                string_list_release((struct string_list *)((char *)group->values + option->offset));
    string_list_release(&line->operands);
    string_list_release(&line->after_dashes);
}
