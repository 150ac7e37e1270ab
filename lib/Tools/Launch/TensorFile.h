#pragma once

#include "Support/InputFile.h"
#include "Tools/Launch/StoredTensor.h"
#include "Tools/Launch/Tensor.h"
#include "Tools/Launch/ZipArchive.h"

#include <map>
#include <memory>

namespace ptoc::launch {

/// An .npy, .npz or safetensors file, told apart by content. Opening it reads only the headers.
class TensorFile {
public:
  enum class Format : uint8_t { Npy, Npz, Safetensors };
  using Metadata = std::map<std::string, std::string>;

  explicit TensorFile(std::string path);

  const std::string &path() const { return file.path(); }
  Format format() const { return kind; }
  const std::vector<StoredTensor> &tensors() const { return contents; }
  /// Only safetensors has any.
  const std::optional<Metadata> &metadata() const { return notes; }

  /// Refuses an element type that ptoc lacks. `name` is for the result, and for errors.
  Tensor read(const StoredTensor &stored, const std::string &name);
  /// The exact values, also of the 64-bit types that ptoc lacks.
  std::unique_ptr<Values> readValues(const StoredTensor &stored, const std::string &name);
  /// For copying a tensor of a safetensors file as it is.
  InputFile &bytes() { return file; }

private:
  void readElements(const StoredTensor &stored, std::span<std::byte> elements);
  void readStored(const StoredTensor &stored, std::span<std::byte> bytes);

  InputFile file;
  Format kind = Format::Npy;
  std::vector<StoredTensor> contents;
  std::optional<Metadata> notes;
  std::optional<ZipArchive> archive;
};

} // namespace ptoc::launch
