#include "Tools/Launch/Inputs.h"

#include "Support/Elements.h"
#include "Support/Ranks.h"
#include "Tools/Launch/Numbers.h"
#include "Tools/Launch/StandIns.h"

#include <cmath>
#include <random>

namespace ptoc::launch {
namespace {

void setScalar(const std::string &option, Arguments &arguments) {
  const Signature &signature = arguments.signature();
  const size_t equals = option.find('=');
  if (equals == std::string::npos)
    throw Error(ErrorCode::BadUsage, "--arg takes NAME=VALUE, not '" + option + "'");
  const std::string name = option.substr(0, equals), text = option.substr(equals + 1);
  const std::optional<Reg> reg = signature.find(name);
  if (!reg)
    throw signatureError(signature, "--arg names '" + name + "', which is no parameter or dynamic size");
  if (isWorldName(name))
    throw signatureError(signature, "--arg names '" + name + "', which the communicator gives",
                         "use --ranks");
  const ParameterInfo parameter =
      signature.isSize(*reg) ? ParameterInfo{name, ParameterKind::Int} : signature.parameters[*reg];
  if (parameter.isTensor())
    throw argumentError(parameter, "--arg names '" + name + "', which is a tensor",
                        "write --in " + name + "=FILE.npy");

  const bool isFloat = parameter.kind == ParameterKind::Float;
  std::optional<int64_t> word = isFloat ? std::nullopt : parseNumber<int64_t>(text);
  if (const std::optional<float> value = parseNumber<float>(text); value && isFloat)
    word = floatToWord(*value);
  if (!word)
    throw argumentError(parameter, "'" + name + "' takes a " + (isFloat ? "32-bit float" : "64-bit integer") +
                                       ", not '" + text + "'");
  arguments.setScalar(*reg, *word);
}

int64_t readScalar(const ParameterInfo &parameter, const TensorSource &source) {
  const StoredTensor &stored = *source.stored;
  if (denseBytes(stored.shape, 1) == 1) {
    const long double value = source.file->readValues(stored, parameter.name)->valueAt(0);
    const std::optional<DType> dtype = parseDType(stored.type);
    if (parameter.kind == ParameterKind::Float && std::isinf(value) == std::isinf(static_cast<float>(value)))
      return floatToWord(static_cast<float>(value));
    if (parameter.kind == ParameterKind::Int && (dtype ? !isFloat(*dtype) : stored.type == "u64") &&
        value <= INT64_MAX)
      return static_cast<int64_t>(value);
  }
  throw argumentError(parameter, "'" + source.file->path() + "' gives " + stored.type +
                                     formatShape(stored.shape) + ", which does not fit `" + parameter.text() +
                                     "`");
}

std::string conversionAdvice(const ParameterInfo &parameter) {
  const std::string wanted(dtypeInfo(parameter.dtype).libraryName);
  const std::string inTorch = parameter.name + ".to(torch." + wanted + ")";
  if (isCoded(parameter.dtype))
    return "save its bytes as uint8, or in an .npy file numbers that it holds exactly, as " +
           std::string(isFloat(parameter.dtype) ? "float32" : "int8");
  if (parameter.dtype == DType::BF16)
    return "convert it with " + inTorch + ", and save it as safetensors";
  return "convert it before saving, with " + parameter.name + ".astype(\"" + wanted + "\") or " + inTorch;
}

Error typeError(const ParameterInfo &parameter, const TensorSource &source) {
  return argumentError(parameter,
                       "'" + parameter.name + "' is " + source.stored->type + " in '" + source.file->path() +
                           "', but the kernel takes " + std::string(nameOf(parameter.dtype)),
                       conversionAdvice(parameter));
}

Tensor readTensor(const ParameterInfo &parameter, const TensorSource &source) {
  std::optional<Tensor> tensor = readAs(parameter.dtype, source, parameter.name);
  if (!tensor)
    throw typeError(parameter, source);
  return std::move(*tensor);
}

/// The values depend on the name and the rank alone, so no other option changes them.
void fillRandomly(Tensor &tensor, int rank) {
  const std::string key = rank == 0 ? tensor.name : tensor.name + " " + std::to_string(rank);
  std::seed_seq seed(key.begin(), key.end());
  std::mt19937 generator(seed);
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
    const auto bits = static_cast<int32_t>(generator());
    if (tensor.dtype == DType::Bool)
      storeAs(tensor.element(i), bits < 0);
    else if (isInteger(tensor.dtype))
      // Wider integers get the range of a byte too, so that they still fit when a kernel multiplies or casts
      // them.
      tensor.setBits(i, isSigned(tensor.dtype) ? bits >> 24 : bits >> 24 & 0xFF);
    else if (tensor.dtype == DType::F8E8M0)
      tensor.setValue(i, std::ldexp(1.0F, bits >> 30));
    else
      tensor.setValue(i, static_cast<float>(bits >> 8) * 0x1p-23F);
  }
}

void describeInput(size_t index, const TensorSources &sources, bool mayBeRandom, Arguments &arguments) {
  const ParameterInfo &parameter = arguments.signature().parameters[index];
  const TensorSource &source = sources.byParameter[index];
  if (!parameter.isTensor()) {
    if (source.stored && !arguments.isGiven(index))
      arguments.setScalar(index, readScalar(parameter, source));
  } else if (source.stored) {
    const std::optional<std::vector<int64_t>> shape = shapeAs(parameter.dtype, source);
    if (!shape)
      throw typeError(parameter, source);
    arguments.setShape(index, *shape);
  } else if (parameter.kind != ParameterKind::Out && !mayBeRandom) {
    throw Error({ErrorCode::BadArgument, "the input '" + parameter.name + "' is missing", parameter.where,
                 sources.contents,
                 "give it with --in " + parameter.name +
                     "=FILE.npy or --in FILE.safetensors, or add --random-inputs"});
  }
}

void requireMemory(const Arguments &arguments, const std::vector<bool> &needed) {
  const std::vector<ParameterInfo> &parameters = arguments.signature().parameters;
  const int64_t machine = runtime::machineMemoryBytes();
  int64_t left = machine;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const TensorArgument &tensor = arguments.tensor(i);
    left -= needed[i] ? tensor.bytes : 0;
    if (left < 0)
      throw Error({ErrorCode::OutOfMemory,
                   "the tensors do not fit in this machine's " + runtime::formatBytes(machine) + ": '" +
                       parameters[i].name + "', of shape " + formatShape(tensor.shape) + ", takes " +
                       runtime::formatBytes(tensor.bytes),
                   parameters[i].where});
  }
}

} // namespace

bool staysZero(const ParameterInfo &parameter) {
  return isInteger(parameter.dtype) && parameter.steers.value_or(true);
}

Tensors readInputs(const LaunchOptions &options, const TensorSources &sources,
                   const std::vector<bool> &needed, Arguments &arguments) {
  const std::vector<ParameterInfo> &parameters = arguments.signature().parameters;
  for (const std::string &option : options.scalars)
    setScalar(option, arguments);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const bool isEstimatedFloat = options.settings.device.estimate && isFloat(parameters[i].dtype);
    describeInput(i, sources, options.randomInputs || isEstimatedFloat || !needed[i], arguments);
  }
  arguments.bind();
  requireMemory(arguments, needed);

  Tensors tensors(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const ParameterInfo &parameter = parameters[i];
    if (!parameter.isTensor())
      continue;
    const TensorSource &source = sources.byParameter[i];
    tensors[i] = source.stored && needed[i]
                     ? readTensor(parameter, source)
                     : Tensor(parameter.name, parameter.dtype, arguments.tensor(i).shape);
    if (!source.stored && needed[i] && parameter.kind != ParameterKind::Out && !staysZero(parameter))
      fillRandomly(*tensors[i], arguments.rank());
    tensors[i]->shape = arguments.tensor(i).shape; // That of a stored tensor may have rank 0.
    arguments.setData(i, tensors[i]->bytes().data());
  }
  return tensors;
}

} // namespace ptoc::launch
