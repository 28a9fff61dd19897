/* The runtime that compiled kernels call: threads, workspace and the CUDA
 * driver. It links no LLVM, never aborts, and is safe from many threads. */

#ifndef SOFTMAX_RUNTIME_H
#define SOFTMAX_RUNTIME_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  SOFTMAX_RT_MAX_RANK = 8,
  SOFTMAX_RT_MAX_THREADS = 1024,
  SOFTMAX_RT_ERROR_SIZE = 1024
};

/* The most elements in one tensor. */
#define SOFTMAX_RT_MAX_ELEMENTS (INT64_C(1) << 40)

typedef enum SoftmaxStatus {
  SOFTMAX_OK = 0,
  SOFTMAX_INVALID_ARGUMENT = 1, /* an option, or a call's tensors or sizes */
  SOFTMAX_INVALID_PROGRAM = 2,  /* the source does not parse or compile */
  SOFTMAX_DEVICE_ERROR = 3,     /* there is no such GPU, or its driver failed */
  SOFTMAX_OUT_OF_MEMORY = 4     /* on the host or on the device */
} SoftmaxStatus;

/* One argument or result. Strides count elements. For a scalar argument, `data`
 * points at its value in host memory. */
typedef struct SoftmaxRtBuffer {
  void *data;
  int64_t sizes[SOFTMAX_RT_MAX_RANK];
  int64_t strides[SOFTMAX_RT_MAX_RANK];
} SoftmaxRtBuffer;

typedef struct SoftmaxRtDevice SoftmaxRtDevice;

/* The state of one call, which belongs to one thread. Failure is sticky: once
 * `failed` is set, `error` keeps the first cause, and functions that take the
 * call do nothing but free memory. So compiled code needs no error paths. */
typedef struct SoftmaxRtCall {
  SoftmaxRtDevice *device; /* null on the CPU */
  void *stream;            /* a CUstream; null is the default stream */
  int32_t failed;          /* a SoftmaxStatus */
  char error[SOFTMAX_RT_ERROR_SIZE];
} SoftmaxRtCall;

/* A compiled function. `buffers` holds its arguments and then its results. */
typedef void (*SoftmaxRtEntry)(SoftmaxRtCall *call,
                               const SoftmaxRtBuffer *buffers);

static inline void softmaxRtInitCall(SoftmaxRtCall *call,
                                     SoftmaxRtDevice *device, void *stream) {
  call->device = device;
  call->stream = stream;
  call->failed = 0;
  call->error[0] = '\0';
}

/* Fails the call with `message`, where {0} and {1} stand for the two values. */
void softmaxRtFail(SoftmaxRtCall *call, const char *message, int64_t first,
                   int64_t second);

/* Memory where the call runs, aligned to 64 bytes. On a device it is ordered on
 * the call's stream, so neither function synchronises or breaks graph capture.
 * But on a device with no memory pools, freeing waits for the stream, and what
 * a graph uses is never freed.
 * Null, with the call failed, if there is none to be had. */
void *softmaxRtAllocate(SoftmaxRtCall *call, int64_t bytes);
void softmaxRtFree(SoftmaxRtCall *call, void *memory);

/* `allocate` gives memory that is aligned to 64 bytes, or null. Any thread may
 * call either function. */
typedef struct SoftmaxRtAllocator {
  void *(*allocate)(int64_t bytes);
  void (*release)(void *memory);
} SoftmaxRtAllocator;

/* Where workspaces and scratch come from on the host; null restores the heap.
 * Nothing from `allocator` is kept for a later use, and each request has its
 * exact size, so a test can put it against a guard page. Set it only while
 * nothing is allocated and no call runs. It must outlive its use. */
void softmaxRtSetHostAllocator(const SoftmaxRtAllocator *allocator);

/*===-- The CPU -----------------------------------------------------------===*/

/* The most threads that any call uses. 0 restores the default: the least of
 * OMP_NUM_THREADS, the cores that the process may run on and its CPU quota. */
void softmaxRtSetNumThreads(int32_t threads);
/* The most that a call from this thread gets, given its executor. */
int32_t softmaxRtGetNumThreads(void);

typedef void (*SoftmaxRtBody)(void *job, int32_t index);

/* A program's own threads. Where a function is null, the runtime's serves. */
typedef struct SoftmaxRtExecutor {
  /* Takes the place of the default count. Every call asks, so keep it cheap. */
  int32_t (*getNumThreads)(void *context);
  /* Calls `body(job, index)` for the indices below `count`, on any threads and
   * in any order, and returns when none is running or will run. No index waits
   * for another, and any may be left out: the rest, or the caller, do its work.
   * `body` restores its thread's floating-point mode. */
  void (*parallelFor)(void *context, int32_t count, SoftmaxRtBody body,
                      void *job);
  void *context;
} SoftmaxRtExecutor;

/* Sets the executor of this thread's calls, and gives the one before. Null is
 * the runtime's own pool. `executor` must outlive its use. */
const SoftmaxRtExecutor *
softmaxRtSetExecutor(const SoftmaxRtExecutor *executor);

typedef void (*SoftmaxRtTask)(const void *closure, int64_t first, int64_t end,
                              void *scratch);

/* Runs `task` on ranges that cover [0, units), and waits. A unit is about
 * `cost` elements of work. `scratch` is the running thread's own, and is
 * aligned to 64 bytes. Tasks run with subnormal results flushed to zero, and
 * their non-temporal stores are fenced. */
void softmaxRtParallelFor(SoftmaxRtCall *call, SoftmaxRtTask task,
                          const void *closure, int64_t units, int64_t cost,
                          int64_t scratchBytes);

/* Rounds to bf16, which both ABIs return in the low bits of a float's register.
 * LLVM calls it wherever a scalar bf16 has been through an f32 register. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming) */
float __truncsfbf2(float value);
/* NOLINTNEXTLINE(readability-identifier-naming) */
float __truncdfbf2(double value);

/*===-- CUDA --------------------------------------------------------------===*/

typedef struct SoftmaxRtDeviceInfo {
  char name[128];
  int32_t chip; /* 90 for sm_90 */
  int32_t multiprocessors;
  int32_t sharedBytes; /* the most that a block can opt in to */
  int32_t l2Bytes;
  int32_t hasClusters;
  int32_t largestCluster; /* in blocks of any size; 1 without clusters */
} SoftmaxRtDeviceInfo;

/* Loads the driver at `driverPath` (null for the system's) and makes device
 * `ordinal`, in its primary context, the call's device. A device is opened once
 * and lasts as long as the process. */
void softmaxRtOpenDevice(SoftmaxRtCall *call, const char *driverPath,
                         int32_t ordinal);
const SoftmaxRtDeviceInfo *
softmaxRtGetDeviceInfo(const SoftmaxRtDevice *device);

/* Device memory that a caller lends, so that a call takes none from the pool
 * and a captured graph has no nodes that allocate. What does not fit still
 * comes from the pool. Calls that share one must run in order, as on one
 * stream. */
typedef struct SoftmaxRtWorkspace {
  void *memory; /* on the calls' device; may be null if `bytes` is 0 */
  int64_t bytes;
  int64_t
      needed; /* raised by each call to the size that would serve it whole */
} SoftmaxRtWorkspace;

/* Lends it to this thread's calls on a GPU, and gives the one before. Null is
 * none. `workspace` must outlive its use. */
SoftmaxRtWorkspace *softmaxRtSetWorkspace(SoftmaxRtWorkspace *workspace);

/* For compiled code: memory of that workspace, or else `softmaxRtAllocate`'s.
 */
void *softmaxRtAllocateTemporary(SoftmaxRtCall *call, int64_t bytes);
void softmaxRtFreeTemporary(SoftmaxRtCall *call, void *memory);

/* One kernel of a PTX module. `moduleHash` identifies the text, which the
 * driver compiles once for each device. */
typedef struct SoftmaxRtKernel {
  const char *ptx;
  const char *name;
  uint64_t moduleHash;
  int32_t threads; /* in a block */
  int32_t cluster; /* blocks in a cluster */
} SoftmaxRtKernel;

/* Enqueues `clusters` clusters of blocks on the call's stream, or nothing if
 * that is 0. `parameters` points at each of the kernel's parameters. */
void softmaxRtLaunch(SoftmaxRtCall *call, const SoftmaxRtKernel *kernel,
                     int64_t clusters, int64_t sharedBytes, void **parameters);

#ifdef __cplusplus
}
#endif

#endif /* SOFTMAX_RUNTIME_H */
