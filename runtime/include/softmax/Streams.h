/* What a program with no CUDA code of its own needs around compiled kernels:
 * streams, copies and timing. Everything acts on the call's device and stream.
 * Device memory comes from `softmaxRtAllocate`. */

#ifndef SOFTMAX_STREAMS_H
#define SOFTMAX_STREAMS_H

#include "softmax/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the call a new stream, and takes it away again. */
void softmaxRtCreateStream(SoftmaxRtCall *call);
void softmaxRtDestroyStream(SoftmaxRtCall *call);

/* Waits for the stream. This is where a kernel's fault is reported. */
void softmaxRtSynchronize(SoftmaxRtCall *call);

/* The first two wait for the copy; the third only enqueues it. */
void softmaxRtCopyToDevice(SoftmaxRtCall *call, void *to, const void *from,
                           int64_t bytes);
void softmaxRtCopyToHost(SoftmaxRtCall *call, void *to, const void *from,
                         int64_t bytes);
void softmaxRtCopyOnDevice(SoftmaxRtCall *call, void *to, const void *from,
                           int64_t bytes);

typedef struct SoftmaxRtGraph SoftmaxRtGraph;

/* Work that is enqueued between these two is recorded instead of run. It needs
 * a stream other than the default. The graph is null if the call has failed. */
void softmaxRtBeginCapture(SoftmaxRtCall *call);
SoftmaxRtGraph *softmaxRtEndCapture(SoftmaxRtCall *call);
void softmaxRtDestroyGraph(SoftmaxRtCall *call, SoftmaxRtGraph *graph);

/* Replays `graph` between two events, waits, and gives the seconds it took. */
double softmaxRtTimeGraph(SoftmaxRtCall *call, SoftmaxRtGraph *graph);

#ifdef __cplusplus
}
#endif

#endif /* SOFTMAX_STREAMS_H */
