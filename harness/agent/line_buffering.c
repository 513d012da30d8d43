#include "agent/line_buffering.h"

#include "agent/inode.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <unistd.h>

enum {
    HAS_BEGUN_WRITING = 0x800 /* glibc's _IO_CURRENTLY_PUTTING. */
};

static char buffer[BUFSIZ];
static bool program_has_chosen;
static ino_t capture;

/* Without a new buffer, glibc changes only the mode, and leaves unwritten text where it is. */
static void set_mode(char *new_buffer, int mode)
{
    setvbuf(stdout, new_buffer, mode, sizeof buffer);
    if (stdout->_flags & HAS_BEGUN_WRITING) /* putc goes by this pointer, not by the mode. */
        stdout->_IO_write_end = mode == _IOLBF ? stdout->_IO_write_ptr : stdout->_IO_buf_end;
    program_has_chosen = false; /* Under a sanitizer, the agent's own calls are interposed too. */
}

static bool is_ours(void)
{
    return !program_has_chosen && stdout->_IO_buf_base == buffer;
}

void line_buffering_begin(void)
{
    fflush(stdout);
    if (!program_has_chosen)
        set_mode(buffer, _IOLBF);
}

void line_buffering_resume(void)
{
    if (is_ours() && !__flbf(stdout))
        set_mode(NULL, _IOLBF);
}

void line_buffering_note_choice(const FILE *stream)
{
    if (stream == stdout)
        program_has_chosen = true;
}

void line_buffering_note_redirect(int source, int target)
{
    if (target != STDOUT_FILENO || !is_ours() || ftrylockfile(stdout) != 0)
        return;
    int saved_errno = errno;
    if (__flbf(stdout))
        capture = inode_of(STDOUT_FILENO);
    set_mode(NULL, source >= 0 && inode_of(source) == capture ? _IOLBF : _IOFBF);
    funlockfile(stdout);
    errno = saved_errno;
}
