#include "daemon/worker/program/compiler.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon/worker/device/device.h"
#include "daemon/worker/pool.h"
#include "daemon/worker/program/envelope.h"
#include "daemon/worker/program/nvidia.h"
#include "daemon/worker/program/signature.h"
#include "daemon/worker/program/typedefs.h"
#include "daemon/worker/program/workshop.h"

#define ARGUMENT_INFO "-cl-kernel-arg-info "

static void free_text(char **text)
{
    free(*text);
}

#define SCOPED_TEXT __attribute__((cleanup(free_text)))

static struct span file_of(const struct wire_build *build)
{
    return build->file.size > 0 ? build->file : span_of("<source>");
}

static void keep_log(struct executable *executable, const struct wire_build *build)
{
    size_t size = 0;
    if (!executable->program ||
        clGetProgramBuildInfo(executable->program, device.id, CL_PROGRAM_BUILD_LOG, 0, NULL,
                              &size) != CL_SUCCESS)
        return;
    SCOPED_TEXT char *whole = calloc(1, size + 1);
    if (!whole || clGetProgramBuildInfo(executable->program, device.id, CL_PROGRAM_BUILD_LOG, size,
                                        whole, NULL) != CL_SUCCESS)
        return;
    SCOPED_TEXT char *mended = device.is_nvidia ? nvidia_mend_log(whole, file_of(build)) : NULL;
    const char *text = mended ? mended : whole;
    size = text[strspn(text, " \n")] ? strnlen(text, LIMIT_BUILD_LOG_BYTES) : 0;
    /* A second attempt's silence leaves the first one's warnings. */
    char *log = size > 0 ? msgpack_zone_malloc(executable->zone, size + 1) : NULL;
    if (!log)
        return;
    memcpy(log, text, size);
    text_clean_lines(log, size);
    executable->description.log = (struct span){log, size};
}

static struct span first_error(struct span log)
{
    const char *word = memmem(log.data, log.size, "error", strlen("error"));
    const char *start = word ? memrchr(log.data, '\n', (size_t)(word - log.data)) : NULL;
    start = start ? start + 1 : log.data;
    size_t rest = log.size - (size_t)(start - log.data);
    const char *end = memchr(start, '\n', rest);
    return (struct span){start, end ? (size_t)(end - start) : rest};
}

static bool judge(struct executable *executable, const struct wire_build *build, cl_int status,
                  struct failure *failure)
{
    keep_log(executable, build);
    if (status == CL_SUCCESS || driver_is_out_of_memory(status))
        return driver_check(status, "build the program", failure);
    struct span reason = first_error(executable->description.log);
    return fail_cl(failure, ERROR_BUILD_FAILED, status, "the program did not build: %.*s",
                   SPAN_FORMAT(reason.size > 0 ? reason : span_of(driver_error_name(status))));
}

static void write_file_name(FILE *stream, struct span file)
{
    (void)fputs("#line 1 \"", stream);
    for (size_t i = 0; i < file.size; i++) {
        unsigned char byte = (unsigned char)file.data[i];
        (void)fprintf(stream, byte < ' ' || strchr("\"\\?", byte) ? "\\%03o" : "%c", byte);
    }
    (void)fputs("\"\n", stream);
}

/* The source without a byte-order mark, under the name that its author knows. */
static char *name_source(const struct wire_build *build, struct span *text)
{
    struct span source = build->source;
    if (source.size >= 3 && memcmp(source.data, "\xEF\xBB\xBF", 3) == 0)
        source = (struct span){source.data + 3, source.size - 3};
    char *named = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&named, &size);
    if (!stream)
        return NULL;
    /* An empty source would be taken for one whose length is not given. */
    if (!device.is_nvidia || source.size == 0)
        write_file_name(stream, file_of(build));
    (void)fwrite(source.data, 1, strnlen(source.data, source.size), stream);
    if (fclose(stream) != 0)
        return NULL;
    *text = (struct span){named, size};
    return named;
}

static char *join_options(const char *own, const struct wire_build *build, bool is_fresh)
{
    char nonce[48] = "";
    char *options;
    if (is_fresh)
        (void)snprintf(nonce, sizeof nonce, "-D CLCD_BUILD=%" PRIu64 " ", clock_now());
    int length = asprintf(&options, "%s%s%s%.*s", ARGUMENT_INFO, nonce, own,
                          (int)build->options.size, build->options.data ? build->options.data : "");
    return length < 0 ? NULL : options;
}

static bool describe(struct executable *executable, cl_program_binary_type type,
                     const struct wire_program *known, struct failure *failure)
{
    executable->description.cl_binary_type = type;
    return type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE || signatures_read(executable, known, failure);
}

/* NVIDIA's binary is text, and tells for certain. PoCL would compile every kernel to make one. */
static bool can_print(const struct executable *executable, struct traits traits)
{
    struct failure ignored;
    size_t size = 0;
    SCOPED_TEXT char *binary = device.is_nvidia && (traits.prints || traits.includes)
                                   ? binary_fetch(executable->program, &size, &ignored)
                                   : NULL;
    return binary ? span_contains((struct span){binary, size}, "printf")
                  : traits.prints || traits.includes;
}

static bool from_source(struct executable *executable, const struct wire_build *build,
                        struct traits traits, const char *search, struct failure *failure)
{
    struct span text;
    SCOPED_TEXT char *source = name_source(build, &text);
    SCOPED_TEXT char *options = join_options(search, build, traits.includes && device.is_nvidia);
    if (!source || !options)
        return fail_memory(failure);
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(device.context, 1, &text.data, &text.size, &status);
    executable->program = program;
    if (program && build->compile_only)
        status = clCompileProgram(program, 1, &device.id, options, 0, NULL, NULL, NULL, NULL);
    else if (program)
        status = clBuildProgram(program, 1, &device.id, options, NULL, NULL);
    bool is_suspect = device.is_nvidia && status == CL_BUILD_PROGRAM_FAILURE;
    cl_program mended = is_suspect ? nvidia_mend_program(program) : NULL;
    if (mended) {
        keep_log(executable, build);
        clReleaseProgram(program);
        executable->program = mended;
        status = clBuildProgram(mended, 1, &device.id, options, NULL, NULL);
    }
    if (!judge(executable, build, status, failure) ||
        !describe(executable,
                  build->compile_only ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                                      : CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                  NULL, failure))
        return false;
    executable->prints = can_print(executable, traits);
    if (!build->opaque_types)
        typedefs_resolve(executable, text, options);
    return true;
}

static bool in_workshop(struct executable *executable, const struct wire_build *build,
                        struct traits traits, struct failure *failure)
{
    struct workshop workshop;
    bool is_built = workshop_enter(&workshop, build, failure) &&
                    from_source(executable, build, traits, workshop.options, failure);
    workshop_leave(&workshop);
    char reason[128];
    if (!is_built && workshop.directory_error && traits.includes)
        failure_set(failure, failure->code, failure->cl_error,
                    "%s; the pool's account cannot enter %.*s: %s", failure->message,
                    SPAN_FORMAT(build->directory),
                    strerror_r(workshop.directory_error, reason, sizeof reason));
    return is_built;
}

static bool from_binary(struct executable *executable, const struct wire_build *build,
                        struct failure *failure)
{
    struct envelope envelope;
    if (!envelope_open(build->binary, executable->zone, &envelope, failure))
        return false;
    SCOPED_TEXT char *options = join_options("", build, false);
    if (!options)
        return fail_memory(failure);
    cl_int status;
    executable->prints = envelope.prints;
    executable->program =
        clCreateProgramWithBinary(device.context, 1, &device.id, &envelope.binary.size,
                                  (const unsigned char **)&envelope.binary.data, NULL, &status);
    cl_program_binary_type type = (cl_program_binary_type)envelope.description->cl_binary_type;
    if (executable->program &&
        (!build->compile_only || type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)) {
        status = clBuildProgram(executable->program, 1, &device.id, options, NULL, NULL);
        type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    }
    return judge(executable, build, status, failure) &&
           describe(executable, type, envelope.description, failure);
}

static bool from_parts(struct executable *executable, const struct wire_build *build,
                       struct executable *const *inputs, struct failure *failure)
{
    cl_program parts[LIMIT_HEADERS];
    for (size_t i = 0; i < build->link.count; i++) {
        parts[i] = inputs[i]->program;
        executable->prints |= inputs[i]->prints;
    }
    SCOPED_TEXT char *options = join_options("", build, false);
    if (!options)
        return fail_memory(failure);
    cl_int status;
    executable->program = clLinkProgram(device.context, 1, &device.id, options,
                                        (cl_uint)build->link.count, parts, NULL, NULL, &status);
    return judge(executable, build, status, failure) &&
           describe(executable,
                    strstr(options, "-create-library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                       : CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                    NULL, failure);
}

bool compiler_build(struct executable *executable, const struct wire_build *build,
                    struct traits traits, struct executable *const *inputs, struct failure *failure)
{
    uint64_t started_at = clock_now();
    bool is_built = build->source.data   ? in_workshop(executable, build, traits, failure)
                    : build->binary.data ? from_binary(executable, build, failure)
                                         : from_parts(executable, build, inputs, failure);
    if (is_built && build->opaque_types)
        signatures_blur(executable);
    executable->description.duration_ns = clock_now() - started_at;
    return is_built;
}
