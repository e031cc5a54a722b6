/* Structs as OpenCL C lays them out: every built-in type is aligned to its own size. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/lib/toolkit/steps.h"

#define MOST_ALIGNMENT 4096
#define FIRST_CAPACITY 64

struct clcd_packer {
    bool swaps;  /* the device's byte order is not the host's */
    bool narrow; /* its size_t has 32 bits */
    size_t used; /* up to the last member's end; all bytes after it are zero */
    size_t alignment;
    size_t capacity; /* at least the size with its padding */
    unsigned char *bytes;
};

/* Makes room for a member, whose bytes start at `*offset` and are zero. */
static clcd_status append(clcd_packer *packer, size_t size, size_t alignment, size_t *offset)
{
    *offset = roundup(packer->used, alignment);
    if (size > PTRDIFF_MAX / 2 - *offset)
        return status_of(refuse_memory());
    size_t needed = roundup(*offset + size, MAX(alignment, packer->alignment));
    if (needed > packer->capacity) {
        size_t capacity = MAX(needed, 2 * packer->capacity);
        unsigned char *bytes = realloc(packer->bytes, capacity);
        if (!bytes)
            return status_of(refuse_memory());
        memset(bytes + packer->capacity, 0, capacity - packer->capacity);
        packer->bytes = bytes;
        packer->capacity = capacity;
    }
    packer->used = *offset + size;
    packer->alignment = MAX(alignment, packer->alignment);
    return CLCD_OK;
}

static void reverse_each(unsigned char *bytes, size_t size, size_t scalar_size)
{
    for (unsigned char *scalar = bytes; scalar < bytes + size; scalar += scalar_size) {
        for (size_t low = 0, high = scalar_size - 1; low < high; low++, high--) {
            unsigned char kept = scalar[low];
            scalar[low] = scalar[high];
            scalar[high] = kept;
        }
    }
}

clcd_status clcd_packer_create(const clcd_device_info *device, clcd_packer **packer)
{
    MUST(require_result(packer) && require(device));
    clcd_packer *made = malloc(sizeof *made);
    unsigned char *bytes = calloc(1, FIRST_CAPACITY);
    if (!made || !bytes) {
        free(made);
        free(bytes);
        return status_of(refuse_memory());
    }
    *made = (clcd_packer){
        .swaps = device->little_endian != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__),
        .narrow = device->address_bits == 32,
        .alignment = 1,
        .capacity = FIRST_CAPACITY,
        .bytes = bytes,
    };
    *packer = made;
    return CLCD_OK;
}

clcd_status clcd_pack(clcd_packer *packer, clcd_type type, const clcd_number *numbers, size_t count)
{
    unsigned char element[CLCD_MAX_ELEMENT_SIZE];
    MUST(require(packer));
    if (type == CLCD_SIZE_T && packer->narrow)
        type = CLCD_UINT;
    TRY(clcd_element_store(type, numbers, count, element));
    return clcd_pack_array(packer, type, element, 1);
}

clcd_status clcd_pack_array(clcd_packer *packer, clcd_type type, const void *elements, size_t count)
{
    size_t size;
    size_t offset;
    MUST(require(packer));
    MUST(count == 0 || require(elements));
    if (type == CLCD_SIZE_T && packer->narrow)
        return clcd_error_set(CLCD_BAD_REQUEST,
                              "this device's size_t has 32 bits; pack an array of uint");
    TRY(step_array_size(type, count, &size));
    TRY(append(packer, size, clcd_type_size(type), &offset));
    if (size > 0)
        memcpy(packer->bytes + offset, elements, size);
    if (packer->swaps)
        reverse_each(packer->bytes + offset, size, clcd_type_size(CLCD_SCALAR_OF(type)));
    return CLCD_OK;
}

clcd_status clcd_pack_struct(clcd_packer *packer, const clcd_packer *member)
{
    size_t offset;
    MUST(require(packer) && require(member));
    if (member->swaps != packer->swaps || member->narrow != packer->narrow)
        return clcd_error_set(CLCD_BAD_REQUEST, "the member was packed for another kind of device");
    size_t size = clcd_packer_size(member);
    TRY(append(packer, size, member->alignment, &offset));
    memcpy(packer->bytes + offset, member->bytes, size);
    return CLCD_OK;
}

clcd_status clcd_pack_align(clcd_packer *packer, size_t alignment)
{
    size_t offset;
    MUST(require(packer));
    if (alignment == 0 || alignment > MOST_ALIGNMENT || !powerof2(alignment))
        return clcd_error_set(CLCD_OUT_OF_RANGE, "an alignment is a power of two up to %d, not %zu",
                              MOST_ALIGNMENT, alignment);
    return append(packer, 0, alignment, &offset);
}

const void *clcd_packer_data(const clcd_packer *packer)
{
    return packer ? (const void *)packer->bytes : "";
}

size_t clcd_packer_size(const clcd_packer *packer)
{
    return packer ? roundup(packer->used, packer->alignment) : 0;
}

void clcd_packer_reset(clcd_packer *packer)
{
    if (!packer)
        return;
    memset(packer->bytes, 0, packer->used);
    packer->used = 0;
    packer->alignment = 1;
}

void clcd_packer_release(clcd_packer *packer)
{
    if (packer)
        free(packer->bytes);
    free(packer);
}
