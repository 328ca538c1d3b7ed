/* What a node's agent tells the disk library (data/library.c) in each of the node's programs. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define DISK_LIBRARY "nemesis/disk/library.so"
#define DISK_STATE_FILE "/run/pglab-disk"

/* What a call does to the disk. A fault hits one of these and those after it. */
typedef enum { DISK_READ, DISK_WRITE, DISK_SYNC, DISK_CALLS } DiskCall;

/* A call first waits for the hang to end, then for the delay, and then fails or is made. */
typedef struct {
    atomic_int hangs, fails;
    _Atomic int64_t delay; /* in microseconds */
} DiskHarm;

typedef struct {
    atomic_uint changes;     /* a futex, on which calls wait */
    _Atomic uint64_t device; /* st_dev of the node's disk; 0 while it is sound */
    DiskHarm harm[DISK_CALLS];
} DiskState;
