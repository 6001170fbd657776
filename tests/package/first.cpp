#include <heap/heap.hpp>

double sum_of_square(const heap::Tensor<double>& matrix);

int main() { return sum_of_square(heap::Tensor<double>({2, 2}, {1, 2, 3, 4})) == 54 ? 0 : 1; }
