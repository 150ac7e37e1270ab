#include "Harness.h"

#include "Support/Elements.h"
#include "Support/Half.h"

#include <cstring>

namespace ptoc::isa {

Array::Array(DType type, const std::vector<double> &values) : Array(type, std::ssize(values)) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (isFloat(type))
      storeFloat(&bytes[i * sizeOf(type)], type, static_cast<float>(values[i]));
    else
      storeInteger(&bytes[i * sizeOf(type)], type, static_cast<int64_t>(values[i]));
  }
}

double Array::operator[](int64_t index) const {
  const std::byte *element = &bytes[index * sizeOf(type)];
  return isFloat(type) ? loadFloat(element, type) : static_cast<double>(loadInteger(element, type));
}

std::vector<double> Array::values() const {
  std::vector<double> all(bytes.size() / sizeOf(type));
  for (int64_t i = 0; i < std::ssize(all); ++i)
    all[i] = (*this)[i];
  return all;
}

DeviceStats launch(const DeviceCode &code, std::vector<Array> &buffers, const DeviceOptions &options,
                   int64_t grid) {
  std::vector<std::byte *> pointers;
  std::vector<int64_t> sizes;
  for (Array &array : buffers) {
    pointers.push_back(array.bytes.data());
    sizes.push_back(std::ssize(array.bytes));
  }
  const Dispatch dispatch{0, grid, pointers, sizes, {}};
  const Wave wave(&dispatch, 1);
  const std::unique_ptr<Device> device = createSimulator(code);
  device->beginLaunch(options);
  device->runBatch({&wave, 1});
  return device->stats();
}

} // namespace ptoc::isa
