/* Passing the tracer on to a new program, which is not to see that. A child of vfork may call all
 * but the last two. */
#pragma once

/* Returns 0 if the program has started, as posix_spawn does. */
typedef int launch_function(char *const *environment, void *context);

/* Notes the program, and calls `start` with an environment that loads the tracer. Returns its
 * result, and leaves errno as it does. A relative path starts at the folder `at`. */
int launch_traced(int at, const char *path, char *const *environment, launch_function *start,
                  void *context);

/* The same for a `start` that looks for the program as execvp does. */
int launch_traced_on_path(const char *name, char *const *environment, launch_function *start,
                          void *context);

/* For system and popen, which take no environment: a command that starts a traced shell for this
 * one. The caller frees it. NULL if the command has to run as it is. */
char *launch_wrap_command(const char *command);

/* In the new program: takes out of the environment what was added, and opens the log. */
void launch_arrive(void);
