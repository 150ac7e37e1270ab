#pragma once

#include "Runtime/Schedule/Box.h"

namespace ptoc::runtime {

/// Sets of accesses, each a box and the wave that touches it. A set is a treap in order of offset, whose
/// nodes also bound their subtrees, so adding to it and searching it take about logarithmic time.
class AccessIndex {
public:
  /// The root of a set. The default is the empty set.
  using Set = uint32_t;

  AccessIndex() { clear(); }

  /// Every set is invalid afterwards.
  void clear() { nodes.resize(1); }
  void add(Set &set, const Box &box, uint32_t wave);
  /// The greatest of `atLeast` and the waves that may touch `box`.
  uint32_t latestWave(Set set, const Box &box, uint32_t atLeast) const;

private:
  struct Node {
    Box bounds; ///< Of the subtree, as is `latest`.
    uint32_t latest = 0;
    uint32_t wave = 0;
    uint32_t priority = 0;
    Set children[2] = {};
    Box box;
  };

  Set insert(Set root, const Box &box, uint32_t wave);
  Set rotate(Set root, bool side);

  std::vector<Node> nodes; ///< Node 0 stands for the empty set: no wave, and the lowest priority.
};

} // namespace ptoc::runtime
