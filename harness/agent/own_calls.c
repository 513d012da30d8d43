#include "agent/own_calls.h"

#include "agent/wire.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* The linker defines this as the start of this library's own image. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct binding {
    void *libc;
    const char *runner_preload;
    bool keeps_most; /* A sanitizer has to see nearly every call. */
    uintptr_t base;
    const ElfW(Sym) * symbols;
    const char *names;
};

/* Blocks pass between libc and the agent, so both must use the suite's allocator. */
static bool is_allocator(const char *name)
{
    return strstr(name, "alloc") || strstr(name, "memalign") || strcmp(name, "free") == 0;
}

/* MemorySanitizer would take what the agent has written for a message as uninitialised. */
static bool is_hidden_from_sanitizer(const char *name)
{
    return strcmp(name, "sendmsg") == 0 || strcmp(name, "clock_gettime") == 0 ||
           strcmp(name, "getpid") == 0 || strcmp(name, "getppid") == 0 ||
           strcmp(name, "gettid") == 0;
}

/* The runner compares the agent's times with its own, so what is preloaded into both applies. */
static bool is_from_runner_preload(const struct binding *binding, void *function)
{
    Dl_info found;
    return binding->runner_preload && dladdr(function, &found) && strstr(found.dli_fname, ".so") &&
           strstr(binding->runner_preload, basename(found.dli_fname));
}

static void bind_all(const struct binding *binding, const Elf64_Rela *relocations, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &binding->symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = binding->names + symbol->st_name;
        void **slot = (void **)(binding->base + relocations[i].r_offset);
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || relocations[i].r_addend != 0 ||
            is_allocator(name) || (binding->keeps_most && !is_hidden_from_sanitizer(name)))
            continue;
        void *real = dlsym(binding->libc, name);
        if (real && real != *slot && !is_from_runner_preload(binding, *slot))
            *slot = real;
    }
}

static const ElfW(Phdr) * own_segment(uint32_t type)
{
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)((uintptr_t)&own_header + own_header.e_phoff);
    for (size_t i = 0; i < own_header.e_phnum; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}

static uintptr_t dynamic_value(ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* On some processors the loader leaves these addresses relative to the image. */
static const void *dynamic_address(ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_value(tag), base = (uintptr_t)&own_header;
    return (const void *)(address < base ? base + address : address);
}

static void bind_to_libc(struct binding *binding)
{
    int (*protect)(uintptr_t, size_t, int) =
        (int (*)(uintptr_t, size_t, int))dlsym(binding->libc, "mprotect");
    const ElfW(Phdr) *table = own_segment(PT_GNU_RELRO);
    uintptr_t page_mask = ~(getauxval(AT_PAGESZ) - 1);
    uintptr_t start = table ? (binding->base + table->p_vaddr) & page_mask : 0;
    uintptr_t end = table ? (binding->base + table->p_vaddr + table->p_memsz) & page_mask : 0;
    if (protect(start, end - start, PROT_READ | PROT_WRITE) < 0)
        return;
    bind_all(binding, dynamic_address(DT_RELA), dynamic_value(DT_RELASZ));
    bind_all(binding, dynamic_address(DT_JMPREL), dynamic_value(DT_PLTRELSZ));
    protect(start, end - start, PROT_READ);
}

static bool is_replaced(void *libc, const char *name)
{
    return dlsym(RTLD_DEFAULT, name) != dlsym(libc, name);
}

static void bind_own_calls(bool yields_to_sanitizer)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    if (!libc || sizeof(void *) != 8 || dynamic_value(DT_PLTREL) != DT_RELA)
        return;
    /* A sanitizer that is linked statically exports only the functions that it replaces. */
    bool keeps_most =
        yields_to_sanitizer && is_replaced(libc, "malloc") && is_replaced(libc, "pthread_create");
    char *(*get_variable)(const char *) = (char *(*)(const char *))dlsym(libc, "getenv");
    bind_to_libc(&(struct binding){libc, get_variable(WIRE_PRELOAD_VARIABLE), keeps_most,
                                   (uintptr_t)&own_header, dynamic_address(DT_SYMTAB),
                                   dynamic_address(DT_STRTAB)});
    dlerror();
}

void own_calls_bind(void)
{
    bind_own_calls(true);
}

void own_calls_bind_past_sanitizer(void)
{
    bind_own_calls(false);
}
