// Open MPI, by its binary interface: a handle is a pointer, and a predefined one is the address of a
// variable. Pieces go from point to point, so that it is known which rank a transfer is waiting for.
#include "Runtime/Ranks/Engines.h"
#include "Runtime/Ranks/SystemLibrary.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

namespace ptoc::ranks {
namespace {

using namespace std::chrono_literals;
using Handle = void *;

/// Counts are `int`s.
constexpr size_t LongestMessage = size_t{1} << 30;
constexpr int ThreadSerialized = 2; // MPI_THREAD_SERIALIZED

struct Mpi {
  std::string describe(int status) const {
    std::array<char, 1024> text{};
    int length = 0;
    errorString(status, text.data(), &length);
    return std::string("MPI reports ") + text.data();
  }

  void check(int status) const {
    if (status != 0)
      throw Error(ErrorCode::DeviceUnavailable, describe(status));
  }

  bool says(const char *question) const {
    int answer = 0;
    library.function<int(int *)>(question)(&answer);
    return answer != 0;
  }

  int numberOf(const char *question, Handle communicator) const {
    int number = 0;
    check(library.function<int(Handle, int *)>(question)(communicator, &number));
    return number;
  }

  using Post = int(void *, int, Handle, int, int, Handle, Handle *);

  SystemLibrary library{"libmpi.so.40", "install Open MPI (Debian's openmpi-bin)"};
  Post *send = library.function<Post>("MPI_Isend"), *receive = library.function<Post>("MPI_Irecv");
  int (*test)(Handle *, int *, void *) = library.function<int(Handle *, int *, void *)>("MPI_Test");
  int (*cancel)(Handle *) = library.function<int(Handle *)>("MPI_Cancel");
  int (*errorString)(int, char *, int *) = library.function<int(int, char *, int *)>("MPI_Error_string");
  Handle byte = library.address("ompi_mpi_byte");
};

class MpiTransfer final : public Transfer {
public:
  MpiTransfer(const Mpi &mpi, Handle communicator, const Route &route) : mpi(mpi) {
    for (const auto &[post, pieces] :
         {std::pair(mpi.receive, &route.receives), std::pair(mpi.send, &route.sends)})
      for (int peer = 0; peer < std::ssize(*pieces); ++peer)
        for (Piece rest = (*pieces)[peer]; !rest.empty();) {
          const size_t bytes = std::min(rest.size(), LongestMessage);
          Handle request = nullptr;
          if (succeeded(post(rest.data(), static_cast<int>(bytes), mpi.byte, peer, 0, communicator, &request),
                        peer))
            requests.push_back({request, peer});
          rest = rest.subspan(bytes);
        }
  }

  ~MpiTransfer() override {
    for (Request &request : requests)
      mpi.cancel(&request.handle);
  }

  Progress wait(double seconds) override {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    // Open MPI moves data only while it is being asked. After one long wait, the peer is plainly busy.
    while (failed.failure.empty() && !poll() &&
           Clock::now() - start < std::chrono::duration<double>(seconds)) {
      if (hasWaited)
        std::this_thread::sleep_for(20us);
      else
        std::this_thread::yield();
    }
    hasWaited = true;
    if (!failed.failure.empty())
      return failed;
    Progress progress;
    for (const Request &request : requests)
      if (std::ranges::count(progress.pending, request.peer) == 0)
        progress.pending.push_back(request.peer);
    return progress;
  }

private:
  struct Request {
    Handle handle;
    int peer;
  };

  bool succeeded(int status, int peer) {
    if (status != 0)
      failed = {{peer}, mpi.describe(status)};
    return status == 0;
  }

  /// Whether all have finished.
  bool poll() {
    std::erase_if(requests, [this](Request request) {
      int isDone = 0;
      return !succeeded(mpi.test(&request.handle, &isDone, nullptr), request.peer) || isDone;
    });
    return requests.empty();
  }

  const Mpi &mpi;
  std::vector<Request> requests;
  Progress failed;
  bool hasWaited = false;
};

class MpiEngine final : public Engine {
public:
  /// It takes a copy of the communicator, so that its messages never meet the application's.
  MpiEngine(const Mpi &mpi, Handle original, bool ownsMpi)
      : Engine(mpi.numberOf("MPI_Comm_rank", original), mpi.numberOf("MPI_Comm_size", original)), mpi(mpi),
        ownsMpi(ownsMpi), freeCommunicator(mpi.library.function<int(Handle *)>("MPI_Comm_free")),
        finalise(mpi.library.function<int()>("MPI_Finalize")),
        isFinalised(mpi.library.function<int(int *)>("MPI_Finalized")) {
    mpi.check(mpi.library.function<int(Handle, Handle *)>("MPI_Comm_dup")(original, &communicator));
    mpi.check(mpi.library.function<int(Handle, Handle)>("MPI_Comm_set_errhandler")(
        communicator, mpi.library.address("ompi_mpi_errors_return")));
  }

  /// A process that ends without `MPI_Finalize` has `mpirun` end all the others.
  ~MpiEngine() override {
    int hasEnded = 0;
    isFinalised(&hasEnded);
    if (isAbandoned || hasEnded)
      return;
    freeCommunicator(&communicator);
    if (ownsMpi)
      finalise();
  }

  std::unique_ptr<Transfer> start(const Route &route) override {
    return std::make_unique<MpiTransfer>(mpi, communicator, route);
  }
  void abandon() override { isAbandoned = true; }

private:
  const Mpi mpi;
  const bool ownsMpi;
  int (*const freeCommunicator)(Handle *), (*const finalise)(), (*const isFinalised)(int *);
  Handle communicator = nullptr;
  bool isAbandoned = false;
};

} // namespace

std::unique_ptr<Engine> createMpiEngine(void *communicator) {
  const Mpi mpi;
  if (mpi.says("MPI_Finalized"))
    throw Error({.code = ErrorCode::DeviceUnavailable,
                 .message = "MPI has been finalised, and cannot start again",
                 .fix = "keep the first communicator for as long as any is needed"});
  const bool ownsMpi = !mpi.says("MPI_Initialized");
  int provided = 0;
  if (ownsMpi)
    mpi.check(mpi.library.function<int(int *, char ***, int, int *)>("MPI_Init_thread")(
        nullptr, nullptr, ThreadSerialized, &provided));
  return std::make_unique<MpiEngine>(
      mpi, communicator ? communicator : mpi.library.address("ompi_mpi_comm_world"), ownsMpi);
}

} // namespace ptoc::ranks
