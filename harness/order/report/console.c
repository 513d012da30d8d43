#include "order/report/console.h"

#include "base/text.h"
#include "order/report/wording.h"

#include <stdlib.h>

enum {
    MOST_SUSPECTS_SHOWN = 20,
    MOST_CHANGES_SHOWN = 5,
};

void findings_console_shorten(struct findings_console *console, const struct test_list *tests)
{
    for (size_t i = 1; i < tests->count; i++)
        if (tests->items[i]->suite != tests->items[0]->suite)
            return;
    if (tests->count > 0)
        console->prefix =
            xstrndup(tests->items[0]->id, (size_t)(tests->items[0]->name - tests->items[0]->id));
}

const char *findings_console_name(const struct findings_console *console, const char *id)
{
    return wording_name(console->prefix, id);
}

static void add_name(const struct findings_console *console, const char *id, struct buffer *out)
{
    terminal_add_name(&console->terminal, out, STYLE_BOLD, findings_console_name(console, id));
}

static void add_line(void *out, const char *label, const char *text)
{
    buffer_format(out, "  %-13s ", label);
    text_add_one_line(out, text);
    buffer_add_char(out, '\n');
}

void findings_console_print(struct findings_console *console, const struct findings *findings,
                            size_t position, size_t trials, int64_t duration_us)
{
    const struct finding *finding = &findings->list.items[position];
    struct finding_group group = findings_group(findings, finding->group, position);
    AUTO_BUFFER out = {0};
    AUTO_BUFFER culprits = {0};
    AUTO_BUFFER cost = {0};
    add_name(console, finding->test, &out);
    terminal_add(&console->terminal, &out, STYLE_BAD, wording_verdict(finding));
    wording_add_culprits(console->prefix, finding, &culprits);
    if (culprits.length > 0)
        terminal_add_name(&console->terminal, &out, STYLE_BOLD, culprits.data);
    if (trials > 0) {
        buffer_format(&cost, "   (%zu trials, ", trials);
        text_add_duration(&cost, duration_us);
        buffer_add_char(&cost, ')');
        terminal_add(&console->terminal, &out, STYLE_FAINT, cost.data);
    }
    buffer_add_char(&out, '\n');
    wording_each_line(console->prefix, &group, MOST_CHANGES_SHOWN, add_line, &out);
    buffer_add_char(&out, '\n');
    terminal_print(&console->terminal, &out);
    free(group.items);
}

void findings_console_print_unfinished(struct findings_console *console,
                                       const struct findings *findings)
{
    const struct string_list *suspects = &findings->suspects;
    AUTO_BUFFER out = {0};
    add_name(console, findings->unfinished, &out);
    if (suspects->count == 0)
        buffer_add_text(&out, ": stopped before there was any suspect\n");
    else
        buffer_format(&out, ": stopped with %zu suspect%s left, not yet confirmed\n",
                      suspects->count, text_plural(suspects->count));
    for (size_t i = 0; i < SMALLER(suspects->count, MOST_SUSPECTS_SHOWN); i++) {
        buffer_add_text(&out, "  ");
        text_add_one_line(&out, findings_console_name(console, suspects->items[i]));
        buffer_add_char(&out, '\n');
    }
    if (suspects->count > MOST_SUSPECTS_SHOWN)
        buffer_format(&out, "  and %zu more, which --json lists\n",
                      suspects->count - MOST_SUSPECTS_SHOWN);
    terminal_print(&console->terminal, &out);
}

void findings_console_summarise(struct findings_console *console, const struct findings *findings,
                                int64_t duration_us)
{
    AUTO_BUFFER out = {0};
    AUTO_BUFFER count = {0};
    AUTO_STRING_LIST remarks = {0};
    wording_add_remarks(console->prefix, findings, &remarks);
    for (size_t i = 0; i < remarks.count; i++) {
        text_add_one_line(&out, remarks.items[i]);
        buffer_add_char(&out, '\n');
    }
    wording_add_count(findings, &count);
    terminal_add(&console->terminal, &out,
                 findings->list.count > 0 ? STYLE_BAD
                 : findings->complete     ? STYLE_GOOD
                                          : STYLE_CAUTION,
                 count.data);
    buffer_format(&out, " in %zu trial%s", findings->trials, text_plural(findings->trials));
    if (duration_us > 0) {
        buffer_add_text(&out, ", ");
        text_add_duration(&out, duration_us);
    }
    buffer_add_text(&out, findings->complete ? "\n" : "; the hunt is not complete\n");
    terminal_print(&console->terminal, &out);
}

void findings_console_release(struct findings_console *console)
{
    free(console->prefix);
}
