//===- Streams.cpp - Streams, events, capture and graphs ------------------===//
//
// Work runs before the call that submits it returns, so a stream matters only
// while it captures.
//
//===----------------------------------------------------------------------===//

#include "Driver/Driver.h"

using namespace cudasim;

static thread_local CaptureMode threadCaptureMode = CaptureMode::Global;

static bool isLegacy(Handle stream) { return stream <= 1; }

/// Invalidates each capture that forbids the call, and then fails.
template <typename Predicate>
static void checkCaptures(Driver &driver, Result result, const char *what,
                          Predicate forbids) {
  bool isForbidden = false;
  for (auto &[owner, context] : driver.contexts)
    for (auto &[handle, stream] : context.streams.objects)
      if (stream.capture && forbids(context, stream))
        isForbidden = stream.capture->isInvalidated = true;
  if (isForbidden)
    fail(result, what, " is not permitted while a stream is capturing");
}

void Driver::checkUnsafeCall(const char *name) {
  checkCaptures(*this, Result::CaptureUnsupported, name,
                [](const Context &, const Stream &stream) {
                  const Capture &capture = *stream.capture;
                  if (threadCaptureMode == CaptureMode::Relaxed)
                    return false;
                  if (capture.thread == std::this_thread::get_id())
                    return capture.mode != CaptureMode::Relaxed;
                  return capture.mode == CaptureMode::Global &&
                         threadCaptureMode == CaptureMode::Global;
                });
}

Capture *Driver::findCapture(Handle stream) {
  if (isLegacy(stream)) {
    checkCaptures(*this, Result::CaptureImplicit,
                  "work on the legacy default stream",
                  [&](const Context &owner, const Stream &other) {
                    return &owner == &getContext() && other.isBlocking;
                  });
    return nullptr;
  }
  std::optional<Capture> &capture = getContext().streams[stream].capture;
  if (capture && capture->isInvalidated)
    fail(Result::CaptureInvalidated, "an earlier error spoiled the capture");
  return capture ? &*capture : nullptr;
}

void Driver::submit(Handle stream, Work work) {
  if (Capture *capture = findCapture(stream))
    capture->graph.push_back(std::move(work));
  else
    work(*this);
}

CUDA_SIM_API cuStreamCreate(Handle *stream, unsigned flags) {
  return enter(Needs::Context, [&](Driver &driver) {
    constexpr unsigned nonBlocking = 1;
    if (!stream || flags > nonBlocking)
      fail(Result::InvalidValue, "cuStreamCreate needs a pointer and flags");
    *stream =
        driver.getContext().streams.add({flags != nonBlocking, std::nullopt});
  });
}

CUDA_SIM_API cuStreamDestroy_v2(Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.getContext().streams.remove(stream);
  });
}

static Result observeStream(const char *name, Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    const Capture *own = driver.findCapture(stream);
    checkCaptures(driver, Result::CaptureUnsupported, name,
                  [=](const Context &, const Stream &other) {
                    return &*other.capture == own;
                  });
    driver.checkUnsafeCall(name);
  });
}

CUDA_SIM_API cuStreamSynchronize(Handle stream) {
  return observeStream("cuStreamSynchronize", stream);
}

CUDA_SIM_API cuStreamQuery(Handle stream) {
  return observeStream("cuStreamQuery", stream);
}

CUDA_SIM_API cuCtxSynchronize() {
  return enter(Needs::Context, [&](Driver &driver) {
    checkCaptures(driver, Result::CaptureUnsupported, "cuCtxSynchronize",
                  [&](const Context &owner, const Stream &) {
                    return &owner == &driver.getContext();
                  });
  });
}

//===----------------------------------------------------------------------===//
// Events
//===----------------------------------------------------------------------===//

static const Event &findUncapturedEvent(Driver &driver, Handle handle) {
  const Event &event = driver.getContext().events[handle];
  if (event.isCaptured)
    fail(Result::CapturedEvent, "the event was last recorded in a capture");
  return event;
}

CUDA_SIM_API cuEventCreate(Handle *event, unsigned flags) {
  return enter(Needs::Context, [&](Driver &driver) {
    constexpr unsigned disableTiming = 2;
    Handle &result = deref(event);
    result = driver.getContext().events.add(
        {(flags & disableTiming) == 0, false, std::nullopt});
  });
}

CUDA_SIM_API cuEventRecord(Handle handle, Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    Event &event = driver.getContext().events[handle];
    event.isCaptured = driver.findCapture(stream) != nullptr;
    event.time = std::chrono::steady_clock::now();
  });
}

static Result observeEvent(const char *name, Handle event) {
  return enter(Needs::Context, [&](Driver &driver) {
    findUncapturedEvent(driver, event);
    driver.checkUnsafeCall(name);
  });
}

CUDA_SIM_API cuEventSynchronize(Handle event) {
  return observeEvent("cuEventSynchronize", event);
}

CUDA_SIM_API cuEventQuery(Handle event) {
  return observeEvent("cuEventQuery", event);
}

CUDA_SIM_API cuStreamWaitEvent(Handle stream, Handle handle, unsigned flags) {
  return enter(Needs::Context, [&](Driver &driver) {
    const Event &event = driver.getContext().events[handle];
    if (flags || event.isCaptured)
      fail(Result::NotSupported, "the simulator's graphs hold no waits");
    if (Capture *capture = driver.findCapture(stream); capture && event.time) {
      capture->isInvalidated = true;
      fail(Result::CaptureIsolation, "the event is not part of the capture");
    }
  });
}

CUDA_SIM_API cuEventElapsedTime(float *milliseconds, Handle start, Handle end) {
  return enter(Needs::Context, [&](Driver &driver) {
    auto timeOf = [&](Handle handle) {
      const Event &event = findUncapturedEvent(driver, handle);
      if (!event.time || !event.isTimed)
        fail(Result::InvalidHandle, "the event has recorded no time");
      return *event.time;
    };
    using Milliseconds = std::chrono::duration<float, std::milli>;
    deref(milliseconds) = Milliseconds(timeOf(end) - timeOf(start)).count();
  });
}

/// The name that CUDA 13's header gives it.
CUDA_SIM_API cuEventElapsedTime_v2(float *milliseconds, Handle start,
                                   Handle end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

CUDA_SIM_API cuEventDestroy_v2(Handle event) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.getContext().events.remove(event);
  });
}

//===----------------------------------------------------------------------===//
// Capture and graphs
//===----------------------------------------------------------------------===//

static void checkMode(CaptureMode mode) {
  if (mode < CaptureMode::Global || mode > CaptureMode::Relaxed)
    fail(Result::InvalidValue, "there is no capture mode ", int(mode));
}

CUDA_SIM_API cuStreamBeginCapture_v2(Handle stream, CaptureMode mode) {
  return enter(Needs::Context, [&](Driver &driver) {
    checkMode(mode);
    if (isLegacy(stream))
      fail(Result::CaptureUnsupported, "the legacy stream cannot capture");
    std::optional<Capture> &capture =
        driver.getContext().streams[stream].capture;
    if (capture)
      fail(Result::IllegalState, "the stream is already capturing");
    capture = Capture{mode, std::this_thread::get_id(), {}};
  });
}

CUDA_SIM_API cuStreamEndCapture(Handle stream, Handle *graph) {
  return enter(Needs::Context, [&](Driver &driver) {
    deref(graph) = 0;
    std::optional<Capture> capture;
    if (!isLegacy(stream))
      capture.swap(driver.getContext().streams[stream].capture);
    if (!capture)
      fail(Result::IllegalState, "the stream is not capturing");
    if (capture->mode != CaptureMode::Relaxed &&
        capture->thread != std::this_thread::get_id())
      fail(Result::CaptureWrongThread, "another thread began the capture");
    if (capture->isInvalidated)
      fail(Result::CaptureInvalidated, "an earlier error spoiled the capture");
    *graph = driver.graphs.add(std::move(capture->graph));
  });
}

CUDA_SIM_API cuStreamIsCapturing(Handle stream, int *status) {
  return enter(Needs::Context, [&](Driver &driver) {
    enum Status { None, Active, Invalidated };
    deref(status) = None;
    if (!isLegacy(stream)) {
      if (const auto &capture = driver.getContext().streams[stream].capture)
        *status = capture->isInvalidated ? Invalidated : Active;
      return;
    }
    // Unlike other uses of the legacy stream, this spoils no capture.
    for (const auto &[handle, other] : driver.getContext().streams.objects)
      if (other.capture && other.isBlocking)
        fail(Result::CaptureImplicit, "a blocking stream is capturing");
  });
}

CUDA_SIM_API cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  return enter(Needs::Init, [&](Driver &) {
    checkMode(deref(mode));
    std::swap(*mode, threadCaptureMode);
  });
}

CUDA_SIM_API cuGraphInstantiateWithFlags(Handle *executable, Handle graph,
                                         unsigned long long flags) {
  return enter(Needs::Context, [&](Driver &driver) {
    if (flags)
      fail(Result::NotSupported, "the simulator has no instantiation flags");
    Handle &result = deref(executable);
    result = driver.executableGraphs.add(driver.graphs[graph]);
  });
}

CUDA_SIM_API cuGraphLaunch(Handle executable, Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    for (const Work &work : driver.executableGraphs[executable])
      driver.submit(stream, work);
  });
}

CUDA_SIM_API cuGraphDestroy(Handle graph) {
  return enter(Needs::Init,
               [&](Driver &driver) { driver.graphs.remove(graph); });
}

CUDA_SIM_API cuGraphExecDestroy(Handle executable) {
  return enter(Needs::Init, [&](Driver &driver) {
    driver.executableGraphs.remove(executable);
  });
}
