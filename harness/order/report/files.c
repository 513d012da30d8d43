#include "order/report/files.h"

#include "base/command.h"
#include "base/text.h"
#include "model/json.h"
#include "order/report/wording.h"
#include "report/page.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

extern const char page_findings_css[], page_findings_html[], page_findings_js[];

struct judged_findings {
    const struct findings *findings;
    const char *problem; /* NULL, or why there may be more to find. */
};

static void write_json(const void *content, FILE *stream)
{
    json_t *json = findings_to_json(((const struct judged_findings *)content)->findings);
    json_dumpf(json, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(json);
}

static void add_text_line(void *out, const char *label, const char *text)
{
    buffer_format(out, "\n%-13s %s", label, text);
}

static void add_case(struct results *results, const char *id, enum status status,
                     const char *message)
{
    const char *name = text_after_mark(id, "::");
    AUTO_FREE char *suite = name ? xstrndup(id, (size_t)(name - id) - strlen("::")) : xstrdup(id);
    struct attempt attempt = {status, .message = (char *)message};
    results_add(results, &(struct result){id, suite, name ? name : id, NULL, status,
                                          .attempts = {&attempt, 1}});
}

/* Each finding is a failed test. One more case stands for the search, since some readers refuse a
 * report without any. */
static void write_junit(const void *content, FILE *stream)
{
    const struct judged_findings *judged = content;
    const struct findings *findings = judged->findings;
    CLEANUP(results_release) struct results results = {.complete = true};
    AUTO_STRING_LIST remarks = {0};
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        AUTO_BUFFER message = {0};
        buffer_add_text(&message, wording_verdict(finding) + 1);
        wording_add_culprits(NULL, finding, &message);
        wording_each_line(NULL, &(struct finding_group){&finding, 1}, SIZE_MAX, add_text_line,
                          &message);
        add_case(&results, finding->test, STATUS_FAILED, message.data);
    }
    if (!judged->problem)
        add_case(&results, "(run)::the search for order dependence", STATUS_PASSED, NULL);
    for (size_t i = 0; i < findings->errors.count; i++)
        results_add_error(&results, findings->errors.items[i].suite,
                          findings->errors.items[i].message);
    wording_add_remarks(NULL, findings, &remarks);
    for (size_t i = 0; i < remarks.count; i++) {
        const char *note = text_after(remarks.items[i], "note: ");
        results_add_note(&results, note ? note : remarks.items[i]);
    }
    results_sort(&results);
    junit_report_write(&(struct report){&results, &remarks, judged->problem}, stream);
}

static json_t *printable_to_json(const char *text)
{
    AUTO_BUFFER printable = {0};
    text_add_printable(&printable, text);
    return json_of_text(buffer_text(&printable));
}

static void add_json_line(void *lines, const char *label, const char *text)
{
    json_array_append_new(lines, json_pack("[so]", label, printable_to_json(text)));
}

static json_t *group_to_json(const struct findings *findings, unsigned number)
{
    struct finding_group group = findings_group(findings, number, 0);
    const struct finding *first = group.items[0];
    json_t *lines = json_array();
    AUTO_BUFFER culprits = {0};
    wording_add_culprits(NULL, first, &culprits);
    wording_each_line(NULL, &group, SIZE_MAX, add_json_line, lines);
    free(group.items);
    return json_pack("{ss so ss so so}", "kind", finding_kind_name(first->kind), "test",
                     printable_to_json(first->test), "verdict", wording_verdict(first), "culprits",
                     printable_to_json(buffer_text(&culprits)), "lines", lines);
}

static void write_page(const void *content, FILE *stream)
{
    const struct judged_findings *judged = content;
    const struct findings *findings = judged->findings;
    json_t *groups = json_array(), *notices = json_array();
    AUTO_STRING_LIST remarks = {0};
    AUTO_BUFFER title = {0};
    wording_add_count(findings, &title);
    if (judged->problem)
        buffer_format(&title, "; %s", judged->problem);
    for (size_t i = 0; i < findings->errors.count; i++)
        string_list_format(&remarks, "%s: %s", findings->errors.items[i].suite,
                           findings->errors.items[i].message);
    wording_add_remarks(NULL, findings, &remarks);
    for (size_t i = 0; i < remarks.count; i++)
        json_array_append_new(notices, printable_to_json(remarks.items[i]));
    for (unsigned number = 1; number <= findings->groups; number++)
        json_array_append_new(groups, group_to_json(findings, number));
    page_begin(stream, title.data, page_findings_css, page_findings_html);
    page_write_json(stream, json_pack("{ss sb sI so so}", "title", title.data, "complete",
                                      !judged->problem, "trials", (json_int_t)findings->trials,
                                      "notices", notices, "groups", groups));
    page_end(stream, (const char *const[]){page_findings_js, NULL});
}

int findings_write_reports(const struct findings *findings, const struct report_options *wanted,
                           int status)
{
    const struct judged_findings judged = {
        findings, status == EXIT_NO_ANSWER ? "the search gave no trustworthy answer"
                  : !findings->complete    ? "the search is not complete"
                                           : NULL};
    status = reports_write_disarmed(wanted->json, SPELL_IN_JSON, write_json, &judged, status);
    status = reports_write_disarmed(wanted->junit, SPELL_IN_XML, write_junit, &judged, status);
    return reports_write_disarmed(wanted->html, SPELL_IN_JSON, write_page, &judged, status);
}
