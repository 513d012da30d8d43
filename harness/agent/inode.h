/* Tells whether a descriptor still leads to the same pipe or file. */
#pragma once

#include <sys/stat.h>

/* 0 if the descriptor is closed. */
static inline ino_t inode_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}
