// Changes whole words and lines. Changed bytes alone seldom get past a parser.
#include "Fuzzer.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

namespace {

using Pieces = std::vector<std::string_view>;

constexpr std::array Numbers = {"0",
                                "1",
                                "2",
                                "3",
                                "7",
                                "8",
                                "16",
                                "33",
                                "256",
                                "4097",
                                "65536",
                                "-1",
                                "-2",
                                "0.0",
                                "1e38",
                                "inf",
                                "2147483647",
                                "2147483648",
                                "4294967296",
                                "4611686018427387904",
                                "nan",
                                "9223372036854775807",
                                "-9223372036854775807"};

bool isInWord(unsigned char c) { return std::isalnum(c) || c == '_'; }
bool isNumber(std::string_view word) { return std::isdigit(static_cast<unsigned char>(word.front())); }

Pieces wordsOf(std::string_view text) {
  Pieces words;
  for (auto end = text.begin(); end != text.end();) {
    const auto begin = std::find_if(end, text.end(), isInWord);
    end = std::find_if_not(begin, text.end(), isInWord);
    if (begin != end)
      words.emplace_back(begin, end);
  }
  return words;
}

/// Each with its line break.
Pieces linesOf(std::string_view text) {
  Pieces lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size()))
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  return lines;
}

class Mutator {
public:
  Mutator(std::string_view text, unsigned seed) : text(text), random(seed) {}

  /// The text with one change, which may take a word or a line from `donor`.
  std::string mutated(std::string_view donor) {
    const Pieces words = wordsOf(text), spareWords = wordsOf(donor);
    if (words.empty() || spareWords.empty())
      return std::string(donor);
    switch (random() % 8) {
    case 0: return replaced(pick(linesOf(text)), "");
    case 1: return replaced(pick(linesOf(text)).substr(0, 0), pick(linesOf(donor)));
    case 2: return replaced(pick(words), pick(spareWords));
    case 3:
    case 4: return replaced(pickWhere(words, isNumber), pick(Numbers));
    default: {
      const std::string_view old = pick(words);
      const auto fits = [&](std::string_view word) {
        return word != old && isNumber(word) == isNumber(old) && before(word, donor) == before(old, text) &&
               after(word, donor) == after(old, text);
      };
      return replaced(old, pickWhere(spareWords, fits));
    }
    }
  }

private:
  static char before(std::string_view word, std::string_view whole) {
    return word.begin() == whole.begin() ? '\n' : word.begin()[-1];
  }
  static char after(std::string_view word, std::string_view whole) {
    return word.end() == whole.end() ? '\n' : *word.end();
  }

  std::string_view pick(const auto &pieces) { return pieces[random() % pieces.size()]; }

  /// Any piece, if none is `wanted`.
  std::string_view pickWhere(const Pieces &pieces, auto wanted) {
    Pieces kept;
    std::ranges::copy_if(pieces, std::back_inserter(kept), wanted);
    return pick(kept.empty() ? pieces : kept);
  }

  std::string replaced(std::string_view piece, std::string_view replacement) const {
    return std::string(text).replace(piece.data() - text.data(), piece.size(), replacement);
  }

  std::string_view text;
  std::mt19937 random;
};

size_t store(const std::string &text, uint8_t *data, size_t capacity) {
  return text.copy(reinterpret_cast<char *>(data), capacity);
}

} // namespace

using ptoc::fuzz::asText;

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  if (seed % 4 == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  return store(Mutator(asText(data, size), seed).mutated(asText(data, size)), data, capacity);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                            size_t donorSize, uint8_t *out, size_t capacity, unsigned seed) {
  return store(Mutator(asText(data, size), seed).mutated(asText(donor, donorSize)), out, capacity);
}
