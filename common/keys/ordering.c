#include "common/keys/ordering.h"

#include <ctype.h>
#include <stdlib.h>

#define BOTH_BLANKS ((uint32_t)(KEY_START_BLANKS | KEY_END_BLANKS))

/* In the order in which messages list them. */
static const struct {
    char letter;
    uint32_t flag;
} flag_letters[] = {
    {'b', BOTH_BLANKS}, {'d', KEY_DICTIONARY}, {'f', KEY_FOLD},    {'g', KEY_GENERAL},
    {'h', KEY_HUMAN},   {'i', KEY_PRINTABLE},  {'M', KEY_MONTH},   {'n', KEY_NUMERIC},
    {'R', KEY_RANDOM},  {'r', KEY_REVERSE},    {'V', KEY_VERSION},
};

uint32_t key_flag_of(char letter)
{
    for (size_t i = 0; i < COUNT_OF(flag_letters); i++)
        if (flag_letters[i].letter == letter)
            return flag_letters[i].flag;
    return 0;
}

static uint32_t take_flags(const char **text)
{
    uint32_t flags = 0;
    for (; key_flag_of(**text) != 0; (*text)++)
        flags |= key_flag_of(**text);
    return flags;
}

/* A count too big to hold lies past the end of any record, as does the biggest that fits. */
static bool take_count(const char **text, const char *where, uint32_t *count, struct error *err)
{
    const char *sign = *text;
    while (isspace((unsigned char)*sign))
        sign++;
    char *end;
    *count = (uint32_t)min_u64(strtoull(*text, &end, 10), UINT32_MAX);
    if (end == *text || *sign == '-')
        return error_set(err, "invalid number %s: invalid count at start of '%s'", where, *text);
    *text = end;
    return true;
}

static bool take_character(const char **text, uint32_t *character, struct error *err)
{
    if (**text != '.')
        return true;
    (*text)++;
    return take_count(text, "after '.'", character, err);
}

static bool refuse_key(const char *text, const char *cause, struct error *err)
{
    return error_set(err, "%s: invalid field specification '%s'", cause, text);
}

bool key_parse(const char *text, struct key *key, struct error *err)
{
    *key = (struct key){.start_character = 1};
    const char *rest = text;
    if (!take_count(&rest, "at field start", &key->start_field, err))
        return false;
    if (key->start_field == 0)
        return refuse_key(text, "field number is zero", err);
    if (!take_character(&rest, &key->start_character, err))
        return false;
    if (key->start_character == 0)
        return refuse_key(text, "character offset is zero", err);
    key->flags = take_flags(&rest) & ~(uint32_t)KEY_END_BLANKS;

    if (*rest == ',') {
        rest++;
        if (!take_count(&rest, "after ','", &key->end_field, err))
            return false;
        if (key->end_field == 0)
            return refuse_key(text, "field number is zero", err);
        if (!take_character(&rest, &key->end_character, err))
            return false;
        key->flags |= take_flags(&rest) & ~(uint32_t)KEY_START_BLANKS;
    }
    return *rest == '\0' || refuse_key(text, "stray character in field spec", err);
}

bool key_parse_column(const char *text, struct arena *arena, struct key *key, struct error *err)
{
    *key = (struct key){.start_field = 1, .start_character = 1, .end_field = 1};
    struct bytes name = bytes_of(text);
    const char *colon = strrchr(text, ':');
    if (colon) {
        const char *rest = colon + 1;
        const uint32_t flags = take_flags(&rest);
        if (*rest == '\0') {
            key->flags = flags;
            name.size = (size_t)(colon - text);
        }
    }
    if (name.size == 0)
        return error_set(err, "column '%s' has no name: pick an unnamed column with -k", text);
    key->column = (const char *)arena_copy(arena, name).data;
    return true;
}

static bool check_flags(uint32_t flags, struct error *err)
{
    const uint32_t readings = flags & (KEY_NUMERIC | KEY_GENERAL | KEY_HUMAN | KEY_MONTH);
    const bool as_text = flags & (KEY_VERSION | KEY_RANDOM | KEY_DICTIONARY | KEY_PRINTABLE);
    if (__builtin_popcount(readings) + as_text <= 1)
        return true;

    flags &= ~(BOTH_BLANKS | KEY_REVERSE | (flags & KEY_DICTIONARY ? KEY_PRINTABLE : 0));
    char letters[COUNT_OF(flag_letters) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(flag_letters); i++)
        if (flags & flag_letters[i].flag)
            letters[count++] = flag_letters[i].letter;
    return error_set(err, "options '-%s' are incompatible", letters);
}

bool ordering_check(const struct ordering *ordering, struct error *err)
{
    for (size_t i = 0; i < ordering->key_count; i++)
        if (!check_flags(ordering_flags_for(ordering, &ordering->keys[i]), err))
            return false;
    return ordering->key_count > 0 || check_flags(ordering->flags, err);
}
