#pragma once

#include "IR/Builder.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

namespace ptoc::ascend {

/// A builder that callbacks share as they fill loops and branches. Control that is constant is left out.
class NestedBuilder {
public:
  explicit NestedBuilder(Builder builder) : builder(builder) {}

  void loop(llvm::StringRef index, Sym count, llvm::function_ref<void(Sym)> body) {
    if (count == 1)
      return body(0);
    Op *made = builder.loop(index, 0, count);
    inside(made->body(), [&] { body(*made->variable); });
  }

  void when(Sym condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise = [] {}) {
    if (condition.isConstant())
      return condition != 0 ? then() : otherwise();
    Op *made = builder.branch(condition);
    inside(made->regions[0], then);
    inside(made->regions[1], otherwise);
  }

  /// Tells the profile why the operation in hand will be slow.
  void remark(llvm::StringRef reason) const {
    std::vector<Remark> &remarks = builder.function().remarks;
    if (llvm::none_of(remarks, [&](const Remark &made) {
          return made.location == builder.location && made.text == reason;
        }))
      remarks.push_back({builder.location, reason.str()});
  }

  Builder builder;

private:
  void inside(Region &region, llvm::function_ref<void()> build) {
    const Builder outer = std::exchange(builder, builder.into(region));
    build();
    builder = outer;
  }
};

} // namespace ptoc::ascend
