// Python ends a daemon thread at exit by unwinding its stack wherever it next
// asks for the GIL, which aborts in C++. And the exit destroys globals that a
// compilation still uses. So by then no other thread may be inside a call.

#ifndef SOFTMAX_PYTHON_EXITGUARD_H
#define SOFTMAX_PYTHON_EXITGUARD_H

namespace softmax::python {

/// Spans a call into the extension. The interpreter's exit waits for those in
/// progress, and from then on other threads stop for good at either end of one.
struct ExitGuard {
  static void install();

  ExitGuard();
  ~ExitGuard();
  ExitGuard(const ExitGuard &) = delete;
};

} // namespace softmax::python

#endif // SOFTMAX_PYTHON_EXITGUARD_H
