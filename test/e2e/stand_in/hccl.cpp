// Stands in for CANN's libhccl, and aborts when it is misused. Ranks are processes, which pass files through
// the folder STAND_IN_LINKS. A transfer runs when its stream does, and the ranks must then agree on every
// length. STAND_IN_HCCL_STATUS makes each transfer of the process fail.
#include <cassert>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" {
int aclrtGetDevice(int32_t *device);
bool standInIsOnDevice(const void *start, size_t bytes);
int standInEnqueue(const char *call, void *stream, const std::function<void()> *step);
}

namespace {

using namespace std::chrono_literals;

constexpr size_t RootInfoBytes = 4108;
constexpr char RootInfoEnd = 'z';

struct Communicator {
  std::string prefix;
  uint32_t rank, size;
  int32_t device;
  int started = 0, finished = 0;

  std::string path(int transfer, uint32_t from, uint32_t to) const {
    return prefix + "-" + std::to_string(transfer) + "-" + std::to_string(from) + "-" + std::to_string(to);
  }

  void send(int transfer, uint32_t to, const std::string &bytes) const {
    const std::string name = path(transfer, rank, to);
    std::ofstream(name + ".part", std::ios::binary) << bytes;
    std::filesystem::rename(name + ".part", name);
  }

  std::string receive(int transfer, uint32_t from) const {
    const std::string name = path(transfer, from, rank);
    for (auto waited = 0ms; !std::filesystem::exists(name); waited += 1ms) {
      assert(waited < 60s && "a rank never came");
      std::this_thread::sleep_for(1ms);
    }
    std::ifstream file(name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
};

int32_t currentDevice() {
  int32_t device = -1;
  aclrtGetDevice(&device);
  return device;
}

struct Piece {
  char *start;
  size_t bytes;

  bool overlaps(const Piece &other) const {
    return bytes && other.bytes && start < other.start + other.bytes && other.start < start + bytes;
  }
};

std::vector<Piece> piecesOf(void *buffer, const uint64_t *counts, const uint64_t *displacements,
                            uint32_t size) {
  assert(buffer);
  std::vector<Piece> pieces;
  for (uint32_t rank = 0; rank < size; ++rank) {
    pieces.push_back({static_cast<char *>(buffer) + displacements[rank], counts[rank]});
    assert(counts[rank] == 0 || standInIsOnDevice(pieces.back().start, counts[rank]));
  }
  return pieces;
}

} // namespace

extern "C" {

int HcclGetRootInfo(char *info) {
  static int made = 0;
  currentDevice();
  const char *folder = std::getenv("STAND_IN_LINKS");
  assert(folder);
  const std::string prefix =
      std::string(folder) + "/" + std::to_string(getpid()) + "." + std::to_string(made++);
  std::memset(info, RootInfoEnd, RootInfoBytes);
  std::memcpy(info, prefix.c_str(), prefix.size() + 1);
  return 0;
}

int HcclCommInitRootInfo(uint32_t size, const char *info, uint32_t rank, Communicator **result) {
  assert(rank < size && info[RootInfoBytes - 1] == RootInfoEnd);
  const Communicator &own = *(*result = new Communicator{info, rank, size, currentDevice()});
  for (uint32_t peer = 0; peer < size; ++peer)
    own.send(0, peer, std::to_string(own.device));
  for (uint32_t peer = 0; peer < size; ++peer) {
    const bool sharesCard = own.receive(0, peer) == std::to_string(own.device);
    assert(sharesCard == (peer == rank));
  }
  return 0;
}

int HcclGetRankId(const Communicator *own, uint32_t *rank) {
  *rank = own->rank;
  return 0;
}

int HcclGetRankSize(const Communicator *own, uint32_t *size) {
  *size = own->size;
  return 0;
}

int HcclCommDestroy(Communicator *own) {
  assert(own->started == own->finished);
  delete own;
  return 0;
}

int HcclAlltoAllV(void *source, const uint64_t *sendCounts, const uint64_t *sendDisplacements, int sendType,
                  void *target, const uint64_t *receiveCounts, const uint64_t *receiveDisplacements,
                  int receiveType, Communicator *own, void *stream) {
  assert(stream && sendType == 0 && receiveType == 0 && own->device == currentDevice());
  if (const char *status = std::getenv("STAND_IN_HCCL_STATUS"))
    return std::stoi(status);
  const std::vector<Piece> sends = piecesOf(source, sendCounts, sendDisplacements, own->size),
                           receives = piecesOf(target, receiveCounts, receiveDisplacements, own->size);
  for (const Piece &written : receives)
    for (uint32_t peer = 0; peer < own->size; ++peer)
      assert(!written.overlaps(sends[peer]) &&
             (&written == &receives[peer] || !written.overlaps(receives[peer])));
  const std::function<void()> step = [=, number = ++own->started] {
    assert(number == own->finished + 1);
    for (uint32_t peer = 0; peer < own->size; ++peer)
      own->send(number, peer, {sends[peer].start, sends[peer].bytes});
    for (uint32_t peer = 0; peer < own->size; ++peer) {
      const std::string bytes = own->receive(number, peer);
      assert(bytes.size() == receives[peer].bytes);
      bytes.copy(receives[peer].start, bytes.size());
    }
    ++own->finished;
  };
  return standInEnqueue("HcclAlltoAllV", stream, &step);
}
}
