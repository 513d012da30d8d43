#include "order/files/footprint.h"

#include "agent/trace/log.h"
#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int compare_touches(const void *left, const void *right)
{
    return COMPARE(((const struct touch *)left)->file, ((const struct touch *)right)->file);
}

unsigned footprint_uses(const struct footprint *footprint, const struct known_file *file)
{
    const struct touch *found =
        footprint->count == 0
            ? NULL
            : bsearch(&(struct touch){(struct known_file *)file}, footprint->items,
                      footprint->count, sizeof *found, compare_touches);
    return found ? found->uses : 0;
}

bool footprint_notices(const struct footprint *footprint, const struct touch *touch)
{
    return (touch->uses & (FILE_WRITTEN | FILE_WANTED) &&
            footprint_uses(footprint, touch->file) & (FILE_READ | FILE_LISTED)) ||
           (touch->uses & FILE_MOVED &&
            footprint_uses(footprint, touch->file->folder) & FILE_LISTED);
}

static void tidy(struct footprint *footprint)
{
    size_t kept = 0;
    ARRAY_SORT(footprint, compare_touches);
    for (size_t i = 0; i < footprint->count; i++) {
        if (kept > 0 && footprint->items[kept - 1].file == footprint->items[i].file)
            footprint->items[kept - 1].uses |= footprint->items[i].uses;
        else
            footprint->items[kept++] = footprint->items[i];
    }
    footprint->count = kept;
    footprint->is_known = true;
}

void footprint_add_all(struct footprint *footprint, const struct footprint *more)
{
    for (size_t i = 0; i < more->count; i++)
        ARRAY_PUSH(footprint, more->items[i]);
    tidy(footprint);
}

void footprint_release(struct footprint *footprint)
{
    free(footprint->items);
    *footprint = (struct footprint){0};
}

bool file_is_written(const struct known_file *file)
{
    return file->folder != NULL;
}

bool file_is_new(const struct known_file *file)
{
    return file_is_written(file) && file->absent_ns < file->present_ns;
}

bool touch_lasts(const struct touch *touch)
{
    return touch->uses &
           (touch->file->is_private || file_is_new(touch->file) ? FILE_LEFT : FILE_WRITTEN);
}

static struct known_file *file_at(struct atlas *atlas, const char *path)
{
    struct known_file *file = map_get(&atlas->by_path, path);
    if (!file) {
        file = xcalloc(1, sizeof *file);
        *file = (struct known_file){xstrdup(path), .is_private = path[0] != '/',
                                    .absent_ns = INT64_MAX, .present_ns = INT64_MAX};
        map_put(&atlas->by_path, file->path, file);
    }
    return file;
}

static unsigned uses_of(const struct trace_note *note)
{
    switch (note->kind) {
    case TRACE_READ:
    case TRACE_LOOK:
        /* Each import reads dozens of these, and no test writes them. */
        return path_is_installed(trace_note_text(note)) ? 0 : FILE_READ;
    case TRACE_LIST:
        return FILE_LISTED;
    case TRACE_MADE:
    case TRACE_CHANGED:
        return FILE_WRITTEN | (note->other ? 0 : FILE_MOVED);
    case TRACE_WANTED:
        return FILE_WANTED;
    default:
        return 0;
    }
}

struct reading {
    struct atlas *atlas;
    struct footprint *footprint;
    const char *own_folder;
    struct map seen; /* The files that this job has used so far. */
    bool is_early;
};

static void note_presence(struct reading *reading, struct known_file *file,
                          const struct trace_note *note)
{
    if (map_get(&reading->seen, file->path))
        return;
    map_put(&reading->seen, file->path, file);
    if (note->value || note->other || note->kind == TRACE_WANTED)
        file->present_ns = SMALLER(file->present_ns, note->time_ns);
    else
        file->absent_ns = SMALLER(file->absent_ns, note->time_ns);
}

static unsigned note_write(struct reading *reading, struct known_file *file, const char *real_path)
{
    if (!file_is_written(file)) {
        AUTO_FREE char *folder = path_folder(file->path);
        file->folder = file_at(reading->atlas, folder);
        if (!file->is_private)
            ARRAY_PUSH(&reading->atlas->written, file);
    }
    return (reading->is_early ? FILE_WRITTEN_EARLY : 0) |
           (lstat(real_path, &(struct stat){0}) == 0 ? FILE_LEFT : FILE_MOVED);
}

static void read_note(struct reading *reading, const struct trace_note *note)
{
    unsigned uses = uses_of(note);
    reading->is_early &= note->kind != TRACE_LAST_TEST;
    if (uses == 0)
        return;
    AUTO_FREE char *real_path = path_normalise(trace_note_text(note));
    bool is_private = path_is_within(reading->own_folder, real_path);
    if (is_private && reading->footprint->skips_private)
        return;
    AUTO_FREE char *name =
        is_private ? xformat(JOB_OWN_FOLDER "%s", real_path + strlen(reading->own_folder)) : NULL;
    struct known_file *file = file_at(reading->atlas, name ? name : real_path);
    note_presence(reading, file, note);
    if (uses & (FILE_WRITTEN | FILE_WANTED))
        uses |= note_write(reading, file, real_path);
    ARRAY_PUSH(reading->footprint, (struct touch){file, uses});
}

static void note_gap(struct atlas *atlas, const struct trace *trace)
{
    AUTO_FREE char *sentence = xformat("a test of %s %s, so harness may not know its files",
                                       trace->job->program->id, trace->gap);
    if (!string_list_has(&atlas->untraced, sentence))
        string_list_add(&atlas->untraced, sentence);
}

static void read_trace(struct trace_reader *reader, const struct trace *trace)
{
    const struct job *job = trace->job;
    if (job->kind != JOB_TESTS || !job->owner || !trace->folder)
        return;
    struct reading reading = {(struct atlas *)reader, job->owner, trace->folder, .is_early = true};
    size_t offset = 0;
    for (const struct trace_note *note;
         (note = trace_next_note(trace->notes.data, trace->notes.length, &offset));)
        read_note(&reading, note);
    tidy(reading.footprint);
    map_release(&reading.seen);
    if (trace->gap && job->attempts && job->attempts[job->tests.count - 1].status == STATUS_PASSED)
        note_gap(reading.atlas, trace);
}

void atlas_open(struct atlas *atlas)
{
    *atlas = (struct atlas){{read_trace, .is_for_trials = true}};
}

void atlas_release(struct atlas *atlas)
{
    for (size_t i = 0; i < atlas->by_path.capacity; i++)
        free((char *)atlas->by_path.entries[i].key);
    map_release_with_values(&atlas->by_path);
    free(atlas->written.items);
    string_list_release(&atlas->untraced);
}
