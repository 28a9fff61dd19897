/// The shared LLVM is not instrumented, so it never lifts the poison that our
/// inlined copies of its allocators would lay.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}
