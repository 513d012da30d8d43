#include "run/salvage.h"

#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void salvage_take(struct salvage *salvage, const char *folder)
{
    DIR *entries = folder && salvage->names.count == 0 ? opendir(folder) : NULL;
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;
        if (entry->d_name[0] != '.' ||
            fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISREG(status.st_mode))
            continue;
        string_list_add(&salvage->names, entry->d_name);
        ARRAY_PUSH(&salvage->fds, openat(dirfd(entries), entry->d_name, O_RDONLY | O_CLOEXEC));
    }
    closedir(entries);
}

bool salvage_restore(struct salvage *salvage, const char *folder)
{
    bool is_whole = true;
    for (size_t i = 0; i < salvage->names.count; i++) {
        AUTO_FREE char *path = path_join(folder, salvage->names.items[i]);
        AUTO_BUFFER contents = {0};
        struct error error;
        int fd = salvage->fds.items[i];
        is_whole &= fd >= 0 && file_read_up_to(fd, (uint64_t)file_size(fd), &contents) &&
                    file_write(path, &contents, &error);
    }
    salvage_release(salvage);
    return is_whole;
}

void salvage_release(struct salvage *salvage)
{
    for (size_t i = 0; i < salvage->fds.count; i++)
        file_close(&salvage->fds.items[i]);
    free(salvage->fds.items);
    string_list_release(&salvage->names);
    *salvage = (struct salvage){0};
}
