#include "snapshot.hpp"

#include "ambidex/elementwise.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"

namespace ambidex::r {
namespace {

/// An undo record with its nodes takes about the memory of this many elements.
constexpr std::int64_t record_cost = 256;

Array in_shape(Array array, const Shape& shape) {
  return array.shape() == shape ? array : reshape(array, shape);
}

}  // namespace

Snapshot::~Snapshot() {
  // A chain may be too long to destroy by recursion.
  while (undo_ && undo_->successor.use_count() == 1) undo_ = std::exchange(undo_->successor->undo_, nullptr);
}

Array Snapshot::array(const Shape& shape) {
  if (sparse_) return in_shape(concat({sparse_->indptr(), sparse_->indices(), sparse_->data()}), shape);
  if (undo_) rebuild();
  return in_shape(array_, shape);
}

void Snapshot::rebuild() {
  std::vector<const Undo*> chain = {undo_.get()};
  while (chain.back()->successor->undo_) chain.push_back(chain.back()->successor->undo_.get());
  Array result = chain.back()->successor->array_;
  for (; !chain.empty(); chain.pop_back()) {
    result = in_shape(std::move(result), chain.back()->shape);
    result.set(chain.back()->indices, chain.back()->values);
  }
  array_ = std::move(result);
  undo_.reset();
}

std::shared_ptr<Snapshot> Snapshot::written(const Shape& shape, const std::vector<Index>& indices,
                                            const Operand& values) {
  array_ = array(shape);
  const std::int64_t cost = chain_cost_ + record_cost + array_.get(indices).size();
  // Once a chain holds as much as the array, a copy ends it. That bounds both its memory and the average
  // time.
  if (cost > size_) {
    Array result = array_;
    result.set(indices, values);
    return std::make_shared<Snapshot>(std::move(result));
  }
  auto undo = std::make_unique<Undo>(Undo{nullptr, shape, indices, copy(array_.get(indices))});
  array_.set(indices, values);
  undo->successor = std::make_shared<Snapshot>(std::move(array_));
  undo->successor->chain_cost_ = cost;
  undo_ = std::move(undo);
  return undo_->successor;
}

}  // namespace ambidex::r
