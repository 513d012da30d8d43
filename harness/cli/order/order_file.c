#include "cli/order/order_file.h"

#include "base/file.h"
#include "base/text.h"
#include "base/xml.h"
#include "cli/order/order_log.h"
#include "model/json.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_FILE_BYTES ((size_t)4 << 30)

struct junit_reading {
    struct order_log *log;
    char *group;
    size_t current; /* Its mention's number from 1, or 0. */
};

/* Each framework splits a name between the attributes in its own way. */
static void read_junit_case(struct junit_reading *reading, const struct xml_element *element)
{
    AUTO_FREE char *name = xml_attribute(element, "name");
    AUTO_FREE char *class = xml_attribute(element, "classname");
    AUTO_STRING_LIST spellings = {0};
    reading->current = 0;
    if (!name || xml_attribute_is(element, "status", "notrun"))
        return;
    for (const char *part = class; part && *part; part += strcspn(part, "."), part += *part == '.')
        string_list_add_owned(&spellings, xformat("%s.%s", part, name));
    string_list_add_owned(&spellings, xformat("%s::%s", class ? class : "", name));
    string_list_add_owned(&spellings, xformat("%s/%s", reading->group ? reading->group : "", name));
    string_list_add(&spellings, name);
    for (char *section; (section = strrchr(name, '/'));) { /* Catch2's and doctest's. */
        *section = '\0';
        string_list_add(&spellings, name);
    }
    size_t i = 0;
    while (i + 1 < spellings.count && !order_log_knows(reading->log, spellings.items[i]))
        i++;
    if (order_log_add(reading->log, spellings.items[i]))
        reading->current = reading->log->count;
}

static void read_seed(struct order_log *log, const struct xml_element *element,
                      const char *attribute)
{
    AUTO_FREE char *seed = xml_attribute(element, attribute);
    if (seed)
        log->seed = (uint32_t)strtoul(seed, NULL, 10);
}

static void read_junit_element(void *context, const struct xml_element *element)
{
    struct junit_reading *reading = context;
    const char *name = element->name;
    if (strcmp(name, "testsuites") == 0) {
        read_seed(reading->log, element, "random_seed");
    } else if (strcmp(name, "property") == 0 && xml_attribute_is(element, "name", "random-seed")) {
        read_seed(reading->log, element, "value");
        reading->log->seed_may_be_idle = true;
    } else if (strcmp(name, "testsuite") == 0) {
        free(reading->group);
        reading->group = xml_attribute(element, "name");
    } else if (strcmp(name, "testcase") == 0) {
        read_junit_case(reading, element);
    } else if (reading->current && (strcmp(name, "failure") == 0 || strcmp(name, "error") == 0)) {
        reading->log->items[reading->current - 1].failed = true;
    }
}

/* A report that a crash cut short is right as far as it goes. */
static bool read_junit(const char *path, struct order_log *log, struct error *error)
{
    static const struct xml_visitor visitor = {.open = read_junit_element};
    struct junit_reading reading = {.log = log};
    bool is_whole = xml_read(path, &visitor, &reading, error);
    free(reading.group);
    return is_whole || log->count > 0;
}

static const char *text_field(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_int_t number_field(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* A run's seed is the framework's own only for a suite that ran in one process. */
static void read_result(const json_t *document, const struct map *shared_suites, const json_t *test,
                        struct order_log *log)
{
    enum status status;
    if (!status_parse(text_field(test, "status"), &status) || status == STATUS_NOT_RUN)
        return;
    log->process = (unsigned)number_field(test, "run");
    const json_t *run = json_array_get(json_object_get(document, "runs"), log->process);
    log->seed =
        map_get(shared_suites, text_field(test, "suite")) ? (uint32_t)number_field(run, "seed") : 0;
    const char *id = text_field(test, "id");
    /* Under another root, the ids differ. */
    bool goes_by_name =
        !order_log_knows(log, id) && json_array_size(json_object_get(document, "suites")) == 1;
    struct mention *mention = order_log_add(log, goes_by_name ? text_field(test, "name") : id);
    if (!mention)
        return;
    mention->failed = status_is_failure(status) || status == STATUS_FLAKY;
    mention->start_us = number_field(test, "start_us") + 1;
}

static int compare_starts(const void *left, const void *right)
{
    const struct mention *a = left, *b = right;
    if (a->start_us != b->start_us)
        return a->start_us > b->start_us ? 1 : -1;
    return (a->test > b->test) - (a->test < b->test);
}

static bool read_results(const char *path, const json_t *document, struct order_log *log,
                         struct error *error)
{
    const json_t *suites = json_object_get(document, "suites");
    const json_t *tests = json_object_get(document, "tests");
    AUTO_MAP shared_suites = {0};
    if (strcmp(text_field(document, "kind"), "results") != 0)
        return error_set(error, "%s is JSON, but not the results of a harness run", path);
    if (number_field(document, "format") > JSON_FORMAT)
        return error_set(error, "%s has format %lld, which needs a newer harness", path,
                         number_field(document, "format"));
    for (size_t i = 0; i < json_array_size(suites); i++) {
        json_t *suite = json_array_get(suites, i);
        if (strcmp(text_field(suite, "isolate"), "none") == 0)
            map_put(&shared_suites, text_field(suite, "suite"), suite);
    }
    for (size_t i = 0; i < json_array_size(tests); i++)
        read_result(document, &shared_suites, json_array_get(tests, i), log);
    ARRAY_SORT(log, compare_starts);
    return true;
}

static bool read_log(const char *path, struct order_log *log, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!file_read_text(path, LARGEST_FILE_BYTES, &text, error))
        return false;
    for (size_t i = 0; i < text.length; i++) /* A test may have printed one. */
        if (text.data[i] == '\0')
            text.data[i] = ' ';
    const char *start = buffer_text(&text) + strspn(buffer_text(&text), " \t\n");
    if (text_starts_with(start, "<?xml") || text_starts_with(start, "<testsuite"))
        return read_junit(path, log, error);
    if (*start != '{') {
        order_log_read_text(log, start);
        return true;
    }
    json_error_t fault;
    json_t *document = json_loads(start, 0, &fault);
    if (!document)
        return error_set(error, "%s:%d: %s", path, fault.line, fault.text);
    bool is_read = read_results(path, document, log, error);
    json_decref(document);
    return is_read;
}

/* The test's first failure, else its last mention. */
static const struct mention *find_mention(const struct order_log *log, size_t test)
{
    const struct mention *found = NULL;
    for (size_t i = 0; i < log->count && !(found && found->failed); i++)
        if (log->items[i].test == test)
            found = &log->items[i];
    return found;
}

static void extract(const struct order_log *log, const struct mention *own, bool whole_run,
                    struct order *order)
{
    AUTO_FREE bool *is_taken = xcalloc(log->tests->count, sizeof *is_taken);
    for (size_t i = 0; i < log->count; i++) {
        const struct mention *mention = &log->items[i];
        if (is_taken[mention->test] || (!whole_run && mention->process != own->process))
            continue;
        is_taken[mention->test] = true;
        ARRAY_PUSH(order, mention->test);
    }
    order->seed = log->seed_may_be_idle && order_is_declared(order) ? 0 : own->seed;
}

bool order_file_read(const char *path, const struct test_list *tests, size_t test, bool whole_run,
                     struct logged_order *out, struct error *error)
{
    struct order_log log;
    order_log_open(&log, tests, tests->items[test]->suite->program);
    bool is_read = read_log(path, &log, error);
    const struct mention *own = is_read ? find_mention(&log, test) : NULL;
    *out = (struct logged_order){.unknown = log.unknown};
    if (own)
        extract(&log, own, whole_run, &out->order);
    else if (is_read && log.count == 0)
        is_read = error_set(error,
                            "%s names no test of this suite; --from takes harness results, JUnit "
                            "XML, the output of GoogleTest or `pytest -v`, or one name per line",
                            path);
    else if (is_read)
        is_read = error_set(error, "%s does not mention %s", path, tests->items[test]->name);
    order_log_release(&log);
    return is_read;
}
