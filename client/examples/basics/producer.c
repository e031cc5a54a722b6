/* Hands frames to consumer.c; see frames.h. */
#include <stdio.h>

#include "frames.h"

static clcd_status write_frame(clcd_buffer *frame, int32_t number)
{
    uint64_t half = clcd_buffer_size(frame) / 2;
    TRY(clcd_lock(frame, 0, PATIENCE_MS, NULL));
    TRY(clcd_fill(frame, 0, half, &number, sizeof number));
    TRY(clcd_fill(frame, half, half, &number, sizeof number));
    return clcd_unlock(frame);
}

static clcd_status produce(clcd_connection *connection, clcd_buffer **frame)
{
    static const int32_t zeros[FRAME_INTS];
    clcd_buffer_info receipt = {.struct_size = sizeof receipt};
    /* An upload replaces whatever an earlier run has left. */
    TRY(clcd_upload(connection, RECEIPT_NAME, CLCD_INT, 1, zeros, NULL));
    TRY(clcd_stat(connection, RECEIPT_NAME, &receipt));
    TRY(clcd_upload(connection, FRAME_NAME, CLCD_INT, FRAME_INTS, zeros, frame));
    for (int32_t number = 1; number <= FRAME_COUNT; number++) {
        TRY(write_frame(*frame, number));
        TRY(clcd_wait(connection, RECEIPT_NAME, receipt.generation, PATIENCE_MS, &receipt));
    }
    TRY(clcd_remove(connection, FRAME_NAME));
    return clcd_remove(connection, RECEIPT_NAME);
}

int main(void)
{
    clcd_connection *connection = NULL;
    clcd_buffer *frame = NULL;
    bool failed = clcd_connect(NULL, &connection) || produce(connection, &frame);
    if (failed)
        fprintf(stderr, "producer: %s\n", clcd_error_message());
    clcd_buffer_release(frame);
    clcd_disconnect(connection);
    return failed;
}
