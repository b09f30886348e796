#include "engine/runtime/frame.hpp"

namespace ambidex::engine {
namespace {

// Each box takes a launch, which costs about as much as copying this many bytes.
constexpr std::size_t bytes_per_cpu_launch = 32 << 10;
constexpr std::size_t bytes_per_gpu_launch = 8 << 20;

}  // namespace

std::optional<std::vector<Layout>> thin_frame(const Node& array, const Layout& region) {
  const Layout& all = array.layout;
  const std::size_t rank = all.shape.size();
  const std::size_t launch_bytes =
      array.buffer->is_on(Device::gpu) ? bytes_per_gpu_launch : bytes_per_cpu_launch;
  if (array.bytes() < 2 * rank * launch_bytes || element_count(region.shape) < array.size / 8 * 7 ||
      all.offset != 0 || region.strides != all.strides || all.strides != row_major_strides(all.shape))
    return std::nullopt;
  std::vector<Layout> boxes;
  Layout rest = all;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t first = region.offset / all.strides[axis] % all.shape[axis];
    const std::int64_t end = first + region.shape[axis];
    if (end > all.shape[axis])
      return std::nullopt;  // Its rows run over from one of the array's into the next.
    const auto cut = [&](std::int64_t from, std::int64_t to) {
      Layout part = rest;
      part.shape[axis] = to - from;
      part.offset += from * all.strides[axis];
      return part;
    };
    if (first > 0) boxes.push_back(cut(0, first));
    if (end < all.shape[axis]) boxes.push_back(cut(end, all.shape[axis]));
    rest = cut(first, end);
  }
  return boxes;
}

}  // namespace ambidex::engine
