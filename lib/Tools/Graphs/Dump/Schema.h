#pragma once

#include "Tools/Graphs/Dump/Records.h"

/// The keys of each record, for writing and for reading. `io(key, member)` goes both ways;
/// `io.derived(key, value)` is only written, for the scripts that expect it.
namespace ptoc::dump {

inline constexpr const char *Producer = "ptoc", *Version = "2.0";

/// With -1 for what is not constant.
inline std::vector<int64_t> constantsOf(const Scalars &scalars) {
  std::vector<int64_t> numbers;
  for (const Scalar &scalar : scalars)
    numbers.push_back(scalar.number.value_or(-1));
  return numbers;
}

template <class IO>
void keys(IO &io, Line &r) {
  io("file", r.file);
  io("line", r.line);
}

template <class IO>
void keys(IO &io, Origin &r) {
  keys(io, r.at);
  io("inlined_at", r.inlinedAt);
}

template <class IO>
void keys(IO &io, RawTensor &r) {
  io.derived("kind", int64_t{0});
  io("rawmagic", r.magic);
  io.derived("actual_rawmagic", r.magic);
  io("symbol", r.symbol);
  io.derived("rawshape", constantsOf(r.shape));
  io("dynrawshape", r.shape);
  io("datatype", r.datatype);
  io("format", r.format);
  io("slot", r.slot);
  io("memory", r.memory);
  io("copies", r.copies);
  io("mem_range", r.addresses);
  io("life_range", r.life);
  keys(io, r.origin);
}

template <class IO>
void keys(IO &io, Tensor &r) {
  io.derived("kind", int64_t{1});
  io("magic", r.magic);
  io("rawtensor", r.raw);
  io("symbol", r.symbol);
  io("nodetype", r.nodeType);
  io("slot", r.slot);
  io("subgraphid", r.subgraph);
  io("datatype", r.datatype);
  io.derived("shape", constantsOf(r.shape));
  io.derived("validshape", constantsOf(r.validShape));
  io.derived("offset", constantsOf(r.offset));
  io("dynshape", r.shape);
  io("dynvalidshape", r.validShape);
  io("dynoffset", r.offset);
  io.object("mem_type", [&](IO &levels) {
    levels("asis", r.asIs);
    levels("tobe", r.toBe);
  });
  io.derived("mem_id", r.raw);
  io("mem_range", r.addresses);
  io("life_range", r.life);
  io("need_alloc", r.needsAllocation);
  io("scratch", r.isScratch);
  io("earlier", r.earlier);
  io("carried_to", r.carriedTo);
}

template <class IO>
void keys(IO &io, Tile &r) {
  io("shape", r.shape);
  io("grid", r.grid);
  io("hint", r.hint);
}

template <class IO>
void keys(IO &io, Loop &r) {
  io("itername", r.index);
  io("begin", r.begin);
  io("end", r.end);
  io("step", r.step);
}

template <class IO>
void keys(IO &io, Sync &r) {
  io("action", r.action);
  io("from", r.from);
  io("to", r.to);
  io("event", r.event);
  io("set_by", r.setBy);
}

template <class IO>
void keys(IO &io, Footprint &r) {
  io("rawtensor", r.raw);
  io("write", r.writes);
  io("region", r.region);
}

template <class IO>
void keys(IO &io, Invocation &r) {
  io("programs", r.blocks);
  io("incasts", r.incasts);
  io("outcasts", r.outcasts);
  io("buffers", r.buffers);
}

template <class IO>
void keys(IO &io, Operation &r) {
  io.derived("kind", int64_t{2});
  io("opmagic", r.magic);
  io("opcode", r.opcode);
  io("role", r.role);
  io("ioperands", r.inputs);
  io("ooperands", r.outputs);
  io("subgraphid", r.subgraph);
  io("parent", r.parent);
  io("region", r.region);
  io("shape", r.shape);
  io("from_offset", r.fromOffset);
  io("to_offset", r.toOffset);
  io.derived("latency", std::optional<int64_t>());
  io("tile", r.tile);
  io("attr", r.attributes);
  io.object("op_attr", [&](IO &more) {
    more("variable", r.variable);
    more("pipe", r.pipe);
    more("instruction", r.instruction);
  });
  io("dynamic", r.loop);
  io("sync_queue", r.sync);
  io("calleehash", r.calleeHash);
  io("invoke_info", r.invocation);
  io("footprints", r.footprints);
  io("semantic_label", r.label);
  keys(io, r.origin);
}

template <class IO>
void keys(IO &io, Callee &r) {
  io("id", r.id);
  io("rawname", r.name);
  io("hash", r.hash);
}

template <class IO>
void keys(IO &io, Successors &r) {
  io("opmagic", r.call);
  io("successors", r.calls);
}

template <class IO>
void keys(IO &io, Capacity &r) {
  io("memory", r.memory);
  io("bytes", r.bytes);
}

template <class IO>
void keys(IO &io, Function &r) {
  io.derived("kind", int64_t{3});
  io("rawname", r.name);
  io("funcmagic", r.magic);
  io.derived("func_magicname", r.name + "_" + std::to_string(r.magic));
  io.derived("functype", std::string(r.isBlock() ? "block" : "kernel"));
  io("graphtype", r.graphType);
  io("hash", r.hash);
  io("core", r.core);
  keys(io, r.origin);
  io("incasts", r.incasts);
  io("outcasts", r.outcasts);
  io.rows("capacities", r.capacities);
  io.rows("rawtensors", r.rawTensors);
  io.rows("tensors", r.tensors);
  io.rows("operations", r.operations);
  io.rows("programs", r.callees);
  io.rows("topo", r.topology);
  io.rows("dynamic", r.loops);
}

template <class IO>
void keys(IO &io, GraphFile &r) {
  io.derived("version", std::string(Version));
  io.derived("producer", std::string(Producer));
  io("entryhash", r.entryHash);
  io.rows("functions", r.functions);
}

template <class IO>
void keys(IO &io, Size &r) {
  io("bytes", r.bytes);
  io("sample_bytes", r.sampleBytes);
}

template <class IO>
void keys(IO &io, Temporary &r) {
  io("symbol", r.symbol);
  io("datatype", r.datatype);
  io("shape", r.shape);
  keys(io, r.size);
  io("home", r.home);
  io("calls", r.calls);
  io("in_loop", r.isInLoop);
  keys(io, r.origin);
}

template <class IO>
void keys(IO &io, Workspace &r) {
  io("sample_value", r.sampleValue);
  io.rows("temporaries", r.temporaries);
  io.rows("homes", r.homes);
}

template <class IO>
void keys(IO &io, StageFile &r) {
  io("stage", r.stage);
  io("path", r.path);
  io("entryhash", r.entryHash);
}

template <class IO>
void keys(IO &io, Kernel &r) {
  io("name", r.name);
  io.rows("stages", r.stages);
  io("workspace", r.workspace);
}

template <class IO>
void keys(IO &io, PassFolder &r) {
  io("name", r.name);
  io("stage", r.stage);
  io("folder", r.folder);
}

template <class IO>
void keys(IO &io, SourceLine &r) {
  io("line", r.line);
  io("text", r.text);
}

template <class IO>
void keys(IO &io, Source &r) {
  io("file", r.file);
  io.rows("lines", r.lines);
}

template <class IO>
void keys(IO &io, ProgramFile &r) {
  keys(io, r.graphs);
  io("target", r.target);
  io("labels", r.labels);
  io.rows("kernels", r.kernels);
  io.rows("passes", r.passes);
  io.rows("sources", r.sources);
}

} // namespace ptoc::dump
