// Whatever the instruction table accepts must do on PTO-ISA's device headers what the table says. These need
// PTO_ISA_ROOT. They take a sample of the cases: one in PTOC_SWEEP_EVERY.
#include "SweepCases.h"
#include "Target/Ascend/Build/BuildLibrary.h"
#include "Target/Ascend/Emulator/Emulator.h"
#include "Target/Ascend/Simulator/Simulator.h"

#include <catch2/catch.hpp>
#include <cstring>

using namespace ptoc;
using namespace ptoc::isa;

namespace {

using Bytes = std::vector<std::byte>;

/// Calls `check` with some cases at a time, and their code as built for vendor-emu.
void forEachModule(TargetKind target, int usualShare, auto check) {
  constexpr size_t CasesPerModule = 400;
  if (!std::getenv("PTO_ISA_ROOT")) {
    WARN("skipped: PTO_ISA_ROOT does not name PTO-ISA's headers");
    return;
  }
  const char *every = std::getenv("PTOC_SWEEP_EVERY");
  const std::vector<SweepCase> cases = sweepCases(target, every ? std::stoi(every) : usualShare);
  REQUIRE(!cases.empty());
  for (size_t first = 0; first < cases.size(); first += CasesPerModule) {
    const auto some = std::span(cases).subspan(first, std::min(CasesPerModule, cases.size() - first));
    Program program{.target = target};
    for (const SweepCase &test : some) {
      program.tasks.push_back({test.block.name, {static_cast<uint32_t>(program.blocks.size())}});
      program.blocks.push_back(test.block);
    }
    DeviceCode code;
    CHECK_NOTHROW(code = builtFor(encode(program), DeviceKind::VendorEmu, ""));
    check(some, code);
  }
}

Bytes outputOf(Device &device, uint32_t block, Bytes input) {
  Bytes output = input;
  const std::array buffers = {input.data(), output.data()};
  const std::array sizes = {std::ssize(input), std::ssize(output)};
  const Dispatch dispatch{block, 1, buffers, sizes, {}};
  const Wave wave(&dispatch, 1);
  // The built-in simulator would refuse to store what the instruction clobbers.
  device.beginLaunch({.threads = 1, .seed = 3, .checkHazards = false});
  device.runBatch({&wave, 1});
  return output;
}

void copyRegion(const Region &region, Bytes &to, const Bytes &from) {
  for (int64_t line = 0, at = region.start; line < region.lines; ++line, at += region.pitch)
    std::memcpy(&to[at], &from[at], region.lineBytes);
}

/// Empty if the two agree wherever the table has a say.
std::string differenceIn(const SweepCase &test, Device &emulator, Device &simulator, uint32_t block) {
  const Bytes input = test.input(), simulated = outputOf(simulator, block, input);
  Bytes emulated, wanted = simulated;
  if (const Diagnostic failure = diagnosticOf([&] { emulated = outputOf(emulator, block, input); });
      !failure.message.empty())
    return failure.message;
  for (const Region &region : test.clobbered)
    copyRegion(region, wanted, emulated);
  if (test.result)
    copyRegion(*test.result, wanted, simulated);
  if (std::memcmp(emulated.data(), wanted.data(), wanted.size()) == 0)
    return {};
  return "byte " + std::to_string(std::ranges::mismatch(emulated, wanted).in1 - emulated.begin()) +
         " differs";
}

} // namespace

TEST_CASE("the device headers of a2a3 agree with the table at the limits of their fields") {
  forEachModule(TargetKind::A2A3, 40, [](std::span<const SweepCase> cases, const DeviceCode &code) {
    REQUIRE(code.library);
    const std::unique_ptr<Device> emulator = createEmulator(code, *code.library),
                                  simulator = createSimulator(code);
    for (uint32_t block = 0; block < cases.size(); ++block) {
      const std::string difference = differenceIn(cases[block], *emulator, *simulator, block);
      INFO(cases[block].name);
      CHECK(difference == "");
    }
  });
}

TEST_CASE("the device headers of a5 take what the table accepts") {
  forEachModule(TargetKind::A5, 80, [](std::span<const SweepCase> cases, const DeviceCode &code) {
    CHECK(code.blocks.size() == cases.size());
  });
}
