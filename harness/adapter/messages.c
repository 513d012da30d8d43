#include "adapter/messages.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_MESSAGE = 256 * 1024
};

static char *location_in(const char *line)
{
    const char *colon = strchr(line, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    return digits > 0 && colon > line && colon[1 + digits] == ':'
               ? xstrndup(line, (size_t)(colon + 1 + digits - line))
               : NULL;
}

void messages_add_line(struct completion *completion, const char *line)
{
    if (!*line || completion->message.length > LONGEST_MESSAGE)
        return;
    buffer_start_line(&completion->message);
    buffer_add_text(&completion->message, line);
    if (!completion->location)
        completion->location = location_in(line);
}

struct reading {
    ARRAY_OF(struct completion *); /* In the order in which they began. */
    size_t place;
    void (*visit)(struct completion *completion, const char *line);
};

static bool needs_messages(const struct completion *completion)
{
    return completion->begun && (!completion->ended || status_is_failure(completion->status));
}

static void read_line(void *context, const char *line, int64_t offset)
{
    struct reading *reading = context;
    while (reading->place + 1 < reading->count &&
           reading->items[reading->place + 1]->output_offset <= offset)
        reading->place++;
    if (needs_messages(reading->items[reading->place]))
        reading->visit(reading->items[reading->place], line);
}

static int compare_sequence(const void *left, const void *right)
{
    return COMPARE((*(struct completion *const *)left)->sequence,
                   (*(struct completion *const *)right)->sequence);
}

void messages_read_output(const struct job *job, const struct evidence *evidence,
                          struct completion *completions,
                          void (*visit)(struct completion *completion, const char *line))
{
    struct reading reading = {.visit = visit};
    bool is_needed = false;
    for (size_t i = 0; i < job->tests.count; i++) {
        is_needed |= needs_messages(&completions[i]);
        if (completions[i].begun)
            ARRAY_PUSH(&reading, &completions[i]);
    }
    ARRAY_SORT(&reading, compare_sequence);
    if (is_needed)
        file_each_line(evidence->output_fd, read_line, &reading);
    free(reading.items);
}
