#include "agent/image.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
    const char *bytes;
    size_t size;
    const ElfW(Shdr) * sections;
    size_t section_count, names_section;
};

static void image_close(const struct image *image)
{
    munmap((void *)image->bytes, image->size);
}

static bool image_open(struct image *image, const char *path)
{
    struct stat status;
    int fd = open(*path ? path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    image->size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    image->bytes = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (image->bytes == MAP_FAILED)
        return false;
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)image->bytes;
    if (image->size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) > image->size) {
        image_close(image);
        return false;
    }
    image->sections = (const ElfW(Shdr) *)(image->bytes + header->e_shoff);
    image->section_count = header->e_shnum;
    image->names_section = header->e_shstrndx;
    return true;
}

/* NULL if the section is missing or lies outside the file. */
static const char *contents(const struct image *image, size_t index, size_t *size)
{
    if (index >= image->section_count)
        return NULL;
    const ElfW(Shdr) *section = &image->sections[index];
    *size = section->sh_size;
    bool fits = section->sh_offset <= image->size && *size <= image->size - section->sh_offset;
    return fits ? image->bytes + section->sh_offset : NULL;
}

static size_t section_named(const struct image *image, const char *name)
{
    size_t size, index = 0;
    const char *names = contents(image, image->names_section, &size);
    while (index < image->section_count &&
           !(names && image->sections[index].sh_name < size &&
             strcmp(names + image->sections[index].sh_name, name) == 0))
        index++;
    return index;
}

static int take_first_base(struct dl_phdr_info *object, size_t size, void *base)
{
    (void)size;
    *(ElfW(Addr) *)base = object->dlpi_addr;
    return 1;
}

static void search_symbol_table(const struct image *image, const char *const *names,
                                void **addresses, size_t count)
{
    size_t index = section_named(image, ".symtab"), table_size, names_size;
    const ElfW(Sym) *table = (const ElfW(Sym) *)contents(image, index, &table_size);
    const char *texts = table ? contents(image, image->sections[index].sh_link, &names_size) : NULL;
    ElfW(Addr) base = 0;
    dl_iterate_phdr(take_first_base, &base);
    for (size_t i = 0; texts && i < table_size / sizeof *table; i++) {
        if (table[i].st_shndx == SHN_UNDEF || table[i].st_name >= names_size)
            continue;
        for (size_t j = 0; j < count; j++)
            if (!addresses[j] && strcmp(texts + table[i].st_name, names[j]) == 0)
                addresses[j] = (void *)(base + table[i].st_value);
    }
}

void image_find_symbols(const char *const *names, void **addresses, size_t count)
{
    struct image image;
    for (size_t i = 0; i < count; i++)
        addresses[i] = dlsym(RTLD_DEFAULT, names[i]);
    dlerror(); /* A test must not find the message of a name that was missing. */
    if (image_open(&image, "")) {
        search_symbol_table(&image, names, addresses, count);
        image_close(&image);
    }
}

static bool holds_text(const struct image *image, const char *text)
{
    size_t size;
    const char *constants = contents(image, section_named(image, ".rodata"), &size);
    return constants && memmem(constants, size, text, strlen(text));
}

/* A program need not export the runtimes that are linked into it, but their messages tell. */
static int find_instrumentation(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct image image;
    if (!image_open(&image, object->dlpi_name))
        return false;
    bool is_program = object->dlpi_name[0] == '\0';
    bool found = section_named(&image, "__llvm_prf_cnts") < image.section_count ||
                 (is_program && (holds_text(&image, "GCOV_PREFIX_STRIP") ||
                                 holds_text(&image, "LeakSanitizer has encountered")));
    image_close(&image);
    return found;
}

bool image_is_instrumented(void)
{
    static const char *const marks[] = {"__lsan_do_leak_check", "__tsan_init", "__msan_init",
                                        "__gcov_master"};
    bool found = false;
    for (size_t i = 0; !found && i < sizeof marks / sizeof *marks; i++)
        found = dlsym(RTLD_DEFAULT, marks[i]) != NULL;
    dlerror();
    return found || dl_iterate_phdr(find_instrumentation, NULL);
}
