#include "adapter/adapter.h"
#include "cli/command_line.h"
#include "model/json.h"

#include <criterion/criterion.h>
#include <string.h>

static struct command_line line;
static struct error error;

/* The words are split at blanks. */
static bool parse(enum command command, const char *words)
{
    static char text[200];
    char *argv[20] = {"harness"}, *rest = text;
    int argc = 1;
    snprintf(text, sizeof text, "%s", words);
    while ((argv[argc] = strsep(&rest, " ")))
        argc++;
    command_line_release(&line);
    line = (struct command_line){command};

    return command_line_parse(&line, argc, argv, &error);
}

Test(options, stand_anywhere_before_the_dashes)
{
    cr_assert(parse(COMMAND_RUN, "a -j3 --filter=-x - --filter -y --fail-fast b -- -j9 --"));
    const struct options *options = &line.options;
    cr_expect_eq(options->runner.slots, 3);
    cr_expect_eq(options->fail_fast, 1);
    cr_expect(
        string_list_equal(&options->operands, &(struct string_list){(char *[]){"a", "-", "b"}, 3}));
    cr_expect(string_list_equal(&options->selection.filters,
                                &(struct string_list){(char *[]){"-x", "-y"}, 2}));
    cr_expect(string_list_equal(&options->settings.arguments,
                                &(struct string_list){(char *[]){"-j9", "--"}, 2}));
}

Test(options, mistakes_are_named)
{
    static const char *const cases[][2] = {
        {"--filt x", "unknown option --filt; did you mean --filter?"},
        {"--fail", "unknown option --fail; did you mean --failed?"},
        {"--budget 3", "unknown option --budget; see --help (a suite's own options go after --)"},
        {"--=x", "unknown option --=x; see --help (a suite's own options go after --)"},
        {"-Z x", "unknown option -Z; see --help (a suite's own options go after --)"},
        {"-j", "--jobs needs a value: N"},
        {"--json -- x", "--json needs a value: FILE"},
        {"--verbose=1", "--verbose takes no value"},
        {"--retries 1001", "--retries takes a whole number from 0 to 1000, not '1001'"},
        {"--isolate spoon", "--isolate takes fork, exec or none, not 'spoon'"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        cr_assert_not(parse(COMMAND_RUN, cases[i][0]), "%s", cases[i][0]);
        cr_expect_str_eq(error.message, cases[i][1]);
    }
}

Test(options, a_setting_given_as_zero_still_outranks_the_configuration)
{
    struct settings settings = {.isolate = ISOLATE_NONE, .retries = 2, .slots = 3};
    cr_assert(parse(COMMAND_RUN, "--isolate exec --retries 0 --isolate fork"));
    settings_apply(&settings, &line.options.settings);
    cr_expect(settings.isolate == ISOLATE_FORK && settings.retries == 0 && settings.slots == 3);
}

Test(options, no_command_has_two_of_one_name)
{
    for (unsigned command = COMMAND_RUN; command <= COMMAND_OP; command *= 2) {
        cr_assert(parse(command, "x"));
        for (size_t i = 0; i < line.names.count; i++)
            cr_expect(!*line.names.items[i] ||
                          !string_list_has(&(struct string_list){line.names.items, i},
                                           line.names.items[i]),
                      "--%s", line.names.items[i]);
    }
}

static json_t *schema_properties(json_t *schema, const char *array)
{
    json_t *properties = NULL;
    cr_assert_eq(json_unpack(schema, "{s{s{s{so}}}}", "properties", array, "items", "properties",
                             &properties),
                 0);
    return properties;
}

Test(options, the_schema_has_every_setting_and_framework)
{
    json_t *schema = json_load_file(SOURCE_DIR "/docs/schemas/harness.schema.json", 0, NULL);
    json_t *suite = schema_properties(schema, "suites"), *rule = schema_properties(schema, "rules");
    AUTO_STRING_LIST frameworks = {0};
    for (const struct option_row *row = setting_rows; row < setting_rows + setting_count; row++)
        cr_expect(!row->name ||
                      (json_object_get(suite, row->name) && json_object_get(rule, row->name)),
                  "%s", row->name);
    json_add_strings(&frameworks, json_object_get(json_object_get(suite, "framework"), "enum"));
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        cr_expect(string_list_has(&frameworks, (*adapter)->name), "%s", (*adapter)->name);
    json_decref(schema);
}

Test(options, bisect_takes_each_option_that_a_hunt_repeats_in_its_commands)
{
    struct option_list hunt = options_of(COMMAND_HUNT);
    for (const struct option_row *row = hunt.items; row < hunt.items + hunt.count; row++)
        cr_expect(!row->name || row->rerun != RERUN_ALWAYS || row->commands & COMMAND_BISECT, "%s",
                  row->name);
    free(hunt.items);
}
