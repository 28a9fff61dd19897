#include "ExitGuard.h"

#include <nanobind/nanobind.h>

#include <pthread.h>
#include <unistd.h>

using softmax::python::ExitGuard;
namespace nb = nanobind;

// The GIL guards these.
static int threadsInside = 0;
static bool handlersHaveRun = false, isClosed = false;
static pthread_t exitingThread;

/// A call can come back into the extension, through Python.
static thread_local int depth = 0;

static void stopIfClosed() {
  if (!isClosed || pthread_equal(pthread_self(), exitingThread))
    return;
  PyEval_SaveThread();
  while (true)
    pause();
}

ExitGuard::ExitGuard() {
  if (depth++ != 0)
    return;
  stopIfClosed();
  ++threadsInside;
}

ExitGuard::~ExitGuard() {
  if (--depth != 0)
    return;
  --threadsInside;
  stopIfClosed();
}

static void closeAndWait(void *) noexcept {
  if (!handlersHaveRun)
    return; // They were only cleared, as multiprocessing does in a child.
  isClosed = true;
  exitingThread = pthread_self();
  while (threadsInside > (depth != 0)) {
    nb::gil_scoped_release release;
    usleep(1000);
  }
}

void ExitGuard::install() {
  // Another exit handler may need a thread to go on calling, or may join it.
  // `atexit` drops the handlers' arguments only after the last one has run.
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function([](nb::handle) { handlersHaveRun = true; }),
      nb::capsule(&isClosed, closeAndWait));
  pthread_atfork(nullptr, nullptr, [] { threadsInside = depth != 0; });
}
