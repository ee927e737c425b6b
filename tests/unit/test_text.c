#include <locale.h>
#include <wchar.h>

#include "common/base/text.h"
#include "tests/unit/sandbox.h"

START_TEST(characters_are_those_that_the_c_library_decodes)
{
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    struct random random = {1};
    for (uint32_t i = 0; i < 4 << 16; i++) {
        const uint8_t text[] = {(uint8_t)i, (uint8_t)(i >> 8),
                                (uint8_t)(0x70 + random_below(&random, 0x60)),
                                (uint8_t)(0x70 + random_below(&random, 0x60))};
        const size_t size = 1 + (i >> 16);
        wchar_t character = 0;
        const size_t decoded = mbrtowc(&character, (const char *)text, size, &(mbstate_t){0});
        const size_t expected = decoded > 4 || character > 0x10ffff ? 0 : max_u64(decoded, 1);
        if (utf8_character_size((struct bytes){text, size}) != expected)
            ck_abort_msg("%02x %02x %02x %02x", text[0], text[1], text[2], text[3]);
    }
}
END_TEST

START_TEST(controls_and_stray_bytes_are_spelled_out)
{
    struct buffer out = {0};
    ck_assert_str_eq(text_printable(&out, (struct bytes){0}), "");
    ck_assert_str_eq(text_printable(&out, bytes_of("é\t\r\n\x1b[2J\xc2\x9b\xff\x7f")),
                     "é\\t\\r\\n\\x1b[2J\\xc2\\x9b\\xff\\x7f");
    buffer_free(&out);
}
END_TEST

START_TEST(whatever_is_shown_is_well_formed_and_free_of_controls)
{
    struct random random = {2};
    struct arena arena = {0};
    struct buffer out = {0};
    text_printable(&out, random_bytes(&random, 100 * KIB, &arena));
    for (size_t at = 0, size; at < out.size; at += size) {
        const uint8_t *next = out.data + at;
        size = utf8_character_size((struct bytes){next, out.size - at});
        if (size == 0 || *next < ' ' || *next == 0x7f || (*next == 0xc2 && next[1] < 0xa0))
            ck_abort_msg("byte %zu is %02x", at, *next);
    }
    buffer_free(&out);
    arena_free(&arena);
}
END_TEST

START_TEST(sizes_have_three_digits)
{
    const struct {
        uint64_t bytes;
        const char *text;
    } cases[] = {
        {0, "0 B"},         {999, "999 B"},      {1000, "1.00 KB"},       {12345, "12.3 KB"},
        {999499, "999 KB"}, {999500, "1.00 MB"}, {1500000000, "1.50 GB"}, {UINT64_MAX, "18.4 EB"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct short_text shown = text_size(cases[i].bytes);
        ck_assert_str_eq(shown.text, cases[i].text);
    }
}
END_TEST

SUITE("text", characters_are_those_that_the_c_library_decodes,
      controls_and_stray_bytes_are_spelled_out,
      whatever_is_shown_is_well_formed_and_free_of_controls, sizes_have_three_digits)
