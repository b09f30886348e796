#include "ambidex/strided_vector.hpp"

#include <cstring>

#include "ambidex/error.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/fused/tiles.hpp"
#include "cpu/runtime/cpu_backend.hpp"
#include "engine/runtime/execute.hpp"

namespace ambidex {
namespace {

struct alignas(64) VectorSpace {
  std::byte bytes[StridedVector::most_elements * sizeof(ElementBits)];
};

std::int64_t element_bytes(const StridedVector& x) { return static_cast<std::int64_t>(itemsize(x.dtype)); }

void require_alike(const StridedVector& x, const StridedVector& model) {
  if (x.size != model.size || x.dtype != model.dtype || x.size < 1 || x.size > StridedVector::most_elements)
    throw ValueError("strided vectors must have one type, and one size from 1 to 1024");
}

void copy_stepping(void* to, std::int64_t to_step, const void* from, std::int64_t from_step,
                   const StridedVector& model) {
  if (to_step == from_step && to_step == element_bytes(model)) {
    std::memmove(to, from, static_cast<std::size_t>(model.size * to_step));
    return;
  }
  visit_itemsize(itemsize(model.dtype), [=, size = model.size]<class T>(T) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < size; ++i)
      std::memcpy(static_cast<char*>(to) + i * to_step, static_cast<const char*>(from) + i * from_step,
                  sizeof(T));
  });
}

/// The operand's elements one after the other: where they lie if that may do, or else in `space`.
const void* consecutive(const VectorOperand& operand, const StridedVector& model, VectorSpace& space,
                        bool may_stay = true) {
  const auto* vector = std::get_if<StridedVector>(&operand);
  require_alike(vector != nullptr ? *vector : model, model);
  if (vector == nullptr) {
    cpu::fill_elements(space.bytes, encode("arithmetic", std::get<Scalar>(operand), model.dtype).bytes,
                       model.size, itemsize(model.dtype));
  } else if (may_stay && vector->byte_step == element_bytes(model)) {
    return vector->first;
  } else {
    copy_stepping(space.bytes, element_bytes(model), vector->first, vector->byte_step, model);
  }
  return space.bytes;
}

}  // namespace

void combine_vectors(Arithmetic operation, const VectorOperand& a, const VectorOperand& b,
                     const StridedVector& result) {
  if (!is_floating(result.dtype)) throw DTypeError("combine_vectors: the type must be a floating one");
  constexpr std::array ops = {Op::add, Op::subtract, Op::multiply, Op::divide};
  VectorSpace spaces[3];
  cpu::kernels().find(ops.at(static_cast<std::size_t>(operation)), result.dtype, result.dtype)(
      spaces[2].bytes, consecutive(a, result, spaces[0]), consecutive(b, result, spaces[1]), nullptr,
      static_cast<std::size_t>(result.size));
  copy_stepping(result.first, result.byte_step, spaces[2].bytes, element_bytes(result), result);
}

void copy_vector(const VectorOperand& source, const StridedVector& result) {
  VectorSpace space;
  const void* elements = consecutive(source, result, space, result.byte_step == element_bytes(result));
  copy_stepping(result.first, result.byte_step, elements, element_bytes(result), result);
}

void dot_vectors(const StridedVector& a, const StridedVector& b, void* result) {
  require_alike(a, b);
  if (!is_real_floating(a.dtype)) throw DTypeError("dot_vectors: the type must be a real floating one");
  VectorSpace spaces[2];
  // The BLAS takes only steps that are positive.
  const auto forwards = [](const StridedVector& x, VectorSpace& space) {
    if (x.byte_step > 0) return std::pair(x.first, x.byte_step / element_bytes(x));
    return std::pair(const_cast<void*>(consecutive(x, x, space)), std::int64_t{1});
  };
  const auto [row, row_step] = forwards(a, spaces[0]);
  const auto [column, column_step] = forwards(b, spaces[1]);
  engine::check("matmul", cpu::table().matmul({{row, a.dtype, {1, a.size}, {0, row_step}},
                                               {column, a.dtype, {a.size, 1}, {column_step, 0}},
                                               {result, a.dtype, {1, 1}, {1, 1}}}));
}

}  // namespace ambidex
