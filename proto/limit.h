/* Every fixed limit of the protocol. docs/protocol.md states them for people. */
#pragma once

#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

#define PROTOCOL_VERSION 1

#define LIMIT_FRAME_BYTES (32 * MIB)
/* Before `attach`, so that strangers cannot make the broker large. */
#define LIMIT_GREETING_FRAME_BYTES (16 * KIB)
#define LIMIT_FRAME_DEPTH 16
#define LIMIT_FRAME_VALUES (256 * KIB)
#define LIMIT_INLINE_BYTES MIB
#define LIMIT_UNREAD_BYTES (4 * MIB)
#define LIMIT_DESCRIPTORS 8

#define LIMIT_NAME_BYTES 200
#define LIMIT_MESSAGE_BYTES 1024
#define LIMIT_BUILD_LOG_BYTES MIB
#define LIMIT_RANK 8
#define LIMIT_WAIT_LIST 4096
/* Failed events past a client's quota of objects. */
#define LIMIT_EXCESS_EVENTS 32768
#define LIMIT_ARGUMENTS 1024
#define LIMIT_ARGUMENT_BYTES (32 * KIB)
#define LIMIT_PATTERN_BYTES 128
#define LIMIT_HEADERS 256
#define LIMIT_WAITING_BUILDS 64
#define LIMIT_NAMED_BUFFERS 100000
#define LIMIT_LIST_PAGE 2000
#define LIMIT_WORK_GROUPS UINT64_C(0x7fffffff)

#define LIMIT_CREDIT_BYTES (16 * MIB)
#define LIMIT_RING_BYTES_MIN (4 * KIB)
#define LIMIT_RING_BYTES_MAX (4 * MIB)
