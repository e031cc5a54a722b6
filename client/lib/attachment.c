#include "client/lib/attachment.h"

#include "client/lib/connection.h"

void *connection_attachment(clcd_connection *connection, void *(*create)(void),
                            void (*destroy)(void *))
{
    SCOPED_LOCK clcd_connection *locked = connection_visit(connection);
    if (!locked)
        return NULL;
    if (!connection->attachment) {
        connection->attachment = create();
        connection->destroy_attachment = destroy;
    }
    if (!connection->attachment)
        (void)refuse_memory();
    return connection->attachment;
}
