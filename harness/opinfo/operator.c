#include "opinfo/operator.h"

#include "opinfo/registry.h"
#include "opinfo/support.h"

#include <fnmatch.h>

const struct opinfo_family opinfo_module = {.ulps = 8};

const struct operation *op_operation(const struct opinfo *op)
{
    const struct opinfo_family *family = op->family;
    for (size_t i = 0; family && i < family->operation_count; i++) {
        const struct operation *row =
            (const void *)((const char *)family->operations + i * family->operation_size);
        if (fnmatch(row->name, op->operation, FNM_EXTMATCH) == 0)
            return row;
    }
    return NULL;
}

bool op_inherits_errors(const struct opinfo *op)
{
    const struct opinfo_family *family = op->family;
    return family && family->reference && family != &opinfo_unary &&
           (op->traits & family->error_traits) == family->error_traits;
}

int op_operands(const struct opinfo *op)
{
    return op->family ? op->family->operands : 0;
}

bool op_has_domain(const struct opinfo *op)
{
    return op->domain.low != 0 || op->domain.high != 0;
}

struct opinfo_backend op_backend(const struct opinfo *op)
{
    struct opinfo_backend backend;
    if (!copy_sized(&backend, sizeof backend, op->backend) || !backend.call)
        give_up("%s: its back end lacks .size or .call, or needs a newer library", op->name);
    return backend;
}
