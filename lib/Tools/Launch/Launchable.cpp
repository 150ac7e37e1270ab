#include "Tools/Launch/Launchable.h"

#include "Support/InputFile.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

namespace ptoc {
namespace {

constexpr std::string_view SectionName = ".ptoc.module";

template <typename Record>
std::vector<Record> recordsIn(std::string_view bytes) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  std::ranges::copy(bytes.substr(0, records.size() * sizeof(Record)),
                    reinterpret_cast<char *>(records.data()));
  return records;
}

template <typename Record>
std::string_view bytesOf(const std::vector<Record> &records) {
  return {reinterpret_cast<const char *>(records.data()), records.size() * sizeof(Record)};
}

bool isLoaded(const Elf64_Phdr &segment) { return segment.p_type == PT_LOAD; }

/// Adds a segment above all others, for `size` bytes at `offset`, and gives its address. The table of
/// segments cannot grow, so one of the notes gives up its entry; nothing needs those to run the program.
uint64_t addSegment(std::vector<Elf64_Phdr> &segments, uint64_t offset, uint64_t size) {
  const auto note = std::ranges::find(segments, Elf64_Word{PT_NOTE}, &Elf64_Phdr::p_type);
  if (note == segments.end())
    compilerBug("the launcher was linked without notes, so it has no room for a module");
  segments.erase(note);
  const auto last = std::find_if(segments.rbegin(), segments.rend(), isLoaded);
  const uint64_t page = last->p_align;
  const uint64_t address = roundUp(last->p_vaddr + last->p_memsz, page) + offset % page;
  segments.insert(last.base(), {PT_LOAD, PF_R, offset, address, address, size, size, page});
  return address;
}

} // namespace

std::string makeLaunchable(std::string_view stub, const Module &module) {
  std::vector<Elf64_Ehdr> headers = recordsIn<Elf64_Ehdr>(stub.substr(0, sizeof(Elf64_Ehdr)));
  Elf64_Ehdr &header = headers.at(0);
  auto segments = recordsIn<Elf64_Phdr>(stub.substr(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
  auto sections = recordsIn<Elf64_Shdr>(stub.substr(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));

  std::string binary(stub);
  const std::string encoded = encodeModule(module);
  const Elf64_Shdr oldNames = sections.at(header.e_shstrndx);
  sections.push_back({.sh_name = static_cast<Elf64_Word>(oldNames.sh_size),
                      .sh_type = SHT_PROGBITS,
                      .sh_flags = SHF_ALLOC,
                      .sh_addr = addSegment(segments, binary.size(), encoded.size()),
                      .sh_offset = binary.size(),
                      .sh_size = encoded.size(),
                      .sh_addralign = 1});
  binary += encoded;

  // The names and the table of the sections both grow, so they move to the end.
  Elf64_Shdr &names = sections[header.e_shstrndx];
  names.sh_offset = binary.size();
  names.sh_size += SectionName.size() + 1;
  binary.append(stub.substr(oldNames.sh_offset, oldNames.sh_size)).append(SectionName).push_back('\0');
  binary.resize(roundUp(binary.size(), alignof(Elf64_Shdr)));
  header.e_shoff = binary.size();
  header.e_shnum = sections.size();
  binary += bytesOf(sections);

  std::ranges::copy(bytesOf(headers), binary.data());
  std::ranges::copy(bytesOf(segments), binary.data() + header.e_phoff);
  return binary;
}

Module loadLaunchable(const std::string &path) {
  InputFile file(path);
  for (const Elf64_Ehdr &header : recordsIn<Elf64_Ehdr>(file.read(0, sizeof(Elf64_Ehdr))))
    for (const Elf64_Phdr &segment :
         recordsIn<Elf64_Phdr>(file.read(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))))
      if (isLoaded(segment) && looksLikeModule(file.read(segment.p_offset, sizeof(uint64_t))))
        return decodeModule(file.read(segment.p_offset, segment.p_filesz));
  throw Error({.code = ErrorCode::BadModule,
               .message = "this binary holds no module: it may have been truncated",
               .fix = "compile it again with `ptoc FILE.pto -o OUT`"});
}

} // namespace ptoc
