#pragma once

#include "Support/Elements.h"

namespace ptoc::runtime {

using ptoc::loadAs, ptoc::loadFloat, ptoc::loadInteger, ptoc::storeAs, ptoc::storeFloat;

} // namespace ptoc::runtime
