/* Console output, which CI systems decorate with colours and with a prefix on each line. */
#include "base/text.h"
#include "cli/order/order_log.h"

#include <stdlib.h>
#include <string.h>

#define PYTEST_START " test session starts "

enum {
    MOST_WORKERS = 10000
};

static char *after_mark(char *line, const char *mark)
{
    char *at = strstr(line, mark);
    return at ? at + strlen(mark) : NULL;
}

/* What follows GoogleTest's "[  WORD  ] ", or NULL. A copy from a web page has fewer blanks. */
static const char *after_tag(const char *line, const char *word)
{
    for (const char *at = line; (at = strchr(at, '[')); at++) {
        const char *rest = text_after(at + 1 + strspn(at + 1, " \t"), word);
        if (rest && *(rest += strspn(rest, " \t")) == ']')
            return rest + 1 + strspn(rest + 1, " \t");
    }
    return NULL;
}

struct console_reading {
    struct order_log *log;
    uint32_t next_seed;
    size_t running; /* Its mention's number from 1, or 0. */
};

/* A test counts as failed until it is seen to end otherwise, since a crash prints nothing. */
static void read_gtest_line(struct console_reading *reading, char *line)
{
    struct order_log *log = reading->log;
    const char *seed = after_mark(line, "Randomizing tests' orders with a seed of ");
    const char *name = after_tag(line, "RUN");
    if (seed) {
        reading->next_seed = (uint32_t)strtoul(seed, NULL, 10);
    } else if (strstr(line, "[==========] Running ")) {
        log->process++;
        log->seed = reading->next_seed;
        reading->next_seed = 0;
    } else if (name) {
        struct mention *mention = order_log_add(log, name);
        reading->running = mention ? log->count : 0;
        if (mention)
            mention->failed = true;
    } else if (reading->running && (after_tag(line, "OK") || after_tag(line, "SKIPPED"))) {
        log->items[reading->running - 1].failed = false;
        reading->running = 0;
    } else if (after_tag(line, "FAILED")) {
        reading->running = 0;
    }
}

/* A node id may hold blanks and may start with folders above the root, so this takes the longest
 * known name around the line's first "::". */
static char *find_node_id(const struct order_log *log, const char *line)
{
    const char *separator = strstr(line, "::"), *start = separator;
    while (start > line && !strchr(" \t", start[-1]))
        start--;
    for (; start < separator; start = strchrnul(start, '/') + 1) {
        char *name = xstrndup(start, SMALLER(strlen(start), log->longest_key + 1));
        for (char *end = strchr(name, '\0'); end; end = strrchr(name, ' ')) {
            *end = '\0';
            if (order_log_knows(log, name))
                return name;
        }
        free(name);
    }
    return NULL;
}

static void read_pytest_line(struct console_reading *reading, char *line)
{
    struct order_log *log = reading->log;
    const char *worker = after_mark(line, "[gw"), *separator = strstr(line, ".py::");
    if (strstr(line, PYTEST_START))
        log->process += MOST_WORKERS;
    if (!separator)
        return;
    const char *verdict = strstr(line, "FAILED") ? strstr(line, "FAILED") : strstr(line, "ERROR");
    if (verdict && verdict < separator &&
        !worker) /* The summary at the end is in no run's order. */
        return;
    AUTO_FREE char *name = find_node_id(log, line);
    struct mention *mention = name ? order_log_add(log, name) : NULL;
    log->unknown += !name && (verdict || strstr(line, "PASSED"));
    if (!mention)
        return;
    mention->failed = verdict != NULL;
    if (worker)
        mention->process += 1 + (unsigned)strtoul(worker, NULL, 10);
}

static void read_name_line(struct console_reading *reading, char *line)
{
    const char *name = order_log_knows(reading->log, line) ? line : line + strspn(line, " \t");
    if (*name && (*name != '#' || order_log_knows(reading->log, name)))
        order_log_add(reading->log, name);
}

/* `gh run view --log` spells the escape character as "^[". */
static size_t control_sequence_length(const char *text)
{
    size_t start = text_starts_with(text, "\x1b[") ? 2 : text_starts_with(text, "^[[") ? 3 : 0;
    size_t end = start + (start ? strspn(text + start, "0123456789;:?") : 0);
    return start && text[end] >= '@' && text[end] <= '~' ? end + 1 : 0;
}

static void add_plain_text(struct buffer *out, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "\x1b^\r");
        size_t dropped = control_sequence_length(text + plain);
        buffer_add(out, text, plain);
        text += plain + dropped;
        if (dropped > 0 || !*text)
            continue;
        buffer_add(out, *text == '\r' ? "\n" : text, 1);
        text++;
    }
}

void order_log_read_text(struct order_log *log, const char *text)
{
    void (*read_line)(struct console_reading *, char *) = read_name_line;
    struct console_reading reading = {.log = log};
    AUTO_BUFFER plain = {0};
    add_plain_text(&plain, text);
    if (!plain.data)
        return;
    bool is_pytest = strstr(plain.data, ".py::") &&
                     (strstr(plain.data, PYTEST_START) || strstr(plain.data, " PASSED") ||
                      strstr(plain.data, " FAILED"));
    bool has_python = false;
    for (size_t i = 0; i < log->tests->count; i++)
        has_python |= strstr(log->tests->items[i]->key, ".py::") != NULL;
    if (is_pytest && has_python)
        read_line = read_pytest_line;
    else if (after_tag(plain.data, "RUN"))
        read_line = read_gtest_line;
    for (char *rest = plain.data, *line; (line = strsep(&rest, "\n"));) {
        for (size_t end = strlen(line);
             end > 0 && strchr(" \t", line[end - 1]) && !order_log_knows(log, line);)
            line[--end] = '\0';
        read_line(&reading, line);
    }
}
