/* Any bytes, through the frame scan and on to the records of whatever method they name. */
#include "proto/frame.h"
#include "proto/message.h"
#include "tests/fuzz/fuzz.h"

static struct failure failure;

static enum frame_status scan_in_steps(struct span bytes, size_t step, size_t *length)
{
    struct frame_scan scan = {0};
    enum frame_status status = FRAME_PARTIAL;
    for (size_t size = 0; status == FRAME_PARTIAL && size < bytes.size;) {
        size += step < bytes.size - size ? step : bytes.size - size;
        status = frame_scan(&scan, bytes.data, size, LIMIT_FRAME_BYTES, length, &failure);
    }
    return status;
}

/* What decodes once must encode, and decode again to the same. */
static void check_record(const struct message *message, const struct schema *schema)
{
    const void *record = message_decode(message, schema, &failure);
    if (!record)
        return;
    struct record_copy first, second;
    FUZZ_REQUIRE(record_copy_init(&first, schema, record, &failure));
    FUZZ_REQUIRE(record_copy_init(&second, schema, first.record, &failure));
    FUZZ_REQUIRE(span_equal((struct span){first.encoded.data, first.encoded.size},
                            (struct span){second.encoded.data, second.encoded.size}));
    record_copy_deinit(&first);
    record_copy_deinit(&second);
}

static void check_frame(struct span frame)
{
    msgpack_zone *zone = msgpack_zone_new(KIB);
    msgpack_object root;
    struct message message;
    /* Success means that msgpack-c, too, ends the value at the frame's last byte. */
    FUZZ_REQUIRE(msgpack_unpack(frame.data, frame.size, NULL, zone, &root) ==
                 MSGPACK_UNPACK_SUCCESS);
    if (message_parse(frame, zone, &message, &failure)) {
        const struct method *method = method_find(methods, METHOD_COUNT, message.method);
        if (message.kind == MESSAGE_RESPONSE)
            check_record(&message, methods[message.id % METHOD_COUNT].result());
        else if (method)
            check_record(&message, method->params());
    }
    msgpack_zone_free(zone);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span rest = {(const char *)data, size};
    for (;;) {
        size_t length = 0, trickled = 0;
        enum frame_status status = scan_in_steps(rest, SIZE_MAX, &length);
        FUZZ_REQUIRE(scan_in_steps(rest, 1 + size % 3, &trickled) == status && trickled == length);
        if (status != FRAME_WHOLE)
            return 0;
        FUZZ_REQUIRE(length > 0 && length <= rest.size);
        check_frame((struct span){rest.data, length});
        rest = (struct span){rest.data + length, rest.size - length};
    }
}
