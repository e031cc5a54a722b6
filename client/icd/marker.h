/* The commands that only order others. */
#pragma once

#include "client/icd/opencl.h"

ENTRY(clEnqueueMarkerWithWaitList, marker_enqueue);
ENTRY(clEnqueueBarrierWithWaitList, marker_enqueue_barrier);
ENTRY(clEnqueueMarker, marker_enqueue_plain);
ENTRY(clEnqueueBarrier, marker_enqueue_plain_barrier);
ENTRY(clEnqueueWaitForEvents, marker_enqueue_wait);
ENTRY(clEnqueueMigrateMemObjects, marker_enqueue_migration);
