/* cpulab-probe: memory bandwidth and latency, for machines that lack lmbench.
 *
 *   cpulab-probe stream -M 384M                       three arrays of 128 MiB
 *   cpulab-probe lat_mem_rd [--from=256] -t 512 64    working sets up to 512 MiB, stride 64
 *
 * It takes lmbench's arguments and prints lmbench's lines, but its method is its own, so a banner
 * comes first. Raise the banner's number with any change that moves the results.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define BANNER "cpulab probe 1: "
#define MIB ((size_t)1 << 20)
#define STREAM_PASSES 5
#define CHASE_TRIALS 101
#define CHASE_TRIAL_NS 5e5 /* under a time slice, so that most trials run undisturbed */
#ifndef CACHE_MIB
#define CACHE_MIB 64 /* the last-level cache; the script gives the machine's own */
#endif
#define LINE_BYTES 64
#define REGION_BYTES (64 * MIB)

/* The compiler must assume that all memory behind the pointer is read and changed here. */
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static void usage(void)
{
    fputs("usage: cpulab-probe stream -M <MiB>M\n"
          "       cpulab-probe lat_mem_rd [--from=<MiB>] -t <MiB> <stride: 8, 16, ... 1024>\n", stderr);
    exit(2);
}

static size_t whole_number(const char *text, const char *suffix, size_t unit)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (number <= 0 || (size_t)number > SIZE_MAX / 2 / unit || strcmp(end, suffix) != 0)
        usage();
    return (size_t)number * unit;
}

/* Huge pages, where the kernel grants them, keep page-table walks out of the results. */
static char *allocate(size_t bytes)
{
    void *memory;
    if (posix_memalign(&memory, 2 * MIB, bytes) != 0) {
        fprintf(stderr, "cpulab-probe: cannot allocate %zu MiB\n", bytes / MIB);
        exit(1);
    }
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

/* ESCAPE in the loop stops copy from becoming memcpy, whose stores bypass the cache, and stops
 * one compiler from vectorising what another leaves alone. Eight elements a turn hide its cost. */
#define ELEMENT(statement, offset) { size_t i = turn + offset; statement; ESCAPE(a); }
#define KERNEL(name, statement) \
    static void name(double *a, double *b, double *c, size_t count) \
    { \
        (void)b; \
        for (size_t turn = 0; turn < count; turn += 8) { \
            ELEMENT(statement, 0) ELEMENT(statement, 1) ELEMENT(statement, 2) \
            ELEMENT(statement, 3) ELEMENT(statement, 4) ELEMENT(statement, 5) \
            ELEMENT(statement, 6) ELEMENT(statement, 7) \
        } \
    }
KERNEL(copy, c[i] = a[i])
KERNEL(scale, b[i] = 3.0 * c[i])
KERNEL(add, c[i] = a[i] + b[i])
KERNEL(triad, a[i] = b[i] + 3.0 * c[i])

static const struct {
    const char *name;
    void (*run)(double *, double *, double *, size_t);
    int bytes_per_element;
} kernels[] = {{"copy", copy, 16}, {"scale", scale, 16}, {"add", add, 24}, {"triad", triad, 24}};

static void stream(size_t bytes)
{
    size_t count = bytes / 3 / 64 * 8;
    size_t gap = 1096; /* or a[i], b[i] and c[i] would compete for one cache set */
    double *a = (double *)allocate((3 * count + 2 * gap) * sizeof(double));
    double *b = a + count + gap, *c = b + count + gap;
    double ns[4][STREAM_PASSES];

    for (size_t i = 0; i < count; i++)
        a[i] = b[i] = c[i] = 1.0;
    /* The kernels take turns, so that a disturbance does not fall on one of them alone. */
    for (int pass = 0; pass < STREAM_PASSES; pass++)
        for (int k = 0; k < 4; k++) {
            double start = now_ns();
            kernels[k].run(a, b, c, count);
            ns[k][pass] = (now_ns() - start) / count;
        }
    for (int k = 0; k < 4; k++) {
        double typical = median(ns[k], STREAM_PASSES);
        printf("STREAM %s latency: %.2f nanoseconds\n", kernels[k].name, typical);
        printf("STREAM %s bandwidth: %.2f MB/sec\n", kernels[k].name,
               1000 * kernels[k].bytes_per_element / typical);
    }
}

/* A fixed seed gives every machine the same chain. */
static size_t random_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)((state >> 24) % limit);
}

/* The chain is one cycle through every link, and grows by splicing each new link in after a random
 * older one of its group. A group is the even, or the odd, links of one region. Staying in a region
 * keeps page-table walks from growing with the working set, which would hide the memory plateau;
 * leaving the odd links for half a lap later makes it useless to prefetch a neighbour. */
static void grow_chain(char *memory, size_t stride, size_t links, size_t wanted)
{
    for (size_t link = links; link < wanted; link++) {
        size_t place = link % (REGION_BYTES / stride), parity = link % 2;
        size_t older = parity; /* a region's first two links have no group yet */
        if (place >= 2)
            older += link - place + 2 * random_below(place / 2);
        void **before = (void **)(memory + older * stride);
        void **added = (void **)(memory + link * stride);
        *added = *before;
        *before = added;
    }
}

static double chase_ns(void **position, size_t loads)
{
    void *link = *position;
    double start = now_ns();
    for (size_t i = 0; i < loads; i++)
        link = *(void *volatile *)link;
    *position = link;
    return (now_ns() - start) / loads;
}

/* Two laps fill a cache that can hold the chain. One that cannot is flushed by twice its own
 * lines. The floor of 32 MiB and the quarter lap allow for caches that the kernel does not list. */
static size_t warm_up_loads(size_t links)
{
    size_t flush = 2 * (CACHE_MIB > 32 ? CACHE_MIB : 32) * (MIB / LINE_BYTES);
    if (flush < links / 4)
        flush = links / 4;
    return 2 * links < flush ? 2 * links : flush;
}

static double latency_ns(void *position, size_t links)
{
    double ns[CHASE_TRIALS];
    chase_ns(&position, warm_up_loads(links));
    size_t loads = 1024 + (size_t)(CHASE_TRIAL_NS / (chase_ns(&position, 4096) + 0.1));
    for (int trial = 0; trial < CHASE_TRIALS; trial++)
        ns[trial] = chase_ns(&position, loads);
    return median(ns, CHASE_TRIALS);
}

/* Four sizes an octave (4, 5, 6, 7, 8, 10, ...), which meet caches of 48 KiB and 1.25 MiB. */
static size_t next_size(size_t size, size_t largest)
{
    size_t octave = 1;
    while (octave <= size / 2)
        octave *= 2;
    return size + octave / 4 < largest ? size + octave / 4 : largest;
}

static void lat_mem_rd(size_t smallest, size_t largest, size_t stride)
{
    char *memory = allocate(largest);
    size_t links = 2;

    *(void **)memory = memory + stride;
    *(void **)(memory + stride) = memory;
    printf("\"stride=%zu\n", stride);
    for (size_t size = smallest;; size = next_size(size, largest)) {
        grow_chain(memory, stride, links, size / stride);
        links = size / stride;
        printf("%.5f %.3f\n", (double)size / MIB, latency_ns(memory, links));
        if (size == largest)
            break;
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    size_t smallest = 2048;

    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    if (argc == 4 && strcmp(argv[1], "stream") == 0 && strcmp(argv[2], "-M") == 0) {
        size_t bytes = whole_number(argv[3], "M", MIB);
        puts(BANNER "stream");
        stream(bytes);
        return 0;
    }
    if (argc < 5 || argc > 6 || strcmp(argv[1], "lat_mem_rd") != 0)
        usage();
    if (argc == 6) {
        if (strncmp(argv[2], "--from=", 7) != 0)
            usage();
        smallest = whole_number(argv[2] + 7, "", MIB);
    }
    size_t largest = whole_number(argv[argc - 2], "", MIB);
    size_t stride = whole_number(argv[argc - 1], "", 1);
    if (strcmp(argv[argc - 3], "-t") != 0 || smallest > largest || stride < sizeof(void *) ||
        stride > 1024 || (stride & (stride - 1)) != 0)
        usage();
    puts(BANNER "lat_mem_rd");
    lat_mem_rd(smallest, largest, stride);
    return 0;
}
