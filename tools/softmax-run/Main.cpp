// Compiles a function and runs it on inputs from the command line.

#include "Faults.h"
#include "Messages.h"
#include "Run.h"

#include "softmax/Driver/Files.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

static Error obey(int argc, char **argv) {
  auto options = Options::parse(argc, argv);
  if (!options)
    return options.takeError();
  if (options->help)
    Options::printHelp(outs());
  else if (options->version)
    outs() << "softmax-run " SOFTMAX_VERSION " (LLVM " LLVM_VERSION_STRING
              ")\n";
  if (options->help || options->version)
    return finishPrinting();

  StringRef name = options->file == "-" ? "<stdin>" : StringRef(options->file);
  auto text = readFile(options->file, kMaxSourceBytes);
  if (!text)
    return about("cannot read " + name, text.takeError());
  MemoryBufferRef source(*text, name);
  softmaxRtSetNumThreads(options->threads);
  return options->emit ? emitStage(source, *options)
                       : runProgram(source, *options);
}

extern "C" int softmaxRunMain(int argc, char **argv) {
  handleFaults();
  Error error = obey(argc, argv);
  bool failed = bool(error);
  if (failed)
    errs() << "softmax-run: error: " << toString(std::move(error)) << "\n";
  // If even standard error cannot be written, the status still tells.
  errs().clear_error();
  return failed ? 1 : 0;
}
