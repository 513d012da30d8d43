/* Catch2 3 has parsed its filter when it opens its report, but has not yet read its shard. */
#include "agent/catch_family/framework.h"
#include "agent/nearby.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    /* Where the shard can be in a Catch::Config, counted in numbers of 32 bits. */
    FIRST_SHARD_PLACE = 7,
    LAST_SHARD_PLACE = 10,
    DEFAULT_SAMPLES = 100,
    MARK_WORDS = 20,
    RANDOM_ORDER = 2,
};

/* Two parts of Catch::ConfigData. */
struct shard {
    unsigned count, index, benchmark_flags, benchmark_samples;
};

struct mark {
    double min_duration;
    int order;
};

/* The index of the word at which the mark starts, or 0. */
static size_t place_of_mark(const uintptr_t *words)
{
    const double seconds = CATCH2_MARK_SECONDS;
    uint64_t bits;
    memcpy(&bits, &seconds, sizeof bits);
    for (size_t i = 1; i < MARK_WORDS; i++)
        if (words[i] == bits)
            return i;
    return 0;
}

/* A job's shard is unmistakable. That of a listing is known by a default that follows it. */
static struct shard *shard_of(const void *config)
{
    for (size_t i = FIRST_SHARD_PLACE; i <= LAST_SHARD_PLACE; i++) {
        char *place = (char *)config + i * sizeof(unsigned);
        struct shard shard;
        memcpy(&shard, place, sizeof shard);
        if (shard.count == CATCH2_SHARD_COUNT ||
            (shard.index < shard.count && shard.benchmark_samples == DEFAULT_SAMPLES))
            return (struct shard *)place;
    }
    return NULL;
}

/* The session has a copy of the same data, but not directly after a virtual table. */
static ptrdiff_t offset_of_config(const uintptr_t *words, const void *unused)
{
    (void)unused;
    Dl_info library;
    bool has_data = place_of_mark(words) > 0 && shard_of(words);
    return has_data && dladdr((void *)words[0], &library) ? 0 : -1;
}

static void *find(const char *path)
{
    (void)path;
    return nearby_find(offset_of_config, NULL);
}

static const char *probe(const void *config, unsigned *findings)
{
    (void)findings;
    const struct mark *mark = (const void *)((const uintptr_t *)config + place_of_mark(config));
    if (shard_of(config)->count != 1)
        return "it runs one of Catch2's own shards";
    return mark->order == RANDOM_ORDER ? "it sets a random order" : NULL;
}

static bool may_select(char *const *argv)
{
    const char *count = argument_after(argv, "--shard-count=");
    return count && strtoul(count, NULL, 10) == CATCH2_SHARD_COUNT;
}

static void select_test(void *config, char *const *argv)
{
    const char *index = argument_after(argv, "--shard-index=");
    unsigned number = index ? (unsigned)strtoul(index, NULL, 10) : CATCH2_SHARD_COUNT - 1;
    struct shard *shard = shard_of(config);
    shard->count = CATCH2_SHARD_COUNT;
    shard->index = number;
}

const struct framework catch2_v3_framework = {.mark = "--colour-mode=none",
                                              .find = find,
                                              .probe = probe,
                                              .may_select = may_select,
                                              .select = select_test};
