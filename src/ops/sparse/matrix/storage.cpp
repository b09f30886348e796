#include "ops/sparse/matrix/storage.hpp"

#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/interop.hpp"
#include "backend/calls.hpp"
#include "base/text.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace ops {
namespace {

// Any more would be too many for a dense vector along the axis.
constexpr std::int64_t largest_sparse_extent = std::int64_t{1} << 57;
// Enough work to repay a task's own buffers.
constexpr double entries_per_run = 1 << 15;

Pattern measure_pattern(const Shape& shape, std::span<const std::int64_t> lengths) {
  Pattern pattern = {shape};
  for (const std::int64_t length : lengths) {
    pattern.entries += length;
    pattern.long_rows += length > backend::long_row_entries ? 1 : 0;
  }
  return pattern;
}

sparse::CsrArray without_entries(const Shape& shape, DType dtype) {
  require_sparse_shape("csr_array", shape);
  const Use use(Device::cpu);
  return CsrAccess::make({shape, 0, 0, engine::packed(zeros({shape[0] + 1}, index_type(shape, 0)))},
                         zeros({0}, dtype));
}

}  // namespace

HostElements::HostElements(const Array& array) : array_(array) {
  if (array.size() == 0) return;
  array_ = engine::on_host(engine::packed(array));
  data_ = engine::node_of(array_).address(Device::cpu);
}

HostElements::HostElements(std::string_view operation, const Shape& shape, DType dtype) {
  const bool is_empty = checked_count(operation, shape) == 0;
  array_ = engine::blank_array(shape, dtype);
  if (!is_empty) data_ = engine::node_of(array_).buffer->allocate_on_host(operation);
}

sparse::CsrArray CsrAccess::make(const Pattern& pattern, const Array& values) {
  const Array floating = cast(values, entry_type(values.dtype()));
  const Array own = engine::is_exposed(floating) ? engine::packed_copy(floating) : engine::packed(floating);
  return {CsrAccess(), std::make_shared<const CsrState>(CsrState{pattern, own})};
}

void require_sparse_shape(std::string_view operation, const Shape& shape) {
  if (shape.size() != 2 || std::ranges::min(shape) < 0 || std::ranges::max(shape) > largest_sparse_extent) {
    throw ShapeError(text("{}: a sparse matrix has two extents from 0 to 2^57, so it cannot have shape {}",
                          operation, to_string(shape)));
  }
}

DType index_type(const Shape& shape, std::int64_t entries) {
  const bool is_narrow = std::max({shape[0], shape[1], entries}) <= std::numeric_limits<std::int32_t>::max();
  return is_narrow ? DType::int32 : DType::int64;
}

void for_row_runs(std::int64_t rows, std::int64_t work, FunctionRef<void(std::int64_t, std::int64_t)> body) {
  if (rows == 0) return;
  const double grain = entries_per_run / (1 + static_cast<double>(work) / static_cast<double>(rows));
  cpu::parallel_ranges(rows, static_cast<std::int64_t>(grain) + 1, [&](std::int64_t begin, std::int64_t end) {
    cpu::poll_interrupt_in_task();
    body(begin, end);
  });
}

HostPattern::HostPattern(const sparse::CsrArray& a)
    : pattern_(pattern_of(a)), memory_(pattern_.packed), starts(memory_), columns(memory_, rows() + 1) {}

HostPattern::HostPattern(std::string_view operation, const Shape& shape,
                         std::span<const std::int64_t> lengths)
    : pattern_(measure_pattern(shape, lengths)),
      memory_(operation, {rows() + 1 + entries() + pattern_.long_rows}, index_type(shape, entries())),
      starts(memory_),
      columns(memory_, rows() + 1) {
  pattern_.packed = memory_.array();
  std::int64_t start = 0;
  std::int64_t next_long_row = entries();
  for (std::int64_t row = 0; row < rows(); ++row) {
    starts.set(row, start);
    start += lengths[row];
    if (lengths[row] > backend::long_row_entries) columns.set(next_long_row++, row);
  }
  starts.set(rows(), start);
}

sparse::CsrArray HostPattern::with_values(const Array& values) const {
  return CsrAccess::make(pattern_, values);
}

Array gathered(const Array& values, const Array& positions) {
  if (positions.size() == 0) return zeros(positions.shape(), values.dtype());
  return engine::look_up(Op::gather, cast(positions, DType::int64), values);
}

}  // namespace ops

namespace sparse {

CsrArray::CsrArray(const Shape& shape, DType dtype) : CsrArray(ops::without_entries(shape, dtype)) {}

const Shape& CsrArray::shape() const { return state_->pattern.shape; }
DType CsrArray::dtype() const { return state_->values.dtype(); }
std::int64_t CsrArray::nnz() const { return state_->pattern.entries; }
const Array& CsrArray::data() const { return state_->values; }
Array CsrArray::indices() const {
  return state_->pattern.packed[Slice{shape()[0] + 1, shape()[0] + 1 + nnz()}];
}
Array CsrArray::indptr() const { return state_->pattern.packed[Slice{0, shape()[0] + 1}]; }

Array CsrArray::row_indices() const {
  const ops::HostPattern pattern(*this);
  const ops::HostElements memory("row_indices", {nnz()}, ops::index_type(shape(), nnz()));
  const ops::Indices rows(memory);
  pattern.for_each_row([&](std::int64_t row) {
    for (std::int64_t k = pattern.starts[row], end = pattern.starts[row + 1]; k < end; ++k) rows.set(k, row);
  });
  return memory.array();
}

CsrArray CsrArray::with_data(const Array& data) const {
  if (&engine::node_of(data) == &engine::node_of(state_->values)) return *this;
  if (data.shape() != Shape{nnz()}) {
    throw ShapeError(text("csr_array: the matrix has {} entries, but the data has shape {}", nnz(),
                          to_string(data.shape())));
  }
  return ops::CsrAccess::make(state_->pattern, data);
}

}  // namespace sparse
}  // namespace ambidex
