#include "client/ctl/session.h"

clcd_connect_options session_options(const struct call *call)
{
    return *CLCD_WITH(clcd_connect_options, .socket = call_text(call, "--socket"),
                      .pool = call_text(call, "--pool"), .device = call_text(call, "--device"));
}

clcd_status session_attach(const struct call *call, clcd_connection **connection)
{
    clcd_connect_options options = session_options(call);
    return clcd_connect(&options, connection);
}

clcd_status session_for_each(const struct call *call,
                             clcd_status (*step)(const struct call *call,
                                                 clcd_connection *connection, const char *name))
{
    SCOPED_CONNECTION connection = NULL;
    TRY(session_attach(call, &connection));
    for (size_t i = 0; i < call->operand_count; i++) {
        clcd_status status = step(call, connection, call->operands[i]);
        if (status != CLCD_OK)
            TRY(clcd_connection_status(connection));
        outcome_report(status);
    }
    return CLCD_OK;
}

clcd_status session_check_name(clcd_connection *connection, const char *name, bool replace)
{
    clcd_buffer_info info = BUFFER_INFO;
    clcd_status status = clcd_stat(connection, name, &info);
    if (status == CLCD_OK && !replace)
        return fail(CLCD_EXISTS, "\"%s\" exists already (see clcdctl stat)", name);
    if (status == CLCD_OK && info.sealed)
        return fail(CLCD_READ_ONLY, "\"%s\" is sealed; remove it first, or choose another name",
                    name);
    return status == CLCD_NOT_FOUND ? CLCD_OK : status;
}

clcd_status session_open(const struct call *call, clcd_access access, struct opened *opened)
{
    TRY(session_attach(call, &opened->connection));
    return clcd_buffer_open(opened->connection, call->operands[0], access, 0, &opened->buffer);
}

void session_close(struct opened *opened)
{
    clcd_buffer_release(opened->buffer);
    clcd_disconnect(opened->connection);
}
