// Joining, reshaping and reordering.
#include <algorithm>

#include "ambidex/linalg.hpp"
#include "call.hpp"

namespace ambidex::matlab {
namespace {

/// Joins the inputs from `first` on. `[]` is skipped, and within brackets so are empty vectors that do not
/// fit.
void give_joined(Call& call, std::size_t first, std::int64_t dimension) {
  if (dimension < 0 || dimension >= max_ndim) refuse("the dimension must be from 1 to 64");
  std::vector<Array> parts;
  DType dtype = DType::boolean;
  int count = static_cast<int>(dimension) + 1;
  for (std::size_t i = first; i < call.count(); ++i) {
    const Array x = call.array(i);
    dtype = joined_type(dtype, x.dtype());
    count = std::max(count, x.ndim());
    if (!is_null(x)) parts.push_back(x);
  }
  const auto is_empty_vector = [](const Array& x) { return x.size() == 0 && is_vector(x); };
  if (first == 0 && !std::ranges::all_of(parts, is_empty_vector)) std::erase_if(parts, is_empty_vector);
  if (parts.empty()) parts.assign(call.count() - first, zeros({0, 0}, dtype));
  const Array model = parts[0];
  for (Array& part : parts) {
    for (int i = 0; i < count; ++i) {
      if (i != dimension && extent(part, i) != extent(model, i)) refuse_sizes(model, part);
    }
    part = padded(convert(part, dtype), count);
  }
  call.give(concat(parts, axis_of(parts[0], static_cast<int>(dimension))));
}

void give_reshaped(Call& call) {
  const Value x = call.value(0);
  Shape size;
  std::optional<std::size_t> unknown;
  for (std::size_t i = 1; i < call.count(); ++i) {
    if (call.count() == 2) {
      size = call.integers(i);
    } else {
      if (!call.has(i) && unknown) refuse("only one extent may be []");
      if (!call.has(i)) unknown = i - 1;
      size.push_back(call.has(i) ? call.integer(i) : 1);
    }
  }
  if (size.size() < 2 || std::ranges::min(size) < 0) refuse("a size has two or more extents, none negative");
  if (unknown) size[*unknown] = x.array.size() / std::max<std::int64_t>(zeros(size).size(), 1);
  const Array model = zeros(reversed(size));
  if (model.size() != x.array.size()) refuse_sizes(x.array, model);
  call.give({with_size(x.array, size), x.nonnegative});
}

void give_permuted(Call& call, bool inverse) {
  const Shape order = call.integers(1);
  const int count = static_cast<int>(order.size());
  const Array x = padded(call.array(0), count);
  Shape axes = Shape::filled(x.ndim(), -1);
  for (int i = 0; i < count && count == x.ndim(); ++i) {
    if (std::ranges::count(order, order[i]) > 1 || order[i] < 1 || order[i] > count) break;
    const std::int64_t from = count - order[i];
    const std::int64_t to = count - 1 - i;
    axes[inverse ? from : to] = inverse ? to : from;
  }
  if (std::ranges::min(axes) < 0)
    refuse("the order must hold each of 1 to " + std::to_string(x.ndim()) + " once");
  call.give(permute_dims(x, axes));
}

void give_squeezed(Call& call) {
  const Array x = call.array(0);
  call.give(x.ndim() == 2 ? x : squeeze(x));
}

void give_flipped(Call& call, int dimension) {
  const Array x = call.array(0);
  call.give(dimension < x.ndim() ? flip(x, axis_of(x, dimension)) : x);
}

void give_shifted(Call& call) {
  Array x = call.array(0);
  const std::vector<std::int64_t> shifts = call.integers(1);
  if (call.has(2) && shifts.size() != 1) refuse("with a dimension there must be one shift");
  for (int i = 0; i < static_cast<int>(shifts.size()); ++i) {
    const int dimension = shifts.size() == 1 ? call.dimension(2, x) : i;
    if (dimension < x.ndim()) x = roll(x, {shifts[i]}, axis_of(x, dimension));
  }
  call.give(x);
}

Array only_matrix(const Call& call) {
  Array x = call.array(0);
  if (x.ndim() != 2) throw ShapeError("expected a matrix, not a " + size_text(x) + " array");
  return x;
}

/// The stored array is the transpose, so its diagonals count the other way.
std::int64_t stored_diagonal(const Call& call) { return call.count() > 1 ? -call.integer(1) : 0; }

void give_diagonal(Call& call) {
  const Array x = only_matrix(call);
  const std::int64_t k = stored_diagonal(call);
  if (is_null(x)) return call.give(x);
  if (!is_vector(x)) return call.give(linalg::diagonal(x, k));
  const std::int64_t n = x.size() + std::abs(k);
  Array result = zeros({n, n}, x.dtype());
  const Array along = arange(x.size());
  result.set({along + std::max<std::int64_t>(-k, 0), along + std::max<std::int64_t>(k, 0)}, flat(x));
  call.give(result);
}

}  // namespace

void add_rearranging(Operations& table) {
  table["vertcat"] = {1, many, [](Call& call) { give_joined(call, 0, 0); }};
  table["horzcat"] = {1, many, [](Call& call) { give_joined(call, 0, 1); }};
  table["cat"] = {2, many, [](Call& call) { give_joined(call, 1, call.integer(0) - 1); }};
  table["reshape"] = {2, many, give_reshaped};
  table["permute"] = {2, 2, [](Call& call) { give_permuted(call, false); }};
  table["ipermute"] = {2, 2, [](Call& call) { give_permuted(call, true); }};
  table["squeeze"] = {1, 1, give_squeezed};
  table["repmat"] = {2, many,
                     [](Call& call) { call.give(tile(call.array(0), reversed(call.size_from(1)))); }};
  table["flip"] = {1, 2, [](Call& call) { give_flipped(call, call.dimension(1, call.array(0))); }};
  table["flipud"] = {1, 1, [](Call& call) { give_flipped(call, 0); }};
  table["fliplr"] = {1, 1, [](Call& call) { give_flipped(call, 1); }};
  table["circshift"] = {2, 3, give_shifted};
  table["diag"] = {1, 2, give_diagonal};
  table["tril"] = {1, 2, [](Call& call) { call.give(triu(only_matrix(call), stored_diagonal(call))); }};
  table["triu"] = {1, 2, [](Call& call) { call.give(tril(only_matrix(call), stored_diagonal(call))); }};
  for (const bool conjugates : {false, true}) {
    const auto turn = [conjugates](Call& call) {
      const Array x = session().tracing ? call.array(0) : transpose(only_matrix(call));
      call.give({conjugates && is_complex(x.dtype()) ? conj(x) : x, call.value(0).nonnegative});
    };
    table[conjugates ? "ctranspose" : "transpose"] = {1, 1, turn, true};
  }
}

}  // namespace ambidex::matlab
