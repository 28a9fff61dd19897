// Compiles a function into an object file and a header for C.

#include "softmax/AheadOfTime/AheadOfTime.h"
#include "softmax/Driver/Files.h"
#include "softmax/Driver/Status.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <csignal>

using namespace llvm;
using namespace mlir::softmax;

namespace {
/// Not global, since every tool may share one library.
struct Flags {
  cl::OptionCategory category{"Options"};

  template <typename T>
  struct Flag : cl::opt<T> {
    template <typename... Modifiers>
    Flag(Flags *flags, StringRef name, StringRef value, StringRef help,
         Modifiers... modifiers)
        : cl::opt<T>(name, cl::value_desc(value), cl::desc(help),
                     cl::cat(flags->category), modifiers...) {}
  };
  using Text = Flag<std::string>;

  Text file{this, "", "", "FILE", cl::Positional};
  Text object{this, "o", "FILE.o", "The object to write"};
  Text header{this, "header", "FILE.h", "The header to write"};
  Text name{this, "name", "NAME",
            "How the C functions' names start (default: the entry's name)"};
  Text entry{this, "entry", "NAME", "The function, if several are public"};
  Text target{this, "target", "NAME", "cpu (default) or cuda"};
  Text cpu{this, "cpu", "NAME",
           "The CPU by LLVM's name, such as x86-64-v3 (default: this one)"};
  Text chip{this, "chip", "sm_NN", "The oldest GPU to serve (default: sm_90)"};
  Text form{this, "form", "NAME",
            "auto (default), safe, online, blocked or as-written"};
  Flag<unsigned> blockSize{this, "block-size", "N",
                           "Elements in a block of the blocked form"};
  Text schedule{this, "schedule", "FIELDS",
                "Fields of #softmax.plan, as in width=4"};
  Flag<bool> batchInvariant{this, "batch-invariant", "",
                            "Make a row's bits depend on nothing but that row"};
};
} // namespace

static ProgramOptions getOptions(const Flags &flags) {
  ProgramOptions options;
  options.entry = flags.entry;
  options.target =
      flags.target.empty() ? options.target : flags.target.getValue();
  options.form = flags.form.empty() ? options.form : flags.form.getValue();
  options.cpu = flags.cpu;
  options.chip = flags.chip;
  options.blockSize = flags.blockSize;
  options.schedule = flags.schedule;
  options.batchInvariant = flags.batchInvariant;
  options.cacheDir = options.tuningFile = "off";
  // Host code that only launches kernels may as well run anywhere.
  if (options.target == "cuda" && options.cpu.empty())
    options.cpu =
        Triple(sys::getProcessTriple()).isX86() ? "x86-64" : "generic";
  return options;
}

/// With links resolved, so that they stay links, in a file that may be new.
static std::string resolve(StringRef path) {
  SmallString<128> resolved;
  if (!sys::fs::real_path(path, resolved))
    return std::string(resolved);
  StringRef folder = sys::path::parent_path(path);
  if (path.empty() || path == "-" ||
      sys::fs::real_path(folder.empty() ? "." : folder, resolved))
    return path.str();
  sys::path::append(resolved, sys::path::filename(path));
  return std::string(resolved);
}

static Error checkFlags(const Flags &flags) {
  if (flags.file.empty() || flags.object.empty())
    return createStringError("expected a FILE to compile and -o FILE.o; --help "
                             "shows the usage");
  if (!flags.chip.empty() && flags.target != "cuda")
    return createStringError("--chip needs --target=cuda");
  std::string object = resolve(flags.object), header = resolve(flags.header);
  if (object == header || (flags.file != "-" &&
                           is_contained({object, header}, resolve(flags.file))))
    return createStringError("the source, the object and the header must be "
                             "different files");
  for (const std::string &path : {object, header})
    if (path != "/dev/null" && sys::fs::exists(path) &&
        !sys::fs::is_regular_file(path))
      return createStringError("cannot write " + path +
                               ": it is not a regular file");
  return Error::success();
}

/// Puts the file in place only once `next` has succeeded.
static Error write(StringRef path, StringRef contents,
                   function_ref<Error()> next) {
  if (path.empty() || resolve(path) == "/dev/null")
    return next();
  return writeToOutput(resolve(path), [&](raw_ostream &stream) {
    stream << contents;
    stream.flush();
    auto &file = static_cast<raw_fd_ostream &>(stream);
    std::error_code failure = file.error();
    file.clear_error();
    return failure ? createFileError(path, failure) : next();
  });
}

static Error compile(const Flags &flags) {
  if (Error error = checkFlags(flags))
    return error;
  std::string name = flags.file == "-" ? "<stdin>" : flags.file.getValue();
  Expected<std::string> source = readFile(flags.file, kMaxSourceBytes);
  if (!source)
    return createStringError("cannot read " + name + ": " +
                             toString(source.takeError()));
  Expected<CompiledObject> compiled =
      compileAheadOfTime({*source, name}, getOptions(flags), flags.name);
  if (!compiled)
    return compiled.takeError();
  errs() << compiled->warnings;
  auto finish = []() -> Error { return Error::success(); };
  return write(flags.object, compiled->object,
               [&] { return write(flags.header, compiled->header, finish); });
}

extern "C" int softmaxCompileMain(int argc, char **argv) {
  Flags flags;
  cl::HideUnrelatedOptions(flags.category);
  cl::SetVersionPrinter([](raw_ostream &stream) {
    stream << "softmax-compile " SOFTMAX_VERSION " (LLVM " LLVM_VERSION_STRING
              ")\n";
  });
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles a function of the softmax dialect into "
                              "an object and a header for C.\n");
  // A write that fails is then an error, and not a signal.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);

  catchFatalErrors();
  bool wasCutShort = false;
  Error error = contain([&] { return compile(flags); }, wasCutShort);
  if (!error)
    return 0;
  errs() << "softmax-compile: error: " << toString(std::move(error)) << "\n";
  return 1;
}
