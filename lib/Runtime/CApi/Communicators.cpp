#include "Runtime/CApi/Handles.h"
#include "Runtime/Ranks/Engines.h"

using namespace ptoc;
using namespace ptoc::capi;

namespace {

class CallersTransfer final : public ranks::Transfer {
public:
  CallersTransfer(const ptoc_engine &engine, const ranks::Route &route)
      : engine(engine), sends(piecesOf(route.sends)), receives(piecesOf(route.receives)),
        handle(engine.start(engine.context, sends.data(), receives.data())) {}
  ~CallersTransfer() override { engine.release(engine.context, handle); }

  ranks::Progress wait(double seconds) override {
    std::vector<uint8_t> isPending(engine.world_size);
    ranks::Progress progress;
    if (const char *failure = engine.wait(engine.context, handle, seconds, isPending.data()))
      progress.failure = *failure ? failure : "the engine failed";
    for (int rank = 0; rank < engine.world_size; ++rank)
      if (isPending[rank])
        progress.pending.push_back(rank);
    return progress;
  }

private:
  static std::vector<ptoc_piece> piecesOf(const std::vector<ranks::Piece> &pieces) {
    std::vector<ptoc_piece> converted(pieces.size());
    std::ranges::transform(pieces, converted.begin(),
                           [](ranks::Piece piece) { return ptoc_piece{piece.data(), piece.size()}; });
    return converted;
  }

  const ptoc_engine &engine;
  const std::vector<ptoc_piece> sends, receives;
  void *const handle;
};

class CallersEngine final : public ranks::Engine {
public:
  explicit CallersEngine(const ptoc_engine &engine)
      : Engine(engine.rank, engine.world_size), engine(engine) {}

  std::unique_ptr<ranks::Transfer> start(const ranks::Route &route) override {
    return std::make_unique<CallersTransfer>(engine, route);
  }

private:
  const ptoc_engine engine;
};

void requireArgument(bool holds, const char *problem) {
  if (!holds)
    throw Error(ErrorCode::BadArgument, problem);
}

double checkedTimeout(double seconds) {
  requireArgument(seconds >= 0, "timeout_seconds must be positive, or 0 for the default");
  return seconds > 0 ? seconds : ranks::DefaultTimeoutSeconds;
}

} // namespace

ranks::Communicator *capi::communicatorAmong(const ptoc_argument *arguments, size_t count) {
  ranks::Communicator *found = nullptr;
  for (const ptoc_argument &given : std::span(arguments, arguments ? count : 0)) {
    if (given.kind != PTOC_ARGUMENT_COMMUNICATOR)
      continue;
    requireArgument(!found, "a communicator is given twice");
    found = &nonNull(given.value.communicator, "the communicator")->ranks;
  }
  return found;
}

ptoc_status ptoc_communicator_create(const ptoc_engine *engine, double timeout_seconds,
                                     ptoc_communicator **out_communicator) {
  return guarded([&] {
    *nonNull(out_communicator, "out_communicator") = nullptr;
    requireArgument(nonNull(engine, "engine")->struct_size >= sizeof(ptoc_engine),
                    "engine->struct_size is not set");
    requireArgument(engine->start && engine->wait && engine->release, "the engine lacks a function");
    requireArgument(engine->rank >= 0 && engine->rank < engine->world_size,
                    "engine->rank must be from 0 to below engine->world_size");
    const double timeout = checkedTimeout(timeout_seconds);
    *out_communicator = new ptoc_communicator{{std::make_unique<CallersEngine>(*engine), timeout}};
  });
}

ptoc_status ptoc_communicator_open_mpi(void *mpi_comm, double timeout_seconds,
                                       ptoc_communicator **out_communicator) {
  return guarded([&] {
    *nonNull(out_communicator, "out_communicator") = nullptr;
    const double timeout = checkedTimeout(timeout_seconds);
    *out_communicator = new ptoc_communicator{{ranks::createMpiEngine(mpi_comm), timeout}};
  });
}

ptoc_status ptoc_communicator_use_hccl(ptoc_communicator *communicator, void *hccl_comm) {
  return guarded([&] {
    ranks::Communicator &own = nonNull(communicator, "communicator")->ranks;
    requireArgument(!own.cards, "the communicator uses HCCL already");
    own.cards = ranks::createHcclEngine(own, hccl_comm);
  });
}

int32_t ptoc_communicator_rank(const ptoc_communicator *communicator) {
  return communicator ? communicator->ranks.rank() : 0;
}

int32_t ptoc_communicator_world_size(const ptoc_communicator *communicator) {
  return communicator ? communicator->ranks.size() : 1;
}

void ptoc_communicator_release(ptoc_communicator *communicator) { delete communicator; }
