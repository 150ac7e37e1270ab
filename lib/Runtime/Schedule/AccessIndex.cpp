#include "Runtime/Schedule/AccessIndex.h"

namespace ptoc::runtime {
namespace {

uint32_t scramble(uint32_t value) {
  value *= 0x9E3779B1;
  value ^= value >> 15;
  return value * 0x85EBCA6B;
}

} // namespace

void AccessIndex::add(Set &set, const Box &box, uint32_t wave) { set = insert(set, box, wave); }

uint32_t AccessIndex::latestWave(Set set, const Box &box, uint32_t atLeast) const {
  while (nodes[set].latest > atLeast && nodes[set].bounds.overlaps(box)) {
    const Node &node = nodes[set];
    if (node.wave > atLeast && node.box.overlaps(box))
      atLeast = node.wave;
    // A late wave found in one child prunes the other.
    const bool later = nodes[node.children[1]].latest > nodes[node.children[0]].latest;
    atLeast = latestWave(node.children[later], box, atLeast);
    set = node.children[!later];
  }
  return atLeast;
}

AccessIndex::Set AccessIndex::insert(Set root, const Box &box, uint32_t wave) {
  if (root == 0) {
    nodes.push_back({box, wave, wave, scramble(nodes.size()), {}, box});
    return nodes.size() - 1;
  }
  Node &node = nodes[root];
  node.latest = std::max(node.latest, wave);
  if (node.box == box) {
    node.wave = std::max(node.wave, wave);
    return root;
  }
  node.bounds.include(box);
  const bool side =
      box.begin[0] != node.box.begin[0] ? box.begin[0] > node.box.begin[0] : box.end[0] >= node.box.end[0];
  const Set child = insert(node.children[side], box, wave); // May move `node`.
  nodes[root].children[side] = child;
  return nodes[child].priority > nodes[root].priority ? rotate(root, side) : root;
}

/// Makes the child on `side` the root.
AccessIndex::Set AccessIndex::rotate(Set root, bool side) {
  const Set child = nodes[root].children[side];
  Node &lower = nodes[root], &upper = nodes[child];
  lower.children[side] = upper.children[!side];
  upper.children[!side] = root;
  upper.bounds = lower.bounds;
  upper.latest = lower.latest;

  lower.bounds = lower.box;
  lower.latest = lower.wave;
  for (Set below : lower.children) {
    if (below == 0)
      continue;
    lower.bounds.include(nodes[below].bounds);
    lower.latest = std::max(lower.latest, nodes[below].latest);
  }
  return child;
}

} // namespace ptoc::runtime
