#include "Faults.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <initializer_list>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

/// Safe in a signal handler, and with no memory left.
[[noreturn]] static void exitWith(const char *cause) {
  // Every thread of a faulty kernel may get here.
  static std::atomic_flag isExiting = ATOMIC_FLAG_INIT;
  while (isExiting.test_and_set())
    pause();
  sys::RunInterruptHandlers(); // Removes temporary files.
  for (const char *text : {"softmax-run: error: ", cause, "\n"})
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0)
      break;
  _exit(1);
}

static void onFault(int signal) {
  if (signal == SIGFPE)
    exitWith("an integer division by zero, or one that overflows");
  if (signal == SIGSEGV || signal == SIGBUS)
    exitWith("internal fault: an access outside the buffers, or a write to an "
             "argument");
  exitWith("internal fault: the compiler or its code aborted");
}

void runner::handleFaults() {
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);

  // This has LLVM install its handlers, which remove temporary files on an
  // interrupt, and a stack for them. Ours then replace those for faults.
  sys::AddSignalHandler([](void *) {}, nullptr);
  struct sigaction action = {};
  action.sa_handler = onFault;
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    sigaction(signal, &action, nullptr);

  install_fatal_error_handler(
      [](void *, const char *reason, bool) { exitWith(reason); });
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitWith("out of memory"); });
  install_out_of_memory_new_handler();
}
