#include "order/files/file_notes.h"

#include "base/text.h"

#include <sys/stat.h>

void file_notes_mark_shared(const struct process_lab *lab)
{
    for (size_t test = 0; test < lab->tests.count; test++) {
        const struct footprint *footprint = &lab->records[test].footprint;
        for (size_t i = 0; i < footprint->count; i++) {
            struct known_file *file = footprint->items[i].file;
            file->is_passed_on |= footprint->items[i].uses & FILE_READ && file->leaver &&
                                  file->leaver != lab->tests.items[test];
        }
    }
}

static bool is_contested(const struct known_file *file)
{
    return file->is_contested;
}

static bool is_left_behind(const struct known_file *file)
{
    return file->is_passed_on && file_is_new(file) && lstat(file->path, &(struct stat){0}) == 0;
}

static bool is_changed(const struct known_file *file)
{
    return file->is_passed_on && !file_is_new(file);
}

/* A folder stands for all that is in it. */
static bool is_outermost(const struct known_file *file, bool (*is_meant)(const struct known_file *))
{
    for (const struct known_file *above = file->folder; file_is_written(above);
         above = above->folder)
        if (is_meant(above))
            return false;
    return is_meant(file);
}

static void add_note(struct search *search, bool (*is_meant)(const struct known_file *),
                     const char *start, const char *end)
{
    AUTO_STRING_LIST paths = {0};
    AUTO_BUFFER some = {0};
    CLEANUP(state_list_release) struct state_list files = {0};
    for (size_t i = 0; i < search->atlas.written.count; i++)
        if (is_outermost(search->atlas.written.items[i], is_meant))
            state_list_add_file(&files, search->atlas.written.items[i]->path);
    for (size_t i = 0; i < files.count; i++)
        string_list_add(&paths, files.items[i].name);
    string_list_sort(&paths);
    text_add_some(&some, &paths);
    if (paths.count > 0)
        findings_add_note(&search->findings, "%s %s%s", start, some.data, end);
}

void file_notes_add(struct search *search)
{
    add_note(search, is_contested, "trials met at", ", so those that use that ran one at a time");
    if (!search->options->reset) {
        add_note(search, is_left_behind, "tests have left",
                 " behind; remove that before the next hunt");
        add_note(search, is_changed, "tests change",
                 ", which other tests read; that was there before, so only --reset COMMAND can "
                 "show whether it matters");
    }
    for (size_t i = 0; i < search->atlas.untraced.count; i++)
        findings_add_note(&search->findings, "%s", search->atlas.untraced.items[i]);
}
