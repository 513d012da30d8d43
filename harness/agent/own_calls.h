/* A suite may define its own clock_gettime, getpid, fork or close, and the loader would then send
 * this library's calls there too. So the library points its own calls at libc when it is loaded. */
#pragma once

/* This leaves most calls to a sanitizer, which has to see what the agent does. */
void own_calls_bind(void);

void own_calls_bind_past_sanitizer(void);
