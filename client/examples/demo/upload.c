/* Uploads a million points into the named buffer "points", which outlives this process. */
#include "demo.h"

#include <stdio.h>
#include <unistd.h>

static struct point points[POINT_COUNT];

int main(void)
{
    for (uint32_t i = 0; i < POINT_COUNT; i++)
        points[i] = point_at(i);

    clcd_connection *connection = NULL;
    check(clcd_connect(NULL, &connection));
    check(clcd_upload(connection, "points", CLCD_VECTOR(CLCD_FLOAT, 4), POINT_COUNT, points, NULL));
    printf("  process %d put %d points on %s\n", (int)getpid(), POINT_COUNT,
           clcd_connection_about(connection)->device->name);
    clcd_disconnect(connection);
    return 0;
}
