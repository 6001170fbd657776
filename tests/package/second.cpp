#include <heap/heap.hpp>

double sum_of_square(const heap::Tensor<double>& matrix) { return heap::sum(heap::matmul(matrix, matrix)); }
