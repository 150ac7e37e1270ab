#pragma once

#include "Tools/Graphs/Draw/SourceLinks.h"

namespace ptoc::draw {

/// What is said about the records of one function, in any picture.
class Items {
public:
  Items(const dump::Function &function, const dump::Dump &dump, const SourceLinks &links);

  Item of(const dump::Operation &op) const;
  Item of(const dump::Tensor &tensor) const;
  /// An item with only its source lines filled in.
  Item at(const dump::Origin &origin) const;

  /// A few words on an operation's attributes; may be empty.
  std::string summaryOf(const dump::Operation &op) const;
  /// Null unless a tensor is a tile.
  const dump::Tile *tileOf(const dump::Tensor &tensor) const;
  const dump::Ids &producersOf(const dump::Tensor &tensor) const { return producers[tensor.magic]; }

  const dump::Function &function;

private:
  std::string titleOf(const dump::Operation &op) const;
  std::string namesOf(const dump::Ids &tensors) const;
  std::string buffersOf(const dump::Invocation &call) const;
  std::string endOfMove(const dump::Ids &tensors, const std::optional<dump::Scalars> &offset) const;

  const dump::Dump &dump;
  const SourceLinks &links;
  std::vector<dump::Ids> producers;
};

/// "f32[6, 128]"
std::string typeText(const std::string &datatype, const dump::Scalars &shape);
/// "4×64"
std::string tileText(const dump::Scalars &shape);
/// "0 to 1024"
std::string intervalText(dump::Interval interval);
std::string lineText(const dump::Line &line);

} // namespace ptoc::draw
