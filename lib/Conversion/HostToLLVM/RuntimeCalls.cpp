#include "HostToLLVM/RuntimeCalls.h"

#include "Support/Outlining.h"
#include "softmax/Conversion/Passes.h"
#include "softmax/Runtime.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::softmax;

static_assert(SOFTMAX_RT_MAX_RANK == kMaxRank);

static Type getPointerType(OpBuilder &b) {
  return b.getType<LLVM::LLVMPointerType>();
}

static Value constant(CodeBuilder &b, int64_t value, unsigned bits = 64) {
  return LLVM::ConstantOp::create(b, b.getIntegerType(bits), value);
}

static Value offsetBy(CodeBuilder &b, Value pointer, size_t bytes) {
  return LLVM::GEPOp::create(
      b, pointer.getType(), b.getI8Type(), pointer,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(bytes)});
}

static Value castTo(CodeBuilder &b, Type type, Value value) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

static Value getCallState(CodeBuilder &b) {
  return b.getBlock()
      ->getParent()
      ->getParentOfType<FunctionOpInterface>()
      .getArgument(0);
}

static Value pack(CodeBuilder &b, ValueRange members) {
  Value packed = LLVM::PoisonOp::create(
      b, LLVM::LLVMStructType::getLiteral(b.getContext(),
                                          llvm::to_vector(members.getTypes())));
  for (auto [number, member] : llvm::enumerate(members))
    packed = LLVM::InsertValueOp::create(b, packed, member,
                                         static_cast<int64_t>(number));
  return packed;
}

Value RuntimeCalls::toLLVM(CodeBuilder &b, Value value) {
  return castTo(b, converter.convertType(value.getType()), value);
}

LLVM::CallOp RuntimeCalls::call(CodeBuilder &b, StringRef name,
                                ValueRange arguments, Type result) {
  Values operands{getCallState(b)};
  for (Value argument : arguments)
    operands.push_back(toLLVM(b, argument));
  LLVM::LLVMFuncOp &function = declared[name];
  if (!function) {
    OpBuilder detached(b.getContext());
    function = LLVM::LLVMFuncOp::create(
        detached, module.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : b.getType<LLVM::LLVMVoidType>(),
            llvm::to_vector(ValueRange(operands).getTypes())));
    symbols.insert(function);
  }
  return LLVM::CallOp::create(b, function, operands);
}

Value RuntimeCalls::getString(CodeBuilder &b, StringRef text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global) {
    OpBuilder detached(b.getContext());
    global = LLVM::GlobalOp::create(
        detached, module.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "text." + std::to_string(strings.size()),
        b.getStringAttr(text.str() + '\0'));
    symbols.insert(global);
  }
  return LLVM::AddressOfOp::create(b, global);
}

Value RuntimeCalls::allocateOnStack(CodeBuilder &b, Type type) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&b.getBlock()->getParent()->front());
  return LLVM::AllocaOp::create(b, getPointerType(b), type, constant(b, 1));
}

/// Reads the `SoftmaxRtBuffer` at `buffer` as a memref. Strides that the type
/// implies are computed, since a caller's are arbitrary where a size is 1.
static Value loadMemRef(CodeBuilder &b, const LLVMTypeConverter &converter,
                        MemRefType type, Value buffer, Value data) {
  auto loadEntry = [&](size_t array, int64_t dim) -> Value {
    return LLVM::LoadOp::create(
        b, b.getI64Type(), offsetBy(b, buffer, array + dim * sizeof(int64_t)));
  };
  Location location = b.getLoc();
  auto memref =
      MemRefDescriptor::poison(b, location, converter.convertType(type));
  memref.setAllocatedPtr(b, location, data);
  memref.setAlignedPtr(b, location, data);
  memref.setConstantOffset(b, location, 0);
  Value dense = constant(b, 1);
  for (int64_t dim = type.getRank(); dim-- > 0;) {
    Value size = type.isDynamicDim(dim)
                     ? loadEntry(offsetof(SoftmaxRtBuffer, sizes), dim)
                     : constant(b, type.getDimSize(dim));
    memref.setSize(b, location, dim, size);
    memref.setStride(b, location, dim,
                     type.getLayout().isIdentity()
                         ? dense
                         : loadEntry(offsetof(SoftmaxRtBuffer, strides), dim));
    dense = LLVM::MulOp::create(b, dense, size);
  }
  return memref;
}

void RuntimeCalls::adoptEntrySignature(func::FuncOp function) {
  Block &entry = function.front();
  CodeBuilder b(&entry.front());
  unsigned count = entry.getNumArguments();
  entry.addArgument(getPointerType(b), function.getLoc());
  Value buffers = entry.addArgument(getPointerType(b), function.getLoc());

  for (BlockArgument argument : entry.getArguments().take_front(count)) {
    Value buffer =
        offsetBy(b, buffers, argument.getArgNumber() * sizeof(SoftmaxRtBuffer));
    Value data = LLVM::LoadOp::create(b, getPointerType(b), buffer);
    Type type = argument.getType();
    Value value =
        isa<MemRefType>(type)
            ? loadMemRef(b, converter, cast<MemRefType>(type), buffer, data)
            : LLVM::LoadOp::create(b, converter.convertType(type), data);
    argument.replaceAllUsesWith(castTo(b, type, value));
  }
  entry.eraseArguments(0, count);
  function.setType(b.getFunctionType(entry.getArgumentTypes(), {}));
}

/// The ops that can fail, each with the buffers that are still to be freed.
static SmallVector<std::pair<Operation *, Values>> findExits(Region &body) {
  DenseSet<Value> freed;
  body.walk([&](memref::DeallocOp op) { freed.insert(op.getMemref()); });
  DominanceInfo dominance;
  DenseMap<Block *, Values> liveAtEnd;
  SmallVector<std::pair<Operation *, Values>> exits;
  for (Block *block : getBlocksSortedByDominance(body)) {
    Values live;
    if (!block->isEntryBlock() && dominance.isReachableFromEntry(block))
      live = liveAtEnd.lookup(dominance.getNode(block)->getIDom()->getBlock());
    auto define = [&](ValueRange values) {
      llvm::copy_if(values, std::back_inserter(live),
                    [&](Value value) { return freed.contains(value); });
    };
    define(block->getArguments());
    for (Operation &op : *block) {
      if (isa<RequireOp, memref::AllocOp>(op))
        exits.emplace_back(&op, live);
      if (auto free = dyn_cast<memref::DeallocOp>(op))
        llvm::erase(live, free.getMemref());
      define(op.getResults());
    }
    liveAtEnd[block] = live;
  }
  return exits;
}

void RuntimeCalls::returnOnFailure(func::FuncOp function) {
  auto exits = findExits(function.getBody());
  for (auto &[op, live] : llvm::reverse(exits)) {
    Block *before = op->getBlock();
    Block *after = before->splitBlock(op->getNextNode());
    CodeBuilder b(op);
    auto require = dyn_cast<RequireOp>(op);
    Block *exit = b.createBlock(after);
    if (require)
      call(b, "softmaxRtFail",
           {getString(b, require.getMessage()), require.getFirst(),
            require.getSecond()});
    for (Value buffer : live)
      memref::DeallocOp::create(b, buffer);
    func::ReturnOp::create(b);

    b.setInsertionPointToEnd(before);
    Value passes = require
                       ? require.getCondition()
                       : b.equal(LLVM::LoadOp::create(
                                     b, b.getI32Type(),
                                     offsetBy(b, getCallState(b),
                                              offsetof(SoftmaxRtCall, failed))),
                                 constant(b, 0, 32));
    cf::CondBranchOp::create(b, passes, after, exit);
    if (require)
      require.erase();
  }
}

void RuntimeCalls::lowerAllocation(LLVM::CallOp generic) {
  CodeBuilder b(generic);
  bool allocates = generic.getNumResults() == 1;
  generic.replaceAllUsesWith(call(
      b, allocates ? "softmaxRtAllocateTemporary" : "softmaxRtFreeTemporary",
      generic.getArgOperands(), allocates ? getPointerType(b) : Type()));
  generic.erase();
}

void RuntimeCalls::lowerLaunch(LaunchOp launch) {
  IRRewriter rewriter(launch);
  unsigned ownArguments = launch.getBody()->getNumArguments();
  SmallVector<Value> captured = isolate(launch.getRegion(), [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>() ||
           isa<UnrealizedConversionCastOp>(op);
  });
  CodeBuilder b(launch);
  Value closure = pack(b, captured);

  Type pointer = getPointerType(b), i64 = b.getI64Type();
  OpBuilder detached(b.getContext());
  auto task = LLVM::LLVMFuncOp::create(
      detached, launch.getLoc(),
      launch->getParentOfType<LLVM::LLVMFuncOp>().getName().str() + ".task" +
          std::to_string(tasks++),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {pointer, i64, i64, pointer}),
      LLVM::Linkage::Internal);
  symbols.insert(task);
  Block *entry = task.addEntryBlock(detached);
  CodeBuilder inner(launch.getLoc(), entry, entry->end());

  auto scratchType = cast<MemRefType>(launch.getScratchBuffer().getType());
  auto scratch = MemRefDescriptor::poison(inner, launch.getLoc(),
                                          converter.convertType(scratchType));
  scratch.setAllocatedPtr(inner, launch.getLoc(), entry->getArgument(3));
  scratch.setAlignedPtr(inner, launch.getLoc(), entry->getArgument(3));
  scratch.setConstantOffset(inner, launch.getLoc(), 0);
  scratch.setConstantSize(inner, launch.getLoc(), 0, 0);
  scratch.setConstantStride(inner, launch.getLoc(), 0, 1);
  Values arguments{entry->getArgument(1), entry->getArgument(2),
                   constant(inner, 0), scratch};
  for (unsigned own = 0; own < ownArguments; ++own)
    arguments[own] = castTo(inner, launch.getBody()->getArgument(own).getType(),
                            arguments[own]);
  Value unpacked =
      LLVM::LoadOp::create(inner, closure.getType(), entry->getArgument(0));
  for (size_t member = 0; member < captured.size(); ++member)
    arguments.push_back(LLVM::ExtractValueOp::create(
        inner, unpacked, static_cast<int64_t>(member)));

  Block *body = launch.getBody();
  rewriter.inlineRegionBefore(launch.getRegion(), task.getBody(), task.end());
  rewriter.mergeBlocks(body, entry, arguments);
  task.walk([&](YieldOp yield) {
    rewriter.setInsertionPoint(yield);
    rewriter.replaceOpWithNewOp<LLVM::ReturnOp>(yield, ValueRange());
  });

  Value stored = allocateOnStack(b, closure.getType());
  LLVM::StoreOp::create(b, closure, stored);
  call(b, "softmaxRtParallelFor",
       {LLVM::AddressOfOp::create(b, task), stored, launch.getUnits(),
        launch.getCost(), launch.getScratch()});
  launch.erase();
}

/// Builds a `SoftmaxRtKernel`.
Value RuntimeCalls::describeKernel(CodeBuilder &b, gpu::LaunchFuncOp launch,
                                   Value cluster) {
  StringRef ptx = symbols.lookup(launch.getKernelModuleName())
                      ->getAttrOfType<StringAttr>(kPtxAttribute);
  Value description =
      pack(b, {getString(b, ptx), getString(b, launch.getKernelName()),
               constant(b, static_cast<int64_t>(llvm::xxh3_64bits(ptx))),
               LLVM::TruncOp::create(b, b.getI32Type(),
                                     toLLVM(b, launch.getBlockSizeX())),
               LLVM::TruncOp::create(b, b.getI32Type(), cluster)});
  Value stored = allocateOnStack(b, description.getType());
  LLVM::StoreOp::create(b, description, stored);
  return stored;
}

void RuntimeCalls::lowerLaunch(gpu::LaunchFuncOp launch) {
  CodeBuilder b(launch);
  SmallVector<Value> parameters;
  for (Value operand : launch.getKernelOperands()) {
    if (auto type = dyn_cast<MemRefType>(operand.getType()))
      MemRefDescriptor::unpack(b, launch.getLoc(), toLLVM(b, operand), type,
                               parameters);
    else
      parameters.push_back(toLLVM(b, operand));
  }
  Value values = pack(b, parameters);
  Value stored = allocateOnStack(b, values.getType());
  LLVM::StoreOp::create(b, values, stored);
  for (auto [number, parameter] : llvm::enumerate(parameters))
    parameter = LLVM::GEPOp::create(
        b, stored.getType(), values.getType(), stored,
        ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(number)});
  Value pointers = pack(b, parameters);
  Value table = allocateOnStack(b, pointers.getType());
  LLVM::StoreOp::create(b, pointers, table);

  Value cluster = launch.hasClusterSize() ? toLLVM(b, launch.getClusterSizeX())
                                          : constant(b, 1);
  call(b, "softmaxRtLaunch",
       {describeKernel(b, launch, cluster),
        LLVM::UDivOp::create(b, toLLVM(b, launch.getGridSizeX()), cluster),
        LLVM::SExtOp::create(b, b.getI64Type(),
                             launch.getDynamicSharedMemorySize()),
        table});
  launch.erase();
}
