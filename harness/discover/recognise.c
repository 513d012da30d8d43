#include "discover/recognise.h"

#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_libtool_wrapper(const struct candidate *file)
{
    return text_starts_with(file->head, "#!") && strstr(file->head, "temporary wrapper script for");
}

static void choose_launch(const struct candidate *file, struct program *program)
{
    if (!file->is_program || !program->adapter->agent.stops_at)
        return;
    if (file->is_dynamic && file->is_native)
        program->launch.mode = LAUNCH_FORK;
    else
        program->launch.fallback = file->is_native ? FALLBACK_STATIC : FALLBACK_OTHER_MACHINE;
}

static unsigned instruments_of(const struct candidate *file)
{
    unsigned instruments = 0;
    if (candidate_needs(file, "libasan.so") || candidate_needs(file, "libclang_rt.asan"))
        instruments |= INSTRUMENT_SHARED_ASAN;
    if (candidate_needs(file, "libubsan.so") || candidate_imports(file, "__ubsan_handle") ||
        candidate_holds_text(file, "UndefinedBehavior", "Sanitizer"))
        instruments |= INSTRUMENT_UBSAN;
    if (candidate_has_section(file, "__llvm_prf_cnts"))
        instruments |= INSTRUMENT_LLVM_COVERAGE;
    return instruments;
}

/* Accepts the configured framework for a file that does not show it, such as a wrapper script. */
static bool take_on_trust(const struct candidate *file, struct program *program)
{
    const struct agent_use *agent = &program->adapter->agent;
    if (!file->executable || (file->elf && !file->is_program) || agent->is_loaded_by_program)
        return false;
    if (agent->stops_at && !file->is_program)
        program->launch.fallback = FALLBACK_SCRIPT;
    if (agent->substitute && program->launch.mode == LAUNCH_BARE)
        program->adapter = agent->substitute;
    return true;
}

static struct program *offer(const struct discovery *discovery, const struct found_file *found,
                             const struct candidate *file)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        if (found->framework && found->framework != *adapter)
            continue;
        struct program *program = program_new(discovery->root, found->path);
        program->adapter = *adapter;
        program->found.python = discovery->python;
        choose_launch(file, program);
        if (!(*adapter)->recognise(file, program) &&
            !(found->insists && take_on_trust(file, program))) {
            program_free(program);
            continue;
        }
        if (file->is_program) {
            program->found.executable = realpath(file->path, NULL);
            program->found.instruments = instruments_of(file);
        }
        return program;
    }
    return NULL;
}

struct program *discovery_recognise(struct discovery *discovery, const struct found_file *found)
{
    const char *path = found->path;
    struct candidate file;
    struct error error;
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *wrapped = xformat("%s/.libs/%s", folder, path_name(path));
    discovery->unsplit_framework = NULL;
    if (!candidate_open(&file, path, &error)) {
        if (found->named || access(path, X_OK) == 0)
            string_list_add(&discovery->warnings, error.message);
        return NULL;
    }
    if (is_libtool_wrapper(&file) && access(wrapped, R_OK) == 0) {
        candidate_close(&file);
        if (!candidate_open(&file, wrapped, &error))
            return NULL;
    }
    file.named = found->named;
    file.operand = found->operand;
    file.operand_is_default = found->operand_is_default;
    file.excludes = found->excludes;
    struct program *program = offer(discovery, found, &file);
    if (!program)
        discovery->unsplit_framework = adapter_name_unsplit_framework(&file);
    AUTO_FREE char *outside = path_without_libs(path);
    candidate_close(&file);
    if (program && outside && program->found.inputs.count == 0)
        program_set_id(program, outside);
    return program;
}
