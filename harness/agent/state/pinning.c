#include "agent/state/pinning.h"

#include "agent/state/heap.h"

#include <link.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static volatile bool is_pinning;
static void (*volatile real_free)(void *) = free;
static void *(*volatile real_realloc)(void *, size_t) = realloc;

static bool is_pinned(const void *block)
{
    return is_pinning && heap_is_claimed((uintptr_t)block);
}

static void free_unless_pinned(void *block)
{
    if (!is_pinned(block))
        real_free(block);
}

static void *reallocate_unless_pinned(void *block, size_t size)
{
    if (!is_pinned(block))
        return real_realloc(block, size);
    size_t old_size = malloc_usable_size(block);
    void *moved = malloc(size);
    return moved ? memcpy(moved, block, size < old_size ? size : old_size) : NULL;
}

struct library {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
};

static uintptr_t value_of(const struct library *library, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* On some processors the loader leaves these addresses relative to the image. */
static const void *address_of(const struct library *library, ElfW(Sxword) tag)
{
    uintptr_t address = value_of(library, tag);
    return (const void *)(address < library->base ? library->base + address : address);
}

/* In a program that is not position-independent, a function's address can be that of a jump through
 * the program's own slot. A call of that would come back here for ever. */
static void skip_jump(uintptr_t jump, void *target)
{
    if (jump == (uintptr_t)real_free)
        real_free = (void (*)(void *))target;
    if (jump == (uintptr_t)real_realloc)
        real_realloc = (void *(*)(void *, size_t))target;
}

static void redirect(const struct library *library, ElfW(Sxword) table, ElfW(Sxword) table_size)
{
    const Elf64_Rela *relocations = address_of(library, table);
    const ElfW(Sym) *symbols = address_of(library, DT_SYMTAB);
    const char *names = address_of(library, DT_STRTAB);
    for (size_t i = 0; i < value_of(library, table_size) / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = names + symbol->st_name;
        void *own = strcmp(name, "free") == 0      ? (void *)free_unless_pinned
                    : strcmp(name, "realloc") == 0 ? (void *)reallocate_unless_pinned
                                                   : NULL;
        uintptr_t slot = library->base + relocations[i].r_offset;
        if (own && table == DT_JMPREL && symbol->st_shndx == SHN_UNDEF)
            skip_jump(library->base + symbol->st_value, *(void **)slot);
        if (own &&
            mprotect((void *)(slot & ~(getauxval(AT_PAGESZ) - 1)), 1, PROT_READ | PROT_WRITE) == 0)
            *(void **)slot = own;
    }
}

static int visit_library(struct dl_phdr_info *found, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < found->dlpi_phnum; i++) {
        struct library library = {found->dlpi_addr,
                                  (const void *)(found->dlpi_addr + found->dlpi_phdr[i].p_vaddr)};
        if (found->dlpi_phdr[i].p_type != PT_DYNAMIC || library.dynamic == _DYNAMIC)
            continue;
        redirect(&library, DT_RELA, DT_RELASZ);
        if (value_of(&library, DT_PLTREL) == DT_RELA)
            redirect(&library, DT_JMPREL, DT_PLTRELSZ);
    }
    return 0;
}

void pinning_prepare(void)
{
    real_free(real_realloc(NULL, 1)); /* This has the loader fill their slots. */
    if (sizeof(void *) == sizeof(uint64_t))
        dl_iterate_phdr(visit_library, NULL);
}

void pinning_set(bool is_on)
{
    is_pinning = is_on;
}
