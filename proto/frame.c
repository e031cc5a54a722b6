#include "proto/frame.h"

#include <inttypes.h>

enum counts {
    COUNTS_BYTES,
    COUNTS_ITEMS,
    COUNTS_PAIRS
};

/* What follows the tags 0xc0 to 0xdf: a big-endian count of `width` bytes, then `fixed` bytes. */
static const struct format {
    uint8_t width;
    uint8_t fixed;
    uint8_t counts;
} formats[32] = {
    [0x04] = {1, 0, COUNTS_BYTES}, [0x05] = {2, 0, COUNTS_BYTES}, [0x06] = {4, 0, COUNTS_BYTES},
    [0x07] = {1, 1, COUNTS_BYTES}, [0x08] = {2, 1, COUNTS_BYTES}, [0x09] = {4, 1, COUNTS_BYTES},
    [0x0a] = {0, 4, COUNTS_BYTES}, [0x0b] = {0, 8, COUNTS_BYTES}, [0x0c] = {0, 1, COUNTS_BYTES},
    [0x0d] = {0, 2, COUNTS_BYTES}, [0x0e] = {0, 4, COUNTS_BYTES}, [0x0f] = {0, 8, COUNTS_BYTES},
    [0x10] = {0, 1, COUNTS_BYTES}, [0x11] = {0, 2, COUNTS_BYTES}, [0x12] = {0, 4, COUNTS_BYTES},
    [0x13] = {0, 8, COUNTS_BYTES}, [0x14] = {0, 2, COUNTS_BYTES}, [0x15] = {0, 3, COUNTS_BYTES},
    [0x16] = {0, 5, COUNTS_BYTES}, [0x17] = {0, 9, COUNTS_BYTES}, [0x18] = {0, 17, COUNTS_BYTES},
    [0x19] = {1, 0, COUNTS_BYTES}, [0x1a] = {2, 0, COUNTS_BYTES}, [0x1b] = {4, 0, COUNTS_BYTES},
    [0x1c] = {2, 0, COUNTS_ITEMS}, [0x1d] = {4, 0, COUNTS_ITEMS}, [0x1e] = {2, 0, COUNTS_PAIRS},
    [0x1f] = {4, 0, COUNTS_PAIRS},
};

struct value {
    uint64_t bytes;
    uint64_t children;
};

/* False while the value's header is incomplete. */
static bool measure(const unsigned char *data, size_t size, struct value *value)
{
    unsigned tag = data[0];
    *value = (struct value){.bytes = 1};
    if (tag < 0x80 || tag >= 0xe0)
        return true;
    if (tag < 0xa0) {
        value->children = (uint64_t)(tag & 0x0f) * (tag < 0x90 ? 2 : 1);
        return true;
    }
    if (tag < 0xc0) {
        value->bytes += tag & 0x1f;
        return true;
    }
    const struct format *format = &formats[tag - 0xc0];
    if (size <= format->width)
        return false;
    uint64_t count = 0;
    for (unsigned i = 1; i <= format->width; i++)
        count = count << 8 | data[i];
    value->bytes += (uint64_t)format->width + format->fixed;
    if (format->counts == COUNTS_BYTES)
        value->bytes += count;
    else
        value->children = format->counts == COUNTS_PAIRS ? 2 * count : count;
    return true;
}

static bool admit(const struct frame_scan *scan, unsigned tag, struct value value, uint64_t limit,
                  struct failure *failure)
{
    if (tag == 0xc1 || (scan->offset == 0 && (tag & 0xf0) != 0x90 && tag != 0xdc && tag != 0xdd))
        return fail(failure, ERROR_BAD_FRAME,
                    "byte 0x%02x does not belong here: a message is a MessagePack array", tag);
    if (scan->offset + value.bytes + value.children > limit)
        return fail(failure, ERROR_BAD_FRAME, "a message has at most %" PRIu64 " bytes", limit);
    if (scan->values + value.children > LIMIT_FRAME_VALUES)
        return fail(failure, ERROR_BAD_FRAME, "a message has at most %" PRIu64 " values",
                    LIMIT_FRAME_VALUES);
    if (value.children > 0 && scan->depth == LIMIT_FRAME_DEPTH)
        return fail(failure, ERROR_BAD_FRAME, "a message nests at most %d deep", LIMIT_FRAME_DEPTH);
    return true;
}

enum frame_status frame_scan(struct frame_scan *scan, const char *data, size_t size, uint64_t limit,
                             size_t *length, struct failure *failure)
{
    while (scan->offset < size) {
        const unsigned char *next = (const unsigned char *)data + scan->offset;
        struct value value;
        if (!measure(next, size - scan->offset, &value))
            break;
        if (!admit(scan, next[0], value, limit, failure))
            return FRAME_BAD;
        if (value.bytes > size - scan->offset)
            break;
        scan->offset += value.bytes;
        scan->values += value.children;
        if (value.children > 0) {
            scan->remaining[scan->depth++] = (uint32_t)value.children;
            continue;
        }
        while (scan->depth > 0 && --scan->remaining[scan->depth - 1] == 0)
            scan->depth--;
        if (scan->depth == 0) {
            *length = scan->offset;
            scan->offset = 0;
            scan->values = 0;
            return FRAME_WHOLE;
        }
    }
    return FRAME_PARTIAL;
}
