#include "Tools/Launch/StoredTensor.h"

#include "Runtime/Module/Signature.h"

namespace ptoc::launch {

void refuseTensorFile(const std::string &path, const std::string &problem, std::string fix) {
  throw Error({ErrorCode::BadTensorFile, "cannot use '" + path + "': " + problem, {}, {}, std::move(fix)});
}

void requireSize(const std::string &path, const StoredTensor &stored) {
  std::optional<int64_t> needed = denseBytes(stored.shape, std::max<int64_t>(stored.elementSize, 1));
  if (const std::optional<DType> dtype = parseDType(stored.type); needed && dtype && isPacked(*dtype))
    needed = *needed - *needed / 2;
  if (needed == static_cast<int64_t>(stored.bytes))
    return;
  const std::string tensor = (stored.name.empty() ? "" : "'" + stored.name + "', ") + "a tensor of " +
                             stored.type + formatShape(stored.shape);
  if (!needed)
    refuseTensorFile(path, "it announces " + tensor + ", which is no possible shape");
  refuseTensorFile(path, "it is truncated or damaged: it has " + std::to_string(stored.bytes) +
                             " bytes for " + tensor + ", which takes " + std::to_string(*needed));
}

} // namespace ptoc::launch
