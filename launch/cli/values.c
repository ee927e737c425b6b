#include "launch/cli/values.h"

#include <ctype.h>

struct suffix {
    const char *letters; /* any one of them */
    uint64_t factor;
};

bool value_is_digits(const char *text)
{
    return text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}

/* Moves *text past the number. */
static bool take_number(const char **text, unsigned __int128 *number)
{
    const char *at = *text;
    while (isspace((unsigned char)*at))
        at++;
    at += *at == '+';
    if (!isdigit((unsigned char)*at))
        return false;
    for (*number = 0; isdigit((unsigned char)*at); at++) {
        if (__builtin_mul_overflow(*number, 10U, number) ||
            __builtin_add_overflow(*number, (unsigned)(*at - '0'), number))
            return false;
    }
    *text = at;
    return true;
}

bool value_wide_number(const char *text, unsigned __int128 *number)
{
    return take_number(&text, number) && *text == '\0';
}

bool value_number(const char *text, uint64_t low, uint64_t high, uint64_t *number)
{
    unsigned __int128 wide;
    if (!value_wide_number(text, &wide) || wide < low || wide > high)
        return false;
    *number = (uint64_t)wide;
    return true;
}

static bool scaled_number(const char *text, uint64_t unit, const struct suffix *suffixes,
                          size_t count, uint64_t *result)
{
    unsigned __int128 number;
    if (!take_number(&text, &number))
        return false;
    if (*text == '\0')
        return !__builtin_mul_overflow(number, unit, result);
    for (size_t i = 0; i < count; i++) {
        if (text[1] == '\0' && strchr(suffixes[i].letters, text[0]))
            return !__builtin_mul_overflow(number, suffixes[i].factor, result);
    }
    return false;
}

bool value_size(const char *text, uint64_t unit, uint64_t *bytes)
{
    static const struct suffix suffixes[] = {
        {"b", 1},          {"Kk", KIB},      {"Mm", MIB},      {"Gg", GIB},
        {"Tt", GIB * KIB}, {"P", GIB * MIB}, {"E", GIB * GIB},
    };
    /* To GNU sort, a multiple with no number means one of it. */
    const char one_of[] = {'1', text[0], '\0'};
    const bool bare = isalpha((unsigned char)text[0]) && text[0] != 'b' && text[1] == '\0';
    return scaled_number(bare ? one_of : text, unit, suffixes, COUNT_OF(suffixes), bytes);
}

bool value_memory(const char *text, uint64_t total_bytes, uint64_t *bytes)
{
    const struct suffix percent = {"%", total_bytes / 100};
    return strchr(text, '%') ? scaled_number(text, 1, &percent, 1, bytes)
                             : value_size(text, KIB, bytes);
}

bool value_rows(const char *text, uint64_t *rows)
{
    static const struct suffix suffixes[] = {
        {"k", 1000}, {"m", 1000000}, {"b", 1000000000}, {"t", 1000000000000}};
    return scaled_number(text, 1, suffixes, COUNT_OF(suffixes), rows);
}

bool value_choice(struct bytes word, const char *choices, unsigned *index)
{
    unsigned matches = 0;
    for (unsigned i = 0; *choices != '\0'; i++) {
        const struct bytes choice = {(const uint8_t *)choices, strcspn(choices, "|")};
        if (word.size > 0 && bytes_equal(word, bytes_prefix(choice, word.size))) {
            *index = i;
            matches++;
        }
        choices += choice.size + (choices[choice.size] == '|');
    }
    return matches == 1;
}

bool value_pair(const char *text, struct bytes *name, const char **value)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return false;
    *name = (struct bytes){(const uint8_t *)text, (size_t)(equals - text)};
    *value = equals + 1;
    return true;
}
