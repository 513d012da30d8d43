#include "agent/state/support.h"

#include <sys/mman.h>

enum {
    FIRST_ARRAY_BYTES = 64 * 1024
};

void *pages_new(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *page_array_add(struct page_array *array, size_t item_bytes)
{
    if ((array->count + 1) * item_bytes > array->bytes) {
        size_t bytes = array->bytes ? 2 * array->bytes : FIRST_ARRAY_BYTES;
        void *items = array->items ? mremap(array->items, array->bytes, bytes, MREMAP_MAYMOVE)
                                   : pages_new(bytes);
        if (!items || items == MAP_FAILED)
            return NULL;
        array->items = items;
        array->bytes = bytes;
    }
    return (char *)array->items + array->count++ * item_bytes;
}

uint64_t digest_of_text(const char *text)
{
    uint64_t digest = 1;
    while (*text)
        digest = digest_add(digest, (unsigned char)*text++);
    return digest;
}
