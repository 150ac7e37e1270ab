#include "Target/Host/Lower/Steps.h"

namespace ptoc::host {
namespace {

/// The first way keeps the plain names.
std::string forWay(llvm::StringRef pattern, int64_t way) {
  return llvm::join(llvm::split(pattern, Steps::Way), way == 0 ? "" : text("_{0}", way));
}

} // namespace

void Steps::add(std::string statement, int64_t interval) {
  steps.push_back({std::move(statement), interval});
}

void Steps::addFunction(llvm::StringRef function, const std::string &result, const std::string &operand) {
  steps.push_back(
      {text("const vf {0} = {1}_f({2});", result, function, operand), 1, function.str(), result, operand});
}

Code Steps::spelled(int64_t ways) const {
  Code code;
  for (int64_t way = 1; way < ways; ++way)
    code.line("const i64 c_{0} = c + {0} * LANES;", way);
  for (const Step &step : steps) {
    if (step.function.empty() || ways == 1) {
      for (int64_t way = 0; way < ways; way += step.interval)
        code.line("{0}", forWay(step.statement, way));
      continue;
    }
    const std::string all = forWay(step.result, 0) + "_ways";
    std::vector<std::string> operands(ways), results(ways);
    for (int64_t way = 0; way < ways; ++way) {
      operands[way] = forWay(step.operand, way);
      results[way] = text("{0} = {1}[{2}]", forWay(step.result, way), all, way);
    }
    code.line("vf {0}[] = {1};", all, "{" + llvm::join(operands, ", ") + "}");
    code.line("{0}_ways({1}, {2});", step.function, all, ways);
    code.line("const vf {0};", llvm::join(results, ", "));
  }
  return code;
}

} // namespace ptoc::host
