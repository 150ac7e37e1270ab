#include "Runtime/Ranks/Communicator.h"

#include "Runtime/Device/StopCheck.h"
#include "Runtime/Module/CurrentDiagnostic.h"
#include "Runtime/Module/Printing.h"
#include "Runtime/Ranks/Blame.h"
#include "Runtime/Ranks/Portions.h"
#include "Support/KernelVersions.h"
#include "Support/Ranks.h"

#include <algorithm>
#include <chrono>
#include <sstream>
#include <utility>

namespace ptoc::ranks {
namespace {

constexpr double SecondsBetweenLooks = 0.05;
/// How long a rank that was told to stop still waits, so that it can name those that do not answer.
constexpr double SecondsAfterStop = 0.2;
/// After a round every rank is listening, so the reasons for an error come at once or never.
constexpr double MostSecondsForReasons = 5;

constexpr uint64_t Failed = 0;

} // namespace

Collective endOfKernel(std::string_view name) {
  return {"the end of '" + std::string(declaredNameOf(name)) + "'"};
}

Diagnostic Communicator::Place::describe() const {
  const auto textOf = [this](size_t i) { return std::to_string(arguments[i]); };
  return {ErrorCode::RankLost, fillHoles(collective.message, arguments.size(), textOf), collective.where,
          collective.notes};
}

/// FNV-1a. File names are left out, as ranks may have compiled the source at different paths.
uint64_t Communicator::Place::fingerprint() const {
  uint64_t hash = 0xCBF29CE484222325;
  const auto add = [&](uint64_t word) {
    for (int shift = 0; shift < 64; shift += 8)
      hash = (hash ^ (word >> shift & 0xFF)) * 0x100000001B3;
  };
  const auto addPoint = [&](const SourcePoint &where) { add(uint64_t{where.line} << 32 | where.column); };
  std::ranges::for_each(collective.message, add);
  std::ranges::for_each(arguments, add);
  addPoint(collective.where);
  for (const Note &note : collective.notes)
    addPoint(note.where);
  return hash | 1;
}

Communicator::Communicator(std::unique_ptr<Engine> given, double timeoutSeconds)
    : engine(std::move(given)), timeoutSeconds(timeoutSeconds) {
  if (size() > MostRanks)
    throw Error(ErrorCode::LimitExceeded, "there are " + std::to_string(size()) +
                                              " ranks, but the limit is " + std::to_string(MostRanks));
}

int64_t Communicator::meet(const Collective &place, int64_t clock) {
  holdRound({place}, [](int) { return 0; }, clock);
  return std::ranges::max(heard, {}, &Header::clock).clock;
}

std::vector<std::string> Communicator::gather(const std::string &text, const Collective &place) {
  holdRound({place}, [&](int) { return std::ssize(text); });
  return swapTexts(text, {place}, timeoutSeconds);
}

Communicator::Agreement Communicator::agree(const ExchangeCall &call, int64_t clock) {
  Agreement agreement{{portionsOf(call, size())}};
  const Place place{*call.collective, call.arguments};
  latest = call.collective->where;
  holdRound(place, [&](int peer) { return std::ssize(agreement.route.sends[peer]); }, clock);
  Piece room = call.target.first(call.size * call.elementSize);
  for (const Header &header : heard) {
    if (header.bytes < 0 || header.bytes > std::ssize(room))
      giveUp(misfitOf(call, "is sent more than it has room for"));
    agreement.route.receives.push_back(room.first(header.bytes));
    room = room.subspan(header.bytes);
    agreement.latestClock = std::max(agreement.latestClock, header.clock);
  }
  if (!room.empty())
    giveUp(misfitOf(call, "is sent less than it expects"));
  return agreement;
}

std::unique_ptr<Transfer> Communicator::start(Route route) {
  const Piece from = std::exchange(route.sends[rank()], {}), to = std::exchange(route.receives[rank()], {});
  std::unique_ptr<Transfer> transfer = size() > 1 ? engine->start(route) : nullptr;
  if (from.data() != to.data())
    std::ranges::copy(from, to.begin());
  return transfer;
}

void Communicator::await(Transfer &transfer, const Collective &place, std::span<const int64_t> arguments) {
  await(transfer, {place, arguments}, timeoutSeconds);
}

void Communicator::exchange(const ExchangeCall &call) {
  if (const std::unique_ptr<Transfer> transfer = start(agree(call).route))
    await(*transfer, *call.collective, call.arguments);
}

void Communicator::giveUp(Diagnostic why) {
  if (size() == 1)
    throw Error(std::move(why));
  if (!isBroken())
    breakage = why.message;
  engine->abandon();
  throw SharedError(std::move(why));
}

void Communicator::holdRound(const Place &place, const std::function<int64_t(int)> &bytesFor, int64_t clock) {
  requireIntact();
  const uint64_t fingerprint = size() > 1 ? place.fingerprint() : 1;
  said.resize(size());
  for (int peer = 0; peer < size(); ++peer)
    said[peer] = {fingerprint, bytesFor(peer), clock};
  swapHeaders(place, timeoutSeconds);
  if (std::ranges::count(heard, fingerprint, &Header::fingerprint) != size())
    settle(place.describe());
}

void Communicator::swapHeaders(const Place &place, double seconds) {
  heard.resize(size());
  Route route;
  for (int peer = 0; peer < size(); ++peer) {
    route.sends.emplace_back(std::as_writable_bytes(std::span(&said[peer], 1)));
    route.receives.emplace_back(std::as_writable_bytes(std::span(&heard[peer], 1)));
  }
  if (const std::unique_ptr<Transfer> transfer = start(std::move(route)))
    await(*transfer, place, seconds);
}

std::vector<std::string> Communicator::swapTexts(const std::string &text, const Place &place,
                                                 double seconds) {
  texts.assign(size(), {});
  texts[rank()] = text;
  Route route;
  for (int peer = 0; peer < size(); ++peer) {
    texts[peer].resize(heard[peer].bytes);
    route.sends.emplace_back(std::as_writable_bytes(std::span(texts[rank()])));
    route.receives.emplace_back(std::as_writable_bytes(std::span(texts[peer])));
  }
  if (const std::unique_ptr<Transfer> transfer = start(std::move(route)))
    await(*transfer, place, seconds);
  return std::move(texts);
}

void Communicator::settle(const Diagnostic &ownAccount) {
  std::vector<uint64_t> fingerprints;
  std::vector<int> failed;
  for (int peer = 0; peer < size(); ++peer) {
    fingerprints.push_back(heard[peer].fingerprint);
    if (fingerprints.back() == Failed)
      failed.push_back(peer);
  }
  const Collective reasons{failed.empty() ? "the report of a disagreement"
                                          : "the report of a failure on " + nameRanks(failed),
                           ownAccount.where, ownAccount.notes};
  const std::string text = pack(ownAccount);
  const double seconds = std::min(timeoutSeconds, MostSecondsForReasons);
  std::ranges::fill(said, Header{Failed, std::ssize(text), 0});
  swapHeaders({reasons}, seconds);
  std::vector<Diagnostic> accounts;
  std::ranges::transform(swapTexts(text, {reasons}, seconds), std::back_inserter(accounts), unpack);
  throw SharedError(failed.empty() ? blameDisagreement(accounts, fingerprints)
                                   : blameFailure(accounts, failed));
}

void Communicator::shareFailure(const Collective &end) {
  try {
    throw;
  } catch (const SharedError &) {
    throw;
  } catch (...) {
    if (size() == 1)
      throw;
    announce(runtime::currentDiagnostic(), end);
  }
}

void Communicator::announce(const Diagnostic &failure, const Collective &end) {
  const bool wasStopped = stop && stop->isRequested();
  try {
    requireIntact();
    said.assign(size(), {Failed, 0, 0});
    swapHeaders({end}, timeoutSeconds);
    settle(failure);
  } catch (const SharedError &error) {
    if (!isBroken() || wasStopped)
      throw;
    Diagnostic own = failure;
    own.message = "on rank " + std::to_string(rank()) + ": " + own.message;
    own.notes.push_back({{}, "the other ranks could not be told: " + error.diagnostic().message});
    throw SharedError(std::move(own));
  }
}

void Communicator::await(Transfer &transfer, const Place &place, double seconds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (bool isStopped = false;;) {
    Progress progress = transfer.wait(std::min(seconds, SecondsBetweenLooks));
    if (progress.pending.empty() && progress.failure.empty())
      return;
    const double waited = std::chrono::duration<double>(Clock::now() - start).count();
    if (!isStopped && stop && stop->isRequested()) {
      isStopped = true;
      seconds = waited + SecondsAfterStop;
    }
    if (progress.failure.empty() && waited < seconds)
      continue;
    std::ranges::sort(progress.pending);
    const std::string others = progress.pending.empty() ? "the other ranks" : nameRanks(progress.pending);
    Diagnostic lost = place.describe();
    if (!lost.where.line && latest.line) {
      lost.where = latest;
      lost.message += ", after this collective";
    }
    std::ostringstream message;
    message << "rank " << rank();
    if (!progress.failure.empty()) {
      message << " lost " << others << " at " << lost.message << ": " << progress.failure;
    } else if (isStopped) {
      message << " was stopped while it waited for " << others << " at " << lost.message;
    } else {
      message << " waited " << seconds << " s for " << others << " at " << lost.message;
      lost.fix = "if a rank may be that late, raise the time-out";
    }
    lost.message = message.str();
    giveUp(std::move(lost));
  }
}

void Communicator::requireIntact() const {
  if (isBroken())
    throw SharedError(ErrorCode::RankLost, "the communicator cannot be used any more: " + breakage);
}

} // namespace ptoc::ranks
