#include "order/files/collisions.h"

static bool is_shared_write(const struct touch *touch)
{
    return touch->uses & FILE_WRITTEN && !touch->file->is_private;
}

static bool writes_shared_file(const struct footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++)
        if (is_shared_write(&footprint->items[i]))
            return true;
    return false;
}

/* Python lists folders whenever it imports, so a listing counts only if a test has failed. */
static bool contest(const struct passage *writer, const struct passage *reader)
{
    bool has_met = false;
    for (size_t i = 0; i < writer->footprint.count; i++) {
        const struct touch *touch = &writer->footprint.items[i];
        if (!is_shared_write(touch) || !footprint_notices(&reader->footprint, touch))
            continue;
        bool is_direct = footprint_uses(&reader->footprint, touch->file) != 0;
        if (!is_direct && !reader->has_failure)
            continue;
        has_met = touch->file->is_contested = true;
        touch->file->folder->is_contested |= !is_direct;
    }
    return has_met;
}

bool collisions_find(struct passage *passages, size_t count)
{
    bool has_any = false;
    for (struct passage *writer = passages; writer < passages + count; writer++) {
        if (!writes_shared_file(&writer->footprint))
            continue;
        for (struct passage *reader = passages; reader < passages + count; reader++)
            if (reader != writer && reader->start_us < writer->end_us &&
                writer->start_us < reader->end_us && contest(writer, reader))
                has_any = reader->has_collided = writer->has_collided = true;
    }
    return has_any;
}

bool collisions_threaten(const struct footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++)
        if (footprint->items[i].file->is_contested)
            return true;
    return false;
}
