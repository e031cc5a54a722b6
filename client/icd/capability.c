#include "client/icd/capability.h"

#include <stdio.h>

#include "client/icd/answer.h"
#include "client/icd/device.h"

/* An extension passes if it adds only to the kernel language, or only queries. One that adds
 * queries names one of them, which the daemon must have reported. */
static const struct {
    const char *name;
    cl_device_info query;
} passing_extensions[] = {
    {"cl_khr_byte_addressable_store", 0},
    {"cl_khr_global_int32_base_atomics", 0},
    {"cl_khr_global_int32_extended_atomics", 0},
    {"cl_khr_local_int32_base_atomics", 0},
    {"cl_khr_local_int32_extended_atomics", 0},
    {"cl_khr_int64_base_atomics", 0},
    {"cl_khr_int64_extended_atomics", 0},
    {"cl_khr_3d_image_writes", 0},
    {"cl_khr_fp64", 0},
    {"cl_khr_fp16", CL_DEVICE_HALF_FP_CONFIG},
    {"cl_khr_expect_assume", 0},
    {"cl_khr_extended_bit_ops", 0},
    {"cl_khr_select_fprounding_mode", 0},
    {"cl_khr_device_uuid", CL_DEVICE_UUID_KHR},
    {"cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR},
    {"cl_nv_compiler_options", 0},
    {"cl_nv_pragma_unroll", 0},
    {"cl_nv_device_attribute_query", CL_DEVICE_WARP_SIZE_NV},
    {"cl_amd_fp64", 0},
    {"cl_amd_media_ops", 0},
    {"cl_amd_media_ops2", 0},
    {"cl_amd_popcnt", 0},
    {"cl_amd_printf", 0},
    {"cl_amd_vec3", 0},
    {"cl_amd_device_attribute_query", CL_DEVICE_WAVEFRONT_WIDTH_AMD},
    {"cl_intel_device_attribute_query", CL_DEVICE_ID_INTEL},
    {"cl_intel_printf", 0},
};

enum {
    PASSING_COUNT = sizeof passing_extensions / sizeof *passing_extensions,
    LONGEST_EXTENSION = 48
};

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = strstr(text, word); at; at = strstr(at + length, word)) {
        if ((at == text || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return false;
}

static cl_int answer_extensions(struct question question, cl_device_id device)
{
    const char *native = device_text(device, CL_DEVICE_EXTENSIONS);
    char text[sizeof CAPABILITY_OWN_EXTENSIONS + (size_t)PASSING_COUNT * LONGEST_EXTENSION];
    char *end = text;
    for (size_t i = 0; i < PASSING_COUNT; i++) {
        cl_device_info query = passing_extensions[i].query;
        if (has_word(native, passing_extensions[i].name) &&
            (query == 0 || clcd_device_property(device->info, query, NULL)))
            end = stpcpy(stpcpy(end, passing_extensions[i].name), " ");
    }
    stpcpy(end, CAPABILITY_OWN_EXTENSIONS);
    return answer_text(question, text);
}

/* Lowers the number in "OpenCL 3.0 CUDA" to 1.2, and keeps the vendor's part. */
static cl_int answer_version(struct question question, const char *native, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(native, prefix, length) != 0 || native[length] == '1')
        return answer_text(question, native);
    const char *rest = native + length + strcspn(native + length, " ");
    char text[256];
    snprintf(text, sizeof text, "%s1.2%s", prefix, *rest ? rest : " ");
    return answer_text(question, text);
}

static cl_int answer_native(struct question question, cl_device_id device, cl_device_info name)
{
    size_t size = 0;
    const void *bytes = clcd_device_property(device->info, name, &size);
    return bytes ? answer(question, bytes, size) : CL_INVALID_VALUE;
}

static cl_ulong max_constant_buffer(cl_device_id device)
{
    uint64_t native = device_number(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    uint64_t allocation = device_max_allocation(device);
    return native < allocation ? native : allocation;
}

cl_int capability_query(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                        size_t *size)
{
    if (!object_is(device, OBJECT_DEVICE))
        return CL_INVALID_DEVICE;
    struct question question = {capacity, value, size};
    switch (name) {
    case CL_DEVICE_PLATFORM:
        return ANSWER(question, cl_platform_id, device->platform);
    case CL_DEVICE_VERSION:
        return answer_version(question, device_text(device, name), "OpenCL ");
    case CL_DEVICE_OPENCL_C_VERSION:
        return answer_version(question, device_text(device, name), "OpenCL C ");
    case CL_DEVICE_EXTENSIONS:
        return answer_extensions(question, device);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(question, cl_ulong, device_memory(device));
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(question, cl_ulong, device_max_allocation(device));
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
        return ANSWER(question, cl_ulong, max_constant_buffer(device));
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        /* Even a CPU's buffers are in another process, so mapping them is not free. */
        return ANSWER(question, cl_bool, CL_FALSE);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return ANSWER(question, cl_device_exec_capabilities, CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_PROPERTIES:
        return ANSWER(question, cl_command_queue_properties, CAPABILITY_QUEUE_PROPERTIES);
    case CL_DEVICE_BUILT_IN_KERNELS:
        return answer_text(question, "");
    case CL_DEVICE_PARENT_DEVICE:
        return ANSWER(question, cl_device_id, NULL);
    case CL_DEVICE_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, 1);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        return ANSWER(question, cl_uint, 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_TYPE:
        return ANSWER(question, cl_device_partition_property, 0);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
        return ANSWER(question, cl_device_affinity_domain, 0);
    default:
        return answer_native(question, device, name);
    }
}
