#include "Tools/Launch/TensorFile.h"

#include "Support/Elements.h"
#include "Tools/Launch/Npy.h"
#include "Tools/Launch/Safetensors.h"

#include <charconv>
#include <utility>

namespace ptoc::launch {
namespace {

constexpr const char *SaveAsSafetensors = "save the tensors with safetensors.torch.save_file or numpy.savez";

struct Lookalike {
  std::string_view start, problem, fix;
};

constexpr Lookalike Lookalikes[] = {
    {"\x80\x02", "it is a Python pickle, such as an old PyTorch file", SaveAsSafetensors},
    {"\xFF\xFE", "it is text in UTF-16", "if it is the index of a checkpoint, save it as UTF-8"},
    {"version https://git-lfs", "it is a Git LFS pointer", "fetch its content with `git lfs pull`"},
};

void toRowMajor(const StoredTensor &stored, const std::byte *from, std::span<std::byte> to) {
  const std::vector<int64_t> &shape = stored.shape;
  std::vector<int64_t> strides, index(shape.size());
  for (int64_t stride = stored.elementSize; int64_t size : shape)
    strides.push_back(std::exchange(stride, stride * size));
  int64_t source = 0;
  for (size_t target = 0; target < to.size(); target += stored.elementSize) {
    std::memcpy(&to[target], from + source, stored.elementSize);
    for (size_t axis = shape.size(); axis-- > 0;) {
      source += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      source -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
}

/// Numbers of a type that no kernel has.
template <typename Element>
class ForeignValues final : public Values {
public:
  explicit ForeignValues(const StoredTensor &stored) : Values(stored.shape), pages(stored.bytes) {}

  long double valueAt(int64_t index) const override { return at(index); }
  std::string textAt(int64_t index) const override {
    char text[32];
    return {text, std::to_chars(text, std::end(text), at(index)).ptr};
  }

  const runtime::Pages pages;

private:
  Element at(int64_t index) const { return loadAs<Element>(pages.data() + index * sizeof(Element)); }
};

std::vector<StoredTensor> readNpzHeaders(const std::string &path, ZipArchive &archive) {
  constexpr std::string_view Suffix = ".npy";
  std::vector<StoredTensor> tensors;
  int64_t member = 0;
  for (; archive.enter(member); ++member) {
    const std::string &name = archive.memberName();
    if (!name.ends_with(Suffix) || name.starts_with("__MACOSX/")) // macOS adds a shadow of each file there.
      continue;
    StoredTensor &stored = tensors.emplace_back(
        readNpyHeader(path, archive.memberBytes(), [&](uint64_t count) { return archive.read(count); }));
    stored.name = name.substr(0, name.size() - Suffix.size());
    stored.member = member;
  }
  if (tensors.empty() && member > 0)
    refuseTensorFile(path, "it is a zip archive with no .npy file in it, such as a PyTorch .pt file",
                     SaveAsSafetensors);
  return tensors;
}

} // namespace

TensorFile::TensorFile(std::string name) : file(std::move(name)) {
  const std::string start = file.read(0, 32);
  if (start.empty())
    refuseTensorFile(path(), "it is empty");
  if (looksLikeNpy(start)) {
    uint64_t offset = 0;
    const auto readNext = [&](uint64_t count) {
      return file.read(std::exchange(offset, offset + count), count);
    };
    contents = {readNpyHeader(path(), file.size(), readNext)};
  } else if (looksLikeZip(start)) {
    kind = Format::Npz;
    contents = readNpzHeaders(path(), archive.emplace(path()));
  } else if (looksLikeSafetensors(start)) {
    kind = Format::Safetensors;
    contents = readSafetensorsHeader(file, notes);
  } else {
    for (const Lookalike &other : Lookalikes)
      if (start.starts_with(other.start))
        refuseTensorFile(path(), std::string(other.problem), std::string(other.fix));
    refuseTensorFile(path(), "it is not an .npy, .npz or safetensors file, or it is truncated");
  }
}

Tensor TensorFile::read(const StoredTensor &stored, const std::string &name) {
  const std::optional<DType> dtype = parseDType(stored.type);
  if (!dtype)
    refuseTensorFile(path(), "'" + name + "' has the element type " + stored.type + ", which ptoc lacks");
  Tensor tensor(name, *dtype, stored.shape);
  readElements(stored, tensor.bytes());
  if (dtype == DType::Bool)
    for (std::byte &value : tensor.bytes())
      value = std::byte{value != std::byte{0}};
  return tensor;
}

std::unique_ptr<Values> TensorFile::readValues(const StoredTensor &stored, const std::string &name) {
  const auto readAs = [&](auto element) {
    auto values = std::make_unique<ForeignValues<decltype(element)>>(stored);
    readElements(stored, {values->pages.data(), stored.bytes});
    return values;
  };
  if (stored.type == "f64")
    return readAs(double{});
  if (stored.type == "u64")
    return readAs(uint64_t{});
  return std::make_unique<Tensor>(read(stored, name));
}

void TensorFile::readStored(const StoredTensor &stored, std::span<std::byte> bytes) {
  if (!archive)
    return file.readInto(stored.offset, bytes);
  if (!archive->enter(stored.member) || archive->memberBytes() != stored.offset + stored.bytes)
    refuseTensorFile(path(), "it has changed since it was opened");
  archive->read(stored.offset);
  archive->readInto(bytes);
}

void TensorFile::readElements(const StoredTensor &stored, std::span<std::byte> elements) {
  if (stored.isColumnMajor) {
    const runtime::Pages columns(stored.bytes);
    readStored(stored, {columns.data(), stored.bytes});
    toRowMajor(stored, columns.data(), elements);
  } else {
    readStored(stored, elements);
  }
  if (stored.isBigEndian)
    for (size_t at = 0; at < elements.size(); at += stored.elementSize)
      std::ranges::reverse(elements.subspan(at, stored.elementSize));
}

} // namespace ptoc::launch
