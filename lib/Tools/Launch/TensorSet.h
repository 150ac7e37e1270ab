#pragma once

#include "Tools/Launch/TensorFile.h"

namespace ptoc::launch {

/// One tensor, and the file that holds it.
struct TensorSource {
  std::shared_ptr<TensorFile> file;
  const StoredTensor *stored = nullptr;
};

/// The tensors that a path stands for: those of one file, or of all the shards that a checkpoint's index
/// lists. A shard is opened only when one of its tensors is wanted.
class TensorSet {
public:
  explicit TensorSet(std::string path);

  /// Whether it is an .npy file, whose one tensor has no name.
  bool isUnnamed() const { return whole && whole->format() == TensorFile::Format::Npy; }
  std::vector<std::string> names() const;
  bool has(const std::string &name) const { return places.contains(name); }
  /// Throws `BadArgument` if there is none of that name.
  TensorSource get(const std::string &name);
  /// The tensor of that name, or else the only one.
  TensorSource choose(const std::string &name);
  /// Null for an index.
  const std::shared_ptr<TensorFile> &file() const { return whole; }
  /// Such as "'a.safetensors' holds 'x', 'y'".
  std::string describe() const;

private:
  struct Place {
    std::string shard; ///< Its path; empty unless this is an index.
    TensorSource source;
  };

  void readIndex(const std::string &text);
  void openShard(const std::string &shard);

  std::string path;
  std::shared_ptr<TensorFile> whole;
  std::map<std::string, Place> places;
};

/// What an output at `path` would replace, if that is a sound file of tensors or an index.
std::optional<TensorSet> tensorsAt(const std::string &path);
/// Throws `BadUsage` if writing something other than tensors to `path` would destroy some.
void requireNoTensorsAt(const std::string &path);
[[noreturn]] void refuseToLose(const TensorSet &tensors);

} // namespace ptoc::launch
