#include <heap/finance/option_impl.hpp>
#include <heap/pde/equation/recorded_equation_impl.hpp>
#include <heap/pde/events/event_impl.hpp>
#include <heap/pde/function_impl.hpp>
#include <heap/pde/problem_impl.hpp>
