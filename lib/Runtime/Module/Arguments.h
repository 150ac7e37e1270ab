#pragma once

#include "Runtime/Module/Signature.h"

#include <cstddef>

namespace ptoc {

namespace ranks {
class Communicator;
}

/// Dense and row-major, in memory that the caller owns.
struct TensorArgument {
  std::byte *data = nullptr;
  std::vector<int64_t> shape;
  int64_t bytes = 0; ///< Up to the end of the corner, if there is one.
  bool isOnDevice = false;
  /// Unless empty, the sizes of the first corner of `shape`, outside which the memory is not the tensor's.
  std::vector<int64_t> corner = {};
};

/// The values of one launch, checked against a signature. Give what is known, then call `bind`.
/// Once used, an object can be cleared and filled again without allocating.
class Arguments {
public:
  explicit Arguments(const Signature &signature);

  void clear();
  /// Gives a scalar parameter or a dynamic size. A float is given as its bits.
  void setScalar(Reg argument, int64_t word);
  void setShape(size_t parameter, std::span<const int64_t> shape);
  void setData(size_t parameter, std::byte *data, bool isOnDevice = false) {
    tensors[parameter].data = data;
    tensors[parameter].isOnDevice = isOnDevice;
  }
  /// Comes after `bind`. No size is 0.
  void setCorner(size_t parameter, std::span<const int64_t> sizes);
  /// Comes before `bind`, and outlasts `clear`. Null stands for the only rank, which is the default.
  void setRanks(ranks::Communicator *communicator, int rank, int worldSize);
  /// Whether `setScalar` or `setShape` was called for it.
  bool isGiven(Reg argument) const { return origins[argument].parameter != Unbound; }

  /// Finds the dynamic sizes, checks the shapes that were given, and works out the others.
  void bind();
  /// As `bind`, but needs only the scalars that shapes depend on.
  void bindShapes();

  const Signature &signature() const { return *declared; }
  /// Null unless the kernel uses ranks.
  ranks::Communicator *communicator() const { return worldSizeAt ? world.communicator : nullptr; }
  int rank() const { return world.rank; }
  const TensorArgument &tensor(size_t parameter) const { return tensors[parameter]; }
  /// Indexed by register: the parameters, then the dynamic sizes.
  std::span<const int64_t> scalars() const { return {registers.data(), declared->argumentCount()}; }

private:
  static constexpr int Unbound = -2, Explicit = -1;
  /// The tensor axis that a dynamic size was taken from.
  struct Origin {
    int parameter = Unbound;
    int axis = 0;
  };

  struct World {
    ranks::Communicator *communicator = nullptr;
    int rank = 0, size = 1;
  };

  void takeSizesFrom(size_t parameter);
  void requireScalar(Reg argument) const;
  void computeDimensions();
  void bindTensor(size_t parameter);
  [[noreturn]] void refuseAxis(size_t parameter, size_t axis, const std::string &problem) const;

  const Signature *declared;
  std::vector<int64_t> registers;
  std::vector<bool> overflowed;
  std::vector<Origin> origins;
  std::vector<TensorArgument> tensors;
  World world;
  std::optional<Reg> rankAt, worldSizeAt;
};

/// A `BadArgument` error that points at the parameter's declaration.
Error argumentError(const ParameterInfo &parameter, std::string message, std::string fix = {});
/// A `BadArgument` error that shows the signature.
Error signatureError(const Signature &signature, std::string message, std::string fix = {});

} // namespace ptoc
