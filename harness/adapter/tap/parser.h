/* The Test Anything Protocol, versions 12 to 14, read a line at a time. It does no I/O, and takes
 * any bytes. */
#pragma once

#include "base/buffer.h"
#include "model/result.h"

enum tap_dialect {
    TAP_STANDARD,
    TAP_PROVE,  /* For prove_reader.h. Points come in order, and SKIP excuses no failure. */
    TAP_GROUPS, /* cmocka: each group of tests has a plan and numbers of its own. */
    TAP_MESON,  /* For meson_reader.h, which checks the plan. A TODO point that passes fails. */
};

enum {
    TAP_MOST_POINTS = 100000 /* Further points count, but only the first failures are kept. */
};

/* Set the dialect and zero the rest. */
struct tap_parser {
    enum tap_dialect dialect;
    struct point_list points;
    size_t failed, skipped, total;

    bool has_plan, has_second_plan, plan_came_last, bailed_out, in_yaml;
    bool point_is_open;                   /* Diagnostics now belong to the last point. */
    size_t planned, seen, highest_number; /* These count within the current plan. */
    struct buffer numbers_seen;           /* A bit for each test point's number. */
    struct buffer diagnostics, skip_reason;
    char *problem; /* The first breach of the protocol, or NULL. */
};

void tap_parser_read_line(struct tap_parser *parser, const char *line);

/* Takes over `text`. Only the first problem is kept. */
void tap_parser_note_problem(struct tap_parser *parser, char *text);

/* Ends the stream. Returns passed, failed or skipped, and adds the reasons to `message`. */
enum status tap_parser_finish(struct tap_parser *parser, struct buffer *message);
void tap_parser_release(struct tap_parser *parser);
