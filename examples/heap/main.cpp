#include "command_line.hpp"

int main(int argc, char** argv) { return heap::program::run_command_line(argc, argv); }
