//===- Modules.cpp - Loading and launching kernels ------------------------===//

#include "Driver/Driver.h"
#include "Ptx/Parser.h"

#include <cstdio>
#include <cstring>
#include <fstream>

using namespace cudasim;

namespace {

/// CUlaunchAttribute, with the one member of its union that is supported.
struct LaunchAttribute {
  enum Id : int { Ignore = 0, ClusterDimension = 4 };
  Id id;
  alignas(8) Dim3 cluster;
  char restOfUnion[52];
};
static_assert(sizeof(LaunchAttribute) == 72);

/// CUlaunchConfig.
struct LaunchConfig {
  Dim3 grid, block;
  unsigned dynamicSharedBytes;
  Handle stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};

/// A log buffer among the options of cuModuleLoadDataEx.
class JitLog {
public:
  enum Option : int { Info = 3, Error = 5 };

  JitLog(Option option, unsigned count, const int *options, void **values) {
    for (unsigned i = 0; i < count; ++i) {
      if ((&deref(options))[i] == option)
        buffer = static_cast<char *>((&deref(values))[i]);
      else if (options[i] == option + 1)
        size = &deref(values) + i;
    }
  }

  /// The size option comes back as the number of bytes written.
  void write(const char *text) const {
    unsigned capacity = 0;
    if (buffer && size)
      capacity = unsigned(reinterpret_cast<uintptr_t>(*size));
    if (capacity == 0)
      return;
    std::snprintf(buffer, capacity, "%s", text);
    *size = bitCast<void *>(std::strlen(buffer));
  }

private:
  char *buffer = nullptr;
  void **size = nullptr;
};

} // namespace

static Handle loadModule(Driver &driver, const char *text) {
  driver.checkUnsafeCall("loading a module");
  Module module;
  std::vector<std::vector<uint8_t>> contents;
  std::vector<Kernel> kernels =
      parseModule(text, [&](const std::vector<uint8_t> &bytes) {
        contents.push_back(bytes);
        return module.globals.emplace_back(driver.memory.reserveAddress());
      });
  for (const Kernel &kernel : kernels)
    driver.getChip().checkKernel(kernel);
  for (size_t i = 0; i < contents.size(); ++i) {
    driver.memory.allocate(module.globals[i], contents[i].size(),
                           driver.getChip().memoryBytes());
    driver.getContext().allocations.push_back(module.globals[i]);
    driver.memory.find(module.globals[i], 0)->bytes = std::move(contents[i]);
  }
  for (Kernel &kernel : kernels) {
    Handle &handle = module.functions[kernel.name];
    handle = driver.getContext().functions.add({std::move(kernel), {}});
  }
  return driver.getContext().modules.add(std::move(module));
}

CUDA_SIM_API cuModuleLoadDataEx(Handle *module, const char *image,
                                unsigned optionCount, const int *options,
                                void **values) {
  return enter(Needs::Context, [&](Driver &driver) {
    JitLog(JitLog::Info, optionCount, options, values).write("");
    JitLog errors(JitLog::Error, optionCount, options, values);
    try {
      Handle &result = deref(module);
      result = loadModule(driver, &deref(image));
    } catch (const Fault &fault) {
      errors.write(fault.what());
      throw;
    }
    errors.write("");
  });
}

CUDA_SIM_API cuModuleLoadData(Handle *module, const char *image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUDA_SIM_API cuModuleLoad(Handle *module, const char *path) {
  return enter(Needs::Context, [&](Driver &driver) {
    std::ifstream file(&deref(path));
    if (!file)
      fail(Result::FileNotFound, "cannot open ", path);
    Handle &result = deref(module);
    result = loadModule(driver, concat(file.rdbuf()).c_str());
  });
}

CUDA_SIM_API cuModuleUnload(Handle module) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.checkUnsafeCall("cuModuleUnload");
    for (const auto &entry : driver.getContext().modules[module].functions)
      driver.getContext().functions.remove(entry.second);
    for (uint64_t address : driver.getContext().modules[module].globals)
      driver.memory.free(address);
    driver.getContext().modules.remove(module);
  });
}

CUDA_SIM_API cuModuleGetFunction(Handle *function, Handle module,
                                 const char *name) {
  return enter(Needs::Context, [&](Driver &driver) {
    // The driver loads a kernel's code only now.
    driver.checkUnsafeCall("cuModuleGetFunction");
    const auto &functions = driver.getContext().modules[module].functions;
    auto found = functions.find(&deref(name));
    if (found == functions.end())
      fail(Result::NotFound, "the module has no kernel '", name, "'");
    deref(function) = found->second;
  });
}

CUDA_SIM_API cuFuncSetAttribute(Handle handle, int attribute, int value) {
  return enter(Needs::Context, [&](Driver &driver) {
    Function &function = driver.getContext().functions[handle];
    const Chip &chip = driver.getChip();
    uint32_t room = chip.optInSharedBytes() - function.kernel.shared.packedSize;
    switch (attribute) {
    case 8: // MAX_DYNAMIC_SHARED_SIZE_BYTES
      if (uint32_t(value) > room)
        fail(Result::InvalidValue, "kernel ", function.kernel.name,
             " has room for ", room, " bytes of dynamic shared memory on sm_",
             chip.sm, ", not ", value);
      function.attributes.maxDynamicSharedBytes = value;
      break;
    case 9: // PREFERRED_SHARED_MEMORY_CARVEOUT is a hint.
      break;
    case 14: // NON_PORTABLE_CLUSTER_SIZE_ALLOWED
      function.attributes.allowsNonPortableCluster = value != 0;
      break;
    default:
      fail(Result::InvalidValue, "the simulator has no function attribute ",
           attribute);
    }
  });
}

static std::vector<uint8_t> copyParams(const Kernel &kernel, void **values) {
  std::vector<uint8_t> storage(kernel.params.storageSize);
  for (const Variable &param : kernel.params.variables) {
    if (!values || !*values)
      fail(Result::InvalidValue, "no value is given for ", param.name);
    std::memcpy(storage.data() + param.offset, *values++, param.size);
  }
  return storage;
}

static Launch makeLaunch(const LaunchConfig &config, const Function &function) {
  Launch launch{&function.kernel,
                function.attributes,
                config.grid,
                config.block,
                function.kernel.requiredCluster,
                config.dynamicSharedBytes,
                {}};
  for (unsigned i = 0; i < config.attributeCount; ++i) {
    const LaunchAttribute &attribute = (&deref(config.attributes))[i];
    if (attribute.id == LaunchAttribute::ClusterDimension)
      launch.cluster = attribute.cluster;
    else if (attribute.id != LaunchAttribute::Ignore)
      fail(Result::NotSupported, "the simulator has no launch attribute ",
           attribute.id);
  }
  return launch;
}

CUDA_SIM_API cuLaunchKernelEx(const LaunchConfig *config, Handle function,
                              void **params, void **extra) {
  return enter(Needs::Context, [&](Driver &driver) {
    if (extra)
      fail(Result::NotSupported, "the simulator takes no `extra` options");
    Launch launch =
        makeLaunch(deref(config), driver.getContext().functions[function]);
    launch.params = copyParams(*launch.kernel, params);
    launch.sm = driver.getChip().sm;
    driver.getChip().checkLaunch(launch);
    Handle context = driver.getContext().handle;
    driver.submit(config->stream, [=](Driver &now) {
      auto owner = now.contexts.find(context);
      if (owner == now.contexts.end())
        fail(Result::ContextDestroyed, "the graph has outlived its context");
      owner->second.functions[function]; // It may outlive the module too.
      run(launch, now.memory, now.counters);
    });
  });
}

CUDA_SIM_API cuLaunchKernel(Handle function, unsigned gridX, unsigned gridY,
                            unsigned gridZ, unsigned blockX, unsigned blockY,
                            unsigned blockZ, unsigned dynamicSharedBytes,
                            Handle stream, void **params, void **extra) {
  Dim3 grid{gridX, gridY, gridZ}, block{blockX, blockY, blockZ};
  LaunchConfig config{grid, block, dynamicSharedBytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, params, extra);
}

CUDA_SIM_API cuOccupancyMaxPotentialClusterSize(int *size, Handle function,
                                                const LaunchConfig *config) {
  return enter(Needs::Context, [&](Driver &driver) {
    deref(size) = int(driver.getChip().findLargestCluster(
        makeLaunch(deref(config), driver.getContext().functions[function])));
  });
}
