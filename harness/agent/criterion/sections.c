#include "agent/criterion/sections.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

struct search {
    section_visitor *visit;
    uintptr_t excluded_base;
};

/* With a NUL after it, or NULL. */
static void *read_part(int fd, size_t offset, size_t size)
{
    char *part = calloc(size + 1, 1);
    if (part && pread(fd, part, size, (off_t)offset) == (ssize_t)size)
        return part;
    free(part);
    return NULL;
}

static void visit_file(int fd, uintptr_t base, section_visitor *visit)
{
    ElfW(Ehdr) file;
    if (pread(fd, &file, sizeof file, 0) != sizeof file || file.e_shstrndx >= file.e_shnum)
        return;
    ElfW(Shdr) *sections = read_part(fd, file.e_shoff, file.e_shnum * sizeof *sections);
    if (!sections)
        return;
    size_t names_size = sections[file.e_shstrndx].sh_size;
    char *names = read_part(fd, sections[file.e_shstrndx].sh_offset, names_size);
    for (size_t i = 0; names && i < file.e_shnum; i++) {
        const ElfW(Shdr) *section = &sections[i];
        if (section->sh_flags & SHF_ALLOC && section->sh_name < names_size)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers. */
            visit(names + section->sh_name, (void *)(base + section->sh_addr), section->sh_size);
    }
    free(names);
    free(sections);
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    const struct search *search = context;
    (void)size;
    if (module->dlpi_addr == search->excluded_base)
        return 0;
    int fd =
        open(module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        visit_file(fd, module->dlpi_addr, search->visit);
        close(fd);
    }
    return 0;
}

void sections_visit(section_visitor *visit, const void *excluded)
{
    Dl_info place;
    struct search search = {visit, UINTPTR_MAX};
    if (dladdr(excluded, &place))
        search.excluded_base = (uintptr_t)place.dli_fbase;
    dl_iterate_phdr(visit_module, &search);
}
