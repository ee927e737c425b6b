#include "common/codec/gzip_header.h"

#include <isa-l/crc.h>

enum {
    FLAG_CRC = 0x02,
    FLAG_EXTRA = 0x04,
    FLAG_NAME = 0x08,
    FLAG_COMMENT = 0x10,
    FLAGS_RESERVED = 0xe0,
};

/* In the order of the file. */
enum field {
    FIELD_MAGIC,
    FIELD_METHOD,
    FIELD_FLAGS,
    FIELD_ORIGIN, /* time, compression level and operating system */
    FIELD_EXTRA_SIZE,
    FIELD_EXTRA,
    FIELD_NAME,
    FIELD_COMMENT,
    FIELD_CRC,
    FIELD_END,
};

static const uint8_t MAGIC[] = {0x1f, 0x8b};
static const uint8_t METHOD_DEFLATE = 8;

static bool has_field(const struct gzip_header *header)
{
    switch (header->field) {
    case FIELD_EXTRA_SIZE:
        return header->flags & FLAG_EXTRA;
    case FIELD_EXTRA:
        return header->extra_size > 0;
    case FIELD_NAME:
        return header->flags & FLAG_NAME;
    case FIELD_COMMENT:
        return header->flags & FLAG_COMMENT;
    case FIELD_CRC:
        return header->flags & FLAG_CRC;
    default:
        return true;
    }
}

static bool ends_field(const struct gzip_header *header, uint8_t byte)
{
    switch (header->field) {
    case FIELD_METHOD:
    case FIELD_FLAGS:
        return true;
    case FIELD_ORIGIN:
        return header->field_bytes == 6;
    case FIELD_EXTRA:
        return header->field_bytes == header->extra_size;
    case FIELD_NAME:
    case FIELD_COMMENT:
        return byte == '\0';
    default:
        return header->field_bytes == 2;
    }
}

/* Returns false if the byte cannot stand here. */
static bool take_byte(struct gzip_header *header, uint8_t byte)
{
    const uint32_t index = header->field_bytes++;
    if (header->field == FIELD_CRC)
        return byte == (uint8_t)(header->crc >> (8 * index));

    header->crc = crc32_gzip_refl(header->crc, &byte, 1);
    switch (header->field) {
    case FIELD_MAGIC:
        return byte == MAGIC[index];
    case FIELD_METHOD:
        return byte == METHOD_DEFLATE;
    case FIELD_FLAGS:
        header->flags = byte;
        return !(byte & FLAGS_RESERVED);
    case FIELD_EXTRA_SIZE:
        header->extra_size |= (uint16_t)(byte << (8 * index));
        return true;
    case FIELD_EXTRA:
        if (index < sizeof header->extra_id)
            header->extra_id[index] = byte;
        return true;
    default:
        return true;
    }
}

enum gzip_header_status gzip_header_skip(struct gzip_header *header, struct bytes *input)
{
    while (header->field != FIELD_END) {
        if (input->size == 0)
            return GZIP_HEADER_INCOMPLETE;
        const uint8_t byte = *input->data++;
        input->size--;
        if (!take_byte(header, byte))
            return header->field == FIELD_MAGIC ? GZIP_HEADER_FOREIGN : GZIP_HEADER_DAMAGED;
        if (ends_field(header, byte)) {
            header->field_bytes = 0;
            do
                header->field++;
            while (!has_field(header));
        }
    }
    return GZIP_HEADER_COMPLETE;
}
