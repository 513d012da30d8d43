/* Where the keeper, the agent and the tracer are installed. */
#pragma once

#include "base/error.h"

/* A library, by a path that LD_PRELOAD can hold. */
struct preload {
    char *path;
    int fd; /* What that path names, or -1. */
};

struct installation {
    char *folder, *keeper, *agent;
    struct preload agent_preload, tracer_preload;
};

/* Looks beside the running program, in a build tree and under any prefix. */
MUST_CHECK bool installation_find(struct installation *installation, struct error *error);
void installation_release(struct installation *installation);
