/* Reads and writes of any size. */
#pragma once

#include "client/lib/buffer.h"
#include "client/lib/order.h"
#include "client/lib/rows.h"

struct transfer;

/* Enqueues a transfer as the order's command. `method` is METHOD_read or METHOD_write. */
struct transfer *transfer_begin(struct order *order, enum method_id method, clcd_buffer *buffer,
                                uint64_t offset, struct rows rows);
/* Follows order_conclude(), and returns its result. If that is false, the caller's memory is not
 * touched any more. */
bool transfer_end(struct transfer *transfer, const struct order *order, bool concluded);
/* All three. */
bool transfer_run(struct order *order, enum method_id method, clcd_buffer *buffer, uint64_t offset,
                  struct rows rows);
