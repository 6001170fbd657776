#include <heap/heap.hpp>

int main() {
  const heap::Tensor<float> a({2, 2}, {1, 2, 3, 4});
  return heap::sum(heap::matmul(a, a)) == 54 ? 0 : 1;
}
