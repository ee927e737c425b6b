#include "common/base/text.h"

#include <stdio.h>

size_t utf8_character_size(struct bytes string)
{
    if (string.size == 0)
        return 0;
    const uint8_t lead = string.data[0];
    if (lead < 0x80)
        return 1;
    const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || size > string.size)
        return 0;

    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    const uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (string.data[1] < low || string.data[1] > high)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((string.data[i] & 0xc0) != 0x80)
            return 0;
    return size;
}

static bool is_control(const uint8_t *character)
{
    return character[0] < 0x20 || character[0] == 0x7f ||
           (character[0] == 0xc2 && character[1] < 0xa0);
}

const char *text_printable(struct buffer *out, struct bytes string)
{
    for (size_t at = 0; at < string.size;) {
        const uint8_t *next = string.data + at;
        const size_t size = utf8_character_size((struct bytes){next, string.size - at});
        if (size > 0 && !is_control(next)) {
            buffer_append(out, next, size);
            at += size;
            continue;
        }
        if (*next == '\t' || *next == '\n' || *next == '\r')
            buffer_printf(out, "\\%c", *next == '\t' ? 't' : *next == '\n' ? 'n' : 'r');
        else
            buffer_printf(out, "\\x%02x", *next);
        at++;
    }
    *buffer_reserve(out, 1) = '\0';
    return (const char *)out->data;
}

struct short_text text_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB", "PB", "EB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1000;

    const int decimals = unit == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
    struct short_text shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, value, units[unit]);
    return shown;
}
