#include "IR/OpTable.h"

namespace ptoc {
namespace {
using namespace trait;
constexpr unsigned Many = ~0U;
constexpr OpInfo Table[] = {
#define PTOC_OP(Kind, spelling, least, most, traits, rule, fields) {spelling, least, most, traits},
#include "IR/Ops.def"
};
} // namespace

const OpInfo &infoOf(OpKind kind) { return Table[static_cast<int>(kind)]; }

std::optional<OpKind> parseOpKind(llvm::StringRef spelling) {
  for (OpKind kind : AllOpKinds)
    if (infoOf(kind).spelling == spelling)
      return kind;
  return std::nullopt;
}

} // namespace ptoc
