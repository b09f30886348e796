#include "engine/graph/scaled_products.hpp"

#include <cmath>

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
  if (node.kind() != Kind::map || node.op != Op::multiply) return {1, &x};
  for (const std::size_t side : {0, 1}) {
    const std::optional<double> number = plain_number(node_of(node.inputs[side]));
    if (number && node.inputs[1 - side].shape() == node.shape()) return {*number, &node.inputs[1 - side]};
  }
  return {1, &x};
}

bool is_unshared(const Array& x) { return node_of(x).references.load(std::memory_order_acquire) == 1; }

bool absorb_side(Node& sum, std::size_t side) {
  const Term scaled = as_term(sum.inputs[side]);
  const Term added = as_term(sum.inputs[1 - side]);
  const Node& product = node_of(*scaled.array);
  if (product.kind() != Kind::product || product.input_count() != 2 || product.pin != sum.pin ||
      !is_unshared(sum.inputs[side]) || !is_unshared(*scaled.array) || product.shape() != sum.shape() ||
      product.inputs[0].shape().back() > deepest_absorbing || !node_of(*added.array).is_data() ||
      added.array->shape() != sum.shape()) {
    return false;
  }
  ProductFactors factors = {product.value.as<ProductFactors>().alpha * scaled.factor, added.factor};
  if (sum.op == Op::subtract) (side == 0 ? factors.beta : factors.alpha) *= -1;
  std::array<Array, 3> inputs = {product.inputs[0], product.inputs[1], *added.array};
  sum.value = ElementBits::of(factors);
  sum.inputs = std::move(inputs);
  sum.state.store(Kind::product, std::memory_order_release);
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
    if (is_sum && graph.is_held_outside(*node))
      changed = absorb_side(*node, 0) || absorb_side(*node, 1) || changed;
  }
  return changed;
}

}  // namespace ambidex::engine
