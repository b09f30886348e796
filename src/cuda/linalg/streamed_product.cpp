// The result is computed block by block. For each block, panels of both operands pass along k. One stream
// brings the next panels, the main one multiplies, and a third takes finished blocks to the host. A matrix
// that has room on the GPU is filled in place, once; one that has none passes through two windows that take
// turns.
#include "cuda/linalg/streamed_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "cuda/linalg/matmul.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/memory.hpp"
#include "cuda/runtime/transfer.hpp"

namespace ambidex::cuda {
namespace {

using backend::StreamedMatrix;

// Products this deep run at full rate. More, smaller pieces would start sooner but multiply more slowly.
constexpr std::int64_t panel_depth = 1024;
constexpr std::int64_t most_panels = 8;
constexpr std::int64_t resident_blocks = 4;
constexpr std::int64_t smallest_block = 512;
constexpr std::int64_t block_multiple = 128;

struct Range {
  std::int64_t first;
  std::int64_t size;
};

/// An extent cut into nearly equal pieces.
struct Cut {
  std::int64_t extent;
  std::int64_t piece;

  static Cut within(std::int64_t extent, std::int64_t longest) {
    const std::int64_t even = divide_up(extent, divide_up(extent, std::max<std::int64_t>(longest, 1)));
    return {extent, std::min({round_up(even, block_multiple), std::max(longest, even), extent})};
  }
  std::int64_t count() const { return divide_up(extent, piece); }
  Range operator[](std::int64_t index) const {
    return {index * piece, std::min(piece, extent - index * piece)};
  }
};

struct Tiling {
  Cut m;
  Cut n;
  Cut k;
};

Tiling choose_tiling(const backend::StreamedProduct& call) {
  if (call.a.device != nullptr && call.b.device != nullptr && call.c.device != nullptr) {
    const bool arriving = call.a.host != nullptr || call.b.host != nullptr;
    const std::int64_t depth = arriving ? std::max(panel_depth, divide_up(call.k, most_panels)) : call.k;
    return {{call.m, call.m},
            Cut::within(call.n, std::max(smallest_block,
                                         round_up(divide_up(call.n, resident_blocks), block_multiple))),
            Cut::within(call.k, depth)};
  }
  // Two blocks, and three panels of each operand: the third is room for the split product. The larger a
  // block, the more work each byte that travels is used for.
  const auto room = 0.9 * static_cast<double>(available_bytes()) / static_cast<double>(itemsize(call.dtype));
  const Cut k = Cut::within(call.k, std::min(panel_depth, static_cast<std::int64_t>(std::sqrt(room) / 8)));
  const auto depth = static_cast<double>(k.piece);
  const auto partner = [&](std::int64_t side) {
    return static_cast<std::int64_t>((room - 3 * depth * static_cast<double>(side)) /
                                     (2 * static_cast<double>(side) + 3 * depth));
  };
  const auto square = static_cast<std::int64_t>((std::sqrt(9 * depth * depth + 2 * room) - 3 * depth) / 2);
  const std::int64_t side = std::max(square, block_multiple);
  const Cut m = Cut::within(call.m, call.n < side ? std::max(side, partner(call.n)) : side);
  return {m, Cut::within(call.n, std::max(partner(m.piece), block_multiple)), k};
}

/// One of the three matrices, as its pieces come or go.
class Route {
 public:
  Route(const StreamedMatrix& matrix, DType dtype, std::int64_t most_rows, std::int64_t most_columns)
      : matrix_(matrix),
        itemsize_(static_cast<std::int64_t>(itemsize(dtype))),
        window_bytes_(round_up(most_rows * most_columns * itemsize_, 256)),
        windows_(matrix.device == nullptr ? 2 * window_bytes_ : 0, 1) {}

  bool is_windowed() const { return matrix_.device == nullptr; }

  /// Where the piece lies on the GPU during turn `turn`.
  BlasMatrix on_gpu(Range rows, Range columns, std::int64_t turn) const {
    if (is_windowed())
      return {windows_.data() + turn % 2 * window_bytes_, (matrix_.transposed ? columns : rows).size,
              matrix_.transposed};
    return {static_cast<char*>(matrix_.device) + offset(rows, columns), matrix_.leading, matrix_.transposed};
  }

  /// Returns the bytes that travel.
  std::size_t move(Range rows, Range columns, std::int64_t turn, Direction direction,
                   cudaStream_t stream) const {
    if (matrix_.host == nullptr) return 0;
    const BlasMatrix piece = on_gpu(rows, columns, turn);
    const auto bytes = [&](std::int64_t count) { return static_cast<std::size_t>(count * itemsize_); };
    transfer({static_cast<char*>(matrix_.host) + offset(rows, columns), static_cast<char*>(piece.data),
              bytes((matrix_.transposed ? columns : rows).size),
              static_cast<std::size_t>((matrix_.transposed ? rows : columns).size), bytes(matrix_.leading),
              bytes(piece.leading), matrix_.pinned},
             direction, stream);
    return bytes(rows.size * columns.size);
  }

 private:
  std::int64_t offset(Range rows, Range columns) const {
    return (matrix_.transposed ? rows.first * matrix_.leading + columns.first
                               : rows.first + columns.first * matrix_.leading) *
           itemsize_;
  }

  StreamedMatrix matrix_;
  std::int64_t itemsize_;
  std::int64_t window_bytes_;
  Scratch windows_;
};

class Pipeline {
 public:
  explicit Pipeline(const backend::StreamedProduct& call)
      : dtype_(call.dtype),
        alpha_(call.alpha),
        is_timed_(call.tally != nullptr),
        tiling_(choose_tiling(call)),
        a_(call.a, dtype_, tiling_.m.piece, tiling_.k.piece),
        b_(call.b, dtype_, tiling_.k.piece, tiling_.n.piece),
        c_(call.c, dtype_, tiling_.m.piece, tiling_.n.piece) {}

  void run() {
    const StreamJoin inbound(in_);
    const StreamJoin outbound(out_);
    const std::int64_t panels = tiling_.k.count();
    const std::int64_t turns = tiling_.m.count() * tiling_.n.count() * panels;
    bring(0);
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      multiply(turn);
      if (turn + 1 < turns) bring(turn + 1);
      if ((turn + 1) % panels == 0) send_back(turn);
    }
  }

  backend::StreamingTally tally() const {
    backend::StreamingTally result = tally_;
    for (std::size_t i = 0; i < marks_.size(); i += 2)
      result.arithmetic_seconds += marks_[i + 1].seconds_since(marks_[i]);
    return result;
  }

 private:
  struct Step {
    Range m;
    Range n;
    Range k;
    std::int64_t block;
  };

  Step step(std::int64_t turn) const {
    const std::int64_t block = turn / tiling_.k.count();
    return {tiling_.m[block % tiling_.m.count()], tiling_.n[block / tiling_.m.count()],
            tiling_.k[turn % tiling_.k.count()], block};
  }

  void bring(std::int64_t turn) {
    const auto [m, n, k, block] = step(turn);
    if (a_.is_windowed() || b_.is_windowed()) multiplied_[turn % 2].hold_back(in_);
    if (a_.is_windowed() || n.first == 0)
      tally_.uploaded_bytes += a_.move(m, k, turn, Direction::to_gpu, in_);
    if (b_.is_windowed() || m.first == 0)
      tally_.uploaded_bytes += b_.move(k, n, turn, Direction::to_gpu, in_);
  }

  void mark() {
    if (is_timed_) marks_.emplace_back(Event::timed).record(context().stream);
  }

  void multiply(std::int64_t turn) {
    const auto [m, n, k, block] = step(turn);
    order_streams(in_, context().stream);
    if (k.first == 0 && c_.is_windowed()) sent_[block % 2].hold_back(context().stream);
    mark();
    gemm({dtype_, m.size, n.size, k.size, a_.on_gpu(m, k, turn), b_.on_gpu(k, n, turn),
          c_.on_gpu(m, n, block), alpha_, k.first == 0 ? 0.0 : 1.0});
    mark();
    multiplied_[turn % 2].record(context().stream);
  }

  void send_back(std::int64_t turn) {
    const auto [m, n, k, block] = step(turn);
    multiplied_[turn % 2].hold_back(out_);
    tally_.downloaded_bytes += c_.move(m, n, block, Direction::to_host, out_);
    sent_[block % 2].record(out_);
  }

  static cudaStream_t copy_stream(Direction direction) {
    static const std::array streams = {new_stream(), new_stream()};
    return streams[static_cast<std::size_t>(direction)];
  }

  DType dtype_;
  double alpha_;
  bool is_timed_;
  backend::StreamingTally tally_;
  std::deque<Event> marks_;  ///< Before and after each product, if they are timed.
  Tiling tiling_;
  Route a_;
  Route b_;
  Route c_;
  cudaStream_t in_ = copy_stream(Direction::to_gpu);
  cudaStream_t out_ = copy_stream(Direction::to_host);
  std::array<Event, 2> multiplied_;
  std::array<Event, 2> sent_;
};

}  // namespace

void streamed_product(const backend::StreamedProduct& call) {
  try {
    blas_handle(context().stream);  // Its start is no part of the arithmetic.
    Pipeline pipeline(call);
    pipeline.run();
    if (call.tally != nullptr) *call.tally = pipeline.tally();
  } catch (...) {
    cudaStreamSynchronize(context().stream);  // Copies must not outlive the host memory.
    throw;
  }
  synchronize();
}

}  // namespace ambidex::cuda
