#include "common/keys/letters.h"

#include "common/keys/ordering.h"

void letter_filter_init(struct letter_filter *filter, uint32_t key_flags)
{
    for (size_t i = 0; i < COUNT_OF(filter->kept); i++) {
        const uint8_t byte = (uint8_t)i;
        filter->becomes[i] = key_flags & KEY_FOLD ? to_upper(byte) : byte;
        if (key_flags & KEY_DICTIONARY)
            filter->kept[i] = is_letter(byte) || is_digit(byte) || is_blank(byte);
        else
            filter->kept[i] = !(key_flags & KEY_PRINTABLE) || (byte >= ' ' && byte <= '~');
    }
}

struct bytes letter_filter_apply(const struct letter_filter *filter, struct bytes text,
                                 uint8_t *room)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        room[size] = filter->becomes[byte];
        size += filter->kept[byte];
    }
    return (struct bytes){room, size};
}

uint8_t *letters_write_month(uint8_t *out, struct bytes text, uint8_t flip)
{
    static const char names[12][4] = {"JAN", "FEB", "MAR", "APR", "MAY", "JUN",
                                      "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"};
    size_t month = 0;
    if (text.size >= 3) {
        /* Clearing this bit makes a capital of a letter, and of nothing else. */
        uint32_t word;
        memcpy(&word, text.data, sizeof word);
        word &= htole32(0x00dfdfdf);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            month += (i + 1) * (memcmp(&word, names[i], sizeof word) == 0);
    }
    *out = (uint8_t)(CODE_EMPTY + 1 + month) ^ flip;
    return out + 1;
}

uint8_t *letters_write_escaped(uint8_t *out, struct bytes text, bool fold, uint8_t flip)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = fold ? to_upper(text.data[i]) : text.data[i];
        if (byte <= LETTERS_ESCAPE) {
            *out++ = LETTERS_ESCAPE ^ flip;
            byte++;
        }
        *out++ = byte ^ flip;
    }
    *out = flip;
    return out + 1;
}
