#pragma once

#include <heap/expr/program.hpp>

/// The tables by which a kernel sweeps a formula ansatz: a program of the coordinates y and the time, whose `unit`
/// nodes hold the parameters. Its outputs are u and the weight of a point's row of J.
///
/// Second derivatives take a tangent along each column of σ, so they are kept to as few values as can be. A value that
/// depends on y only through one other value has that as its *root*, and its tangent is a slope times the root's. All
/// other values that depend on y are their own roots. An expansion along a linear form then costs no tangent at all.
namespace heap::detail {

inline constexpr int formula_outputs = 2;
inline constexpr int no_root = -1;  // of a value that does not depend on y

inline std::vector<Input> formula_inputs(int dim) { return {{"y", dim}, {"t"}}; }

/// One for each value, the inputs' entries too.
struct SweepNode {
  int value;
  Operation operation;
  int first;  // of its terms
  int count;
  int root;
  int width;  // the units of the layer that starts here, or 0
  int place;  // a layer's block, a lone unit's first parameter, or the crossing of two operands' roots; else −1
};

/// It stands for scale · operand + shift, so a value that only rescales another takes no step of a sweep.
struct SweepTerm {
  int operand;
  int root;  // the operand's
  int edge;  // that carries that root's tangent to the node, or −1
};

template <Real T>
struct TermNumbers {
  T scale;
  T shift;
  T weight;  // in a linear node
};

/// A root whose tangent is needed, or a layer of them.
struct SweepLink {
  int value;
  int width;  // this and the next as in its node
  int place;
  int first_edge;
  int edges;
  bool
      reads_axes;  // its first edges come from the coordinates in their order, so along an axis only one of them counts
};

/// Two roots that meet in a product, a quotient or a power.
struct Crossing {
  int left;
  int right;
};

template <Real T>
struct SweepsRef {
  const SweepNode* steps;  // the nodes that a sweep visits
  const SweepTerm* terms;
  const T* numbers;  // of each value
  const TermNumbers<T>* term_numbers;
  const SweepLink* links;
  const int* edge_roots;
  const Crossing* crossings;
  int values;
  int step_count;
  int link_count;
  int edge_count;
  int crossing_count;
  int u;
  int weight;
};

}  // namespace heap::detail
