#include "report/page.h"

#include "report/report.h"

void page_begin(FILE *stream, const char *title, const char *style, const char *body)
{
    AUTO_BUFFER text = {0};
    report_add_html(&text, title);
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<title>%s</title>\n<style>\n%s%s</style>\n</head>\n<body>\n"
            "<p id=\"fallback\">%s. The rest of this page needs JavaScript.</p>\n"
            "<main hidden>\n%s</main>\n<script id=\"data\" type=\"application/json\">\n",
            buffer_text(&text), page_common_css, style, buffer_text(&text), body);
}

static int write_chunk(const char *chunk, size_t length, void *stream)
{
    for (const char *end = chunk + length; chunk < end; chunk++) {
        if (*chunk == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(*chunk, stream);
    }
    return 0;
}

void page_write_json(FILE *stream, json_t *value)
{
    json_dump_callback(value, write_chunk, stream, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

void page_end(FILE *stream, const char *const *scripts)
{
    fprintf(stream, "\n</script>\n<script>\n%s", page_common_js);
    for (; *scripts; scripts++)
        fputs(*scripts, stream);
    fputs("</script>\n</body>\n</html>\n", stream);
}
