#include "engine/graph/node.hpp"

#include "engine/record/limits.hpp"

namespace ambidex {
namespace engine {
namespace {

bool was_last_reference(Node* node) noexcept {
  if (node == nullptr) return false;
  // A sole owner can skip the atomic step, unless the list of watched nodes could hand out a new reference.
  if (node->references.load(std::memory_order_acquire) == 1 && !node->watched) return true;
  return node->references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

/// Frees whatever only `node` kept alive, through a list rather than by recursion.
void release(Node* node) noexcept {
  for (Node* dying = was_last_reference(node) ? node : nullptr; dying != nullptr;) {
    if (dying->watched) stop_watching(*dying);
    Node* rest = dying->next_to_die;
    for (Array& input : dying->inputs) {
      Node* child = Access::disown(input);
      if (was_last_reference(child)) child->next_to_die = std::exchange(rest, child);
    }
    delete std::exchange(dying, rest);
  }
}

}  // namespace

std::size_t Node::input_count() const {
  switch (kind()) {
    case Kind::map: return reads_table(op) ? 2 : static_cast<std::size_t>(op_info(op).arity);
    case Kind::reduce: return 1;
    case Kind::product: return op == Op::load ? 2 : 3;
    default: return 0;
  }
}

Node& Access::empty() {
  static Node* const instance = [] {
    Array array = blank_array({0}, DType::float64);
    return disown(array);
  }();
  return *instance;
}

Array data_array(DType dtype, Layout layout, std::shared_ptr<Buffer> buffer) {
  Array array = Access::adopt(new Node(Kind::data, dtype, layout.shape));
  Node& node = node_of(array);
  node.layout.strides = std::move(layout.strides);
  node.layout.offset = layout.offset;
  node.buffer = std::move(buffer);
  return array;
}

Array blank_array(const Shape& shape, DType dtype, const std::optional<Strides>& strides) {
  Array array = Access::adopt(new Node(Kind::data, dtype, shape));
  Node& node = node_of(array);
  if (strides) {
    node.layout.strides = *strides;
  } else if (shape.size() == 1) {
    node.layout.strides.push_back(1);
  } else if (!shape.empty()) {
    node.layout.strides = row_major_strides(shape);
  }
  node.buffer = std::make_shared<Buffer>(node.bytes());
  if (node.size == 0) node.buffer->allocate_on_host("empty array");
  return array;
}

bool is_sole_owner(const Array& array) {
  const Node& node = node_of(array);
  if (!node.is_data() || node.references.load(std::memory_order_acquire) != 1) return false;
  const bool alone = node.buffer.use_count() == 1 + node.buffer->loans();
  std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with the last other owner's release.
  return alone;
}

}  // namespace engine

Array::Array(const Array& other) noexcept : node_(other.node_) {
  if (node_ != nullptr) node_->references.fetch_add(1, std::memory_order_relaxed);
}

Array::~Array() {
  if (node_ != nullptr) engine::release(node_);
}

Array& Array::operator=(const Array& other) & noexcept {
  if (this != &other) *this = Array(other);
  return *this;
}

Array& Array::operator=(Array&& other) & noexcept {
  engine::release(std::exchange(node_, std::exchange(other.node_, nullptr)));
  return *this;
}

DType Array::dtype() const { return engine::node_of(*this).dtype; }

const Shape& Array::shape() const { return engine::node_of(*this).shape(); }

std::int64_t Array::size() const { return engine::node_of(*this).size; }

}  // namespace ambidex
