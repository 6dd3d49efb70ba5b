/* Stands in for libFuzzer in the ordinary tests: runs a target on its seeds, then on a fixed series of changes to them.
 *
 *   fuzz_NAME FOLDER ROUNDS */
#include "core/random.h"
#include "core/util.h"
#include "io/file.h"
#include "tests/fuzz/fuzz.h"

#include <glob.h>

enum { MOST_SEEDS = 256, LONGEST_SEED = 1 << 20, LONGEST_PIECE = 24, MOST_CHANGES = 3 };

typedef struct {
    char *bytes;
    size_t size;
} input;

static size_t draw(size_t below)
{
    static uint64_t drawn;
    return (size_t)(lks_unit_interval(lks_random(1, LKS_DRAW_SAMPLE, 0, 0, drawn++).word[0]) * (double)below);
}

/* Replaces a short run by nothing, a byte, an awkward number or a piece of another seed. */
static void change(input *in, const input *other)
{
    static const char *const numbers[] = {"0", "1", "-1", "7", "1e9", "1e-45", "4294967297", "nan"};
    size_t at = draw(in->size + 1), from = draw(other->size + 1), kind = draw(4);
    size_t cut = (size_t)lks_min((int64_t)draw(draw(2) ? 2 : LONGEST_PIECE), (int64_t)(in->size - at));
    char byte = (char)draw(256);
    const char *number = numbers[draw(LKS_COUNT(numbers))], *pieces[] = {"", &byte, number, other->bytes + from};
    size_t lengths[] = {0, 1, strlen(number),
                        (size_t)lks_min((int64_t)draw(LONGEST_PIECE), (int64_t)(other->size - from))};
    memmove(in->bytes + at + lengths[kind], in->bytes + at + cut, in->size - at - cut);
    memcpy(in->bytes + at, pieces[kind], lengths[kind]);
    in->size += lengths[kind] - cut;
}

/* The copy has the exact size, so that the sanitizers see a read past the end. */
static void run(const input *in)
{
    uint8_t *copy = malloc(in->size > 0 ? in->size : 1);
    lks_fuzz_require(copy != nullptr, "there is memory", &(lks_error){""});
    LLVMFuzzerTestOneInput(memcpy(copy, in->bytes, in->size), in->size);
    free(copy);
}

int main(int argc, char **argv)
{
    static input seeds[MOST_SEEDS];
    static char buffer[LONGEST_SEED + MOST_CHANGES * LONGEST_PIECE];
    lks_error err = {""};
    char pattern[PATH_MAX];
    glob_t files = {};
    lks_fuzz_require(argc == 3, "the arguments are a folder and a number of rounds", &err);
    snprintf(pattern, sizeof pattern, "%s/*", argv[1]);
    lks_fuzz_require(glob(pattern, 0, nullptr, &files) == 0 && files.gl_pathc <= MOST_SEEDS, "there are seeds", &err);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        lks_status status = lks_file_read(files.gl_pathv[i], LONGEST_SEED, &seeds[i].bytes, &seeds[i].size, &err);
        lks_fuzz_require(status == LKS_OK, "the seeds can be read", &err);
        run(&seeds[i]);
    }
    for (long round = strtol(argv[2], nullptr, 10); round > 0; round--) {
        const input *seed = &seeds[draw(files.gl_pathc)];
        input in = {memcpy(buffer, seed->bytes, seed->size), seed->size};
        for (size_t changes = 1 + draw(MOST_CHANGES); changes > 0; changes--)
            change(&in, &seeds[draw(files.gl_pathc)]);
        run(&in);
    }
    globfree(&files);
    return EXIT_SUCCESS;
}
