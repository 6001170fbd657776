#include <heap/design/formula/formula_design_impl.hpp>
