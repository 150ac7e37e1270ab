#include "IR/Text.h"
#include "Interpreter/Interpreter.h"

#include <catch2/catch.hpp>

using namespace ptoc;

namespace {

using Numbers = std::vector<int32_t>;

/// What `body` leaves in the buffer `%y`, which starts as 1 to 6.
Numbers afterRunning(const std::string &body) {
  const auto program =
      parseGraph("test", "graph stage=tensor\nkernel @k(inout %y: gm i32[6]) {\n" + body + "\n}");
  Numbers y = {1, 2, 3, 4, 5, 6};
  interpret(*program->kernels.front(), {{.memory = std::as_writable_bytes(std::span(y))}});
  return y;
}

} // namespace

TEST_CASE("a write that overlaps its source moves the old elements") {
  CHECK(afterRunning(R"(
    %0 = read %y : i32[6]
    %1 = reshape %0 : i32[2, 3]
    %2 = permute %1 order=[1, 0] : i32[3, 2]
    %3 = view %2 offset=[0, 0] : i32[3, 1]
    %4 = reshape %3 : i32[3]
    write %4, %y offset=[1] extent=[3])") == Numbers{1, 1, 2, 3, 5, 6});
}

TEST_CASE("a snapshot from before a loop outlives the writes of every trip") {
  CHECK(afterRunning(R"(
    %0 = read %y : i32[6]
    for $i start=0 stop=6 step=1 {
      %1 = view %0 offset=[5 - $i] : i32[1]
      write %1, %y offset=[$i] extent=[1]
    })") == Numbers{6, 5, 4, 3, 2, 1});
}

TEST_CASE("a snapshot inside a loop sees the earlier trips") {
  CHECK(afterRunning(R"(
    for $i start=1 stop=6 step=1 {
      %0 = read %y : i32[6]
      %1 = view %0 offset=[$i - 1] : i32[1]
      %2 = view %0 offset=[$i] : i32[1]
      %3 = add %1, %2 : i32[1]
      write %3, %y offset=[$i] extent=[1]
    })") == Numbers{1, 3, 6, 10, 15, 21});
}

TEST_CASE("only the valid region takes memory") {
  CHECK(afterRunning(R"(
    %0 = read %y : i32[6]
    %1 = view %0 offset=[4] : i32[1000000000000000] valid[2]
    %2 = mul %1, %1 : i32[1000000000000000] valid[2]
    write %2, %y offset=[0] extent=[2])") == Numbers{25, 36, 3, 4, 5, 6});
}
