#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// What the JSON files of a dump hold. docs/graphs.md gives the meaning of each key, and Schema.h its member.
/// A magic id is a position in its function's list.
namespace ptoc::dump {

using Id = int64_t;
inline constexpr Id None = -1;
using Ids = std::vector<Id>;
using Interval = std::array<int64_t, 2>;

/// A number in JSON if it is an integer constant, else its text.
struct Scalar {
  std::string text;
  std::optional<int64_t> number;
};
using Scalars = std::vector<Scalar>;

struct Attribute {
  std::string name;
  bool isList = false;
  Scalars values;
};
/// One JSON object, in order of name.
struct Attributes {
  std::vector<Attribute> entries;
};

struct Line {
  std::string file;
  int64_t line = 0; ///< 0 if there is none.
  auto operator<=>(const Line &) const = default;
};
/// A line, and the calls through which it was inlined, innermost first.
struct Origin {
  Line at;
  std::vector<Line> inlinedAt;
  auto operator<=>(const Origin &) const = default;
};

inline constexpr const char *GlobalMemory = "MEM_DEVICE_DDR", *UnknownMemory = "MEM_UNKNOWN";

struct RawTensor {
  Id magic = None;
  std::string symbol, datatype, format, memory;
  Scalars shape;
  Id slot = None;
  int64_t copies = 1;
  std::optional<Interval> addresses, life;
  Origin origin;
};

enum class NodeType : uint8_t { Local, Incast, Outcast };

struct Tensor {
  Id magic = None, raw = None, slot = None, subgraph = None;
  NodeType nodeType = NodeType::Local;
  std::string symbol, datatype, asIs, toBe;
  Scalars shape, validShape, offset;
  std::optional<Interval> addresses, life;
  bool needsAllocation = false, isScratch = false;
  Ids earlier, carriedTo;
};

struct Tile {
  Scalars shape;
  std::optional<Scalar> grid;
  std::vector<int64_t> hint;
};

struct Loop {
  std::string index;
  Scalar begin, end, step;
};

struct Sync {
  std::string action, from, to;
  std::optional<Scalar> event;
  Ids setBy;
};

struct Footprint {
  Id raw = None;
  bool writes = false;
  Attributes region;
};

struct Invocation {
  Ids blocks, incasts, outcasts, buffers;
};

struct Operation {
  Id magic = None, subgraph = None, parent = None;
  int64_t region = 0;
  std::string opcode, role;
  Ids inputs, outputs;
  Scalars shape;
  std::optional<Scalars> fromOffset, toOffset;
  std::optional<Tile> tile;
  Attributes attributes;
  std::string variable, pipe, instruction;
  std::optional<Loop> loop;
  std::optional<Sync> sync;
  std::optional<std::string> calleeHash;
  std::optional<Invocation> invocation;
  std::vector<Footprint> footprints;
  std::string label;
  Origin origin;
};

/// The values of `Operation::role`.
namespace role {
inline constexpr const char *Compute = "compute", *Call = "call", *Box = "box", *Control = "control",
                            *Sync = "sync", *Storage = "storage";
}

/// In the order of PyPTO's numbers, which is not that of the stages.
enum class GraphType : uint8_t { Tensor, Tile, Execute, Block };

struct Callee {
  Id id = None;
  std::string name, hash;
};

struct Successors {
  Id call = None;
  Ids calls;
};

struct Capacity {
  std::string memory;
  int64_t bytes = 0;
};

struct Function {
  std::string name, hash, core;
  Id magic = None; ///< Its position among the program's kernels, or among its blocks.
  GraphType graphType = GraphType::Tensor;
  Ids incasts, outcasts;
  std::vector<RawTensor> rawTensors;
  std::vector<Tensor> tensors;
  std::vector<Operation> operations;
  std::vector<Callee> callees;
  std::vector<Successors> topology;
  std::vector<Loop> loops;
  std::vector<Capacity> capacities;
  Origin origin;

  bool isBlock() const { return graphType == GraphType::Block; }
};

struct GraphFile {
  std::string entryHash;
  std::vector<Function> functions;
};

struct Size {
  Scalar bytes;
  int64_t sampleBytes = 0;
};

struct Temporary {
  std::string symbol, datatype;
  Scalars shape;
  Size size;
  Id home = None;
  Interval calls = {};
  bool isInLoop = false;
  Origin origin;
};

struct Workspace {
  int64_t sampleValue = 0;
  std::vector<Temporary> temporaries;
  std::vector<Size> homes;
};

/// A file that holds one of the stages of a kernel.
struct StageFile {
  std::string stage, path, entryHash;
};

struct Kernel {
  std::string name;
  std::vector<StageFile> stages;
  std::optional<Workspace> workspace;
};

struct PassFolder {
  std::string name, stage, folder;
};

struct SourceLine {
  int64_t line = 0;
  std::string text;
};

struct Source {
  std::string file;
  std::vector<SourceLine> lines;
};

inline constexpr const char *ProgramFileName = "program.json";

struct ProgramFile {
  std::string target;
  std::vector<Kernel> kernels;
  std::vector<PassFolder> passes;
  std::vector<std::string> labels;
  std::vector<Source> sources;
  GraphFile graphs; ///< After the last pass.
};

} // namespace ptoc::dump
