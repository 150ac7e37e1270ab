#pragma once

#include "../Module/TestKernel.h"
#include "Support/OutputFile.h"
#include "Tools/Launch/TensorSet.h"

#include <filesystem>

namespace ptoc::test {

template <typename T>
std::string bytesOf(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy(const std::string &descr, const std::string &shape, const std::string &data,
                       const std::string &fortranOrder = "False", char version = 1) {
  const std::string header =
      "{'descr': " + descr + ", 'fortran_order': " + fortranOrder + ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY") + version + '\0' +
         bytesOf<uint32_t>({static_cast<uint32_t>(header.size())}).substr(0, version == 1 ? 2 : 4) + header +
         data;
}

inline std::string safetensors(const std::string &header, const std::string &data) {
  return bytesOf<uint64_t>({header.size()}) + header + data;
}

inline std::vector<double> valuesIn(const std::string &path, const std::string &name = "x") {
  const auto [file, stored] = launch::TensorSet(path).choose(name);
  const std::unique_ptr<launch::Values> tensor = file->readValues(*stored, name);
  std::vector<double> values(denseBytes(tensor->shape, 1).value());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = tensor->valueAt(i);
  return values;
}

/// Works in a new, empty folder.
class Folder {
public:
  Folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "ptoc-XXXXXX";
    path = ::mkdtemp(pattern.data());
    std::filesystem::current_path(path);
  }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::current_path(previous, ignored);
    std::filesystem::remove_all(path, ignored);
  }

  static std::string put(const std::string &name, const std::string &bytes) {
    writeWholeFile(name, bytes);
    return name;
  }
  static std::string get(const std::string &name) { return InputFile(name).read(0, UINT64_MAX); }
  int64_t fileCount() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

private:
  std::filesystem::path previous = std::filesystem::current_path(), path;
};

} // namespace ptoc::test
