/* Data moves in pieces, so that a buffer of any size needs little host memory. */
#pragma once

#include "client/ctl/files/files.h"
#include "client/ctl/outcome.h"

/* A multiple of every element's size. */
#define PIECE_BYTES ((size_t)8 << 20)

static inline size_t piece_size(uint64_t remaining)
{
    return remaining < PIECE_BYTES ? (size_t)remaining : PIECE_BYTES;
}

/* Makes the failure of a reader or a writer the last error. */
static inline clcd_status piece_failure(const struct file_error *error)
{
    return outcome_failure(clcd_error_set((clcd_status)error->code, "%s", error->message));
}
