#include "proto/descriptor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(LIMIT_DESCRIPTORS * sizeof(int))];
};

ssize_t descriptor_send(int socket, const void *data, size_t size, int descriptor)
{
    union control control = {.bytes = {0}};
    struct iovec vector = {(void *)data, size};
    struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};
    if (descriptor >= 0) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof descriptor);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL));
}

static bool keep(struct descriptors *received, int descriptor)
{
    if (received->count == LIMIT_DESCRIPTORS) {
        descriptor_close(&descriptor);
        return false;
    }
    received->items[received->count++] = descriptor;
    return true;
}

ssize_t descriptor_receive(int socket, void *data, size_t size, struct descriptors *received)
{
    union control control;
    struct iovec vector = {data, size};
    struct msghdr message = {
        .msg_iov = &vector,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (length < 0)
        return length;
    bool fits = true;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int descriptor;
            memcpy(&descriptor, CMSG_DATA(part) + at, sizeof descriptor);
            fits = keep(received, descriptor) && fits;
        }
    }
    if (message.msg_flags & MSG_CTRUNC)
        fits = keep(received, -1) && fits;
    if (!fits)
        errno = EOVERFLOW;
    return fits ? length : -1;
}

int descriptors_take(struct descriptors *descriptors)
{
    if (descriptors->count == 0)
        return -1;
    int descriptor = descriptors->items[0];
    memmove(descriptors->items, descriptors->items + 1, --descriptors->count * sizeof(int));
    return descriptor;
}

void descriptors_deinit(struct descriptors *descriptors)
{
    while (descriptors->count > 0)
        descriptor_close(&descriptors->items[--descriptors->count]);
}

void descriptor_close(int *descriptor)
{
    int saved = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = saved;
}
