#include "changes/sources.h"

#include "adapter/adapter.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_SOURCE = 16 << 20
};

#define SPLIT_LIMIT_US (120 * SECOND_US)

struct version *sources_find(const struct sources *sources, uint64_t digest)
{
    char key[sizeof((struct version *)0)->key];
    snprintf(key, sizeof key, "%" PRIx64, digest);
    return map_get(&sources->by_digest, key);
}

struct version *sources_add(struct sources *sources, const char *text, size_t length)
{
    uint64_t digest = hash_bytes(text, length, 0);
    struct version *version = sources_find(sources, digest);
    if (version)
        return version;
    version = xcalloc(1, sizeof *version);
    version->digest = digest;
    buffer_add(&version->text, text, length);
    snprintf(version->key, sizeof version->key, "%" PRIx64, digest);
    map_put(&sources->by_digest, version->key, version);
    return version;
}

struct version *sources_read(struct sources *sources, const char *path, uint64_t digest)
{
    AUTO_BUFFER text = {0};
    if (!sources_find(sources, digest) && file_read(path, LARGEST_SOURCE, &text, NULL))
        sources_add(sources, buffer_text(&text), text.length);
    return sources_find(sources, digest);
}

void sources_want(struct sources *sources, struct version *version)
{
    if (!version || version->state != VERSION_WHOLE)
        return;
    version->state = VERSION_WANTED;
    ARRAY_PUSH(&sources->wanted, version);
}

static bool write_wanted(const struct sources *sources, int fd)
{
    for (size_t i = 0; i < sources->wanted.count; i++) {
        const struct buffer *text = &sources->wanted.items[i]->text;
        if (dprintf(fd, "%zu\n", text->length) < 0 || !file_write_all(fd, text->data, text->length))
            return false;
    }
    return lseek(fd, 0, SEEK_SET) == 0;
}

static bool run_helper(const struct sources *sources, const struct program *program,
                       struct buffer *answer)
{
    CLEANUP(request_release) struct request request = {.agent_folder = sources->agent_folder};
    AUTO_CLOSE int input = memfd_create("sources", MFD_CLOEXEC);
    AUTO_CLOSE int output = memfd_create("outlines", MFD_CLOEXEC);
    if (!program->adapter->outline_request || output < 0 || !write_wanted(sources, input))
        return false;
    program->adapter->outline_request(program, &request);
    AUTO_FREE const char **arguments = xcalloc(request.arguments.count + 1, sizeof *arguments);
    memcpy(arguments, request.arguments.items, request.arguments.count * sizeof *arguments);
    struct process_end end = process_run(
        &(struct helper){arguments, NULL, input, output, PROCESS_NO_STREAM}, SPLIT_LIMIT_US);
    file_read_range(output, 0, (size_t)file_size(output), answer);
    return process_end_is_clean(&end);
}

static uint64_t take_number(char **rest)
{
    return strtoull(*rest, rest, 16);
}

static void read_function(struct version *version, char *rest)
{
    struct function_outline function = {(uint32_t)take_number(&rest)};
    function.key = take_number(&rest);
    function.body = take_number(&rest);
    function.name = text_repaired_string(rest + strspn(rest, " "));
    ARRAY_PUSH(version, function);
}

static void read_answer(const struct sources *sources, char *answer)
{
    struct version *version = NULL;
    size_t count = 0;
    for (char *line, *rest; (line = strsep(&answer, "\n"));) {
        if (version && (rest = (char *)text_after(line, "function "))) {
            read_function(version, rest);
        } else if (text_equals(line, "broken")) {
            version = NULL;
            count++;
        } else if (count < sources->wanted.count && (rest = (char *)text_after(line, "source "))) {
            version = sources->wanted.items[count++];
            version->state = VERSION_SPLIT;
            version->shape = take_number(&rest);
            version->effects = take_number(&rest);
        }
    }
}

void sources_split_wanted(struct sources *sources, const struct program *program)
{
    AUTO_BUFFER answer = {0};
    for (size_t i = 0; i < sources->wanted.count; i++)
        sources->wanted.items[i]->state = VERSION_BROKEN;
    if (sources->wanted.count > 0 && run_helper(sources, program, &answer))
        read_answer(sources, answer.data);
    sources->wanted.count = 0;
}

const struct function_outline *version_function_at(const struct version *version, uint32_t line)
{
    for (size_t i = 0; i < version->count; i++)
        if (version->items[i].line == line)
            return &version->items[i];
    return NULL;
}

const struct function_outline *version_function_with_key(const struct version *version,
                                                         uint64_t key)
{
    for (size_t i = 0; i < version->count; i++)
        if (version->items[i].key == key)
            return &version->items[i];
    return NULL;
}

void sources_release(struct sources *sources)
{
    for (size_t i = 0; i < sources->by_digest.capacity; i++) {
        struct version *version = sources->by_digest.entries[i].value;
        for (size_t j = 0; version && j < version->count; j++)
            free(version->items[j].name);
        if (version) {
            free(version->items);
            buffer_release(&version->text);
        }
    }
    map_release_with_values(&sources->by_digest);
    free(sources->wanted.items);
}
