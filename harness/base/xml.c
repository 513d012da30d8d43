#include "base/xml.h"

#include "base/file.h"
#include "base/text.h"

#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 30,
    CHUNK_BYTES = 1 << 20
};
enum {
    ATTRIBUTE_NAME,
    ATTRIBUTE_VALUE = 3,
    ATTRIBUTE_END,
    ATTRIBUTE_FIELDS
};

struct reading {
    const struct xml_visitor *visitor;
    void *context;
};

char *xml_attribute(const struct xml_element *element, const char *name)
{
    for (int i = 0; i < element->attribute_count; i++) {
        const char **fields = (const char **)element->attributes + (size_t)i * ATTRIBUTE_FIELDS;
        if (strcmp(fields[ATTRIBUTE_NAME], name) == 0)
            return xstrndup(fields[ATTRIBUTE_VALUE],
                            (size_t)(fields[ATTRIBUTE_END] - fields[ATTRIBUTE_VALUE]));
    }
    return NULL;
}

bool xml_attribute_is(const struct xml_element *element, const char *name, const char *value)
{
    AUTO_FREE char *actual = xml_attribute(element, name);
    return actual && strcmp(actual, value) == 0;
}

static void element_opened(void *data, const xmlChar *name, const xmlChar *prefix,
                           const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                           int attribute_count, int default_count, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)default_count;
    const struct reading *reading = data;
    struct xml_element element = {(const char *)name, attribute_count, attributes};
    if (reading->visitor->open)
        reading->visitor->open(reading->context, &element);
}

static void element_closed(void *data, const xmlChar *name, const xmlChar *prefix,
                           const xmlChar *uri)
{
    (void)prefix, (void)uri;
    const struct reading *reading = data;
    if (reading->visitor->close)
        reading->visitor->close(reading->context, (const char *)name);
}

static void text_found(void *data, const xmlChar *text, int length)
{
    const struct reading *reading = data;
    if (reading->visitor->text)
        reading->visitor->text(reading->context, (const char *)text, (size_t)length);
}

char *xml_as_attribute(const char *bytes)
{
    struct buffer text = {0};
    AUTO_FREE char *repaired = text_repaired_string(bytes);
    text_add_valid_in_xml(&text, repaired);
    for (char *blank = text.data; blank && (blank = strpbrk(blank, "\t\n"));)
        *blank = ' ';
    return buffer_detach(&text);
}

bool xml_read(const char *path, const struct xml_visitor *visitor, void *context,
              struct error *error)
{
    AUTO_BUFFER bytes = {0};
    if (!file_read(path, LARGEST_FILE, &bytes, error))
        return false;
    AUTO_FREE char *repaired = text_repaired(bytes.data, bytes.length);
    buffer_release(&bytes);
    return xml_read_text(path, repaired, visitor, context, error);
}

bool xml_read_text(const char *path, const char *repaired, const struct xml_visitor *visitor,
                   void *context, struct error *error)
{
    AUTO_BUFFER text = {0};
    text_add_valid_in_xml(&text, repaired);
    struct reading reading = {visitor, context};
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = element_opened,
                             .endElementNs = element_closed,
                             .characters = text_found,
                             .cdataBlock = text_found};
    xmlParserCtxtPtr parser = xmlCreatePushParserCtxt(&handler, &reading, NULL, 0, NULL);
    if (!parser)
        return error_set(error, "cannot read %s: out of memory", path);
    xmlCtxtUseOptions(parser, XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE |
                                  XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_IGNORE_ENC);
    size_t done = 0;
    do {
        size_t length = SMALLER(text.length - done, CHUNK_BYTES);
        xmlParseChunk(parser, buffer_text(&text) + done, (int)length, done + length == text.length);
        done += length;
    } while (done < text.length && parser->wellFormed);
    const xmlError *fault = parser->wellFormed ? NULL : xmlCtxtGetLastError(parser);
    bool whole = parser->wellFormed;
    if (!whole) {
        const char *message = fault && fault->message ? fault->message : "not XML";
        error_set(error, "%s:%d: %.*s", path, fault ? fault->line : 1, (int)strcspn(message, "\n"),
                  message);
    }
    xmlFreeDoc(parser->myDoc);
    xmlFreeParserCtxt(parser);
    return whole;
}
