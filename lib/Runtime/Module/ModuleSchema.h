#pragma once

#include "Runtime/Module/Module.h"

#include <concepts>

/// The stored name of every field, once for both writing and reading. Released modules depend on these
/// names. A field that is added later must be a `std::optional`, which a module may leave out, or
/// come with a new version of the format and a migration.
namespace ptoc::schema {

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

void describe(Is<SourcePoint> auto &point, auto &&field) {
  field("file", point.file);
  field("line", point.line);
  field("column", point.column);
  field("text", point.lineText);
}

void describe(Is<Note> auto &note, auto &&field) {
  field("where", note.where);
  field("message", note.message);
}

void describe(Is<RegisterInfo> auto &info, auto &&field) {
  field("initial", info.initial);
  field("constant", info.isConstant);
  field("float", info.isFloat);
  field("name", info.name);
}

void describe(Is<ScalarInstr> auto &instr, auto &&field) {
  field("op", instr.op);
  field("result", instr.result);
  field("a", instr.a);
  field("b", instr.b);
}

void describe(Is<Dimension> auto &dimension, auto &&field) {
  field("value", dimension.value);
  field("text", dimension.text);
}

void describe(Is<ParameterInfo> auto &parameter, auto &&field) {
  field("name", parameter.name);
  field("kind", parameter.kind);
  field("dtype", parameter.dtype);
  field("shape", parameter.shape);
  field("where", parameter.where);
  field("steers", parameter.steers);
  field("optional", parameter.isOptional);
  field("strided_axes", parameter.stridedAxes);
  field("shared_with", parameter.sharedWith);
}

void describe(Is<Signature> auto &signature, auto &&field) {
  field("name", signature.name);
  field("parameters", signature.parameters);
  field("sizes", signature.sizes);
  field("registers", signature.registers);
  field("code", signature.code);
}

/// In the order of the alternatives of `control::Statement`.
inline constexpr std::string_view StatementNames[] = {"scalar", "loop",     "branch",       "check",
                                                      "read",   "allocate", "free",         "end_batch",
                                                      "call",   "print",    "print_tensor", "exchange"};

void describe(Is<control::Loop> auto &loop, auto &&field) {
  field("index", loop.index);
  field("start", loop.start);
  field("stop", loop.stop);
  field("step", loop.step);
  field("body", loop.body);
}

void describe(Is<control::Branch> auto &branch, auto &&field) {
  field("condition", branch.condition);
  field("then", branch.whenTrue);
  field("else", branch.whenFalse);
}

void describe(Is<control::Check> auto &check, auto &&field) {
  field("condition", check.condition);
  field("code", check.code);
  field("message", check.message);
  field("arguments", check.arguments);
  field("where", check.where);
  field("notes", check.notes);
}

void describe(Is<control::ReadScalar> auto &read, auto &&field) {
  field("result", read.result);
  field("buffer", read.buffer);
  field("dtype", read.dtype);
  field("offset", read.offset);
}

void describe(Is<control::Allocate> auto &allocate, auto &&field) {
  field("buffer", allocate.buffer);
  field("bytes", allocate.bytes);
  field("where", allocate.where);
}

void describe(Is<control::Free> auto &free, auto &&field) { field("buffer", free.buffer); }

void describe(Is<control::EndBatch> auto &, auto &&) {}

void describe(Is<control::FootprintAxis> auto &axis, auto &&field) {
  field("extent", axis.extent);
  field("stride", axis.stride);
}

void describe(Is<control::StridedRegion> auto &region, auto &&field) {
  field("element_size", region.elementSize);
  field("offset", region.offset);
  field("axes", region.axes);
}

void describe(Is<control::Footprint> auto &footprint, auto &&field) {
  field("buffer", footprint.buffer);
  field("write", footprint.isWrite);
  field("region", footprint.region);
}

void describe(Is<control::Call> auto &call, auto &&field) {
  field("task", call.task);
  field("grid", call.gridSize);
  field("buffers", call.buffers);
  field("scalars", call.scalars);
  field("footprints", call.footprints);
  field("can_fail", call.canFail);
}

void describe(Is<control::Print> auto &print, auto &&field) {
  field("text", print.text);
  field("arguments", print.arguments);
}

void describe(Is<control::PrintedAxis> auto &axis, auto &&field) {
  field("size", axis.size);
  field("valid", axis.valid);
  field("stride", axis.stride);
}

void describe(Is<control::PrintTensor> auto &print, auto &&field) {
  field("buffer", print.buffer);
  field("dtype", print.dtype);
  field("offset", print.offset);
  field("axes", print.axes);
}

void describe(Is<control::Exchange> auto &exchange, auto &&field) {
  field("message", exchange.collective.message);
  field("where", exchange.collective.where);
  field("notes", exchange.collective.notes);
  field("arguments", exchange.arguments);
  field("source", exchange.source);
  field("target", exchange.target);
  field("counts", exchange.counts);
  field("element_size", exchange.elementSize);
  field("condition", exchange.condition);
  field("offset", exchange.offset);
  field("step", exchange.step);
  field("count", exchange.count);
  field("stop", exchange.stop);
  field("size", exchange.size);
}

void describe(Is<control::Program> auto &program, auto &&field) {
  field("registers", program.registers);
  field("buffer_count", program.bufferCount);
  field("body", program.body);
}

void describe(Is<Kernel> auto &kernel, auto &&field) {
  field("signature", kernel.signature);
  field("program", kernel.program);
  field("printing_twin", kernel.printingTwin);
}

void describe(Is<BlockInfo> auto &block, auto &&field) {
  field("name", block.name);
  field("core", block.core);
  field("buffer_count", block.bufferCount);
  field("scalar_count", block.scalarCount);
}

void describe(Is<TaskInfo> auto &task, auto &&field) {
  field("name", task.name);
  field("blocks", task.blocks);
}

void describe(Is<DeviceLibrary> auto &library, auto &&field) {
  field("device", library.device);
  field("bytes", library.bytes);
}

void describe(Is<CallSource> auto &call, auto &&field) {
  field("chain", call.chain);
  field("lines", call.lines);
  field("labels", call.labels);
}

void describe(Is<LineRemark> auto &remark, auto &&field) {
  field("line", remark.line);
  field("text", remark.text);
}

void describe(Is<SourceMap> auto &sources, auto &&field) {
  field("lines", sources.lines);
  field("calls", sources.calls);
  field("remarks", sources.remarks);
}

void describe(Is<Module> auto &module, auto &&field) {
  field("target", module.code.target);
  field("blocks", module.code.blocks);
  field("tasks", module.code.tasks);
  field("image", module.code.image);
  field("library", module.code.library);
  field("kernels", module.kernels);
  field("stitch_max", module.stitchMax);
  field("sources", module.sources);
  field("fault", module.fault);
  field("layouts", module.layouts);
}

} // namespace ptoc::schema
