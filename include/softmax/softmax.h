/* Compiles functions of the softmax dialect and runs them on DLPack tensors.
 *
 * No function aborts. All are safe from many threads, on one program too, and
 * in the child of a fork. See docs/c-api.md. */

#ifndef SOFTMAX_SOFTMAX_H
#define SOFTMAX_SOFTMAX_H

#include "softmax/Runtime.h"

#include <dlpack/dlpack.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The message of this thread's last failure. It lasts until the next. */
const char *softmaxGetError(void);

/* Such as "0.1.0". */
const char *softmaxGetVersion(void);

/* The most CPU threads that a call uses, for the whole process. 0 restores the
 * default: the least of OMP_NUM_THREADS, the cores that the process may run on
 * and its CPU quota. `softmaxRtSetExecutor` lends a program's own threads. */
SoftmaxStatus softmaxSetNumThreads(int32_t threads);
int32_t softmaxGetNumThreads(void);

/*===-- Compiling ---------------------------------------------------------===*/

/* Zero, null or an empty text is each field's default. New fields go at the
 * end, so start with `SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;`. */
typedef struct SoftmaxOptions {
  size_t structSize;    /* sizeof(SoftmaxOptions) */
  const char *target;   /* "cpu" (the default), "cuda" or "cuda-sim" */
  const char *chip;     /* such as "sm_90"; by default the device's */
  const char *entry;    /* needed if several functions are public */
  const char *form;     /* "auto", "safe", "online", "blocked", "as-written" */
  const char *schedule; /* fields to pin, as in "width = 4, unroll = 2" */
  const char *sourceName; /* what messages call the source */
  const char *tuningFile; /* in place of the user's; "off" for none */
  const char *cacheDir;   /* in place of the user's; "off" for none */
  int64_t blockSize;
  int32_t device;         /* the GPU's ordinal */
  int32_t batchInvariant; /* a row's bits depend on nothing but that row */
} SoftmaxOptions;

#define SOFTMAX_DEFAULT_OPTIONS                                                \
  {sizeof(SoftmaxOptions), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

typedef struct SoftmaxProgram SoftmaxProgram;

/* `source` is MLIR text or bytecode, and `options` may be null. Machine code is
 * made at the first call of each kind. On failure `*program` is null. */
SoftmaxStatus softmaxCompile(const void *source, size_t bytes,
                             const SoftmaxOptions *options,
                             SoftmaxProgram **program);

/* No other thread may be using the program. Null is ignored. */
void softmaxFree(SoftmaxProgram *program);

enum {
  SOFTMAX_MAX_RANK = SOFTMAX_RT_MAX_RANK,
  SOFTMAX_DYNAMIC = -1,
  SOFTMAX_DL_BOOL = 6 /* kDLBool, which DLPack has from version 0.8 */
};

typedef struct SoftmaxType {
  DLDataType dtype; /* `i1` is a bool of 8 bits, and `index` an int64 */
  int32_t isScalar; /* as `f32` is and `tensor<f32>` is not */
  int32_t rank;
  int64_t shape[SOFTMAX_MAX_RANK]; /* each a size, or SOFTMAX_DYNAMIC */
} SoftmaxType;

typedef struct SoftmaxSignature {
  const char *name;
  size_t numArguments;
  const SoftmaxType *arguments;
  size_t numResults;
  const SoftmaxType *results;
} SoftmaxSignature;

/* It lasts as long as the program. */
const SoftmaxSignature *softmaxGetSignature(const SoftmaxProgram *program);

/* What the compiler says of the program, a line for each message. A warning
 * tells of a result that may be wrong, and a remark of what a rule did. The
 * texts last as long as the program. */
const char *softmaxGetWarnings(const SoftmaxProgram *program);
const char *softmaxGetRemarks(const SoftmaxProgram *program);

enum {
  SOFTMAX_GRADIENT_RECOMPUTE = 1, /* nothing is saved for NAME_backward */
  SOFTMAX_GRADIENT_OF_SUM = 2     /* it takes no cotangents, as if all were 1 */
};

/* The source of NAME_forward and NAME_backward, as `--softmax-gradient` derives
 * them for the arguments whose positions are in `wrt`, or with none for all
 * floats. The results whose positions are in `unused` get no cotangent. */
SoftmaxStatus softmaxDifferentiate(SoftmaxProgram *program, const uint32_t *wrt,
                                   size_t numWrt, const uint32_t *unused,
                                   size_t numUnused, uint32_t flags,
                                   char **source);

/* The program's GPU, for the functions of softmax/Streams.h, or null. */
SoftmaxRtDevice *softmaxGetDevice(const SoftmaxProgram *program);

/*===-- Calling -----------------------------------------------------------===*/

/* Tensors have the signature's types exactly, any strides (null for dense), and
 * lie where the program runs: kDLCPU or kDLCUDAHost for "cpu"; kDLCUDA on the
 * program's device, or kDLCUDAManaged, otherwise.
 *
 * A scalar argument is a kDLCPU tensor of rank 0. Besides its own type it may
 * be a float64, for any float, or an int64, for any integer that holds it. */

/* Gives each result's type, with every size known. Only scalars need data. */
SoftmaxStatus softmaxInferResults(SoftmaxProgram *program,
                                  const DLTensor *arguments,
                                  size_t numArguments, SoftmaxType *results,
                                  size_t numResults);

/* Writes the results into the caller's tensors. A result may be exactly an
 * argument, but may overlap nothing otherwise. On a GPU the work is enqueued on
 * `stream`, a CUstream or cudaStream_t, and nothing waits for it. */
SoftmaxStatus softmaxRun(SoftmaxProgram *program, const DLTensor *arguments,
                         size_t numArguments, const DLTensor *results,
                         size_t numResults, void *stream);

/* Compiles for this call if need be, runs nothing, and describes it in JSON:
 * {"compile_ms": ..., "compilations": ..., "cached": ...,
 *  "kernels": [{"form": ..., "sweeps": ..., "schedule": ..., "tuned": ...}]} */
SoftmaxStatus softmaxGetStats(SoftmaxProgram *program,
                              const DLTensor *arguments, size_t numArguments,
                              const DLTensor *results, size_t numResults,
                              char **json);

/* The text after a stage of the pipeline, or "llvm", "asm" or "ptx". Given
 * `arguments`, of which only scalars need data, it is the code for that call;
 * given null, for any. */
SoftmaxStatus softmaxEmit(SoftmaxProgram *program, const char *stage,
                          const DLTensor *arguments, size_t numArguments,
                          char **text);

/* Frees a text that a function gave through a `char **`. */
void softmaxFreeText(char *text);

#ifdef __cplusplus
}
#endif

#endif /* SOFTMAX_SOFTMAX_H */
