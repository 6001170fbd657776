#include <heap/solution/binding_impl.hpp>
#include <heap/solution/solution_impl.hpp>
