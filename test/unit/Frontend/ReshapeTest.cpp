#include "Compile.h"
#include "IR/OpViews.h"

#include <catch2/catch.hpp>

#include "llvm/ADT/STLExtras.h"

using namespace ptoc;

namespace {

using Sizes = std::vector<int64_t>;

/// Which elements, in row-major order, lie in the box `valid`.
std::vector<bool> maskOf(const Sizes &shape, const Sizes &valid) {
  std::vector<bool> mask{true};
  for (auto [size, extent] : llvm::zip(shape, valid)) {
    std::vector<bool> finer;
    for (bool outer : mask)
      for (int64_t i = 0; i < size; ++i)
        finer.push_back(outer && i < extent);
    mask = finer;
  }
  return mask;
}

std::vector<Sizes> boxesOf(const Sizes &shape) {
  std::vector<Sizes> boxes{{}};
  for (int64_t size : shape)
    for (const Sizes &outer : std::exchange(boxes, {}))
      for (int64_t extent = 0; extent <= size; ++extent)
        boxes.emplace_back(outer).push_back(extent);
  return boxes;
}

std::string listOf(const Sizes &sizes) { return str(Syms(sizes.begin(), sizes.end())); }

/// The valid extents after the kernel's last view or reshape, unless a check fails.
std::optional<Sizes> extentsAtRunTime(const Function &kernel, const Sizes &arguments) {
  const auto valueOf = [&](Sym scalar) {
    return evaluate(scalar, [&](Sym variable) { return arguments[variable.name().back() - '0']; });
  };
  Sizes extents;
  for (const Op *op : kernel.body) {
    if (op->kind == OpKind::Check && !valueOf(CheckOp(op).condition()))
      return std::nullopt;
    if (op->has(trait::Layout)) {
      extents.clear();
      llvm::append_range(extents, llvm::map_range(op->result->type.valid, valueOf));
    }
  }
  return extents;
}

} // namespace

TEST_CASE("reshape keeps exactly the valid elements, and fails only if they are no box") {
  const std::vector<Sizes> shapes{{24},      {1, 24},   {4, 6},    {6, 4},   {2, 12},
                                  {2, 2, 6}, {2, 3, 4}, {4, 1, 6}, {3, 8, 1}};
  for (const Sizes &from : shapes)
    for (const Sizes &to : shapes) {
      INFO(listOf(from) << " to " << listOf(to));
      const Compiled compiled("kernel k(x: f32" + listOf(from) + ", v0: int, v1: int, v2: int) {\n" +
                              "  valid = [v0, v1, v2][:len(x.shape)]\n" +
                              "  a = reshape(view(x, x.shape, [0] * len(valid), valid_shape=valid), " +
                              listOf(to) + ")\n}");
      REQUIRE(compiled.report().empty());
      const std::vector<Sizes> targets = boxesOf(to);
      for (const Sizes &valid : boxesOf(from)) {
        INFO("valid " << listOf(valid));
        const std::vector<bool> mask = maskOf(from, valid);
        const std::optional<Sizes> result = extentsAtRunTime(*compiled.program->kernels.front(), valid);
        REQUIRE(result.has_value() ==
                llvm::any_of(targets, [&](const Sizes &box) { return maskOf(to, box) == mask; }));
        if (result)
          REQUIRE((llvm::is_contained(targets, *result) && maskOf(to, *result) == mask));
      }
    }
}
