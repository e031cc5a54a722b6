/* Stands in for libFuzzer's main() where there is none: runs each file of a corpus once. */
#include "tests/fuzz/fuzz.h"

#include <ftw.h>

enum {
    OPEN_DIRECTORIES = 8
};

static unsigned replayed;

static int replay_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)place;
    if (kind != FTW_F)
        return 0;
    size_t size = (size_t)status->st_size;
    uint8_t *data = malloc(size ? size : 1);
    FILE *file = fopen(path, "rb");
    FUZZ_REQUIRE(data && file && fread(data, 1, size, file) == size);
    fclose(file);
    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
    replayed++;
    return 0;
}

int main(int argc, char **argv)
{
    for (int index = 1; index < argc; index++)
        FUZZ_REQUIRE(nftw(argv[index], replay_file, OPEN_DIRECTORIES, 0) == 0);
    FUZZ_REQUIRE(replayed > 0);
    return 0;
}
