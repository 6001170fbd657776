#pragma once

#include <device/scenario.hpp>
#include <device/scenarios/backend.hpp>
#include <heap/qp/jacobian/products.hpp>

#include <array>
#include <vector>

namespace heap::test {

struct ProductCase {
  std::vector<std::array<int, 2>> layers;  // inputs and deltas
  Index batch;
  Index slab_size;
  Index slabs;
  Index columns;
  Index scratch_rows;
};

/// Reads what other threads stored: the last column of the last slab, and through the scratch.
template <Real T>
struct ImageProbe {
  ScratchProbe<T> probe;
  Index last_slab;

  template <detail::LaneType V>
  HEAP_HD void operator()(Index member, Index point, detail::Rows<V> scratch) const {
    probe(member, point + last_slab, scratch);
  }
};

/// Accumulates, so that an entry finished twice or never shows.
template <Real T>
struct AddFinish {
  detail::Columns<T> out;

  HEAP_HD void operator()(Index member, Index column, Index parameter, T value) const {
    out(member, column)[parameter] += value;
  }
};

template <Real T, Backend B>
void run_products(Notebook& book, const ProductCase& sizes, double tolerance) {
  std::vector<detail::FactorBlock> blocks;
  int rows = 0;
  int parameters = 0;
  for (const auto& [inputs, deltas] : sizes.layers) {
    blocks.push_back({rows, inputs, rows + inputs, deltas, parameters});
    rows += inputs + deltas;
    parameters += inputs * deltas;
  }
  const Index count = sizes.slabs * sizes.slab_size;
  detail::Factored<T, B> jacobian(blocks, sizes.batch, count);
  jacobian.factors().assign(book.draw<T, B>({sizes.batch, rows, count}));
  const std::string label = detail::concat(blocks.size(), " blocks, ", parameters, " parameters, batch ", sizes.batch,
                                           ", ", count, " points, ", sizes.columns, " columns: ");

  // Windows at odd offsets, as nothing promises aligned rows.
  auto x = book.draw<T, B>({sizes.batch, sizes.columns, parameters + 1});
  auto image = book.draw<T, B>({sizes.batch, sizes.columns, count + 1});
  Tensor<T, B> probed(image.shape());
  const View<T, B> r = image.view().slice(2, 1, count);
  const View<T, B> v = x.view().slice(2, 1, parameters);
  const ScratchProbe<T> probe{r.pick(1, sizes.columns - 1).data(), probed.data(), r.stride(0), sizes.scratch_rows};
  detail::multiply(jacobian, v, r, sizes.slabs, sizes.scratch_rows, ImageProbe<T>{probe, count - sizes.slab_size});
  book.note(label + "image", image, tolerance);
  book.note(label + "finish", probed, tolerance);
  detail::multiply_transposed_then(jacobian, r, AddFinish<T>{detail::columns_of(v)});
  book.note(label + "transposed", x, tolerance);
}

inline std::vector<ProductCase> product_cases(Notebook& book) {
  const Index full = book.card.multiprocessors;
  std::vector<ProductCase> cases{{{{6, 40}, {41, 40}, {41, 1}}, 1, 160, 1, 20, 40},
                                 {{{101, 7}, {21, 150}}, 1, 32, 2, 1, 0},
                                 {{{9, 5}, {3, 1}}, full, 96, 2, 30, 3},
                                 {{{2, 3}}, 4 * full, 32, 1, 2, book.card.shared_bytes / 512 + 1},
                                 {std::vector<std::array<int, 2>>(100, {5, 2}), 1, 64, 1, 3, 2}};
  const auto up_to = [&](int most) { return static_cast<int>(book.random.below(most)) + 1; };
  for (int trial = 0; trial < 4; ++trial) {
    cases.push_back({{{up_to(60), up_to(20)}, {up_to(20), up_to(70)}},
                     up_to(3),
                     Index{32} * up_to(5),
                     up_to(2),
                     up_to(4),
                     up_to(9)});
  }
  return cases;
}

template <Real T, Backend B>
void products(Notebook& book) {
  for (const ProductCase& sizes : product_cases(book)) run_products<T, B>(book, sizes, agreement<T>);
}

template <Backend B>
void use_tf32(bool enabled) {
  if constexpr (requires { B::use_tf32(enabled); }) B::use_tf32(enabled);
}

/// The stated bound of 2^-10 is on sums of sizes. With random signs it holds for the largest entry as well.
template <Backend B>
void tensor_cores(Notebook& book) {
  constexpr double bound = 0x1p-10;
  use_tf32<B>(true);
  run_products<float, B>(book, {{{6, 40}, {53, 11}, {21, 1}}, 1, 64, 1, 5, 0}, bound);
  const auto a = book.draw<float, B>({64, 128});
  book.note("cuBLAS", matmul(a, a.view().transposed()), bound);
  use_tf32<B>(false);
}

}  // namespace heap::test
