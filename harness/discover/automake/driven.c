#include "discover/automake/driven.h"

#include "adapter/adapter.h"
#include "base/text.h"
#include "discover/automake/launcher.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LAST_SHELL_FD = 9
};

static bool is_same_file(int fd, int other)
{
    struct stat one, two;
    return fstat(fd, &one) == 0 && fstat(other, &two) == 0 && one.st_dev == two.st_dev &&
           one.st_ino == two.st_ino;
}

void driven_add_redirections(struct buffer *code)
{
    for (int fd = STDERR_FILENO + 1; fd <= LAST_SHELL_FD; fd++) {
        if (fcntl(fd, F_GETFD) != 0) /* It is closed, or harness's own. */
            continue;
        bool is_input = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
        if (!is_input && (is_same_file(fd, STDOUT_FILENO) || is_same_file(fd, STDERR_FILENO)))
            buffer_format(code, " %d>&2", fd);
        else
            buffer_format(code, " %d%s/proc/%d/fd/%d", fd, is_input ? "<" : ">>", getpid(), fd);
    }
}

void driven_prepare(struct program *program, const char *invocation, const char *redirections)
{
    struct string_list *launcher = &program->declared.launcher;
    AUTO_BUFFER path = {0};
    text_add_shell_word(&path, invocation);
    string_list_add(launcher, "/bin/sh");
    string_list_add(launcher, "-c");
    string_list_format(launcher,
                       "[ \"$1\" != \"$0\" ] || { shift; set -- %s \"$@\"; }; %s \"$@\"%s",
                       path.data, launcher_exec_for(invocation), redirections);
    string_list_add(launcher, program->found.path);
    /* harness may have taken the place of tap-driver.sh. */
    if (program->adapter == adapter_for_any_program()) {
        program->adapter = adapter_for_protocol("tap");
        program->declared.rules.tap.is_optional = true;
    }
}
