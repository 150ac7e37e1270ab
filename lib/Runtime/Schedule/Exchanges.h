#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Device/Links.h"
#include "Runtime/Ranks/Communicator.h"

#include <list>

namespace ptoc::runtime {

/// The exchanges of a launch that are on their way. A buffer is known by its address, which no other can
/// have until they are finished.
class Exchanges {
public:
  explicit Exchanges(Device &device) : device(device) {}

  /// `communicator` is null for the only rank.
  void beginLaunch(ranks::Communicator *communicator, Recorder *recorder);
  int rankCount() const { return ranks->size(); }

  /// No call that is pending touches its buffers. `target` numbers that buffer in the control program.
  void start(const ExchangeCall &call, uint32_t target);
  bool empty() const { return flights.empty(); }
  /// Whether that access to the buffer must wait.
  bool blocks(const std::byte *buffer, bool isWrite) const;
  void finishOldest();
  /// The last round of a kernel.
  void meetAtEnd(std::string_view kernel);
  /// After an error. What has been agreed on is carried out, as the other ranks count on it.
  void abandon() noexcept;

private:
  struct Flight {
    const Collective *collective;
    std::vector<int64_t> arguments;
    const std::byte *source;
    ranks::Piece received;
    int64_t bytesSent = 0;
    Links::Interval time = {};
    std::vector<std::byte> sentFromHost = {},
                           receivedOnHost = {}; ///< For a card that the engine cannot reach.
    std::unique_ptr<ranks::Transfer> transfer = {};
  };

  void startOnCard(const ExchangeCall &call, DeviceMemory &memory);
  void startInHostMemory(const ExchangeCall &call, Flight &flight, bool movesData);

  Device &device;
  ranks::Communicator alone, *ranks = &alone;
  Recorder *recorder = nullptr;
  std::list<Flight> flights;
};

} // namespace ptoc::runtime
