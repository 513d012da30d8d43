/* What the rows of PyTorch's tables are made of. */
#pragma once

#include <opinfo/opinfo.h>

enum {
    NONE = 0,
    BOOL = OPINFO_BOOL,
    INT = OPINFO_INT64,
    HALF = OPINFO_BFLOAT16,
    FLOATS = OPINFO_FLOATS,
    COMPLEX = OPINFO_COMPLEX64,
    REALS = HALF | FLOATS,
    NUMBERS = INT | REALS,
    EVERY_NUMBER = NUMBERS | OPINFO_UINT8 | OPINFO_INT32 | OPINFO_FLOAT16,

    OUT = OPINFO_OUT,
    INPLACE = OPINFO_INPLACE,
    BOTH = OUT | INPLACE,
};

/* A dtype that is neither claimed nor refused varies with the version or the processor, or has no
 * reference. */
#define TORCH(name, claimed, refused, its_variants, ...)          \
    OPINFO(name, .backend = &opinfo_pytorch, .dtypes = (claimed), \
           .untested_dtypes = ~(unsigned)(refused), .variants = (its_variants), __VA_ARGS__)
