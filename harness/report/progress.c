#include "report/progress.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BAR_COLUMNS = 16,
    TESTS_SHOWN = 3,
    SLOW_SECONDS = 60
};

void progress_follow(struct progress *progress, const struct event *event)
{
    if (event->kind == EVENT_RUN_STARTED) {
        progress->start_us = clock_now_us();
        progress->programs = event->count;
    } else if (event->kind == EVENT_SUITE_LISTED) {
        progress->tests += event->tests->count;
    } else if (event->kind == EVENT_PROGRAM_LISTED) {
        progress->programs_listed++;
    } else if (event->kind == EVENT_TEST_STARTED) {
        ARRAY_KEEP(&progress->running, item.test != event->test);
        ARRAY_PUSH(&progress->running, (struct running_test){event->test, clock_now_us()});
    } else if (event->kind == EVENT_TEST_FINISHED) {
        ARRAY_KEEP(&progress->running, item.test != event->test);
        progress->finished++;
        progress->failed += status_is_failure(event->result->status);
    }
}

/* Programs that are not listed yet count as average ones. */
static double share_done(const struct progress *progress)
{
    if (progress->tests == 0 || progress->programs == 0)
        return 0;
    return (double)progress->finished / (double)progress->tests *
           (double)progress->programs_listed / (double)progress->programs;
}

void progress_draw(const struct progress *progress, struct terminal *terminal)
{
    AUTO_BUFFER line = {0};
    int64_t now_us = clock_now_us(), elapsed_us = now_us - progress->start_us;
    double share = share_done(progress);
    int filled = (int)(share * BAR_COLUMNS);
    buffer_format(&line, "[%-*.*s] %zu/%zu%s", BAR_COLUMNS, filled,
                  "================", progress->finished, progress->tests,
                  progress->programs_listed < progress->programs ? "+" : "");
    if (progress->failed > 0) {
        AUTO_FREE char *failed = xformat(" %zu failed", progress->failed);
        terminal_add(terminal, &line, STYLE_BAD, failed);
    }
    if (share > 0 && elapsed_us > SECOND_US / 2) {
        int64_t left_us = (int64_t)((double)elapsed_us * (1 - share) / share);
        buffer_add_text(&line, ", ");
        text_add_duration(&line, (left_us / SECOND_US + 1) * SECOND_US);
        buffer_add_text(&line, " left");
    }
    for (size_t i = 0; i < SMALLER(progress->running.count, TESTS_SHOWN); i++) {
        const struct running_test *running = &progress->running.items[i];
        AUTO_FREE char *text =
            xformat("%s %s (%" PRId64 " s)", i == 0 ? " |" : ",", running->test->name,
                    (now_us - running->start_us) / SECOND_US);
        terminal_add(terminal, &line, STYLE_FAINT, text);
    }
    terminal_set_status(terminal, line.data);
}

const struct running_test *progress_next_slow_test(struct progress *progress)
{
    int64_t now_us = clock_now_us();
    for (size_t i = 0; i < progress->running.count; i++) {
        struct running_test *running = &progress->running.items[i];
        int64_t elapsed_us = (now_us - running->start_us) / SECOND_US * SECOND_US;
        if (elapsed_us >= LARGER(SLOW_SECONDS * SECOND_US, 2 * running->named_after_us)) {
            running->named_after_us = elapsed_us;
            return running;
        }
    }
    return NULL;
}

void progress_release(struct progress *progress)
{
    free(progress->running.items);
    *progress = (struct progress){0};
}
