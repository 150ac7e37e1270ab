#pragma once

// Nests that pass their results on point by point, and so can run strip by strip:
//
//   %t = alloc f32[$T, 4096]                  for $strip start=0 stop=$T step=128 independent=1 {
//   nest [$T, 4096] { %t = %x @ %w }    =>      %t = alloc f32[128 * 4096]
//   nest [$T, 4096] { %y = gelu %t }            nest [128, 4096] { %t = rows of %x @ %w }
//                                               nest [128, 4096] { rows of %y = gelu %t }
//                                             }

#include "Passes/Nest/Access.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/MapVector.h"

namespace ptoc {

/// An axis of a chain's first nest, and how many of its positions go into one strip.
struct Cut {
  int axis;
  int64_t size;
  /// Unless 0, the axis consists of parts this wide, and a strip takes the same positions of each.
  int64_t width = 0;

  bool operator==(const Cut &) const = default;
};

/// If a later nest of `region` reads the result of `product` as equal parts side by side, as a gated layer
/// does with one matrix for both its halves, this is their width.
std::optional<int64_t> widthOfParts(const Region &region, const Op &product);

/// For each buffer, how many operations name it.
using BufferCounts = llvm::DenseMap<const Value *, int>;
BufferCounts countBufferUses(const Region &region);
BufferCounts countBufferWrites(const Region &region);

class Chain {
public:
  /// Starts from the nest `seed`, and takes in every neighbour that can be cut to match and that `admits`, if
  /// given, allows.
  Chain(Function &kernel, const Region &region, Op &seed, llvm::ArrayRef<Cut> cuts,
        const BufferCounts &counts, llvm::function_ref<bool(const Op &)> admits = {});

  /// In the order of the program.
  Region nests() const;
  /// Whether only the chain uses `buffer`, which then needs room for one strip only.
  bool owns(Value *buffer) const;
  /// Not counting those that are short along some cut.
  Sym wholeStrips() const;
  Sym allStrips() const;

  /// Independent loops over the strips, one for each cut. The last cut is the innermost.
  Op &buildLoops(const Builder &builder) const;
  /// Takes the nests and their temporaries out of `region`, and gives the place where they can run together.
  Region::iterator extract(Region &region, Region &extracted) const;

private:
  /// Where a cut falls in one nest: `span` positions of `axis` belong to one position of the cut.
  struct Place {
    int axis;
    Sym span;
  };
  struct Member {
    size_t position;
    Op *original, *nest; ///< The second may have more axes, so that each cut falls on one.
    llvm::SmallVector<Place> places;
  };
  struct Use {
    Access access;
    llvm::SmallVector<std::optional<Place>> places; ///< None where it does not move with the cut.

    Sym pitch(size_t cut) const {
      return places[cut] ? access.strides[places[cut]->axis] * places[cut]->span : 0;
    }
  };
  using Uses = llvm::MapVector<Value *, std::vector<Use>>;

  bool tryToAdd(size_t position);
  bool tryToAdd(Member member);
  std::optional<Place> placeOf(Member &member, size_t cut, const Use &known) const;
  bool stripsAreApart(llvm::ArrayRef<Use> ofBuffer) const;
  /// After what distance in a buffer the positions of a cut start over. It may have room for more than exist.
  Sym periodOf(llvm::ArrayRef<Use> ofBuffer, size_t cut) const;
  /// Which of the operations between the members have to follow them; none if some cannot be moved at all.
  std::optional<Region> followers(llvm::ArrayRef<Member> all) const;
  const BufferUses &usesAt(size_t position) const;

  /// A distance in a temporary that the chain owns, once that holds a single strip.
  Sym shrunk(Sym distance, Value *buffer) const;
  Sym elementsOfStrip(Value *buffer) const;
  void narrow(Op &nest, const Member &member, llvm::ArrayRef<Sym> starts) const;

  Function &kernel;
  Region window; ///< The operations near the seed.
  llvm::SmallVector<Cut> cuts;
  Syms extents; ///< Of the cuts.
  const BufferCounts &counts;
  std::vector<Member> members;
  Uses uses;
  mutable std::vector<std::optional<BufferUses>> windowUses;
};

} // namespace ptoc
