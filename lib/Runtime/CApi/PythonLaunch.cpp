// The Python package's quick way to launch, on numbers, NumPy arrays and PyTorch tensors. It declines
// anything else, and the package then takes its general way, which also words the errors. It is no part of
// ptocrt.h.
//
// It uses the stable ABI of the interpreter that has loaded the library, and so needs no Python to build.
#include "ptocrt.h"

#include <algorithm>
#include <array>
#include <bit>
#include <dlfcn.h>
#include <sys/types.h>

namespace {

struct Object;

template <typename Signature>
Signature *find(const char *name) {
  return reinterpret_cast<Signature *>(dlsym(RTLD_DEFAULT, name));
}

struct Python {
  Object *(*getAttribute)(Object *, Object *) = find<Object *(Object *, Object *)>("PyObject_GetAttr");
  Object *(*callMethod)(Object *, Object *,
                        ...) = find<Object *(Object *, Object *, ...)>("PyObject_CallMethodObjArgs");
  Object *(*call)(Object *, ...) = find<Object *(Object *, ...)>("PyObject_CallFunctionObjArgs");
  Object *(*typeOf)(Object *) = find<Object *(Object *)>("PyObject_Type");
  int (*isTrue)(Object *) = find<int(Object *)>("PyObject_IsTrue");
  Object *(*lookUp)(Object *, Object *) = find<Object *(Object *, Object *)>("PyDict_GetItem");
  ssize_t (*sizeOf)(Object *) = find<ssize_t(Object *)>("PyTuple_Size");
  Object *(*itemOf)(Object *, ssize_t) = find<Object *(Object *, ssize_t)>("PyTuple_GetItem");
  long long (*toInteger)(Object *) = find<long long(Object *)>("PyLong_AsLongLong");
  Object *(*fromInteger)(long long) = find<Object *(long long)>("PyLong_FromLongLong");
  void *(*toPointer)(Object *) = find<void *(Object *)>("PyLong_AsVoidPtr");
  double (*toReal)(Object *) = find<double(Object *)>("PyFloat_AsDouble");
  void *(*openCapsule)(Object *, const char *) = find<void *(Object *, const char *)>("PyCapsule_GetPointer");
  void (*release)(Object *) = find<void(Object *)>("Py_DecRef");
  Object *(*pendingError)() = find<Object *()>("PyErr_Occurred");
  int (*errorIs)(Object *) = find<int(Object *)>("PyErr_ExceptionMatches");
  void (*clearError)() = find<void()>("PyErr_Clear");
  void *(*releaseGil)() = find<void *()>("PyEval_SaveThread");
  void (*takeGil)(void *) = find<void(void *)>("PyEval_RestoreThread");
};

/// As `_quick._HELPERS`.
struct Helpers {
  Object *none, *exception;
  Object *isTorchByType, *dtypes, *npuOf, *streamOf;
  Object *dlpack, *dataPointer, *shape, *stride, *dtype, *isCpu, *isNegated, *requiresGradient;
};

/// As `_quick._Plan`. The unbound arguments come last, and as its value each has whether the kernel writes
/// it.
struct Plan {
  const Helpers *helpers;
  const ptoc_kernel *kernel;
  const ptoc_argument *arguments;
  size_t count;
  int64_t npu; ///< Of the bound tensors of torch_npu, or -1.
  int64_t followsCurrentStream;
};

constexpr size_t MostArguments = 48;

/// It has no destructor: a daemon thread that asks for the GIL at exit is unwound without it.
class Call {
public:
  Call(const Python &python, const Plan &plan)
      : python(python), helpers(*plan.helpers), plan(plan), npu(plan.npu) {}

  bool take(Object *values, ptoc_launch_options &options) {
    const auto given = static_cast<size_t>(python.sizeOf(values));
    if (plan.count > MostArguments)
      return false;
    std::copy_n(plan.arguments, plan.count, arguments.begin());
    for (size_t i = 0; i < given; ++i)
      if (!take(python.itemOf(values, static_cast<ssize_t>(i)), plan.count - given + i) ||
          python.pendingError())
        return false;
    if (npu < 0 || !plan.followsCurrentStream)
      return true;
    Object *stream = hold(python.call(helpers.streamOf, hold(python.fromInteger(npu)), nullptr));
    options.stream = stream ? python.toPointer(stream) : nullptr;
    return !python.pendingError();
  }

  ptoc_status launch(const ptoc_launch_options &options, ptoc_launch_stats *stats) const {
    void *thread = python.releaseGil();
    const ptoc_status status = ptoc_kernel_launch(plan.kernel, arguments.data(), plan.count, &options, stats);
    python.takeGil(thread);
    return status;
  }

  void releaseAll() { std::for_each_n(held.begin(), heldCount, python.release); }

private:
  struct Tensor {
    DLTensor described;
    std::array<int64_t, PTOC_MAX_RANK> shape, strides;
  };

  Object *hold(Object *object) { return held[heldCount++] = object; }

  bool take(Object *value, size_t index) {
    ptoc_argument &argument = arguments[index];
    if (argument.kind == PTOC_ARGUMENT_INT)
      argument.value.integer = python.toInteger(value);
    else if (argument.kind == PTOC_ARGUMENT_FLOAT)
      argument.value.real = python.toReal(value);
    else if (value == helpers.none)
      argument.value.tensor = nullptr;
    else
      return (argument.value.tensor = borrow(value, argument.value.integer != 0, tensors[index])) != nullptr;
    return true;
  }

  const DLTensor *borrow(Object *value, bool isWritten, Tensor &tensor) {
    Object *isTorch = python.lookUp(helpers.isTorchByType, hold(python.typeOf(value)));
    if (!isTorch)
      return nullptr;
    if (python.isTrue(isTorch))
      return describe(value, isWritten, tensor) ? &tensor.described : nullptr;
    // NumPy refuses to export a read-only array in this way.
    Object *capsule = hold(python.callMethod(value, helpers.dlpack, nullptr));
    return capsule ? static_cast<const DLTensor *>(python.openCapsule(capsule, "dltensor")) : nullptr;
  }

  /// Each step is skipped once one has raised.
  Object *attribute(Object *value, Object *name) {
    return hold(python.pendingError() ? nullptr : python.getAttribute(value, name));
  }
  Object *result(Object *value, Object *name) {
    return hold(python.pendingError() ? nullptr : python.callMethod(value, name, nullptr));
  }

  bool describe(Object *value, bool isWritten, Tensor &tensor) {
    Object *data = result(value, helpers.dataPointer), *shape = attribute(value, helpers.shape);
    Object *strides = result(value, helpers.stride), *dtype = attribute(value, helpers.dtype);
    Object *isCpu = attribute(value, helpers.isCpu), *isNegated = result(value, helpers.isNegated);
    Object *needsGradient = isWritten ? attribute(value, helpers.requiresGradient) : helpers.none;
    if (python.pendingError() || python.isTrue(isNegated) || python.isTrue(needsGradient))
      return false;
    Object *type = python.lookUp(helpers.dtypes, dtype);
    const ssize_t rank = python.sizeOf(shape);
    if (!type || rank < 0 || rank > PTOC_MAX_RANK || rank != python.sizeOf(strides))
      return false;
    for (ssize_t axis = 0; axis < rank; ++axis) {
      tensor.shape[axis] = python.toInteger(python.itemOf(shape, axis));
      tensor.strides[axis] = python.toInteger(python.itemOf(strides, axis));
    }
    tensor.described = {.data = python.toPointer(data),
                        .device = {kDLCPU, 0},
                        .ndim = static_cast<int>(rank),
                        .dtype = std::bit_cast<DLDataType>(static_cast<uint32_t>(python.toInteger(type))),
                        .shape = tensor.shape.data(),
                        .strides = tensor.strides.data()};
    if (python.pendingError() || python.isTrue(isCpu))
      return true;
    Object *number = hold(python.call(helpers.npuOf, value, nullptr));
    npu = number ? python.toInteger(number) : -1;
    tensor.described.device = {kDLExtDev, static_cast<int>(npu)};
    return npu >= 0;
  }

  static constexpr size_t MostHeldForEach = 9;

  const Python &python;
  const Helpers &helpers;
  const Plan &plan;
  int64_t npu;
  std::array<ptoc_argument, MostArguments> arguments;
  std::array<Tensor, MostArguments> tensors;
  std::array<Object *, MostArguments * MostHeldForEach + 2> held; ///< New references, or null.
  size_t heldCount = 0;
};

} // namespace

/// Comes with the GIL. Gives `plan` itself if it declines, and else the status of the launch.
extern "C" PTOC_API const void *ptoc_python_launch(const Plan *plan, Object *values,
                                                   const ptoc_launch_options *given,
                                                   ptoc_launch_stats *stats) {
  static const Python python;
  ptoc_launch_options options = *given;
  Call call(python, *plan);
  const void *result =
      call.take(values, options) ? static_cast<const void *>(call.launch(options, stats)) : plan;
  if (result == plan && python.pendingError() && python.errorIs(plan->helpers->exception))
    python.clearError();
  call.releaseAll();
  return result;
}
