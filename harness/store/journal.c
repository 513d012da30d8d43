#include "store/journal.h"

#include "base/file.h"
#include "model/json.h"

#include <errno.h>
#include <unistd.h>

static void write_line(struct journal *journal, json_t *record)
{
    AUTO_BUFFER line = {0};
    json_add_owned(&line, record);
    buffer_add_char(&line, '\n');
    journal->error = file_write_all(journal->fd, line.data, line.length) ? 0 : errno;
}

void journal_start(struct journal *journal, int fd, const struct run_summary *run,
                   const struct program_list *programs)
{
    json_t *ids = json_array();
    for (size_t i = 0; i < programs->count; i++)
        json_array_append_new(ids, json_string(programs->items[i]->id));
    *journal = (struct journal){.is_open = true, .fd = fd};
    write_line(journal,
               json_pack("{si ss so so so*}", "format", JSON_FORMAT, "kind", "journal", "run",
                         run_summary_to_json(run), "programs", ids, "suite_arguments",
                         run->has_suite_arguments ? json_true() : NULL));
}

static json_t *names_to_json(const struct test_list *tests)
{
    json_t *names = json_array();
    for (size_t i = 0; i < tests->count; i++)
        json_array_append_new(names, json_string(tests->items[i]->name));
    return names;
}

static json_t *listing_to_json(const struct event *event)
{
    return json_pack("{so so so*}", "listed", suite_summary_to_json(event->suite), "names",
                     names_to_json(event->tests), "others",
                     event->others->count > 0 ? names_to_json(event->others) : NULL);
}

void journal_follow(struct journal *journal, const struct event *event)
{
    /* After a failure nothing more is written, so only the last line can be torn. */
    if (!journal->is_open || journal->error)
        return;
    if (event->kind == EVENT_SUITE_LISTED)
        write_line(journal, listing_to_json(event));
    else if (event->kind == EVENT_TEST_FINISHED)
        write_line(journal, json_pack("{so}", "test", result_to_json(event->result)));
    else if (event->kind == EVENT_SUITE_FINISHED)
        write_line(journal, json_pack("{so}", "suite", suite_summary_to_json(event->suite)));
    else if (event->kind == EVENT_SUITE_ERROR)
        write_line(journal, json_pack("{so}", "error", suite_error_to_json(event->error)));
    else if (event->kind == EVENT_NOTICE && !event->is_restated)
        write_line(journal, json_pack("{so}", "note", json_of_text(event->text)));
    else if (event->kind == EVENT_RUN_FINISHED)
        write_line(journal, json_pack("{so}", "run", run_summary_to_json(event->run)));
}

void journal_close(struct journal *journal)
{
    if (journal->is_open)
        close(journal->fd);
    *journal = (struct journal){0};
}
