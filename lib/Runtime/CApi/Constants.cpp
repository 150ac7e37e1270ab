#include "Runtime/CApi/Handles.h"

using namespace ptoc;
using namespace ptoc::capi;

ptoc_status ptoc_constant_create(const DLTensor *tensor, ptoc_constant **out_constant) {
  return guarded([&] {
    *nonNull(out_constant, "out_constant") = nullptr;
    const int rank = nonNull(tensor, "tensor")->ndim;
    if (rank < 0 || rank > MaxRank || (rank > 0 && !tensor->shape))
      throw Error(ErrorCode::BadArgument,
                  "a constant needs a shape of at most " + std::to_string(MaxRank) + " axes");
    auto constant = std::make_unique<ptoc_constant>();
    constant->tensor = *tensor;
    constant->shape.assign(tensor->shape, tensor->shape + rank);
    constant->tensor.shape = constant->shape.data();
    if (tensor->strides) {
      constant->strides.assign(tensor->strides, tensor->strides + rank);
      constant->tensor.strides = constant->strides.data();
    }
    *out_constant = constant.release();
  });
}

int64_t ptoc_constant_packed_bytes(const ptoc_constant *constant) {
  return constant ? constant->copies.bytes() : 0;
}

void ptoc_constant_release(ptoc_constant *constant) { delete constant; }
