// A task copies the inputs of one patch of outputs into the cache, with their zeros. Every tap is then a
// fixed offset within that copy, so one loop of shifted multiply-adds serves any filter and any number of
// channels.
#include "cpu/signal/correlation.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/fused/simd/kernels.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

// The rows under a small filter stay in the first-level cache, and a patch of one channel in the second.
constexpr std::int64_t patch_row_bytes = 2048;
constexpr std::int64_t patch_outputs = 1 << 14;
// Products in a task: about 50 µs of work at the least, and a tenth of a second at the most.
constexpr std::int64_t least_task_products = 1 << 20;
constexpr std::int64_t most_task_products = std::int64_t{1} << 30;

/// How the outputs are cut into patches, and how a patch's inputs lie in their copy. Sizes are in elements.
struct Patching {
  std::int64_t element_bytes;
  std::int64_t stretch;  ///< What the kernel rounds its count up to.
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t pitch;
  std::int64_t plane;

  explicit Patching(const backend::Correlation& form)
      : element_bytes(static_cast<std::int64_t>(itemsize(form.dtype))),
        stretch(filter_stretch / element_bytes) {
    const std::int64_t outputs =
        std::clamp(most_task_products / form.terms() / form.filters, stretch, patch_outputs);
    const std::int64_t widest =
        form.rows.outputs == 1 ? outputs : std::min(outputs, patch_row_bytes / element_bytes);
    columns = std::min(form.columns.outputs, round_up(widest, stretch));
    rows = std::clamp<std::int64_t>(outputs / columns, 1, form.rows.outputs);
    pitch = columns + form.columns.taps - 1;
    plane = (rows + form.rows.taps - 1) * pitch;
  }
};

struct Patch {
  std::int64_t image;
  std::int64_t top;
  std::int64_t left;
  std::int64_t rows;
  std::int64_t columns;
};

void copy_patch_inputs(const backend::DirectCorrelation& call, const Patching& patching, const Patch& patch,
                       char* copy) {
  const backend::Correlation& form = call.form;
  const std::int64_t size = patching.element_bytes;
  const std::int64_t left = patch.left - form.columns.before;
  const std::int64_t first = std::clamp<std::int64_t>(-left, 0, patching.pitch);
  const std::int64_t last = std::clamp(form.columns.inputs - left, first, patching.pitch);
  for (std::int64_t channel = 0; channel < form.channels; ++channel) {
    for (std::int64_t i = 0; i < patching.plane / patching.pitch; ++i, copy += patching.pitch * size) {
      const std::int64_t row = patch.top + i - form.rows.before;
      const std::int64_t end = row >= 0 && row < form.rows.inputs ? last : first;
      const std::int64_t line = (patch.image * form.channels + channel) * form.rows.inputs + row;
      std::memset(copy, 0, first * size);
      if (end > first) {
        const std::int64_t start = line * form.columns.inputs + left + first;
        std::memcpy(copy + first * size, static_cast<const char*>(call.images) + start * size,
                    (end - first) * size);
      }
      std::memset(copy + end * size, 0, (patching.pitch - end) * size);
    }
  }
}

void filter_patch(const backend::DirectCorrelation& call, const Patching& patching, const Patch& patch,
                  const std::vector<std::int64_t>& offsets, const char* copy, char* sums) {
  const backend::Correlation& form = call.form;
  const std::int64_t size = patching.element_bytes;
  const FilterKernel kernel = kernels().filter[static_cast<std::size_t>(form.dtype)];
  // Narrow rows are done in one run, gaps and all, when that wastes less than rounding each of them up.
  const std::int64_t together = patching.pitch < round_up(patch.columns, patching.stretch) ? patch.rows : 1;
  for (std::int64_t filter = 0; filter < form.filters; ++filter) {
    const Taps taps = {static_cast<const char*>(call.weights) + filter * form.terms() * size, offsets.data(),
                       offsets.size()};
    const std::int64_t top = (patch.image * form.filters + filter) * form.rows.outputs + patch.top;
    for (std::int64_t row = 0; row < patch.rows; ++row) {
      char* out = static_cast<char*>(call.results) + ((top + row) * form.columns.outputs + patch.left) * size;
      const char* in = copy + row * patching.pitch * size;
      if (together == 1 && patch.columns % patching.stretch == 0) {
        kernel(out, in, taps, patch.columns);
        continue;
      }
      if (row % together == 0) kernel(sums, in, taps, (together - 1) * patching.pitch + patch.columns);
      std::memcpy(out, sums + row % together * patching.pitch * size, patch.columns * size);
    }
  }
}

}  // namespace

void correlate_directly(const backend::DirectCorrelation& call) {
  const backend::Correlation& form = call.form;
  const Patching patching(form);
  std::vector<std::int64_t> offsets;
  offsets.reserve(form.terms());
  for (std::int64_t channel = 0; channel < form.channels; ++channel) {
    for (std::int64_t row = 0; row < form.rows.taps; ++row) {
      for (std::int64_t column = 0; column < form.columns.taps; ++column) {
        offsets.push_back(channel * patching.plane + row * patching.pitch + column);
      }
    }
  }
  const std::int64_t down = divide_up(form.rows.outputs, patching.rows);
  const std::int64_t across = divide_up(form.columns.outputs, patching.columns);
  const std::int64_t products = patching.rows * patching.columns * form.filters * form.terms();
  const auto work = [&](std::int64_t begin, std::int64_t end) {
    if (begin > 0) poll_interrupt_in_task();
    const std::int64_t size = patching.element_bytes;
    const Scratch copy(form.channels * patching.plane + patching.stretch, size);
    const Scratch sums(patching.rows * patching.pitch + patching.stretch, size);
    // The kernel reads this far past the end, where leftover subnormal numbers would slow it down.
    std::memset(copy.data() + form.channels * patching.plane * size, 0, filter_stretch);
    for (std::int64_t index = begin; index < end; ++index) {
      const std::int64_t top = index / across % down * patching.rows;
      const std::int64_t left = index % across * patching.columns;
      const Patch patch = {index / across / down, top, left, std::min(patching.rows, form.rows.outputs - top),
                           std::min(patching.columns, form.columns.outputs - left)};
      copy_patch_inputs(call, patching, patch, copy.data());
      filter_patch(call, patching, patch, offsets, copy.data(), sums.data());
    }
  };
  const std::int64_t patches = form.batch * down * across;
  const std::int64_t grain =
      std::clamp(patches / (16 * thread_count()), divide_up(least_task_products, products),
                 divide_up(most_task_products, products));
  parallel_ranges(patches, grain, work);
}

}  // namespace ambidex::cpu
