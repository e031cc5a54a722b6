/* Element types, and the conversion of numbers to and from them. */
#pragma once

#include "proto/record.h"

enum scalar {
    SCALAR_BYTE, /* untyped data, which any pointer parameter accepts */
    SCALAR_BOOL,
    SCALAR_CHAR,
    SCALAR_UCHAR,
    SCALAR_SHORT,
    SCALAR_USHORT,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_LONG,
    SCALAR_ULONG,
    SCALAR_SIZE_T,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_COUNT
};

#define ELEMENT_MAX_BYTES 128

struct element {
    enum scalar scalar;
    unsigned width; /* 1, 2, 3, 4, 8 or 16 */
};

struct element_name {
    char text[12];
};

/* "float", "uchar4". False for anything else. */
bool element_parse(struct span name, struct element *element);
/* The same with a message; an absent name means "byte". */
bool element_choose(struct span name, struct element *element, struct failure *failure);
struct element_name element_name(struct element element);
/* A 3-vector takes the room of 4. */
size_t element_size(struct element element);
/* The bytes of an array of that shape; fails on a wrong rank and on overflow. */
bool element_array_size(struct element element, struct uints shape, uint64_t *size,
                        struct failure *failure);

size_t scalar_size(enum scalar scalar);
bool scalar_is_float(enum scalar scalar);
bool scalar_is_signed(enum scalar scalar);

/* Stores an integer, float or boolean in this machine's byte order. Floats round to nearest even.
 * Refuses what is outside the type's range, and a fraction for an integer type. */
bool scalar_store(enum scalar scalar, const msgpack_object *number, void *target,
                  struct failure *failure);
msgpack_object scalar_load(enum scalar scalar, const void *source);
/* Stores one number in every component, or an array with a number for each. */
bool element_store(struct element element, const msgpack_object *number, void *target,
                   struct failure *failure);

uint16_t half_from_double(double value);
double half_to_double(uint16_t half);
