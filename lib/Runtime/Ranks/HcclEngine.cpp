// HCCL only moves bytes. Its own sums depend on the algorithm that it picks, and lack some of the types.
#include "Runtime/Ranks/Communicator.h"
#include "Runtime/Ranks/Engines.h"
#include "Runtime/Ranks/SystemLibrary.h"

namespace ptoc::ranks {
namespace {

constexpr size_t RootInfoBytes = 4108; // HCCL_ROOT_INFO_BYTES
constexpr int Int8 = 0;                // HCCL_DATA_TYPE_INT8

std::string libraryPath() {
  const char *home = std::getenv("ASCEND_HOME_PATH");
  return (home && *home ? home + std::string("/lib64/") : "") + "libhccl.so";
}

void check(const char *function, int status) {
  if (status != 0)
    throw Error(ErrorCode::RankLost,
                std::string(function) + " failed with HCCL's error " + std::to_string(status));
}

/// Pieces as HCCL takes them.
struct Layout {
  Layout(const std::vector<Piece> &pieces, const std::byte *base) {
    for (const Piece piece : pieces) {
      counts.push_back(piece.size());
      displacements.push_back(piece.empty() ? 0 : piece.data() - base);
    }
  }

  std::vector<uint64_t> counts, displacements;
};

class HcclEngine final : public CardEngine {
public:
  HcclEngine(Communicator &ranks, void *given) : ranks(ranks), communicator(given), isOwn(!given) {
    if (given)
      requireSameRanks();
  }

  ~HcclEngine() override {
    if (isOwn && communicator && !ranks.isBroken())
      destroy(communicator);
  }

  void enqueue(std::byte *source, std::byte *target, const Route &route, void *stream) override {
    if (!communicator)
      connect();
    const Layout sent(route.sends, source), received(route.receives, target);
    check("HcclAlltoAllV",
          allToAll(source, sent.counts.data(), sent.displacements.data(), Int8, target,
                   received.counts.data(), received.displacements.data(), Int8, communicator, stream));
  }

private:
  using AllToAll = int(const void *, const void *, const void *, int, const void *, const void *,
                       const void *, int, void *, void *);

  int numberOf(const char *question) const {
    uint32_t number = 0;
    check(question, library.function<int(void *, uint32_t *)>(question)(communicator, &number));
    return static_cast<int>(number);
  }

  void requireSameRanks() const {
    const int rank = numberOf("HcclGetRankId"), size = numberOf("HcclGetRankSize");
    if (rank != ranks.rank() || size != ranks.size())
      throw Error(ErrorCode::BadArgument, "this is rank " + std::to_string(rank) + " of " +
                                              std::to_string(size) + " in the HcclComm, but rank " +
                                              std::to_string(ranks.rank()) + " of " +
                                              std::to_string(ranks.size()) + " in the communicator");
  }

  /// HCCL binds a communicator to the thread's card, which is chosen only in a launch.
  void connect() {
    std::string root;
    if (ranks.rank() == 0) {
      root.resize(RootInfoBytes);
      check("HcclGetRootInfo", library.function<int(void *)>("HcclGetRootInfo")(root.data()));
    }
    root = ranks.gather(root, {"the start of HCCL"}).front();
    check("HcclCommInitRootInfo",
          library.function<int(uint32_t, const void *, uint32_t, void **)>("HcclCommInitRootInfo")(
              ranks.size(), root.data(), ranks.rank(), &communicator));
  }

  const SystemLibrary library{libraryPath(), "source CANN's set_env.sh"};
  AllToAll *const allToAll = library.function<AllToAll>("HcclAlltoAllV");
  int (*const destroy)(void *) = library.function<int(void *)>("HcclCommDestroy");
  Communicator &ranks;
  void *communicator;
  const bool isOwn;
};

} // namespace

std::unique_ptr<CardEngine> createHcclEngine(Communicator &ranks, void *communicator) {
  return std::make_unique<HcclEngine>(ranks, communicator);
}

} // namespace ptoc::ranks
