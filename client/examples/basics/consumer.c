/* Takes frames from producer.c; see frames.h. */
#include <stdio.h>

#include "frames.h"

/* Under the lock, the data and the generation in `info` belong together. */
static clcd_status read_frame(clcd_buffer *frame, int32_t *data, clcd_buffer_info *info)
{
    bool abandoned;
    TRY(clcd_lock(frame, CLCD_LOCK_SHARED, PATIENCE_MS, &abandoned));
    if (abandoned)
        return clcd_error_set(CLCD_LOST, "the producer died in the middle of a frame");
    TRY(clcd_read(frame, 0, data, FRAME_INTS * sizeof *data));
    TRY(clcd_buffer_stat(frame, info));
    return clcd_unlock(frame);
}

static clcd_status consume(clcd_connection *connection, clcd_buffer **frame)
{
    int32_t data[FRAME_INTS] = {0};
    clcd_buffer_info seen = {.struct_size = sizeof seen};
    TRY(clcd_wait(connection, FRAME_NAME, 0, PATIENCE_MS, NULL));
    TRY(clcd_buffer_open(connection, FRAME_NAME, CLCD_ACCESS_READ, 0, frame));
    while (data[0] < FRAME_COUNT) {
        TRY(clcd_wait(connection, FRAME_NAME, seen.generation, PATIENCE_MS, NULL));
        TRY(read_frame(*frame, data, &seen));
        if (data[0] == 0)
            continue;
        printf("frame %d ends with %d\n", data[0], data[FRAME_INTS - 1]);
        TRY(clcd_upload(connection, RECEIPT_NAME, CLCD_INT, 1, data, NULL));
    }
    return CLCD_OK;
}

int main(void)
{
    clcd_connection *connection = NULL;
    clcd_buffer *frame = NULL;
    bool failed = clcd_connect(NULL, &connection) || consume(connection, &frame);
    if (failed)
        fprintf(stderr, "consumer: %s\n", clcd_error_message());
    clcd_buffer_release(frame);
    clcd_disconnect(connection);
    return failed;
}
