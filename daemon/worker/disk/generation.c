#include "daemon/worker/disk/generation.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/worker/disk/store.h"
#include "proto/clock.h"
#include "proto/descriptor.h"

#define RESERVED (UINT64_C(1) << 32)

static int file = -1;
static uint64_t last;
static uint64_t ceiling;

/* The number, then its complement. */
static bool write_ceiling(uint64_t value)
{
    uint64_t words[2] = {htole64(value), ~htole64(value)};
    ceiling = value;
    return pwrite(file, words, sizeof words, 0) == sizeof words && fdatasync(file) == 0;
}

/* Without the file, the time of day serves: no pool makes a change every microsecond. */
static void jump_to_time_of_day(void)
{
    uint64_t microseconds = (uint64_t)time(NULL) * (SECOND / MICROSECOND);
    last = microseconds > last ? microseconds : last;
}

void generations_open(uint64_t highest)
{
    struct failure ignored;
    uint64_t words[2];
    last = highest;
    file = store_open_file(".generation", O_RDWR | O_CREAT, &ignored);
    if (file >= 0 && pread(file, words, sizeof words, 0) == sizeof words && words[0] == ~words[1])
        last = le64toh(words[0]) > last ? le64toh(words[0]) : last;
    else if (highest > 0)
        jump_to_time_of_day();
    if (file < 0 || !write_ceiling(last + RESERVED))
        jump_to_time_of_day();
}

void generations_renew(void)
{
    if (file >= 0 && last + RESERVED / 2 > ceiling)
        write_ceiling(last + RESERVED);
}

void generations_close(void)
{
    if (file >= 0)
        write_ceiling(last);
    descriptor_close(&file);
}

uint64_t generation_next(void)
{
    return ++last;
}
