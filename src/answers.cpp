#include <heap/solution/answers_impl.hpp>
