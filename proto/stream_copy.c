#include "proto/stream_copy.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

#define LINE_BYTES 64

/* Whole lines, each read before any of it is written, are quicker than single words. */
static void stream_line(__m128i *target, const __m128i *source)
{
    __m128i first = _mm_loadu_si128(source);
    __m128i second = _mm_loadu_si128(source + 1);
    __m128i third = _mm_loadu_si128(source + 2);
    __m128i fourth = _mm_loadu_si128(source + 3);
    _mm_stream_si128(target, first);
    _mm_stream_si128(target + 1, second);
    _mm_stream_si128(target + 2, third);
    _mm_stream_si128(target + 3, fourth);
}

void stream_copy(void *target, const void *source, size_t size)
{
    char *to = target;
    const char *from = source;
    size_t head = -(uintptr_t)to % LINE_BYTES;
    size_t at = head < size ? head : size;
    memcpy(to, from, at);
    for (; size - at >= LINE_BYTES; at += LINE_BYTES)
        stream_line((void *)(to + at), (const void *)(from + at));
    _mm_sfence();
    memcpy(to + at, from + at, size - at);
}
#else
void stream_copy(void *target, const void *source, size_t size)
{
    memcpy(target, source, size);
}
#endif
