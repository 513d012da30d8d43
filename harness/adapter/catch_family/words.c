#include "adapter/catch_family/words.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *catch_unescaped(const char *name)
{
    struct buffer bytes = {0};
    for (; *name; name++) {
        bool is_escape = text_starts_with(name, "\\x") && isxdigit((unsigned char)name[2]) &&
                         isxdigit((unsigned char)name[3]);
        long byte = is_escape ? strtol((char[]){name[2], name[3], '\0'}, NULL, 16) : 0;
        if (byte > 0 && !(isascii((int)byte) && isprint((int)byte))) {
            buffer_add_char(&bytes, (char)byte);
            name += 3;
        } else {
            buffer_add_char(&bytes, *name);
        }
    }
    return buffer_detach(&bytes);
}

char *catch_name_in_filter(const char *filter, const char *entry)
{
    AUTO_BUFFER name = {0};
    for (; *filter; filter++) {
        filter += *filter == '\\' && filter[1] && strchr("\\,[];", filter[1]);
        buffer_add_char(&name, *filter);
    }
    return name.length > 0 && strstr(entry, name.data) ? buffer_detach(&name) : NULL;
}

char *catch_trimmed(const char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        length--;
    return xstrndup(text, length);
}

bool catch_is_one_of(const char *text, const char *ends, const char *words)
{
    AUTO_FREE char *word = xformat(" %.*s ", (int)strcspn(text, ends), text);
    return strstr(words, word);
}
