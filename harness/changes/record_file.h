/* A record as a file. Its first line is JSON, with the format and a digest of the rest. The rest is
 * binary, since a run with nothing to do is mostly the reading of it:
 *
 *     versions   the text of each
 *     uses       kind, name, line, value, stamp
 *     sets       the places of their uses, each as a distance from the one before
 *     listing    request, set, whether there is one, and its tests
 *     tests      as in struct recorded_test, with the places of their sets
 *
 * A list starts with its length. A number has 7 bits in each byte, the lowest first, and the top
 * bit is set in all but its last byte. A text is its length, its bytes and a NUL. */
#pragma once

#include "changes/record.h"

enum record_state {
    RECORD_IS_READ,
    RECORD_IS_MISSING,
    RECORD_IS_DAMAGED,
    RECORD_IS_TOO_NEW
};

/* Unless the file is whole, `record` stays empty. */
enum record_state record_file_parse(const struct buffer *file, struct knowledge *knowledge,
                                    struct record *record);

/* Also sets its `stored_uses`. */
void record_file_print(struct record *record, struct knowledge *knowledge, struct buffer *file);

/* Whether writing the record again would spare the next run the reading of some file. */
bool record_file_has_old_stamps(const struct record *record, const struct world *world);
