#include "changes/record_file.h"

#include "base/hash.h"
#include "base/text.h"
#include "model/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define KIND "uses"

static char *digest_of(const char *bytes, size_t length)
{
    return xformat("%016" PRIx64, hash_bytes(bytes, length, 0));
}

static bool has_stamp(enum use_kind kind)
{
    return kind == USE_CONTENT || kind == USE_SHAPE || kind == USE_EFFECTS;
}

/* Writing. */

struct writing {
    struct knowledge *knowledge;
    struct buffer *out;
    uint64_t mark; /* On what is in the lists. */
    struct use_list uses;
    struct {
        ARRAY_OF(struct use_set *);
    } sets;
};

static void put_number(struct buffer *out, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        buffer_add_char(out, (char)(0x80 | (number & 0x7f)));
    buffer_add_char(out, (char)number);
}

static void put_bytes(struct buffer *out, const char *bytes, size_t length)
{
    put_number(out, length);
    buffer_add(out, bytes, length);
    buffer_add_char(out, '\0');
}

/* NULL becomes an empty text. */
static void put_text(struct buffer *out, const char *text)
{
    put_bytes(out, text ? text : "", text ? strlen(text) : 0);
}

/* A set's number is its place from 1, and 0 stands for none. */
static void note_set(struct writing *writing, struct use_set *set)
{
    if (!set || set->mark == writing->mark)
        return;
    ARRAY_PUSH(&writing->sets, set);
    set->mark = writing->mark;
    set->number = writing->sets.count;
    for (size_t i = 0; i < set->uses.count; i++) {
        struct use *use = set->uses.items[i];
        if (use->mark != writing->mark)
            ARRAY_PUSH(&writing->uses, use);
        use->mark = writing->mark;
    }
}

static void put_versions(struct writing *writing)
{
    struct {
        ARRAY_OF(const struct version *);
    } versions = {0};
    for (size_t i = 0; i < writing->uses.count; i++) {
        const struct use *use = writing->uses.items[i];
        struct version *version =
            use_is_of_source(use) ? sources_find(&writing->knowledge->sources, use->value) : NULL;
        if (version && version->mark != writing->mark) {
            version->mark = writing->mark;
            ARRAY_PUSH(&versions, version);
        }
    }
    put_number(writing->out, versions.count);
    for (size_t i = 0; i < versions.count; i++)
        put_bytes(writing->out, buffer_text(&versions.items[i]->text),
                  versions.items[i]->text.length);
    free(versions.items);
}

static void put_uses_and_sets(struct writing *writing)
{
    struct buffer *out = writing->out;
    const struct world *world = &writing->knowledge->world;
    use_list_put_in_order(&writing->uses);
    put_number(out, writing->uses.count);
    for (size_t i = 0; i < writing->uses.count; i++) {
        struct use *use = writing->uses.items[i];
        use->number = i;
        put_number(out, use->kind);
        put_text(out, use->name);
        put_number(out, use->line);
        put_number(out, use->value);
        put_number(out,
                   has_stamp(use->kind) ? world_stamp_proving(world, use->name, use->value) : 0);
    }
    put_number(out, writing->sets.count);
    for (size_t i = 0; i < writing->sets.count; i++) {
        const struct use_list *uses = &writing->sets.items[i]->uses;
        put_number(out, uses->count);
        for (size_t j = 0; j < uses->count; j++)
            put_number(out, uses->items[j]->number - (j > 0 ? uses->items[j - 1]->number : 0));
    }
}

static void put_listing(const struct record *record, struct buffer *out)
{
    put_number(out, record->request);
    put_number(out, record->listing_uses ? record->listing_uses->number : 0);
    put_number(out, record->has_listing);
    put_number(out, record->listing.count);
    for (size_t i = 0; i < record->listing.count; i++) {
        const struct listed_test *test = &record->listing.items[i];
        put_text(out, test->suite);
        put_text(out, test->key);
        put_text(out, test->name);
        put_text(out, test->skip);
        put_number(out, test->traits);
        put_number(out, test->has_unsteady_id);
        put_number(out, test->labels.count);
        for (size_t j = 0; j < test->labels.count; j++)
            put_text(out, test->labels.items[j]);
    }
}

static void put_tests(const struct record *record, struct buffer *out)
{
    put_number(out, record->tests.count);
    for (size_t i = 0; i < record->tests.count; i++) {
        const struct recorded_test *test = record->tests.items[i];
        put_text(out, test->id);
        put_number(out, test->settings);
        put_number(out, test->listed_for);
        put_number(out, test->absences);
        put_text(out, test->reason);
        put_number(out, test->is_in_doubt);
        put_text(out, test->start_difference);
        for (size_t part = 0; part < PART_COUNT; part++)
            put_number(out, test->sets[part]->number);
    }
}

void record_file_print(struct record *record, struct knowledge *knowledge, struct buffer *file)
{
    AUTO_BUFFER body = {0};
    struct writing writing = {knowledge, &body, use_table_new_mark(&knowledge->table)};
    note_set(&writing, record->listing_uses);
    for (size_t i = 0; i < record->tests.count; i++)
        for (size_t part = 0; part < PART_COUNT; part++)
            note_set(&writing, record->tests.items[i]->sets[part]);
    put_versions(&writing);
    put_uses_and_sets(&writing);
    put_listing(record, &body);
    put_tests(record, &body);
    AUTO_FREE char *digest = digest_of(body.data, body.length);
    json_add_owned(file,
                   json_pack("{si ss ss}", "format", JSON_FORMAT, "kind", KIND, "digest", digest));
    buffer_add_char(file, '\n');
    buffer_add(file, body.data, body.length);
    use_list_release(&record->stored_uses);
    record->stored_uses = writing.uses;
    free(writing.sets.items);
}

/* Reading. After a fault, every number is 0 and every text is empty. */

struct reading {
    const char *at, *end;
    bool has_fault;
    struct knowledge *knowledge;
    struct record *record;
    struct {
        ARRAY_OF(struct use_set *);
    } sets;
};

static uint64_t take_up_to(struct reading *reading, uint64_t most)
{
    uint64_t number = 0;
    for (unsigned shift = 0; !reading->has_fault && reading->at < reading->end && shift < 64;
         shift += 7) {
        unsigned char byte = (unsigned char)*reading->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte <= 0x7f && number <= most)
            return number;
    }
    reading->has_fault = true;
    return 0;
}

static uint64_t take_number(struct reading *reading)
{
    return take_up_to(reading, UINT64_MAX);
}

/* No list or text is longer than the bytes that are left. */
static size_t take_length(struct reading *reading)
{
    return take_up_to(reading, (uint64_t)(reading->end - reading->at));
}

static const char *take_bytes(struct reading *reading, size_t *length)
{
    *length = take_length(reading);
    reading->has_fault |= *length >= (size_t)(reading->end - reading->at) || reading->at[*length];
    if (reading->has_fault) {
        *length = 0;
        return "";
    }
    reading->at += *length + 1;
    return reading->at - *length - 1;
}

static const char *take_text(struct reading *reading)
{
    return take_bytes(reading, &(size_t){0});
}

static char *take_optional_text(struct reading *reading)
{
    const char *text = take_text(reading);
    return *text ? xstrdup(text) : NULL;
}

static struct use_set *take_set(struct reading *reading)
{
    size_t number = take_up_to(reading, reading->sets.count);
    return number > 0 ? reading->sets.items[number - 1] : NULL;
}

static void take_uses(struct reading *reading)
{
    struct knowledge *knowledge = reading->knowledge;
    for (size_t left = take_length(reading); left > 0; left--) {
        size_t length;
        const char *text = take_bytes(reading, &length);
        sources_add(&knowledge->sources, text, length);
    }
    for (size_t left = take_length(reading); left > 0; left--) {
        enum use_kind kind = (enum use_kind)take_up_to(reading, USE_KIND_COUNT - 1);
        const char *name = take_text(reading);
        uint32_t line = (uint32_t)take_up_to(reading, UINT32_MAX);
        uint64_t value = take_number(reading), stamp = take_number(reading);
        ARRAY_PUSH(&reading->record->stored_uses,
                   use_of(&knowledge->table, kind, name, line, value));
        world_trust_stamp(&knowledge->world, name, value, stamp);
        reading->record->stamps += stamp;
    }
}

static void take_sets(struct reading *reading)
{
    const struct use_list *all = &reading->record->stored_uses;
    for (size_t left = take_length(reading); left > 0; left--) {
        AUTO_USE_LIST list = {0};
        size_t place = 0;
        for (size_t count = take_length(reading); count > 0 && !reading->has_fault; count--) {
            place += take_up_to(reading, all->count);
            reading->has_fault |= place >= all->count;
            if (!reading->has_fault)
                ARRAY_PUSH(&list, all->items[place]);
        }
        ARRAY_PUSH(&reading->sets, use_set_of(&reading->knowledge->table, &list));
    }
}

static void take_listing(struct reading *reading)
{
    struct record *record = reading->record;
    record->request = take_number(reading);
    record->listing_uses = take_set(reading);
    record->has_listing = take_up_to(reading, record->listing_uses != NULL);
    for (size_t left = take_length(reading); left > 0; left--) {
        struct listed_test test = {xstrdup(take_text(reading))};
        test.key = xstrdup(take_text(reading));
        test.name = xstrdup(take_text(reading));
        test.skip = take_optional_text(reading);
        test.traits = take_number(reading);
        test.has_unsteady_id = take_up_to(reading, 1);
        for (size_t labels = take_length(reading); labels > 0; labels--)
            string_list_add(&test.labels, take_text(reading));
        ARRAY_PUSH(&record->listing, test);
    }
}

static void take_tests(struct reading *reading)
{
    for (size_t left = take_length(reading); left > 0; left--) {
        struct recorded_test *test = record_test(reading->record, take_text(reading));
        test->settings = take_number(reading);
        test->listed_for = take_number(reading);
        test->absences = take_number(reading);
        AUTO_FREE char *reason = take_optional_text(reading);
        recorded_test_set_reason(test, reason, take_up_to(reading, 1));
        free(test->start_difference);
        test->start_difference = take_optional_text(reading);
        for (size_t part = 0; part < PART_COUNT; part++) {
            test->sets[part] = take_set(reading);
            reading->has_fault |= !test->sets[part];
        }
    }
}

static enum record_state check_header(const struct buffer *file, const char *body)
{
    json_t *header = json_loadb(file->data, (size_t)(body - file->data), 0, NULL);
    AUTO_FREE char *digest = digest_of(body, file->length - (size_t)(body - file->data));
    const char *kind = json_text_of(header, "kind"), *given = json_text_of(header, "digest");
    int64_t format = json_amount(json_object_get(header, "format"));
    bool is_whole = format == JSON_FORMAT && kind && text_equals(kind, KIND) && given &&
                    text_equals(given, digest);
    json_decref(header);
    return is_whole ? RECORD_IS_READ : format > JSON_FORMAT ? RECORD_IS_TOO_NEW : RECORD_IS_DAMAGED;
}

enum record_state record_file_parse(const struct buffer *file, struct knowledge *knowledge,
                                    struct record *record)
{
    const char *newline = memchr(buffer_text(file), '\n', file->length);
    enum record_state state = newline ? check_header(file, newline + 1) : RECORD_IS_DAMAGED;
    if (state != RECORD_IS_READ)
        return state;
    struct reading reading = {newline + 1, file->data + file->length, false, knowledge, record};
    take_uses(&reading);
    take_sets(&reading);
    take_listing(&reading);
    take_tests(&reading);
    free(reading.sets.items);
    if (!reading.has_fault && reading.at == reading.end)
        return RECORD_IS_READ;
    record_release(record);
    return RECORD_IS_DAMAGED;
}

bool record_file_has_old_stamps(const struct record *record, const struct world *world)
{
    uint64_t stamps = 0;
    for (size_t i = 0; i < record->stored_uses.count; i++) {
        const struct use *use = record->stored_uses.items[i];
        stamps += has_stamp(use->kind) ? world_stamp_proving(world, use->name, use->value) : 0;
    }
    return stamps != record->stamps;
}
