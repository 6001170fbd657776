#pragma once

#include <stdexcept>

namespace thrust {
using system_error = std::runtime_error;
}
