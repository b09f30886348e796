// Only the planes of the lowest and the highest frequency along the last axis hold both a term and its mirror
// image. The thread of the earlier of each pair gives both their conjugate mean.
#include "cuda/runtime/common.cuh"
#include "cuda/signal/hermitian.hpp"

namespace ambidex::cuda {
namespace {

template <class T>
void mirror_planes(const backend::Transform& call) {
  static_assert(backend::most_transform_axes == 3);
  const std::size_t rank = call.lengths.size();
  const std::int64_t rows = rank > 2 ? call.lengths[rank - 3] : 1;
  const std::int64_t columns = rank > 1 ? call.lengths[rank - 2] : 1;
  const std::int64_t terms = call.spectrum().back();
  const std::int64_t planes = call.lengths.back() % 2 == 0 ? 2 : 1;
  auto* spectrum = static_cast<scalar::Complex<T>*>(call.input);
  for_each_index(call.count * rows * columns * planes, [=] __device__(std::int64_t index) {
    const std::int64_t line = index / planes;
    const std::int64_t row = line / columns % rows;
    const std::int64_t column = line % columns;
    const std::int64_t mirror =
        line + ((rows - row) % rows - row) * columns + (columns - column) % columns - column;
    scalar::Complex<T>* plane = spectrum + index % planes * (terms - 1);
    if (mirror == line) plane[line * terms].im = 0;
    if (mirror <= line) return;
    const scalar::Complex<T> own = plane[line * terms];
    const scalar::Complex<T> other = plane[mirror * terms];
    const scalar::Complex<T> mean = {own.re / 2 + other.re / 2, own.im / 2 - other.im / 2};
    plane[line * terms] = mean;
    plane[mirror * terms] = {mean.re, -mean.im};
  });
}

}  // namespace

void make_hermitian(const backend::Transform& call) {
  if (call.precision == DType::float32) {
    mirror_planes<float>(call);
  } else {
    mirror_planes<double>(call);
  }
}

}  // namespace ambidex::cuda
