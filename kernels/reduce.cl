/* Minimum, maximum, sum and bounding box, in OpenCL C 1.2. docs/toolkit.md says how to launch them.
 *
 * The input is `count` scalars, of which scalar i belongs to component i % stride. `extremes` and
 * `sum` leave a summary for each group and component; `finish` and `finish_box` merge those.
 *
 * A group walks its share of the input in steps of a multiple of 48 scalars, and 48 is a multiple of
 * every stride (1, 2, 3, 4, 8, 16). So each of an item's accumulators, its lanes, sees one component
 * only, and the inner loop is the same aligned, coalesced read whatever the stride. There are no
 * atomics: the same count and number of groups add in the same order.
 *
 * Options: -DOF_float, -DOF_uchar ... choose the scalar type.
 *          -DSERIAL makes groups of one item, which suits a CPU.
 *          -DNO_DOUBLE is for a device without cl_khr_fp64.
 */

#ifdef NO_DOUBLE
#define REAL float
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#endif

/* SCALAR is the type in memory, NUMBER the one it is compared in, and WIDE that of the results. */
#if defined(OF_char)
#define SCALAR char
#define BYTES 1
#elif defined(OF_short)
#define SCALAR short
#define BYTES 2
#elif defined(OF_int)
#define SCALAR int
#define BYTES 4
#elif defined(OF_long)
#define SCALAR long
#define BYTES 8
#elif defined(OF_uchar)
#define SCALAR uchar
#define BYTES 1
#elif defined(OF_ushort)
#define SCALAR ushort
#define BYTES 2
#elif defined(OF_uint)
#define SCALAR uint
#define BYTES 4
#elif defined(OF_ulong)
#define SCALAR ulong
#define BYTES 8
#elif defined(OF_half)
#define SCALAR half
#define BYTES 2
#elif defined(OF_float)
#define SCALAR float
#define BYTES 4
#elif defined(OF_double)
#define SCALAR double
#define BYTES 8
#else
#error "choose the scalar type with an option such as -DOF_float"
#endif

#if defined(OF_half) || defined(OF_float) || defined(OF_double)
#define FLOATING
#define WIDE REAL
#define LOWEST (-INFINITY)
#define HIGHEST INFINITY
#define NARROW float
#elif defined(OF_char) || defined(OF_short) || defined(OF_int) || defined(OF_long)
#define WIDE long
#define LOWEST (BYTES == 8 ? LONG_MIN : INT_MIN)
#define HIGHEST (BYTES == 8 ? LONG_MAX : INT_MAX)
#define NARROW int
#else
#define WIDE ulong
#define LOWEST 0
#define HIGHEST (BYTES == 8 ? ULONG_MAX : UINT_MAX)
#define NARROW uint
#endif

#if BYTES == 8
#define NUMBER WIDE
#else
#define NUMBER NARROW
#endif

#ifdef SERIAL
#define GROUP 1
#define LANES 48
#define BATCH 1
#define UNROLLED
#else
#define GROUP 192
#define LANES (16 / BYTES)
#define BATCH 4 /* loads that an item has in flight */
#define UNROLLED _Pragma("unroll")
#endif

#define STEP (GROUP * LANES)
#define INLINE static inline __attribute__((always_inline))
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

/* A sum of twice WIDE's precision. For floats, `rest` is what rounding took from `head`; for
 * integers, it is the upper half of a number of 128 bits. */
typedef struct {
    WIDE head, rest;
} total;

typedef struct {
    WIDE min, max;
    total sum;
} summary;

INLINE total total_merge(total a, total b)
{
#ifdef FLOATING
    /* Knuth's two-sum. `head` stays the plain sum, so it handles infinities as IEEE 754 says. */
    WIDE head = a.head + b.head;
    WIDE taken = head - a.head;
    WIDE lost = (a.head - (head - taken)) + (b.head - taken);
    total merged = {head, a.rest + (lost + b.rest)};
#else
    ulong head = (ulong)a.head + (ulong)b.head;
    total merged = {head, a.rest + b.rest + (head < (ulong)a.head)};
#endif
    return merged;
}

INLINE total total_of(WIDE value)
{
#ifdef FLOATING
    total whole = {value, -0.0f}; /* adding -0 changes nothing, so it costs nothing */
#else
    total whole = {value, value < 0 ? -1 : 0};
#endif
    return whole;
}

INLINE summary summary_of_nothing(void)
{
    summary nothing = {HIGHEST, LOWEST, {0, 0}};
    return nothing;
}

INLINE summary summary_merge(summary a, summary b)
{
    summary merged = {b.min < a.min ? b.min : a.min, b.max > a.max ? b.max : a.max,
                      total_merge(a.sum, b.sum)};
    return merged;
}

/* Merges the summaries of a group's items. Only item 0 gets the result. */
INLINE summary summary_of_group(summary own, local summary *shared)
{
#ifndef SERIAL
    uint item = get_local_id(0);
    shared[item] = own;
    for (uint width = 128; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < width && item + width < GROUP)
            shared[item] = own = summary_merge(own, shared[item + width]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return own;
}

/* An item's accumulators. Each kernel uses a part, and the compiler drops the others. */
typedef struct {
    NUMBER min[LANES], max[LANES];
    WIDE head[LANES], rest[LANES];
} lanes;

/* A WIDE alone is enough for scalars of half its size: it has 29 more bits than a float, and holds
 * the sum of 2^32 ints. */
#define NEEDS_REST (BYTES == 8 || sizeof(WIDE) == 4)

INLINE void lane_add(lanes *own, uint lane, NUMBER value, bool summing)
{
    if (!summing) {
        /* A NaN fails both comparisons. */
        own->min[lane] = value < own->min[lane] ? value : own->min[lane];
        own->max[lane] = value > own->max[lane] ? value : own->max[lane];
    } else if (NEEDS_REST) {
        total sum = {own->head[lane], own->rest[lane]};
        sum = total_merge(sum, total_of(value));
        own->head[lane] = sum.head;
        own->rest[lane] = sum.rest;
    } else {
        own->head[lane] += value;
    }
}

INLINE summary lane_summary(const lanes *own, uint lane)
{
    total sum = {own->head[lane], own->rest[lane]};
    summary one = {own->min[lane], own->max[lane], NEEDS_REST ? sum : total_of(sum.head)};
    return one;
}

INLINE NUMBER number_at(global const SCALAR *data, ulong index)
{
#ifdef OF_half
    return vload_half(index, data);
#else
    return data[index];
#endif
}

#ifdef SERIAL

INLINE void lanes_add(lanes *own, global const SCALAR *first, uint steps, bool summing)
{
    NUMBER values[LANES];
    for (uint part = 0; part < LANES / 16; part++) {
#ifdef OF_half
        vstore16(vload_half16(part, first), part, values);
#else
        for (uint lane = part * 16; lane < part * 16 + 16; lane++)
            values[lane] = first[lane];
#endif
    }
    for (uint lane = 0; lane < LANES; lane++)
        lane_add(own, lane, values[lane], summing);
}

#else

/* Takes 16 bytes apart with shifts. Given a cast to char16, a compiler splits the load instead. */
INLINE NUMBER number_in(uint4 bits, uint lane)
{
    union {
        uint4 all;
        uint words[4];
        NUMBER numbers[16 / sizeof(NUMBER)];
    } parts = {bits};
#if BYTES >= 4
    return parts.numbers[lane];
#else
#ifdef __ENDIAN_LITTLE__
    uint above = 4 - BYTES - lane * BYTES % 4;
#else
    uint above = lane * BYTES % 4;
#endif
    uint top = parts.words[lane * BYTES / 4] << above * 8;
#ifdef OF_half
    ushort value = top >> 16;
    return vload_half(0, (const half *)&value);
#else
    return (NUMBER)top >> (4 - BYTES) * 8;
#endif
#endif
}

/* Adds `steps` (at most BATCH) of the item's runs of LANES scalars, which lie a STEP apart. */
INLINE void lanes_add(lanes *own, global const SCALAR *first, uint steps, bool summing)
{
    uint4 loaded[BATCH];
    UNROLLED
    for (uint step = 0; step < BATCH; step++)
        loaded[step] = step < steps ? ((global const uint4 *)first)[step * GROUP] : (uint4)0;
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++) {
#if BYTES < 4 && !defined(FLOATING)
        if (summing) {
            /* A batch adds up in 32 bits, which halves the work for each byte. */
            NUMBER batch = 0;
            UNROLLED
            for (uint step = 0; step < BATCH; step++)
                batch += number_in(loaded[step], lane);
            lane_add(own, lane, batch, summing);
            continue;
        }
#endif
        UNROLLED
        for (uint step = 0; step < BATCH; step++) {
            if (step < steps)
                lane_add(own, lane, number_in(loaded[step], lane), summing);
        }
    }
}

#endif

/* Adds the item's part of its group's share. The last group also takes what fills no whole step. */
INLINE void lanes_walk(lanes *own, global const SCALAR *data, ulong count, bool summing)
{
    ulong steps = count / STEP;
    ulong share = (steps + get_num_groups(0) - 1) / get_num_groups(0);
    ulong step = min(share * get_group_id(0), steps);
    ulong end = min(step + share, steps);
    uint place = get_local_id(0) * LANES;
    for (; step + BATCH <= end; step += BATCH)
        lanes_add(own, data + step * STEP + place, BATCH, summing);
    for (; BATCH > 1 && step < end; step++)
        lanes_add(own, data + step * STEP + place, 1, summing);
    if (get_group_id(0) + 1 < get_num_groups(0))
        return;
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++) {
        ulong index = steps * STEP + place + lane;
        if (index < count)
            lane_add(own, lane, number_at(data, index), summing);
    }
}

INLINE void summarize(global const SCALAR *data, ulong count, uint stride, global summary *partials,
                      local summary *shared, bool summing)
{
    lanes own;
    UNROLLED
    for (uint lane = 0; lane < LANES; lane++) {
        own.min[lane] = HIGHEST;
        own.max[lane] = LOWEST;
        own.head[lane] = own.rest[lane] = 0;
    }
    lanes_walk(&own, data, count, summing);

    for (uint component = 0; component < stride; component++) {
        summary merged = summary_of_nothing();
        uint seen = (uint)get_local_id(0) * LANES % stride;
        UNROLLED
        for (uint lane = 0; lane < LANES; lane++) {
            if (seen == component)
                merged = summary_merge(merged, lane_summary(&own, lane));
            seen = seen + 1 < stride ? seen + 1 : 0;
        }
        merged = summary_of_group(merged, shared);
        if (get_local_id(0) == 0)
            partials[component * get_num_groups(0) + get_group_id(0)] = merged;
    }
}

/* Any number of groups. `partials` has room for a summary for each group and component. */
KERNEL extremes(global const SCALAR *data, ulong count, uint stride, global summary *partials)
{
    local summary shared[GROUP];
    summarize(data, count, stride, partials, shared, false);
}

KERNEL sum(global const SCALAR *data, ulong count, uint stride, global summary *partials)
{
    local summary shared[GROUP];
    summarize(data, count, stride, partials, shared, true);
}

/* Merges the partials of the component that has this group's number. */
INLINE summary conclude(global const summary *partials, uint groups, local summary *shared)
{
    summary merged = summary_of_nothing();
    for (uint group = get_local_id(0); group < groups; group += GROUP)
        merged = summary_merge(merged, partials[get_group_id(0) * groups + group]);
    merged = summary_of_group(merged, shared);
#ifdef FLOATING
    if (merged.min > merged.max)
        merged.min = merged.max = NAN;
    if (!isfinite(merged.sum.head) || !isfinite(merged.sum.rest))
        merged.sum.rest = 0;
#endif
    return merged;
}

/* A group for each component. `groups` is the number that wrote `partials`. */
KERNEL finish(global const summary *partials, uint groups, global summary *results)
{
    local summary shared[GROUP];
    summary merged = conclude(partials, groups, shared);
    if (get_local_id(0) == 0)
        results[get_group_id(0)] = merged;
}

#ifdef FLOATING

/* Three groups, after `extremes`. Writes min x, y, z, 0, max x, y, z, 0, rounded outward. */
KERNEL finish_box(global const summary *partials, uint groups, global float *box)
{
    local summary shared[GROUP];
    summary merged = conclude(partials, groups, shared);
    if (get_local_id(0) > 0)
        return;
    float low = merged.min, high = merged.max;
    box[get_group_id(0)] = low > merged.min ? nextafter(low, -INFINITY) : low;
    box[get_group_id(0) + 4] = high < merged.max ? nextafter(high, INFINITY) : high;
    if (get_group_id(0) == 0)
        box[3] = box[7] = 0;
}

#endif
