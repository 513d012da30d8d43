/* Programs that speak TAP: *.t scripts, bats files, and cmocka suites that run whole. Each is one
 * test, with its test points inside. */
#include "adapter/adapter.h"
#include "adapter/cmocka/cmocka.h"
#include "adapter/plain/plain.h"
#include "adapter/tap/meson_reader.h"
#include "adapter/tap/prove_reader.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/text_file.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static void look_for_perl(void *context, const char *line, int64_t offset)
{
    (void)offset;
    bool *is_perl = context;
    *is_perl |= (text_starts_with(line, "use ") || text_starts_with(line, "require ")) &&
                (strstr(line, "Test") || strstr(line, "strict") || strstr(line, "warnings"));
}

/* prove runs its own Perl, wherever the "#!" line says that Perl is. Perl reads the switches of
 * that line by itself, except for those of taint mode. */
static void add_interpreter(const char *head, struct program *program)
{
    struct string_list *words = &program->found.interpreter;
    AUTO_FREE char *line = xstrndup(head + strlen("#!"), strcspn(head, "\r\n") - strlen("#!"));
    bool is_perl = false;
    char *rest;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (!is_perl && fnmatch("perl?(5*)", path_name(word), FNM_EXTMATCH) == 0) {
            is_perl = true;
            string_list_release(words);
            string_list_add(words, "perl");
        } else if (!is_perl) {
            string_list_add(words, word);
        } else if (fnmatch("-*([wWXsl])[Tt]*", word, FNM_EXTMATCH) == 0) {
            string_list_format(words, "-%c", *strpbrk(word, "Tt"));
        }
    }
}

/* Other tools also use the ending .t, so a file that is not named must look like a program. */
static bool recognise_dot_t(const struct candidate *file, struct program *program)
{
    const char *head = text_after_byte_order_mark(file->head);
    bool is_perl = file->named;
    if (file->is_program)
        return file->executable;
    if (text_starts_with(head, "#!")) {
        add_interpreter(head, program);
        return true;
    }
    file_each_line(file->fd, look_for_perl, &is_perl);
    if (is_perl)
        string_list_add(&program->found.interpreter, "perl");
    return is_perl;
}

static bool recognise(const struct candidate *file, struct program *program)
{
    if (cmocka_is_used_by(file)) {
        program->found.variant = VARIANT_CMOCKA;
        return true;
    }
    if (text_ends_with(file->path, ".bats")) {
        string_list_add(&program->found.interpreter, "bats");
        string_list_add(&program->found.interpreter, "--tap");
        return true;
    }
    return text_ends_with(file->path, ".t") && recognise_dot_t(file, program);
}

static enum tap_dialect dialect_of(const struct program *program)
{
    if (program->declared.convention == CONVENTION_MESON)
        return TAP_MESON;
    if (program->found.variant == VARIANT_CMOCKA)
        return TAP_GROUPS;
    return text_ends_with(program->found.path, ".t") ? TAP_PROVE : TAP_STANDARD;
}

/* The value that the job's settings give a variable, or else `otherwise`. */
static const char *setting_of(const struct job *job, const char *name, const char *otherwise)
{
    const struct string_list *environment = &job->settings->environment;
    for (size_t i = environment->count; i-- > 0;) {
        const char *rest = text_after(environment->items[i], name);
        if (rest && (*rest == '=' || !*rest))
            return *rest ? rest + 1 : NULL;
    }
    return otherwise;
}

static void add_switches(const struct job *job, const char *variable, const char *separators,
                         const char *lead, struct string_list *arguments)
{
    AUTO_FREE char *value = xstrdup_optional(setting_of(job, variable, getenv(variable)));
    for (char *rest = value, *word; (word = strsep(&rest, separators));)
        if (*word)
            string_list_format(arguments, "%s%s", lead, word);
}

/* Perl ignores its variables in taint mode, so prove turns them into switches. */
static bool make_command(const struct job *job, struct string_list *arguments)
{
    const struct string_list *interpreter = &job->program->found.interpreter;
    string_list_add_all(arguments, interpreter);
    if (interpreter->count > 1 && strcmp(interpreter->items[0], "perl") == 0) {
        add_switches(job, "PERL5LIB", ":", "-I", arguments);
        add_switches(job, "PERL5OPT", " \t", "", arguments);
    }
    string_list_add(arguments, job->program->found.path);
    string_list_add_all(arguments, &job->settings->arguments);
    return true;
}

static void make_request(const struct job *job, struct request *request)
{
    static const char *const of_prove[][2] = {
        {"HARNESS_ACTIVE", "1"}, {"HARNESS_VERSION", "3.44"}, {"TAP_VERSION", "13"}};
    const struct program *program = job->program;
    make_command(job, &request->arguments);
    if (program->found.variant == VARIANT_CMOCKA)
        string_list_add(&request->environment, "CMOCKA_MESSAGE_OUTPUT=TAP");
    if (dialect_of(program) != TAP_PROVE || program->declared.convention == CONVENTION_CTEST)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(of_prove); i++) {
        const char *value = setting_of(job, of_prove[i][0], of_prove[i][1]);
        if (value)
            string_list_format(&request->environment, "%s=%s", of_prove[i][0], value);
    }
}

static void read_line(void *context, const char *line, int64_t offset)
{
    (void)offset;
    tap_parser_read_line(context, line);
}

static void read_line_as_meson(void *context, const char *line, int64_t offset)
{
    (void)offset;
    meson_reader_read_line(context, line);
}

static void read_line_as_prove(void *context, const char *line, int64_t offset)
{
    (void)offset;
    prove_reader_read_line(context, line);
}

static void parse(struct program *program, int fd, struct tap_parser *parser)
{
    if (parser->dialect == TAP_MESON) {
        struct meson_reader reader = {parser, program->declared.rules.tap.needs_order};
        file_each_line(fd, read_line_as_meson, &reader);
        meson_reader_finish(&reader);
    } else if (parser->dialect == TAP_PROVE) {
        struct prove_reader reader = {parser};
        file_each_line(fd, read_line_as_prove, &reader);
        prove_reader_finish(&reader);
        if (parser->dialect != TAP_PROVE)
            program_add_caveat(program, "it prints TAP version 14 and was judged by that standard, "
                                        "so prove may reject what passed here");
    } else {
        file_each_line(fd, read_line, parser);
    }
}

static void judge_as_meson(const struct verdict_rules *rules, const struct tap_parser *parser,
                           const struct process_end *end, struct completion *completion)
{
    if (end->kind == END_EXITED && end->value != 0 && (parser->failed == 0 || parser->problem)) {
        if (completion->status == STATUS_SKIPPED)
            buffer_release(&completion->message);
        plain_fail_for_exit(end, completion);
    }
    bool excuses_end = parser->failed > 0 && rules->tap.failure_excuses_exit;
    completion->is_hard_error = parser->problem || (!process_end_is_clean(end) && !excuses_end);
}

/* The points count on top of the rules for any program, which may also skip it. */
static void judge_as_program(const struct job *job, const struct evidence *evidence,
                             const struct tap_parser *parser, struct completion *completion)
{
    const struct process_end *end = evidence->end;
    struct completion plain = {0};
    if (job->program->declared.convention != CONVENTION_AUTOMAKE)
        plain_judge(job, evidence, &plain);
    else if (end->kind == END_EXITED && end->value != 0)
        plain_fail_for_exit(end, &plain);
    bool is_explained = parser->failed > 0 && !parser->problem;
    completion->is_hard_error = plain.is_hard_error;
    if (plain.status == STATUS_SKIPPED || (plain.status == STATUS_FAILED && !is_explained)) {
        if (plain.status != completion->status)
            buffer_release(&completion->message);
        completion->status = plain.status;
        buffer_start_line(&completion->message);
        buffer_add_text(&completion->message, buffer_text(&plain.message));
    }
    completion_release(&plain);
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completion)
{
    const struct verdict_rules *rules = &job->program->declared.rules;
    struct tap_parser parser = {.dialect = dialect_of(job->program)};
    if (!plain_begin_verdict(job, evidence, completion))
        return;
    parse(job->program, evidence->stdout_fd, &parser);
    bool looks_like_tap =
        (parser.has_plan && !parser.has_second_plan) || parser.failed > 0 || parser.bailed_out;
    if (rules->tap.is_optional && !looks_like_tap) {
        plain_judge(job, evidence, completion);
        tap_parser_release(&parser);
        return;
    }
    completion->status = tap_parser_finish(&parser, &completion->message);
    if (rules->tap.is_protocol)
        judge_as_meson(rules, &parser, evidence->end, completion);
    else
        judge_as_program(job, evidence, &parser, completion);
    completion->points = parser.points;
    parser.points = (struct point_list){0};
    tap_parser_release(&parser);
}

const struct adapter tap_adapter = {
    .name = "tap",
    .runs_whole = true,
    .reads_standard_output = true,
    .build = {.protocol = "tap"},
    .recognise = recognise,
    .request = make_request,
    .read_run = read_run,
    .native_command = make_command,
};
