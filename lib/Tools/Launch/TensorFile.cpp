#include "Tools/Launch/TensorFile.h"

#include "Support/Elements.h"
#include "Tools/Launch/Npy.h"
#include "Tools/Launch/Safetensors.h"

#include <utility>

namespace ptoc::launch {
namespace {

struct Lookalike {
  std::string_view start, problem, fix;
};

constexpr Lookalike Lookalikes[] = {
    {"PK\3\4", "it is a zip archive, such as an .npz or a PyTorch .pt file",
     "save the tensors with numpy.save or safetensors.torch.save_file"},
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

} // namespace

void refuseTensorFile(const InputFile &file, const std::string &problem, std::string fix) {
  throw Error(
      {ErrorCode::BadTensorFile, "cannot use '" + file.path() + "': " + problem, {}, {}, std::move(fix)});
}

void requireSize(const InputFile &file, const StoredTensor &stored) {
  const std::optional<int64_t> needed = denseBytes(stored.shape, stored.elementSize);
  if (needed == static_cast<int64_t>(stored.bytes))
    return;
  const std::string tensor = (stored.name.empty() ? "" : "'" + stored.name + "', ") + "a tensor of " +
                             stored.type + formatShape(stored.shape);
  if (!needed)
    refuseTensorFile(file, "it announces " + tensor + ", which is no possible shape");
  refuseTensorFile(file, "it is truncated or damaged: it has " + std::to_string(stored.bytes) +
                             " bytes for " + tensor + ", which takes " + std::to_string(*needed));
}

TensorFile::TensorFile(std::string path) : file(std::move(path)) {
  const std::string start = file.read(0, 32);
  if (start.empty())
    refuseTensorFile(file, "it is empty");
  for (const Lookalike &other : Lookalikes)
    if (start.starts_with(other.start))
      refuseTensorFile(file, std::string(other.problem), std::string(other.fix));
  npy = looksLikeNpy(start);
  if (npy)
    contents = {readNpyHeader(file)};
  else if (looksLikeSafetensors(start))
    contents = readSafetensorsHeader(file);
  else
    refuseTensorFile(file, "it is neither an .npy nor a safetensors file, or it is truncated");
}

const StoredTensor *TensorFile::find(std::string_view name) const {
  const auto found = std::ranges::find(contents, name, &StoredTensor::name);
  return found == contents.end() ? nullptr : &*found;
}

const StoredTensor &TensorFile::choose(const std::string &name) const {
  if (const StoredTensor *stored = find(name))
    return *stored;
  if (contents.size() != 1)
    throw Error(ErrorCode::BadArgument, "there is no tensor named '" + name + "': " + describe());
  return contents.front();
}

std::string TensorFile::describe() const {
  constexpr size_t Shown = 8;
  std::string text = "'" + path() + "' holds " + (contents.empty() ? "no tensor" : "");
  for (size_t i = 0; i < std::min(contents.size(), Shown); ++i)
    text += (i ? ", " : "") + (npy ? "one unnamed tensor" : "'" + contents[i].name + "'");
  return contents.size() > Shown ? text + " and " + std::to_string(contents.size() - Shown) + " more" : text;
}

Tensor TensorFile::read(const StoredTensor &stored, const std::string &name) {
  const std::optional<DType> dtype = parseDType(stored.type);
  if (!dtype && stored.type != "f64")
    refuseTensorFile(file, "'" + name + "' has the element type " + stored.type + ", which ptoc lacks");
  Tensor tensor(name, dtype.value_or(DType::F32), stored.shape);
  if (dtype) {
    readElements(stored, tensor.bytes());
  } else {
    const runtime::Pages doubles(stored.bytes);
    readElements(stored, {doubles.data(), stored.bytes});
    for (int64_t i = 0, count = tensor.size(); i < count; ++i)
      storeAs(tensor.element(i), static_cast<float>(loadAs<double>(doubles.data() + i * sizeof(double))));
  }
  if (dtype == DType::Bool)
    for (std::byte &value : tensor.bytes())
      value = std::byte{value != std::byte{0}};
  return tensor;
}

void TensorFile::readElements(const StoredTensor &stored, std::span<std::byte> elements) {
  if (stored.isColumnMajor) {
    const runtime::Pages columns(stored.bytes);
    file.readInto(stored.offset, {columns.data(), stored.bytes});
    toRowMajor(stored, columns.data(), elements);
  } else {
    file.readInto(stored.offset, elements);
  }
  if (stored.isBigEndian)
    for (size_t at = 0; at < elements.size(); at += stored.elementSize)
      std::ranges::reverse(elements.subspan(at, stored.elementSize));
}

} // namespace ptoc::launch
