#include <heap/solution/solution_impl.hpp>
