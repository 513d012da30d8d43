#include "agent/image.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file of the program or of one of its libraries. */
struct image {
    ElfW(Shdr) * sections;
    char *section_names;
    size_t section_count, names_size;
    uintptr_t base; /* Where the loader has put it. */
    char *bytes;    /* The mapped file of the program. For a library this is MAP_FAILED. */
    size_t size;
};

/* A visitor returns true to end the walk. */
struct walk {
    bool (*visit)(const struct image *image, void *context);
    void *context;
};

/* Returns a copy of a part of the file with a NUL after it, or NULL. */
static void *read_part(int fd, size_t offset, size_t size)
{
    char *part = calloc(size + 1, 1);
    if (part && pread(fd, part, size, (off_t)offset) == (ssize_t)size)
        return part;
    free(part);
    return NULL;
}

/* Reading the few bytes that describe the sections is cheaper than mapping every library. */
static bool read_sections(struct image *image, int fd)
{
    ElfW(Ehdr) file;
    if (pread(fd, &file, sizeof file, 0) != sizeof file || file.e_shstrndx >= file.e_shnum ||
        !(image->sections = read_part(fd, file.e_shoff, file.e_shnum * sizeof *image->sections)))
        return false;
    const ElfW(Shdr) *names = &image->sections[file.e_shstrndx];
    image->section_count = file.e_shnum;
    image->names_size = names->sh_size;
    image->section_names = read_part(fd, names->sh_offset, names->sh_size);
    return image->section_names != NULL;
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    const struct walk *walk = context;
    struct image image = {.base = module->dlpi_addr, .bytes = MAP_FAILED};
    bool is_program = module->dlpi_name[0] == '\0';
    int fd = open(is_program ? "/proc/self/exe" : module->dlpi_name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    (void)size;
    if (is_program) {
        image.size = (size_t)lseek(fd, 0, SEEK_END);
        image.bytes = mmap(NULL, image.size, PROT_READ, MAP_PRIVATE, fd, 0);
    }
    bool is_done = read_sections(&image, fd) && walk->visit(&image, walk->context);
    if (image.bytes != MAP_FAILED)
        munmap(image.bytes, image.size);
    free(image.section_names);
    free(image.sections);
    close(fd);
    return is_done;
}

/* Returns NULL if the section is missing, lies outside the file or is not the program's. */
static const char *contents(const struct image *image, size_t index, size_t *size)
{
    if (image->bytes == MAP_FAILED || index >= image->section_count)
        return NULL;
    const ElfW(Shdr) *section = &image->sections[index];
    *size = section->sh_size;
    bool fits = section->sh_offset <= image->size && *size <= image->size - section->sh_offset;
    return fits ? image->bytes + section->sh_offset : NULL;
}

static const char *section_name(const struct image *image, size_t index)
{
    size_t offset = image->sections[index].sh_name;
    return offset < image->names_size ? image->section_names + offset : "";
}

/* Returns the section's index, or the number of sections if there is none of that name. */
static size_t section_named(const struct image *image, const char *name)
{
    size_t index = 0;
    while (index < image->section_count && strcmp(section_name(image, index), name) != 0)
        index++;
    return index;
}

struct symbol_walk {
    void (*visit)(const struct image *image, const ElfW(Sym) * symbol, const char *name,
                  void *context);
    void *context;
};

/* The walk starts with the program, and this ends it there. */
static bool visit_symbol_table(const struct image *image, void *context)
{
    const struct symbol_walk *walk = context;
    size_t index = section_named(image, ".symtab"), table_size, names_size;
    const ElfW(Sym) *table = (const ElfW(Sym) *)contents(image, index, &table_size);
    const char *texts = table ? contents(image, image->sections[index].sh_link, &names_size) : NULL;
    for (size_t i = 0; texts && i < table_size / sizeof *table; i++)
        if (table[i].st_shndx != SHN_UNDEF && table[i].st_name < names_size)
            walk->visit(image, &table[i], texts + table[i].st_name, walk->context);
    return true;
}

static void each_own_symbol(struct symbol_walk walk)
{
    dl_iterate_phdr(visit_module, &(struct walk){visit_symbol_table, &walk});
}

struct symbol_search {
    const char *const *names;
    void **addresses;
    size_t count;
};

static void match_symbol(const struct image *image, const ElfW(Sym) * symbol, const char *name,
                         void *context)
{
    const struct symbol_search *search = context;
    for (size_t i = 0; i < search->count; i++)
        if (!search->addresses[i] && strcmp(name, search->names[i]) == 0)
            search->addresses[i] = (void *)(image->base + symbol->st_value);
}

void image_find_own_symbols(const char *const *names, void **addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        addresses[i] = NULL;
    each_own_symbol(
        (struct symbol_walk){match_symbol, &(struct symbol_search){names, addresses, count}});
}

static void visit_variable(const struct image *image, const ElfW(Sym) * symbol, const char *name,
                           void *visitor)
{
    if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx < image->section_count &&
        image->sections[symbol->st_shndx].sh_flags & SHF_WRITE)
        ((variable_visitor *)visitor)(name, (void *)(image->base + symbol->st_value),
                                      symbol->st_size);
}

void image_each_own_variable(variable_visitor *visit)
{
    each_own_symbol((struct symbol_walk){visit_variable, (void *)visit});
}

static bool visit_sections(const struct image *image, void *visitor)
{
    for (size_t i = 0; i < image->section_count; i++) {
        const ElfW(Shdr) *section = &image->sections[i];
        if (section->sh_flags & SHF_ALLOC)
            ((section_visitor *)visitor)(section_name(image, i),
                                         (void *)(image->base + section->sh_addr), section->sh_size,
                                         image->base);
    }
    return false;
}

void image_each_section(section_visitor *visit)
{
    dl_iterate_phdr(visit_module, &(struct walk){visit_sections, (void *)visit});
}

struct variable_search {
    size_t size;
    bool (*visit)(void *place);
};

static bool search_variables(const struct image *image, void *context)
{
    const struct variable_search *search = context;
    size_t index = section_named(image, ".bss");
    if (index == image->section_count)
        return false;
    uintptr_t start = image->base + image->sections[index].sh_addr;
    uintptr_t end = start + image->sections[index].sh_size;
    for (start += -start % sizeof(void *); start + search->size <= end; start += sizeof(void *))
        if (search->visit((void *)start))
            return true;
    return false;
}

void image_search_variables(size_t size, bool (*visit)(void *place))
{
    dl_iterate_phdr(visit_module,
                    &(struct walk){search_variables, &(struct variable_search){size, visit}});
}

static bool holds_text(const struct image *image, const char *text)
{
    size_t size;
    const char *constants = contents(image, section_named(image, ".rodata"), &size);
    return constants && memmem(constants, size, text, strlen(text));
}

/* A sanitizer or coverage runtime that is linked in may export nothing, so look for its texts. */
static bool has_instrumentation(const struct image *image, void *unused)
{
    (void)unused;
    return section_named(image, "__llvm_prf_cnts") < image->section_count ||
           holds_text(image, "GCOV_PREFIX_STRIP") ||
           holds_text(image, "LeakSanitizer has encountered");
}

bool image_is_instrumented(void)
{
    static const char *const marks[] = {"__lsan_do_leak_check", "__tsan_init", "__msan_init",
                                        "__gcov_master"};
    bool found = false;
    for (size_t i = 0; !found && i < sizeof marks / sizeof *marks; i++)
        found = dlsym(RTLD_DEFAULT, marks[i]) != NULL;
    dlerror();
    return found || dl_iterate_phdr(visit_module, &(struct walk){has_instrumentation});
}
