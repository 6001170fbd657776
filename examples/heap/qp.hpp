#pragma once

#include <heap/core/config.hpp>

#include "command.hpp"

namespace heap::program {

struct QpArguments : CommonArguments {
  std::optional<double> tolerance;
  std::optional<Index> max_iterations;
};

ExitStatus qp_command(const QpArguments& arguments);

}  // namespace heap::program
