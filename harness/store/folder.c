#include "store/folder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "store/history_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    KEPT_JOURNALS = 20,
    KEPT_BYTES = 256 << 20,
    LOCK_POLL_US = 2000
};
#define LOCK_PATIENCE_US (5 * SECOND_US)

static char *store_path(const char *root, const char *name)
{
    return xformat("%s/.harness/%s", root, name);
}

static char *journal_path(const char *root, const char *name)
{
    return xformat("%s/.harness/runs/%s", root, name);
}

/* A file system without locks counts as unlocked. The history is replaced whole, so at worst one
 * journal is learned from twice. */
static bool try_lock(int fd, int kind)
{
    return flock(fd, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Returns -1 if the folder is read-only, or a run that was suspended holds on to it. */
static int lock_folder(const char *root)
{
    AUTO_FREE char *path = store_path(root, "lock");
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    for (int64_t end = clock_now_us() + LOCK_PATIENCE_US; fd >= 0 && !try_lock(fd, LOCK_EX);) {
        if (clock_now_us() > end)
            file_close(&fd);
        usleep(LOCK_POLL_US);
    }
    return fd;
}

/* A journal is locked before it gets its name. One that cannot be opened counts as ended, so that
 * it is not overlooked. */
static bool has_ended(const char *root, const char *name)
{
    AUTO_FREE char *path = journal_path(root, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? errno != ENOENT : try_lock(fd, LOCK_SH);
}

/* Oldest first. Returns whether that is all of them. */
static bool list_ended_journals(const char *root, struct string_list *names)
{
    AUTO_FREE char *path = store_path(root, "runs");
    AUTO_STRING_LIST all = {0};
    file_list_folder(path, &all);
    for (size_t i = 0; i < all.count; i++)
        if (text_ends_with(all.items[i], ".jsonl") && has_ended(root, all.items[i]))
            string_list_add(names, all.items[i]);
    return names->count == all.count;
}

/* Keeps the newest journal whatever its size, and at most KEPT_JOURNALS with the one to come. */
static void prune(const char *root, const struct string_list *names)
{
    int64_t bytes = 0;
    for (size_t age = 0; age < names->count; age++) {
        AUTO_FREE char *path = journal_path(root, names->items[names->count - 1 - age]);
        struct stat status;
        bytes += stat(path, &status) == 0 ? status.st_size : 0;
        if (age + 1 >= KEPT_JOURNALS || (age > 0 && bytes > KEPT_BYTES))
            unlink(path);
    }
}

/* NULL for a user without a home. */
static char *unrecorded_mark(const char *root)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (!(state && *state) && !(home && *home))
        return NULL;
    return xformat("%s%s/harness/unrecorded-%016" PRIx64, state && *state ? state : home,
                   state && *state ? "" : "/.local/state", hash_text(root, 0));
}

bool store_note_unrecorded_failure(const char *root)
{
    AUTO_FREE char *mark = unrecorded_mark(root);
    for (char *slash = mark; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(mark, 0700);
    }
    AUTO_CLOSE int fd = mark ? open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    return fd >= 0;
}

/* Adds the latest journal if it has been removed, so that it is missed. */
static void add_removed_journal(const char *root, struct string_list *ended)
{
    AUTO_FREE char *link = store_path(root, "latest.jsonl");
    char target[PATH_MAX] = "";
    if (readlink(link, target, sizeof target - 1) > 0 && access(link, F_OK) < 0 && errno == ENOENT)
        string_list_add(ended, path_name(target));
}

/* Every run leaves the link. Without it, nothing shows that the last journal is still there. */
static bool lacks_latest(const char *root)
{
    AUTO_FREE char *link = store_path(root, "latest.jsonl");
    struct stat status;
    return lstat(link, &status) < 0;
}

/* Returns whether there was one to learn from. */
static bool learn_from_journals(const char *root, const struct string_list *learned,
                                const struct string_list *ended, struct history *history)
{
    bool has_news = false;
    for (size_t i = 0; i < ended->count; i++) {
        AUTO_FREE char *journal = journal_path(root, ended->items[i]);
        if (!string_list_has(learned, ended->items[i])) {
            history_learn(history, journal);
            has_news = true;
        }
    }
    return has_news;
}

static bool takes_no_journals(const char *root)
{
    AUTO_FREE char *runs = store_path(root, "runs");
    return faccessat(AT_FDCWD, runs, R_OK | W_OK | X_OK, AT_EACCESS) < 0 && errno != ENOENT;
}

void store_load_history(const char *root, bool starts_run, struct history *history,
                        struct string_list *notices)
{
    AUTO_CLOSE int lock = lock_folder(root);
    AUTO_FREE char *path = store_path(root, "history.jsonl"), *mark = unrecorded_mark(root);
    AUTO_STRING_LIST learned = {0};
    AUTO_STRING_LIST ended = {0};
    enum history_file_state state = history_file_read(path, history, &learned);
    if (state == HISTORY_TOO_NEW) {
        string_list_format(notices, "ignored the history: %s has the format of a newer harness",
                           path);
        return;
    }
    bool awaits_journal = !list_ended_journals(root, &ended) || starts_run;
    /* The second run at the latest writes the history, and older journals may be gone by now. */
    if (state == HISTORY_DAMAGED || (state == HISTORY_MISSING && ended.count > 1))
        history_note_gap(history);
    add_removed_journal(root, &ended);
    bool has_news = learn_from_journals(root, &learned, &ended, history) || state != HISTORY_READ;
    bool is_marked = mark && access(mark, F_OK) == 0;
    bool has_lost_run = is_marked || (history->awaits_journal && learned.count + ended.count > 0 &&
                                      lacks_latest(root));
    has_news |= history->awaits_journal != awaits_journal;
    history->awaits_journal = awaits_journal;
    if (has_lost_run)
        history_note_gap(history);
    if (lock >= 0 && (has_news || has_lost_run) &&
        history_file_write(path, root, history, &ended)) {
        prune(root, &ended);
        if (is_marked)
            unlink(mark);
    }
    if (takes_no_journals(root)) /* Then earlier runs may have had none either. */
        history_note_gap(history);
}

bool store_has_folder(const char *root)
{
    AUTO_FREE char *runs = store_path(root, "runs");
    return path_is_folder(runs);
}

bool store_make_folder(const char *root, struct error *error)
{
    AUTO_FREE char *folder = path_join(root, ".harness");
    AUTO_FREE char *runs = store_path(root, "runs"), *ignore = store_path(root, ".gitignore");
    struct stat status;
    if ((mkdir(folder, 0777) < 0 && errno != EEXIST) || (mkdir(runs, 0777) < 0 && errno != EEXIST))
        return error_set_errno(error, "cannot write %s", folder);
    return (stat(ignore, &status) == 0 && status.st_size > 0) ||
           file_write(ignore, &(struct buffer){(char *)"*\n", 2, 0}, error);
}

/* Names sort by age. */
static char *new_journal_name(void)
{
    struct timespec now;
    struct tm parts;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &parts));
    return xformat("%s.%06ldZ-%d.jsonl", date, now.tv_nsec / 1000, getpid());
}

static void mark_latest(const char *root, const char *name)
{
    AUTO_FREE char *target = path_join("runs", name), *link = store_path(root, "latest.jsonl");
    AUTO_FREE char *temporary = xformat("%s.%s", link, name);
    if (symlink(target, temporary) == 0 && rename(temporary, link) < 0)
        unlink(temporary);
}

int store_create_journal(const char *root, struct error *error)
{
    if (!store_make_folder(root, error))
        return -1;
    AUTO_FREE char *name = new_journal_name(), *path = journal_path(root, name);
    AUTO_FREE char *unlocked = xformat("%s.new", path);
    int fd = open(unlocked, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0 || !try_lock(fd, LOCK_EX) || rename(unlocked, path) < 0) {
        error_set_errno(error, "cannot write %s", path);
        file_close(&fd);
        unlink(unlocked);
        return -1;
    }
    mark_latest(root, name);
    return fd;
}
