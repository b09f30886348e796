#include "engine/graph/scaled_products.hpp"

#include <cmath>

#include "engine/graph/product.hpp"

namespace ambidex::engine {
namespace {

// Applying a factor later moves the point of overflow by as much, so only modest ones are moved. Zero is not
// among them, because BLAS would not read what it multiplies.
constexpr double largest_moved_factor = 0x1p16;
// A deeper product gains nothing from adding in place, and would lose its tiling and its interrupts.
constexpr std::int64_t deepest_absorbing = 1024;

std::optional<double> plain_number(const Node& node) {
  if (node.kind() != Kind::constant || !is_floating(node.dtype)) return std::nullopt;
  const bool is_single = real_type(node.dtype) == DType::float32;
  const auto part = [&](std::size_t i) {
    return is_single ? double{node.value.as<std::array<float, 2>>()[i]}
                     : node.value.as<std::array<double, 2>>()[i];
  };
  const bool is_modest =
      std::abs(part(0)) <= largest_moved_factor && std::abs(part(0)) >= 1 / largest_moved_factor;
  return is_modest && (!is_complex(node.dtype) || part(1) == 0) ? std::optional(part(0)) : std::nullopt;
}

struct Term {
  double factor;
  const Array* array;
};

Term as_term(const Array& x) {
  const Node& node = node_of(x);
  if (node.kind() != Kind::map || node.has_storage || node.op != Op::multiply) return {1, &x};
  for (const std::size_t side : {0, 1}) {
    const std::optional<double> number = plain_number(node_of(node.input(side)));
    if (number && node.input(1 - side).shape() == node.shape()) return {*number, &node.input(1 - side)};
  }
  return {1, &x};
}

bool is_unshared(const Array& x) { return node_of(x).references.load(std::memory_order_acquire) == 1; }

bool absorb_side(Node& sum, std::size_t side) {
  const Term scaled = as_term(sum.input(side));
  const Term added = as_term(sum.input(1 - side));
  const Node& node = node_of(*scaled.array);
  const auto* product =
      node.kind() == Kind::primitive ? dynamic_cast<const MatrixProduct*>(node.primitive.get()) : nullptr;
  if (product == nullptr || node.input_count != 2 || node.pin != sum.pin || !is_unshared(sum.input(side)) ||
      !is_unshared(*scaled.array) || node.shape() != sum.shape() ||
      node.input(0).shape().back() > deepest_absorbing || !node_of(*added.array).is_data() ||
      added.array->shape() != sum.shape() ||
      (sum.has_storage && !is_row_major(sum.shape(), sum.layout.strides))) {
    return false;
  }
  double alpha = product->alpha() * scaled.factor;
  double beta = added.factor;
  if (sum.op == Op::subtract) (side == 0 ? beta : alpha) *= -1;
  sum.layout.strides = row_major_strides(sum.shape());
  sum.primitive = std::make_unique<MatrixProduct>(product->work(), alpha, beta);
  sum.has_storage = true;
  sum.state.store(Kind::primitive, std::memory_order_release);
  std::array inputs = {node.input(0), node.input(1), *added.array};
  set_inputs(sum, inputs);
  return true;
}

}  // namespace

double strip_factor(Array& x) {
  const Term term = as_term(x);
  x = Array(*term.array);
  return term.factor;
}

bool absorb_sums(const Graph& graph) {
  // Absorbing frees only nodes that come earlier, and that no other sum refers to.
  bool changed = false;
  for (Node* node : graph.nodes()) {
    const bool is_sum = node->kind() == Kind::map && (node->op == Op::add || node->op == Op::subtract);
    if (is_sum && (node->has_storage || graph.is_held_outside(*node)))
      changed = absorb_side(*node, 0) || absorb_side(*node, 1) || changed;
  }
  return changed;
}

}  // namespace ambidex::engine
