#include "changes/record_folder.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_RECORD = 1 << 30,
    KEPT_UNUSED_BYTES = 256 << 20,
    HOUR_S = 60 * 60,
    KEPT_UNUSED_S = 30 * 24 * HOUR_S
};

char *record_folder_path(const char *root, const char *program_id, unsigned copy)
{
    return xformat("%s/.harness/uses/%016" PRIx64, root, hash_text(program_id, copy));
}

enum record_state record_folder_read(const char *path, struct knowledge *knowledge,
                                     struct record *record)
{
    AUTO_BUFFER file = {0};
    if (access(path, F_OK) < 0)
        return RECORD_IS_MISSING;
    utimensat(AT_FDCWD, path, NULL, 0); /* Its time tells when it was last of use. */
    return file_read(path, LARGEST_RECORD, &file, NULL)
               ? record_file_parse(&file, knowledge, record)
               : RECORD_IS_DAMAGED;
}

static void write_bytes(const void *content, FILE *stream)
{
    const struct buffer *file = content;
    fwrite(file->data, 1, file->length, stream);
}

bool record_folder_write(const char *path, struct knowledge *knowledge, struct record *record,
                         struct error *error)
{
    AUTO_BUFFER file = {0};
    AUTO_FREE char *folder = path_folder(path);
    if (mkdir(folder, 0777) < 0 && errno != EEXIST)
        return error_set_errno(error, "cannot write %s", folder);
    record_file_print(record, knowledge, &file);
    return file_replace(path, write_bytes, &file, error);
}

struct unused {
    char *path;
    int64_t age_s, bytes;
};

static int compare_ages(const void *left, const void *right)
{
    return COMPARE(((const struct unused *)left)->age_s, ((const struct unused *)right)->age_s);
}

void record_folder_prune(const char *root, const struct map *used)
{
    AUTO_FREE char *folder = path_join(root, ".harness/uses");
    AUTO_STRING_LIST names = {0};
    struct {
        ARRAY_OF(struct unused);
    } unused = {0};
    file_list_folder(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct stat status;
        if (!map_get(used, path) && lstat(path, &status) == 0)
            ARRAY_PUSH(&unused, (struct unused){xstrdup(path), time(NULL) - status.st_mtime,
                                                status.st_blocks * 512});
    }
    ARRAY_SORT(&unused, compare_ages);
    int64_t bytes = 0;
    for (size_t i = 0; i < unused.count; i++) {
        const struct unused *file = &unused.items[i];
        bool is_of_killed_run = text_ends_with(file->path, ".part") && file->age_s > HOUR_S;
        bytes += file->bytes;
        if (is_of_killed_run || file->age_s > KEPT_UNUSED_S || bytes > KEPT_UNUSED_BYTES)
            unlink(file->path);
        free(file->path);
    }
    free(unused.items);
}
