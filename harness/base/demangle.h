#pragma once

/* A C++ symbol as it is written in source, for the caller to free. Other names come back as they
 * are, and so do all where libstdc++ is not installed. */
char *demangle(const char *symbol);
