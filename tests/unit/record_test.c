#include "proto/wire.h"
#include "tests/unit/unit.h"

static struct record_copy copy;
static struct failure failure;

static void tear_down(void)
{
    record_copy_deinit(&copy);
}

TestSuite(record, .fini = tear_down);

static bool parse(const struct schema *schema, struct span encoded)
{
    record_copy_deinit(&copy);
    return record_copy_parse(&copy, schema, encoded, &failure);
}

UNIT_TEST(record, a_copy_owns_its_nested_values)
{
    char name[] = "scale";
    uint64_t global[] = {3, UINT64_MAX};
    struct wire_argument arguments[] = {
        {.buffer = {true, 0}},
        {.value = BYTES("a\0b")},
        {.number = &(msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = 0.25}}},
        {.sampler = &(struct wire_sampler){.linear = true}},
    };
    struct wire_launch launch = {
        .quiet = true, .kernel = span_of(name), .global = {global, 2}, .args = {arguments, 4}};
    cr_assert(record_copy_init(&copy, wire_launch_schema(), &launch, &failure));
    memset(name, 0, sizeof name);
    memset(global, 0, sizeof global);
    memset(arguments, 0, sizeof arguments);

    const struct wire_launch *got = copy.record;
    cr_expect(got->quiet && !got->profile && span_is(got->kernel, "scale") && !got->local.count);
    cr_expect(got->global.count == 2 && got->global.items[1] == UINT64_MAX);
    cr_assert_eq(got->args.count, 4);
    cr_expect(got->args.items[0].buffer.set && !got->args.items[1].buffer.set);
    cr_expect(span_equal(got->args.items[1].value, BYTES("a\0b")));
    cr_expect_eq(got->args.items[2].number->via.f64, 0.25);
    cr_expect(got->args.items[3].sampler->linear);
}

UNIT_TEST(record, only_required_zeros_are_sent)
{
    cr_assert(record_encode(wire_read_schema(), &(struct wire_read){0}, &copy.encoded));
    cr_expect(span_equal((struct span){copy.encoded.data, copy.encoded.size}, BYTES("\x81\xa6"
                                                                                    "buffer\0")));
}

UNIT_TEST(record, unknown_keys_and_nil_are_skipped_in_any_order)
{
    cr_assert(parse(wire_wait_schema(),
                    BYTES("\x84\xaatimeout_ms\xc0\xa3new\x91\x01\xaanewer_than\x07\xa4name\xa1x")));
    const struct wire_wait *got = copy.record;
    cr_expect(span_is(got->name, "x") && got->newer_than == 7 && !got->timeout_ms.set);
}

UNIT_TEST(record, empty_bytes_differ_from_absent_ones)
{
    cr_assert(parse(wire_data_schema(), BYTES("\x81\xa4"
                                              "data\xc4\0")));
    cr_expect_not_null(((struct wire_data *)copy.record)->data.data);
    cr_assert(parse(wire_data_schema(), BYTES("\x80")));
    cr_expect_null(((struct wire_data *)copy.record)->data.data);
}

UNIT_TEST(record, a_wrong_field_is_named)
{
    static const struct {
        struct span encoded;
        enum error code;
        const char *mentioning;
    } cases[] = {
        {BYTES_INIT("\x81\xa2id\x01"), ERROR_BAD_REQUEST, "shape"},
        {BYTES_INIT("\x82\xa2id\xc0\xa5shape\x90"), ERROR_BAD_REQUEST, "id"},
        {BYTES_INIT("\x81\xa2id\xa1x"), ERROR_BAD_REQUEST, "\"id\" must be an integer"},
        {BYTES_INIT("\x81\xa2id\xff"), ERROR_OUT_OF_RANGE, "\"id\" cannot be negative"},
        {BYTES_INIT("\x81\xa5shape\x01"), ERROR_BAD_REQUEST, "\"shape\" must be an array"},
        {BYTES_INIT("\x81\xa5shape\x92\x01\xc3"), ERROR_BAD_REQUEST, "\"shape\""},
        {BYTES_INIT("\x81\xa9transient\x01"), ERROR_BAD_REQUEST, "true or false"},
        {BYTES_INIT("\x81\xa4type\xa2x\0"), ERROR_BAD_REQUEST, "without NUL"},
        {BYTES_INIT("\x81\xa4name\xa2/x"), ERROR_BAD_NAME, "slash"},
        {BYTES_INIT("\x81\x01\x01"), ERROR_BAD_REQUEST, "keys"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_failure(parse(wire_create_schema(), cases[i].encoded), &failure, cases[i].code,
                       cases[i].mentioning);
}

UNIT_TEST(record, untrusted_bytes_cannot_reserve_memory_or_stop_short)
{
    cr_expect(!parse(wire_create_schema(), BYTES("\xdf\x7f\xff\xff\xff")));
    cr_expect_neq(failure.code, ERROR_OUT_OF_MEMORY);
    cr_expect(!parse(wire_object_schema(), BYTES("\x81\xa2id")));
    cr_expect(!parse(wire_object_schema(), BYTES("")));
}
