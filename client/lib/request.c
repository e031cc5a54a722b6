#include "client/lib/request.h"

#include <stdlib.h>

#include "client/lib/value.h"

static void request_free(struct request *request)
{
    channel_ignore(request->channel, &request->call);
    record_copy_deinit(&request->result);
    clcd_value_release(request->tree);
    free(request->log);
    free(request);
}

static void keep_result(struct request *request, const struct message *message)
{
    if (request->schema) {
        const void *record = message_decode(message, request->schema, &request->failure);
        if (record)
            record_copy_init(&request->result, request->schema, record, &request->failure);
    } else {
        request->tree = value_from_object(message->body);
        if (!request->tree)
            (void)fail_memory(&request->failure);
    }
}

static void on_answer(struct call *call, const struct message *message)
{
    struct request *request = CONTAINER_OF(call, struct request, call);
    bool succeeded = message && !message->error;
    request->answered = true;
    if (request->abandoned) {
        if (succeeded && request->makes)
            channel_notify(request->channel, METHOD_release, &(struct wire_object){request->makes});
        request_free(request);
    } else if (succeeded) {
        keep_result(request, message);
    } else {
        struct span log;
        channel_read_error(request->channel, message, &request->failure, &log);
        request->log = log.data ? span_duplicate(log) : NULL;
    }
}

struct request *request_new(struct channel *channel, const struct schema *schema)
{
    struct request *request = calloc(1, sizeof *request);
    if (!request || !channel_expect(channel, &request->call)) {
        free(request);
        (void)refuse_memory();
        return NULL;
    }
    request->call.answer = on_answer;
    request->channel = channel;
    request->schema = schema;
    return request;
}

struct request *request_send(struct channel *channel, enum method_id method, const void *params)
{
    struct request *request = request_new(channel, methods[method].result());
    if (request &&
        !message_pack_request(&channel->link.output, request->call.id, &methods[method], params)) {
        request_free(request);
        (void)refuse(ERROR_LIMIT_EXCEEDED,
                     "the %s request is past the %s of a message, or the host is out of memory",
                     methods[method].name.data, text_size(LIMIT_FRAME_BYTES).text);
        return NULL;
    }
    return request;
}

static bool is_answered(const void *request)
{
    return ((const struct request *)request)->answered;
}

bool request_await(struct request *request, uint64_t deadline, enum wait_style style)
{
    if (!request)
        return false;
    enum error result = channel_await(request->channel, is_answered, request, deadline, style);
    if (!channel_check_wait(request->channel, result, "the daemon's answer"))
        return false;
    if (request->failure.code == ERROR_BUILD_FAILED)
        thread_set_log(span_of(request->log));
    return request->failure.code == ERROR_NONE || refuse_with(&request->failure);
}

struct record_copy request_take(struct request *request)
{
    struct record_copy result = request->result;
    request->result = (struct record_copy){0};
    return result;
}

void request_release(struct request **request)
{
    if (!*request)
        return;
    if ((*request)->answered || (*request)->channel->ended)
        request_free(*request);
    else
        (*request)->abandoned = true;
    *request = NULL;
}
