//===- Contexts.cpp - Contexts, and each thread's stack of them -----------===//

#include "Driver/Driver.h"

#include <array>

using namespace cudasim;

namespace {
/// Of fixed size, since thread-local state may have no destructor.
class ContextStack {
public:
  Handle top() const { return depth ? handles[depth - 1] : 0; }
  void push(Handle context) {
    if (depth == handles.size())
      fail(Result::OutOfMemory, "the simulator stacks at most ", depth,
           " contexts");
    handles[depth++] = context;
  }
  void pop() { depth -= depth != 0; }

private:
  std::array<Handle, 64> handles{};
  size_t depth = 0;
};
} // namespace

static thread_local ContextStack stack;

Context &Driver::getContext() {
  if (!stack.top())
    fail(Result::InvalidContext, "this thread has no current context");
  auto found = contexts.find(stack.top());
  if (found != contexts.end())
    return found->second;
  if (stack.top() == primaryContext)
    fail(Result::InvalidContext, "the current context has been released");
  fail(Result::ContextDestroyed, "the current context has been destroyed");
}

static void checkContext(const Driver &driver, Handle context) {
  if (context != driver.primaryContext && !driver.contexts.count(context))
    fail(Result::InvalidContext, Hex{context}, " is not a context");
}

static void createContext(Driver &driver, Handle context) {
  driver.checkUnsafeCall("creating a context");
  driver.contexts[context].handle = context;
}

static void destroyContext(Driver &driver, Handle context) {
  for (uint64_t address : driver.contexts.at(context).allocations)
    if (driver.memory.find(address, 1))
      driver.memory.free(address);
  driver.contexts.erase(context);
}

CUDA_SIM_API cuDevicePrimaryCtxRetain(Handle *context, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    deref(context) = driver.primaryContext;
    if (driver.primaryRetains == 0)
      createContext(driver, driver.primaryContext);
    ++driver.primaryRetains;
  });
}

CUDA_SIM_API cuDevicePrimaryCtxRelease_v2(int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    if (driver.primaryRetains == 0)
      fail(Result::InvalidContext, "the primary context is not retained");
    if (--driver.primaryRetains == 0)
      destroyContext(driver, driver.primaryContext);
  });
}

/// The flags tell the host how to wait, which it never does here.
CUDA_SIM_API cuCtxCreate_v2(Handle *context, unsigned /*flags*/, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    deref(context) = makeHandle();
    createContext(driver, *context);
    stack.push(*context);
  });
}

/// CUctxCreateParams.
struct ContextParams {
  const void *affinities;
  int affinityCount;
  const void *graphics;
};

/// The name that CUDA 13's header gives it.
CUDA_SIM_API cuCtxCreate_v4(Handle *context, const ContextParams *params,
                            unsigned flags, int device) {
  if (!params || (params->affinityCount == 0 && !params->graphics))
    return cuCtxCreate_v2(context, flags, device);
  return enter(Needs::Init, [](Driver &) {
    fail(Result::NotSupported, "the simulator takes no context parameters");
  });
}

CUDA_SIM_API cuCtxDestroy_v2(Handle context) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkContext(driver, context);
    if (context == driver.primaryContext)
      fail(Result::InvalidContext, "the primary context can only be released");
    destroyContext(driver, context);
    if (stack.top() == context)
      stack.pop();
  });
}

CUDA_SIM_API cuCtxPushCurrent_v2(Handle context) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkContext(driver, context);
    stack.push(context);
  });
}

CUDA_SIM_API cuCtxPopCurrent_v2(Handle *context) {
  return enter(Needs::Init, [&](Driver &) {
    if (!stack.top())
      fail(Result::InvalidContext, "this thread has no current context");
    if (context)
      *context = stack.top();
    stack.pop();
  });
}

CUDA_SIM_API cuCtxGetCurrent(Handle *context) {
  return enter(Needs::Init, [&](Driver &) { deref(context) = stack.top(); });
}

/// Replaces the top of the stack; a null context pops it.
CUDA_SIM_API cuCtxSetCurrent(Handle context) {
  return enter(Needs::Init, [&](Driver &driver) {
    if (context)
      checkContext(driver, context);
    stack.pop();
    if (context)
      stack.push(context);
  });
}

CUDA_SIM_API cuCtxGetDevice(int *device) {
  return enter(Needs::Context, [&](Driver &) { deref(device) = 0; });
}
