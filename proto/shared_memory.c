#include "proto/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "proto/descriptor.h"
#include "proto/text.h"

bool shared_memory_create(struct shared_memory *memory, const char *label, uint64_t size,
                          int *descriptor, struct failure *failure)
{
    *memory = (struct shared_memory){0};
    *descriptor = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* A memfd starts with mode 0777. */
    bool made = *descriptor >= 0 && fchmod(*descriptor, 0600) == 0 &&
                ftruncate(*descriptor, (off_t)size) == 0 &&
                fcntl(*descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    if (made ? shared_memory_map(memory, *descriptor, size, failure)
             : fail_errno(failure, errno, "cannot make %s of shared memory", text_size(size).text))
        return true;
    descriptor_close(descriptor);
    return false;
}

bool shared_memory_map(struct shared_memory *memory, int descriptor, uint64_t size,
                       struct failure *failure)
{
    *memory = (struct shared_memory){0};
    if (descriptor < 0)
        return fail(failure, ERROR_UNSUPPORTED,
                    "no descriptor came with the request; send the data inline instead");
    struct stat status;
    struct statfs system;
    int seals = fcntl(descriptor, F_GET_SEALS);
    /* Huge pages can run out at a fault, which is a SIGBUS too. */
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(descriptor, &system) != 0 ||
        system.f_type == HUGETLBFS_MAGIC)
        return fail(failure, ERROR_BAD_REQUEST,
                    "shared memory must be a plain memfd sealed with F_SEAL_SHRINK");
    if (size == 0 || fstat(descriptor, &status) != 0 || (uint64_t)status.st_size < size)
        return fail(failure, ERROR_OUT_OF_RANGE, "the memfd does not hold %s, or that is nothing",
                    text_exact_size(size).text);
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return fail_errno(failure, errno, "cannot map %s of shared memory", text_size(size).text);
    *memory = (struct shared_memory){data, size};
    return true;
}

void shared_memory_deinit(struct shared_memory *memory)
{
    if (memory->data)
        munmap(memory->data, memory->size);
    *memory = (struct shared_memory){0};
}
