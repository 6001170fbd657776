#include <heap/solution/solved_run.hpp>

namespace heap::detail {

template Solution make_solution<>(Run);

}  // namespace heap::detail
