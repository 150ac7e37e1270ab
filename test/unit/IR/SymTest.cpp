#include "IR/Sym.h"
#include "Support/SizeLimit.h"

#include <catch2/catch.hpp>

#include <functional>
#include <map>
#include <random>

using namespace ptoc;

namespace {

using Values = std::map<const SymNode *, int64_t>;

/// An expression, and its meaning worked out with no simplification.
struct Sample {
  Sym built;
  std::function<int64_t(const Values &)> meaning;
  std::string text = built.str(); ///< Before simplification.
};

class Generator {
public:
  explicit Generator(unsigned seed) : random(seed) {}

  Sample expression(int depth) {
    if (depth == 0 || between(0, 5) == 0)
      return between(0, 2) == 0 ? constant(between(-4, 17)) : variable();
    using enum ScalarOp;
    constexpr ScalarOp Ops[] = {Add, Add, Sub, Sub,  Mul,   FloorDiv, Mod, Min,
                                Min, Max, Max, Less, Equal, And,      Xor};
    const ScalarOp op = Ops[between(0, std::ssize(Ops) - 1)];
    const Sample a = expression(depth - 1);
    const bool scales = (op == Mul || op == FloorDiv || op == Mod) && between(0, 2) > 0;
    const Sample b = scales ? constant(between(-2, 8)) : expression(depth - 1);
    return {apply(op, a.built, b.built),
            [=](const Values &values) { return applyScalar(op, a.meaning(values), b.meaning(values)); }};
  }

  /// Values that keep the variables' facts.
  Values values() {
    const int64_t sizeValue = between(1, 40), widthValue = between(1, 6);
    return {{size.identity(), sizeValue},
            {width.identity(), widthValue},
            {any.identity(), between(-30, 30)},
            {index.identity(), 4 * between(0, (sizeValue - 1) / 4)},
            {flat.identity(), between(0, sizeValue * widthValue - 1)}};
  }

private:
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }
  static Sample constant(int64_t value) {
    return {value, [=](const Values &) { return value; }};
  }
  Sample variable() {
    const Sym chosen = std::array{size, width, any, index, flat}[between(0, 4)];
    return {chosen, [=](const Values &values) { return values.at(chosen.identity()); }};
  }

  std::mt19937 random;
  SymContext context;
  Sym size = context.variable("size", {{0, INT64_MAX}});
  Sym width = context.variable("width", {{0, 6}});
  Sym any = context.variable("any", {});
  Sym index = context.variable("index", loopFacts(0, size, 4));
  Sym flat = context.variable("flat", loopFacts(0, size *width, 1));
};

} // namespace

TEST_CASE("random expressions keep their values and their facts") {
  Generator generator(1);
  for (int round = 0; round < 20000; ++round) {
    const Sample sample = generator.expression(4);
    const Sym built = sample.built;
    const bool nonNegative = provablyNonNegative(built);
    for (int trial = 0; trial < 8; ++trial) {
      const Values values = generator.values();
      const int64_t wanted = sample.meaning(values);
      const int64_t got = evaluate(built, [&](Sym variable) { return values.at(variable.identity()); });
      const bool factsHold = built.range().low <= wanted && wanted <= built.range().high &&
                             floorMod(wanted, built.divisor()) == 0 && (!nonNegative || wanted >= 0);
      if (got != wanted || !factsHold)
        FAIL("round " << round << ": " << built.str() << " is " << got << ", and should be " << wanted);
    }
  }
  SUCCEED();
}

TEST_CASE("arithmetic that wraps keeps its values and its facts") {
  constexpr int64_t Hash = 6364136223846793005, Half = int64_t{1} << 62;
  constexpr int64_t Extremes[] = {
      INT64_MIN, INT64_MIN + 1, -Hash, -Half,         -3,       -1, 0, 1, 2, 5, 16,
      1 << 24,   Half,          Hash,  INT64_MAX - 1, INT64_MAX};
  using enum ScalarOp;
  constexpr ScalarOp Ops[] = {Add, Add, Sub, Sub, Mul, Mul, FloorDiv, Mod, Min, Max, Less, Equal, And};
  std::mt19937 random(2);
  const auto pick = [&](const auto &choices) { return choices[random() % std::size(choices)]; };
  SymContext context;
  const Sym size = context.variable("size", {.range = {.low = 0}, .limits = {.high = LargestSize}});
  const Sym any = context.variable("any", {}), index = context.variable("index", loopFacts(0, any, 4));

  bool inLoop = false;
  const std::function<Sample(int)> expression = [&](int depth) -> Sample {
    if (depth == 0 || random() % 5 == 0) {
      const Sym leaf = random() % 2 ? Sym(pick(Extremes)) : pick(std::array{size, any, inLoop ? index : any});
      return {leaf, [=](const Values &values) {
                return leaf.isConstant() ? leaf.constantWord() : values.at(leaf.identity());
              }};
    }
    const ScalarOp op = pick(Ops);
    const Sample a = expression(depth - 1), b = expression(depth - 1);
    const Sym built =
        op <= Mul ? wrapped(apply(op, unwrapped(a.built), unwrapped(b.built))) : apply(op, a.built, b.built);
    return {built,
            [=](const Values &values) { return applyScalar(op, a.meaning(values), b.meaning(values)); },
            std::string(nameOf(op)) + "(" + a.text + ", " + b.text + ")"};
  };
  for (int round = 0; round < 20000; ++round) {
    inLoop = round % 2;
    const auto [built, meaning, text] = expression(3);
    for (int trial = 0; trial < 8; ++trial) {
      const int64_t stop = pick(Extremes);
      const Values values = {
          {size.identity(), pick(std::array<int64_t, 4>{0, 1, 77, LargestSize})},
          {any.identity(), stop},
          {index.identity(), std::min(stop / 8, pick(std::array<int64_t, 3>{0, 3, MostTrips})) * 4}};
      // The index exists only if its loop has a trip.
      if (stop <= 0 && inLoop)
        continue;
      const int64_t wanted = meaning(values);
      const int64_t got = evaluate(built, [&](Sym variable) { return values.at(variable.identity()); });
      const bool factsHold = built.limits().low <= wanted && wanted <= built.limits().high &&
                             floorMod(wanted, built.divisor()) == 0 &&
                             (wanted >= 0 || !provablyNonNegative(built));
      if (got != wanted || !factsHold)
        FAIL(text << " became " << built.str() << ", which" << " is " << got << ", and should be " << wanted);
    }
  }
  SUCCEED();
}

TEST_CASE("arithmetic on sizes and indices does not wrap") {
  SymContext context;
  const Facts ofSize{.range = {.low = 0}, .limits = {.high = LargestSize}};
  const Sym batch = context.variable("batch", ofSize), length = context.variable("length", ofSize);
  const Sym b = context.variable("b", loopFacts(0, batch, 1));
  CHECK(wrapped(b * 4096 + length) == b * 4096 + length);
  CHECK(wrapped(b * length).isWrapped());
  limitProducts(b * length, Syms{batch, length, 64});
  CHECK(wrapped(b * length + 64) == b * length + 64);

  const Sym n = context.variable("n", {}), i = context.variable("i", loopFacts(0, n, 16));
  CHECK(wrapped(min(wrapped(i + 16), n) - i).range().high == 16);
  CHECK(wrapped(wrapped(n + 4) - n) == 4);
  CHECK_FALSE(lessThan(n, wrapped(n + 4)).isConstant());
}

TEST_CASE("loop facts simplify the extents of tiles") {
  SymContext context;
  const Sym n = context.variable("n", {{0, INT64_MAX}});
  const Sym t = context.variable("t", loopFacts(0, n, 16));
  CHECK(max(0, min(16, n - t)) == min(16, n - t));
  CHECK(min(min(16, n - t), n - t) == min(16, n - t));
  CHECK(floorMod(t, 8) == 0);

  const Sym page = context.variable("page", loopFacts(0, ceilDiv(n, 128), 1));
  CHECK(provablyPositive(n - page * 128));
  CHECK_FALSE(provablyPositive(n - page * 129));

  const Sym whole = context.variable("whole", loopFacts(0, 512, 64));
  CHECK(min(64, 512 - whole) == 64);
}

TEST_CASE("equal clamps look alike") {
  SymContext context;
  const Sym x = context.variable("x", {});
  CHECK(min(64, max(0, x)) == max(0, min(x, 64)));
  CHECK(min(max(0, min(x, 64)), max(0, min(x, 32))) == max(0, min(x, 32)));
}

TEST_CASE("dynamic factors cancel") {
  SymContext context;
  const Sym t = context.variable("t", {{0, INT64_MAX}}), u = context.variable("u", {{0, INT64_MAX}});
  CHECK(divideExactly(t * 160, t * 8) == Sym(20));
  CHECK(divideExactly((t + 1) * u * 6, (t + 1) * 2) == u * 3);
  CHECK_FALSE(divideExactly(t * 7, t * 2));
  CHECK_FALSE(divideExactly(t, u));
}

TEST_CASE("a deep expression that shares its parts stays cheap") {
  SymContext context;
  const Sym x = context.variable("x", {});
  Sym tower = x;
  for (int level = 0; level < 200; ++level)
    tower = apply(ScalarOp::Xor, tower, apply(ScalarOp::Or, tower, 1));
  CHECK(mentions(tower, x));
  CHECK(substitute(tower, [&](Sym atom) { return atom == x ? std::optional<Sym>(6) : std::nullopt; }) ==
        evaluate(tower, [](Sym) { return 6; }));
}
