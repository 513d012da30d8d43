#include "discover/automake/launcher.h"

#include "base/text.h"
#include "discover/outer_runner.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

struct recipe {
    const struct make_view *view;
    const struct member *member;
    const char *path, *redirection;
    char *environment, *compiler, *driver;
};

static char *joined(const char *first, const char *second, const char *third)
{
    return xformat("%s%s%s%s%s", first, *first && *second ? " " : "", second,
                   (*first || *second) && *third ? " " : "", third);
}

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

/* Whether the code ends with variables and redirections alone, and not with a program that is to
 * run the test. */
static bool only_prepares(const char *code)
{
    return matches(code,
                   "(^|;|&&)([[:space:]]*([[:alpha:]_][[:alnum:]_]*=|[0-9]?[<>]&?)"
                   "([^][:space:]'\"`\\;&|<>()[]|[][]|\\\\.|'[^']*'|\"([^\"\\]|\\\\.)*\"|`[^`]*`|"
                   "\\$\\([^)]*\\))*)*[[:space:]]*$");
}

static void set_variable(struct buffer *script, const char *name, const char *value)
{
    AUTO_BUFFER word = {0};
    text_add_shell_word(&word, value);
    buffer_format(script, "%s=%s; ", name, word.data);
}

/* The code may use the shell variables of Automake's own recipe. The script's $0 is the test's
 * path, which the test's command line starts with unless a tool runs it. */
static void start_script(const struct recipe *recipe, struct buffer *script)
{
    const struct member *member = recipe->member;
    set_variable(script, "p", member->name);
    set_variable(script, "b", member->stem);
    set_variable(script, "tst", member->invocation);
    buffer_add_text(script, "f=$p; log=$b.log; dir=${tst%\"$f\"}; "
                            "[ \"$1\" != \"$0\" ] || { shift; set -- \"$tst\" \"$@\"; }\n");
}

static void add_script(const struct recipe *recipe, struct buffer *script,
                       struct string_list *words)
{
    const char *shell = make_value(recipe->view, "SHELL");
    make_add_words(words, *shell ? shell : "/bin/sh");
    string_list_add(words, "-c");
    string_list_add_owned(words, buffer_detach(script));
    string_list_add(words, recipe->path);
}

/* Bash's exec alone would give a script its absolute path as $0. */
const char *launcher_exec_for(const char *invocation)
{
    return strchr(invocation, '=') ? "exec" : "exec /usr/bin/env";
}

static void launch_directly(const struct recipe *recipe, struct string_list *words)
{
    struct buffer script = {0};
    bool may_replace_shell = only_prepares(recipe->environment) && !strchr(recipe->compiler, '=');
    const char *exec = launcher_exec_for(recipe->member->invocation);
    start_script(recipe, &script);
    buffer_format(&script, "%s %s %s \"$@\" %s", recipe->environment, may_replace_shell ? exec : "",
                  recipe->compiler, recipe->redirection);
    add_script(recipe, &script, words);
}

/* adapter/trs/ reads what this prints. */
static void launch_through_driver(const struct recipe *recipe, const char *flags,
                                  struct string_list *words)
{
    struct buffer script = {0};
    start_script(recipe, &script);
    buffer_format(&script,
                  "harness_logs=$(mktemp -d) && : >\"$harness_logs/log\" || exit\n"
                  "trap 'cat \"$harness_logs/log\" >&2; rm -rf \"$harness_logs\"' EXIT\n"
                  "trap exit TERM\n"
                  "(%s %s --test-name \"$f\" --log-file \"$harness_logs/log\" "
                  "--trs-file \"$harness_logs/trs\" --color-tests no --enable-hard-errors %s "
                  "--expect-failure %s %s -- %s \"$@\" %s\n) && sed -n /:test-result:/p "
                  "\"$harness_logs/trs\"",
                  recipe->environment, recipe->driver,
                  *make_value(recipe->view, "DISABLE_HARD_ERRORS") ? "no" : "yes",
                  recipe->member->is_expected_to_fail ? "yes" : "no", flags, recipe->compiler,
                  recipe->redirection);
    add_script(recipe, &script, words);
}

/* harness judges a test as Automake's own driver does, and as it would itself as the driver. */
static bool is_plain_driver(const struct recipe *recipe, const char *flags)
{
    return !*recipe->driver || (text_ends_with(recipe->driver, "/test-driver") && !*flags) ||
           matches(recipe->driver, "^([^[:space:]]*/)?harness([[:space:]]|$)");
}

static void follow_recipe(const struct recipe *recipe, const char *flags, struct build_test *test)
{
    test->runs_whole = *recipe->compiler || !only_prepares(recipe->environment) ||
                       code_steers_framework(recipe->environment);
    launch_directly(recipe, &test->launcher);
    if (is_plain_driver(recipe, flags)) {
        if (recipe->member->is_expected_to_fail)
            test->settings.expected_failure = xstrdup("XFAIL_TESTS");
        return;
    }
    test->protocol = adapter_for_protocol("trs");
    test->runs_whole |= recipe->member->is_expected_to_fail ||
                        !text_ends_with(recipe->driver, "/tap-driver.sh") ||
                        !matches(flags, "^([[:space:]]*--(no-)?(comments|merge))*$");
    launch_through_driver(recipe, flags, &test->whole_launcher);
}

void launcher_make(const struct make_view *view, const struct member *member,
                   struct build_test *test)
{
    /* The serial harness has no logs, and knows none of the newer variables. */
    bool has_logs = *make_value(view, "TEST_SUITE_LOG");
    const char *prefix = has_logs ? member->prefix : "none ";
    AUTO_FREE char *environment = joined(has_logs ? make_value(view, "AM_TESTS_ENVIRONMENT") : "",
                                         make_value(view, "TESTS_ENVIRONMENT"), "");
    AUTO_FREE char *compiler =
        joined(make_value(view, "%sLOG_COMPILER", prefix),
               make_value(view, "AM_%sLOG_FLAGS", prefix), make_value(view, "%sLOG_FLAGS", prefix));
    AUTO_FREE char *driver = xstrdup(make_value(view, "%sLOG_DRIVER", prefix));
    AUTO_FREE char *flags = joined(make_value(view, "AM_%sLOG_DRIVER_FLAGS", prefix),
                                   make_value(view, "%sLOG_DRIVER_FLAGS", prefix), "");
    test->rules.has_no_hard_errors = !has_logs || *make_value(view, "DISABLE_HARD_ERRORS");
    follow_recipe(&(struct recipe){view, member, test->path,
                                   make_value(view, "AM_TESTS_FD_REDIRECT"), environment, compiler,
                                   driver},
                  flags, test);
}
