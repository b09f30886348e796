// Convolution as matrix products. A piece of the windows is copied into a matrix with a row for each term and
// a column for each place of the filter.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/update.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/signal/methods.hpp"

namespace ambidex::ops {
namespace {

// The memory for a piece and its product. On the CPU they stay in the last-level cache; on the GPU they take
// longer than their launches.
constexpr std::int64_t cpu_piece_bytes = 8 << 20;
constexpr std::int64_t gpu_piece_bytes = 128 << 20;

/// Calls `visit` with each piece's matrix, and the indices of its places in the results.
void for_each_unrolled_piece(const Correlation& form, const Array& x,
                             FunctionRef<void(const Array&, const std::vector<Index>&)> visit) {
  const std::int64_t budget = current_device() == Device::gpu ? gpu_piece_bytes : cpu_piece_bytes;
  const std::int64_t places =
      budget / static_cast<std::int64_t>(itemsize(form.dtype)) / (form.terms() + form.filters);
  const std::int64_t columns = std::clamp<std::int64_t>(places, 1, form.columns.outputs);
  const std::int64_t rows = std::clamp<std::int64_t>(places / columns, 1, form.rows.outputs);
  const std::int64_t images = std::clamp<std::int64_t>(places / columns / rows, 1, form.batch);
  const Array all = windows(x, form.rows, form.columns);
  for (std::int64_t image = 0; image < form.batch; image += images) {
    for (std::int64_t top = 0; top < form.rows.outputs; top += rows) {
      for (std::int64_t left = 0; left < form.columns.outputs; left += columns) {
        const std::vector<Index> piece = {Slice{image, image + images}, whole, Slice{top, top + rows},
                                          Slice{left, left + columns}};
        visit(reshape(engine::packed(permute_dims(all.get(piece), {1, 4, 5, 0, 2, 3})), {form.terms(), -1}),
              piece);
      }
    }
  }
}

}  // namespace

Array correlate_unrolled(const Correlation& form, const Array& x, const Array& weights) {
  const Array filters = reshape(engine::packed(weights), {form.filters, form.terms()});
  Array result = engine::blank_array(form.result_shape(), form.dtype);
  for_each_unrolled_piece(form, x, [&](const Array& matrix, const std::vector<Index>& piece) {
    const engine::Layout region = sliced_layout(engine::node_of(result).layout, piece);
    const Shape& shape = region.shape;
    const Array product = reshape(matmul(filters, matrix), {shape[1], shape[0], shape[2], shape[3]});
    engine::fill_region(result, region, permute_dims(product, {1, 0, 2, 3}));
  });
  return result;
}

Array weight_gradient_unrolled(const Correlation& form, const Array& x, const Array& gradient) {
  std::optional<Array> total;
  for_each_unrolled_piece(form, x, [&](const Array& matrix, const std::vector<Index>& piece) {
    const Array shares = reshape(permute_dims(gradient.get(piece), {1, 0, 2, 3}), {form.filters, -1});
    const Array part = matmul(shares, transpose(matrix));
    total = total ? std::move(*total) + part : part;
    engine::stored(*total);
  });
  return reshape(*total, {form.filters, form.channels, form.rows.taps, form.columns.taps});
}

}  // namespace ambidex::ops
