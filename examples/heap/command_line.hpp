#pragma once

namespace heap::program {

/// Runs the command that the arguments name, and returns the exit status.
int run_command_line(int argc, char** argv);

}  // namespace heap::program
