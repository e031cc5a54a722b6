#include "tests/integration/toolkit/fixture.h"

SUITE(packer);

static clcd_packer *packer_for(const clcd_device_info *device)
{
    clcd_packer *packer;
    ASSERT_OK(clcd_packer_create(device, &packer));
    return packer;
}

static void pack_one(clcd_packer *packer, clcd_type type, double value)
{
    clcd_number number = clcd_float(value);
    ASSERT_OK(clcd_pack(packer, type, &number, 1));
}

static void assert_packed(const clcd_packer *packer, const char *expected, size_t size)
{
    cr_assert_eq(clcd_packer_size(packer), size);
    cr_assert_arr_eq(clcd_packer_data(packer), expected, size);
}

Test(packer, the_devices_compiler_finds_every_member)
{
    clcd_kernel *kernel = fixture_kernel(
        test_connection,
        "typedef struct { double d; char c; } inner;"
        "typedef struct { char a; float3 v; short s[3]; inner i[2]; uchar u;"
        "                 int wide __attribute__((aligned(32))); char z; } outer;"
        "kernel void unpack(global double *out, outer o, global const outer *array) {"
        "  double found[] = {sizeof o, o.a, o.v.x, o.v.z, o.s[2], o.i[0].d, o.i[1].d, o.i[1].c,"
        "                    o.u, o.wide, o.z, array[1].z};"
        "  for (int i = 0; i < 12; i++) out[i] = found[i]; }");
    const clcd_device_info *device = clcd_connection_about(test_connection)->device;
    clcd_packer *outer = packer_for(device), *inner = packer_for(device);
    pack_one(outer, CLCD_CHAR, -1);
    ASSERT_OK(clcd_pack(outer, CLCD_VECTOR(CLCD_FLOAT, 3),
                        (clcd_number[]){clcd_int(2), clcd_int(3), clcd_int(4)}, 3));
    ASSERT_OK(clcd_pack_array(outer, CLCD_SHORT, (int16_t[]){5, 6, 7}, 3));
    for (int i = 0; i < 2; i++) {
        clcd_packer_reset(inner);
        pack_one(inner, CLCD_DOUBLE, 8.5 + i);
        pack_one(inner, CLCD_CHAR, 10 + i);
        ASSERT_OK(clcd_pack_struct(outer, inner));
    }
    pack_one(outer, CLCD_UCHAR, 255);
    ASSERT_OK(clcd_pack_align(outer, 32));
    pack_one(outer, CLCD_INT, 12);
    pack_one(outer, CLCD_CHAR, 13);

    clcd_packer *array = packer_for(device);
    ASSERT_OK(clcd_pack_struct(array, outer));
    ASSERT_OK(clcd_pack_struct(array, array));
    clcd_buffer *out = fixture_buffer(NULL, CLCD_DOUBLE, 12, NULL);
    clcd_buffer *structs =
        fixture_buffer(NULL, CLCD_BYTE, clcd_packer_size(array), clcd_packer_data(array));
    ASSERT_OK(clcd_run(
        kernel, 1,
        CLCD_ARGS(clcd_arg_buffer(out), clcd_arg_packed(outer), clcd_arg_buffer(structs))));
    assert_holds(out, (double[]){128, -1, 2, 4, 7, 8.5, 9.5, 11, 255, 12, 13, 13}, 96);
    clcd_packer_release(array);
    clcd_packer_release(inner);
    clcd_packer_release(outer);
}

Test(packing, bytes_follow_the_devices_order_and_address_width, .timeout = 30)
{
    clcd_packer *little =
        packer_for(CLCD_WITH(clcd_device_info, .little_endian = true, .address_bits = 64));
    clcd_packer *big = packer_for(CLCD_WITH(clcd_device_info, .address_bits = 32));
    assert_packed(little, "", 0);
    for (int i = 0; i < 2; i++) {
        clcd_packer *packer = i ? big : little;
        pack_one(packer, CLCD_BOOL, 1);
        pack_one(packer, CLCD_HALF, 1);
        ASSERT_OK(clcd_pack_array(packer, CLCD_VECTOR(CLCD_SHORT, 2), (int16_t[]){0x102, 3}, 1));
        pack_one(packer, CLCD_SIZE_T, 4);
        ASSERT_OK(clcd_pack_array(packer, CLCD_BYTE, "ab", 2));

        clcd_number too_large = clcd_int(INT64_C(1) << 31);
        ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_pack(packer, CLCD_INT, &too_large, 1));
        ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_pack_array(packer, CLCD_INT, "", SIZE_MAX / 2));
        ASSERT_STATUS(CLCD_OUT_OF_RANGE, clcd_pack_align(packer, 24));
        ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_pack_array(packer, 99, "", 1));
    }
    ASSERT_STATUS(CLCD_BAD_REQUEST, clcd_pack_struct(little, big));
    assert_packed(little, "\1\0\0\x3c\2\1\3\0\4\0\0\0\0\0\0\0ab\0\0\0\0\0\0", 24);
    assert_packed(big, "\1\0\x3c\0\1\2\0\3\0\0\0\4ab\0\0", 16);

    clcd_packer_reset(big);
    pack_one(big, CLCD_CHAR, 1);
    pack_one(big, CLCD_FLOAT, -2);
    assert_packed(big, "\1\0\0\0\xc0\0\0\0", 8);
    clcd_packer_release(little);
    clcd_packer_release(big);
}
