#include "fuzz_targets.h"

#include "adapter/adapter.h"
#include "adapter/records.h"
#include "adapter/tap/prove_reader.h"
#include "agent/wire.h"
#include "base/file.h"
#include "base/hash.h"
#include "changes/record_file.h"
#include "discover/config.h"
#include "discover/meson/pickle.h"
#include "model/json.h"
#include "order/log/order_file.h"
#include "store/checkpoint.h"
#include "store/results_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

struct input_file {
    int fd;
    char path[32];
};

static void close_input(struct input_file *file)
{
    close(file->fd);
}

#define AUTO_INPUT CLEANUP(close_input) struct input_file

static struct input_file input_file(const char *bytes, size_t length)
{
    struct input_file file = {.fd = memfd_create("input", 0)};
    if (!file_write_all(file.fd, bytes, length) || lseek(file.fd, 0, SEEK_SET) < 0)
        abort();
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

/* Whatever was read must also be fit to write. */
static void write_result(void *context, const struct result *result)
{
    (void)context;
    json_t *json = result_to_json(result);
    AUTO_FREE char *text = json_dumps(json, 0);
    if (!text)
        abort();
    json_decref(json);
}

static bool judge_tests(struct program *program, const struct adapter *adapter,
                        const struct evidence *evidence, size_t count)
{
    struct job *job = job_new(JOB_TESTS, program);
    struct completion completions[2] = {0};
    bool any_ended = false;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&job->tests, program->listed.tests.items[i]);
    adapter->read_run(job, evidence, completions);
    for (size_t i = 0; i < count; i++) {
        struct result result = {.id = "s::t", .suite = "s", .name = "t"};
        ARRAY_PUSH(&result.attempts, (struct attempt){0});
        any_ended |= completions[i].ended;
        verdict_join(&completions[i], evidence->end, &result.attempts.items[0]);
        write_result(NULL, &result);
        result_release(&result);
        completion_release(&completions[i]);
    }
    job_free(job);
    return any_ended;
}

/* doctest's adapter keeps numbers from its listing, so its tests cannot just be added. */
static void list_two_tests(struct program *program)
{
    static const char listing[] = "<doctest><TestCase name='a.b' skipped='false'/>"
                                  "<TestCase name='a.c' skipped='false'/>"
                                  "<OverallResultsTestCases unskipped='2'/></doctest>";
    struct error error;
    program_forget_listing(program);
    if (!program->adapter->name || strcmp(program->adapter->name, "doctest") != 0) {
        suite_add_test(program_suite(program, NULL), "a.b", NULL);
        suite_add_test(program_suite(program, NULL), "a.c", NULL);
        return;
    }
    AUTO_INPUT file = input_file(listing, strlen(listing));
    struct evidence evidence = {.end = &(struct process_end){END_EXITED, 0},
                                .report_path = file.path,
                                .output_fd = file.fd};
    if (!program->adapter->read_listing(&(struct job){JOB_LIST, program}, &evidence, &error))
        abort();
}

/* The same evidence serves as a listing, and as a run of one test and of two. */
static bool read_evidence(const struct adapter *adapter, unsigned variant,
                          const struct evidence *evidence)
{
    struct error error;
    struct program *program = program_new("/", "/suite");
    program->adapter = adapter;
    program->found.variant = variant;
    bool accepted = adapter->read_listing(&(struct job){JOB_LIST, program}, evidence, &error);
    list_two_tests(program);
    accepted |= judge_tests(program, adapter, evidence, 1);
    accepted |= judge_tests(program, adapter, evidence, 2);
    program_free(program);
    return accepted;
}

static bool fuzz_adapter(const char *bytes, size_t length)
{
    static const struct {
        const char *name;
        unsigned variant;
    } kinds[] = {{"gtest", 0}, {"catch2", 2}, {"catch2", 3}, {"doctest", 0}};
    AUTO_INPUT file = input_file(bytes, length);
    struct evidence evidence = {.end = &(struct process_end){END_EXITED, 0},
                                .report_path = file.path,
                                .output_fd = file.fd};
    bool accepted = false;
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
            if (strcmp((*adapter)->name, kinds[i].name) == 0)
                accepted |= read_evidence(*adapter, kinds[i].variant, &evidence);
    return accepted;
}

static bool fuzz_records(const char *bytes, size_t length)
{
    static const struct adapter adapter = {.read_listing = records_read_listing,
                                           .read_run = records_read_run};
    struct evidence evidence = {.end = &(struct process_end){END_EXITED, 0}};
    struct wire_message message;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0)
        abort();
    if (send(ends[0], bytes, length, MSG_DONTWAIT) > 0 &&
        wire_receive(ends[1], &message, NULL) > 0 && strlen(message.text) >= sizeof message.text)
        abort();
    close(ends[0]);
    close(ends[1]);
    buffer_add(&evidence.records, bytes, length);
    bool accepted = read_evidence(&adapter, 0, &evidence);
    buffer_release(&evidence.records);
    return accepted;
}

static void read_tap_line(void *reader, const char *line, int64_t offset)
{
    (void)offset;
    prove_reader_read_line(reader, line); /* It passes on the lines of any other dialect. */
}

static bool fuzz_tap(const char *bytes, size_t length)
{
    AUTO_INPUT file = input_file(bytes, length);
    bool accepted = false;
    for (int dialect = TAP_STANDARD; dialect <= TAP_MESON; dialect++) {
        struct tap_parser parser = {.dialect = (enum tap_dialect)dialect};
        AUTO_BUFFER message = {0};
        struct prove_reader reader = {&parser};
        file_each_line(file.fd, read_tap_line, &reader);
        prove_reader_finish(&reader);
        accepted |= tap_parser_finish(&parser, &message) == STATUS_PASSED;
        tap_parser_release(&parser);
    }
    return accepted;
}

static bool fuzz_results(const char *bytes, size_t length)
{
    AUTO_INPUT file = input_file(bytes, length);
    struct results_ending ending;
    struct error error;
    return results_read(file.path, &(struct results_visitor){.test = write_result}, NULL, &ending,
                        &error);
}

static bool fuzz_config(const char *bytes, size_t length)
{
    AUTO_INPUT file = input_file(bytes, length);
    struct config config = {0};
    struct rules rules = {0};
    struct error error;
    bool accepted = config_read(file.path, &config, &rules, &error);
    config_release(&config);
    rules_release(&rules);
    return accepted;
}

static bool fuzz_pickle(const char *bytes, size_t length)
{
    struct pickle pickle = {0};
    bool accepted = pickle_read(&pickle, bytes, length);
    pickle_release(&pickle);
    return accepted;
}

/* The last test of each pair is the one that the kept inputs are about. */
static struct program *program_to_bisect(void)
{
    static const char *const keys[] = {"a.b", "a.c", "tests/test_a.py::test_b",
                                       "tests/test_a.py::TestA::test_c[x y]"};
    struct program *program = program_new("/", "/suite");
    program->adapter = adapter_named("pytest");
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        suite_add_test(program_suite(program, NULL), keys[i], NULL);
    return program;
}

static void check_order(const struct order *order, const struct test_list *tests)
{
    for (size_t i = 0; i < order->count; i++)
        if (order->items[i] >= tests->count || order_find(order, order->items[i]) != i)
            abort();
}

static bool fuzz_order(const char *bytes, size_t length)
{
    AUTO_INPUT input = input_file(bytes, length);
    struct program *program = program_to_bisect();
    struct order_file file = {0};
    struct error error;
    bool accepted = false;
    if (!order_file_load(&file, input.path, &error))
        abort();
    for (size_t test = 1; test < program->listed.tests.count; test += 2) {
        struct logged_order logged;
        bool is_read = order_file_read(&file, &program->listed.tests, test, false, &logged, &error);
        check_order(&logged.order, &program->listed.tests);
        if (is_read && order_find(&logged.order, test) == logged.order.count)
            abort();
        accepted |= is_read;
        order_release(&logged.order);
    }
    order_file_release(&file);
    program_free(program);
    return accepted;
}

static bool fuzz_checkpoint(const char *bytes, size_t length)
{
    AUTO_INPUT file = input_file(bytes, length);
    AUTO_ORDER suspects = {0};
    struct program *program = program_to_bisect();
    struct checkpoint checkpoint = {.tests = &program->listed.tests, .path = file.path};
    bool accepted = checkpoint_load(&checkpoint, &suspects) == CHECKPOINT_LOADED;
    check_order(&suspects, &program->listed.tests);
    program_free(program);
    return accepted;
}

/* The input is a record without its first line, whose digest would refuse nearly all of them. */
static bool fuzz_uses(const char *bytes, size_t length)
{
    CLEANUP(knowledge_release) struct knowledge knowledge = {.world = {"/"}};
    CLEANUP(record_release) struct record record = {0};
    AUTO_BUFFER file = {0};
    buffer_format(&file, "{\"format\": 1, \"kind\": \"uses\", \"digest\": \"%016" PRIx64 "\"}\n",
                  hash_bytes(bytes, length, 0));
    buffer_add(&file, bytes, length);
    if (record_file_parse(&file, &knowledge, &record) != RECORD_IS_READ)
        return false;
    buffer_set_length(&file, 0);
    record_file_print(&record, &knowledge, &file);
    record_release(&record);
    if (record_file_parse(&file, &knowledge, &record) != RECORD_IS_READ)
        abort();
    return true;
}

const struct fuzz_target fuzz_targets[] = {
    {"adapter", fuzz_adapter}, {"checkpoint", fuzz_checkpoint},
    {"config", fuzz_config},   {"order", fuzz_order},
    {"pickle", fuzz_pickle},   {"records", fuzz_records},
    {"results", fuzz_results}, {"tap", fuzz_tap},
    {"uses", fuzz_uses},       {NULL, NULL},
};
