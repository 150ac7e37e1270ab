#include "Runtime/Ranks/Blame.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace ptoc::ranks {
namespace {

void write(std::ostream &out, const SourcePoint &where, const std::string &message) {
  out << std::quoted(where.file) << where.line << ' ' << where.column << std::quoted(where.lineText)
      << std::quoted(message);
}

bool read(std::istream &in, SourcePoint &where, std::string &message) {
  return !(in >> std::quoted(where.file) >> where.line >> where.column >> std::quoted(where.lineText) >>
           std::quoted(message))
              .fail();
}

} // namespace

std::string nameRanks(std::span<const int> ranks) {
  constexpr size_t MostNamed = 8;
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (size_t i = 0; i < std::min(ranks.size(), MostNamed); ++i)
    text += (i == 0 ? "" : i + 1 == ranks.size() ? " and " : ", ") + std::to_string(ranks[i]);
  return ranks.size() > MostNamed ? text + " and " + std::to_string(ranks.size() - MostNamed) + " more"
                                  : text;
}

std::string pack(const Diagnostic &diagnostic) {
  std::ostringstream out;
  out << std::quoted(codeOf(diagnostic.code)) << std::quoted(diagnostic.fix);
  write(out, diagnostic.where, diagnostic.message);
  for (const Note &note : diagnostic.notes)
    write(out, note.where, note.message);
  return out.str();
}

Diagnostic unpack(const std::string &text) {
  std::istringstream in(text);
  std::string code;
  Diagnostic diagnostic{};
  in >> std::quoted(code) >> std::quoted(diagnostic.fix);
  diagnostic.code = parseErrorCode(code).value_or(ErrorCode::RankLost);
  read(in, diagnostic.where, diagnostic.message);
  for (Note note; read(in, note.where, note.message);)
    diagnostic.notes.push_back(note);
  return diagnostic;
}

Diagnostic blameFailure(std::span<const Diagnostic> accounts, std::span<const int> failed) {
  Diagnostic first = accounts[failed.front()];
  std::vector<int> alike, others;
  for (int rank : failed)
    (pack(accounts[rank]) == pack(first) ? alike : others).push_back(rank);
  first.message =
      "on " + (alike.size() == accounts.size() ? "every rank" : nameRanks(alike)) + ": " + first.message;
  if (!others.empty())
    first.notes.push_back({accounts[others.front()].where, nameRanks(others) + " failed too; on " +
                                                               nameRanks({others.data(), 1}) + ": " +
                                                               accounts[others.front()].message});
  return first;
}

Diagnostic blameDisagreement(std::span<const Diagnostic> accounts, std::span<const uint64_t> fingerprints) {
  const auto ranksWith = [&](uint64_t fingerprint) {
    std::vector<int> ranks;
    for (int rank = 0; rank < std::ssize(fingerprints); ++rank)
      if (fingerprints[rank] == fingerprint)
        ranks.push_back(rank);
    return ranks;
  };
  const uint64_t usual = std::ranges::max(
      fingerprints, {}, [&](uint64_t each) { return std::ranges::count(fingerprints, each); });
  const std::vector<int> most = ranksWith(usual),
                         odd = ranksWith(*std::ranges::find_if(fingerprints,
                                                               [&](uint64_t each) { return each != usual; }));
  const Diagnostic &ofMost = accounts[most.front()], &ofOdd = accounts[odd.front()];
  // The end of a kernel has no line.
  Diagnostic diagnostic = ofOdd.where.line ? ofOdd : ofMost;
  diagnostic.code = ErrorCode::RanksDisagree;
  diagnostic.message = nameRanks(odd) + " came to " + ofOdd.message + ", but " + nameRanks(most) +
                       " came to " + ofMost.message;
  const auto placeOf = [](const Diagnostic &account) {
    return pack({ErrorCode::RanksDisagree, {}, account.where, account.notes});
  };
  if (ofOdd.where.line && ofMost.where.line && placeOf(ofOdd) != placeOf(ofMost)) {
    diagnostic.notes.push_back({ofMost.where, "this is where " + nameRanks(most) + " came to"});
    diagnostic.notes.insert(diagnostic.notes.end(), ofMost.notes.begin(), ofMost.notes.end());
  }
  if (pack(ofOdd) == pack(ofMost))
    diagnostic.notes.push_back({{}, "they are at different steps of it, or were not compiled alike"});
  return diagnostic;
}

} // namespace ptoc::ranks
