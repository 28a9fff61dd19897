/* What the C functions of an object from softmax-compile hand their work to. */

#ifndef SOFTMAX_AHEADOFTIME_H
#define SOFTMAX_AHEADOFTIME_H

#include "softmax/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes with anything in the runtime that compiled code depends on. */
enum { SOFTMAX_RT_ABI_VERSION = 1 };

enum { SOFTMAX_RT_TENSOR, SOFTMAX_RT_INTEGER, SOFTMAX_RT_FLOAT };

typedef struct SoftmaxRtParameter {
  int64_t kind;
  int64_t elementBytes;
  int64_t mayOverwrite; /* for a result, a bit for each such argument */
  int64_t rank;
  int64_t sizes[SOFTMAX_RT_MAX_RANK]; /* -1 where dynamic */
} SoftmaxRtParameter;

/* A `SoftmaxRtParameter` for each argument and then each result follows it. */
typedef struct SoftmaxRtFunction {
  int64_t abiVersion;
  int64_t isCuda;
  int64_t numArguments;
  int64_t numResults;
} SoftmaxRtFunction;

/* `sizes` takes the arguments and a vector, into which it writes every size of
 * every result. `slots` holds the C function's parameters, each at the start of
 * eight bytes. */
SoftmaxStatus softmaxRtRunFunction(const SoftmaxRtFunction *function,
                                   const int64_t *slots, SoftmaxRtEntry sizes,
                                   SoftmaxRtEntry entry);
SoftmaxStatus softmaxRtGetResultSizes(const SoftmaxRtFunction *function,
                                      const int64_t *slots,
                                      SoftmaxRtEntry sizes);

/* The message of this thread's last failure in either. */
const char *softmaxRtGetFunctionError(void);

#ifdef __cplusplus
}
#endif

#endif /* SOFTMAX_AHEADOFTIME_H */
