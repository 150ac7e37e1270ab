#include "Compiler/HiddenSource.h"

#include <filesystem>

namespace ptoc {

HiddenSource::HiddenSource(Program &program) : program(program) {
  for (const auto *functions : {&program.kernels, &program.blocks})
    for (const std::unique_ptr<Function> &function : *functions) {
      hide(function->location);
      for (Parameter &parameter : function->parameters)
        hide(parameter.location);
      walk(function->body, [this](Op &op) { hide(op.location); });
    }
}

HiddenSource::~HiddenSource() {
  for (const auto &[slot, original] : originals)
    *slot = original;
}

void HiddenSource::hide(const Location *&slot) {
  originals.emplace_back(&slot, slot);
  slot = standInFor(slot);
}

const Location *HiddenSource::standInFor(const Location *location) {
  if (!location)
    return nullptr;
  if (const Location *known = standIns.lookup(location))
    return known;
  Location copy = *location;
  copy.file = nameFor(location->file);
  copy.lineText = {};
  copy.caller = standInFor(location->caller);
  return standIns[location] = program.save(copy);
}

llvm::StringRef HiddenSource::nameFor(llvm::StringRef file) {
  const auto [entry, isNew] = names.try_emplace(file);
  if (!isNew)
    return entry->second;
  const std::filesystem::path path = std::filesystem::path(file.str()).lexically_normal();
  const bool leadsOut = path.is_absolute() || path.string().starts_with("../");
  const std::string plain = leadsOut ? path.filename().string() : file.str();
  // Profiles tell lines apart by the names of their files.
  std::string name = plain;
  for (int number = 2; !takenNames.insert(name).second; ++number)
    name = plain + " (" + std::to_string(number) + ")";
  return entry->second = program.save(name);
}

Diagnostic HiddenSource::reveal(Diagnostic diagnostic) const {
  const auto restore = [this](SourcePoint &point) {
    for (const auto &[original, standIn] : standIns)
      if (standIn->file == point.file && standIn->line == point.line && standIn->column == point.column) {
        point = pointOf(original);
        return;
      }
  };
  restore(diagnostic.where);
  for (Note &note : diagnostic.notes)
    restore(note.where);
  return diagnostic;
}

} // namespace ptoc
