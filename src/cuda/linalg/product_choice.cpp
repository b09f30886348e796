// Times are in microseconds, from the call to the end of the wait. A kernel is bound by the latency of one
// block's steps, by the work of the busiest multiprocessor, or by memory, and takes about the Euclidean norm
// of the three. The constants were fitted on an H100, to every plan for 2,800 shapes drawn like those of
// `bench_gpu shapes`; half of the estimates are within 5%. A tile earns its place by gaining at least 5% on
// cuBLAS in the median of the shapes for which it is chosen.
#include "cuda/linalg/product_choice.hpp"

#include <algorithm>
#include <cmath>

#include "backend/plan_cache.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "cuda/runtime/context.hpp"

namespace ambidex::cuda {
namespace {

constexpr std::int64_t largest_extent = 1 << 30;  // The kernels count in 32 bits.
constexpr std::int64_t most_blocks = 1 << 24;
// Beyond this time, cuBLAS's fixed cost is lost in the noise, and only a large gain is believed.
constexpr double longest_fitted_time = 200;
constexpr double least_unfitted_gain = 2;

/// All that the choice depends on.
struct Work {
  DType dtype;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t count;
  bool across_k;  ///< Neither operand lies along k.
  WideLoads wide_loads;
  bool wide_stores;
  bool may_be_small;
  bool may_be_medium;

  bool operator==(const Work&) const = default;
  bool is_single() const { return dtype == DType::float32; }
  std::int64_t tiles(int rows, int columns) const {
    return divide_up(m, rows) * divide_up(n, columns) * count;
  }
  int resident_blocks(const SmallPlan& plan) const {
    return SmallPlan::resident_blocks(plan.is_narrow(), itemsize(dtype));
  }
};

double real(std::int64_t value) { return static_cast<double>(value); }

/// How often the card must take `resident` blocks on each multiprocessor.
double turns(std::int64_t blocks, std::int64_t resident = 1) {
  return real(divide_up(blocks, context().multiprocessors() * resident));
}

double memory_time(const Work& work) {
  constexpr double cached_megabytes = 24;
  constexpr double cached_time = 0.27;  // These two are for a megabyte.
  constexpr double uncached_time = 0.39;
  const double values = real(work.count) * (real(work.m + work.n) * real(work.k) + real(work.m * work.n));
  const double megabytes = values * real(itemsize(work.dtype)) / 1e6;
  return std::min(megabytes, cached_megabytes) * cached_time +
         std::max(megabytes - cached_megabytes, 0.0) * uncached_time;
}

/// cuBLAS's time is irregular. These constants made the fewest costly choices, rather than the best
/// estimates.
struct VendorCosts {
  double start;
  double flops;       ///< In a microsecond.
  double finish;      ///< Storing an entry, in steps along k.
  double traffic;     ///< A multiple of `memory_time`.
  double batch_step;  ///< It does not divide the k of a batch.
};

constexpr VendorCosts sgemm_costs = {
    .start = 27, .flops = 52e6, .finish = 5, .traffic = 1.1, .batch_step = 0.018};
constexpr VendorCosts dgemm_costs = {
    .start = 25.5, .flops = 100e6, .finish = 22, .traffic = 0.76, .batch_step = 0.011};

double vendor_time(const Work& work) {
  constexpr double vector_start = 18.3;  // Outer products too.
  constexpr std::int64_t thin_side = 4;  // Up to here it has kernels that only stream.
  constexpr double thin_traffic = 0.67;
  constexpr double across_k_share = 0.9;  // It suits SGEMM best, and the medium kernel least.
  constexpr int tile_side = 32;
  const VendorCosts& costs = work.is_single() ? sgemm_costs : dgemm_costs;
  const std::int64_t side = std::min(work.m, work.n);
  const int tile = side <= thin_side ? 1 : tile_side;
  const double operations = 2.0 * tile * tile * real(work.tiles(tile, tile)) * (real(work.k) + costs.finish);
  const double share = work.across_k && work.is_single() && side > thin_side ? across_k_share : 1;
  return (side == 1 || work.k == 1 ? vector_start : costs.start) +
         share * std::hypot(operations / costs.flops,
                            memory_time(work) * (side <= thin_side ? thin_traffic : costs.traffic),
                            work.count > 1 && side > 1 ? real(work.k) * costs.batch_step : 0);
}

struct SmallCosts {
  double finish_latency;     ///< How long one block takes to store its tile,
  double step_latency;       ///< and for each step along k.
  double finish;             ///< How long it keeps a multiprocessor busy with the store,
  double step;               ///< and with each step.
  double narrow_loads;       ///< More for each step.
  double scattered_row = 0;  ///< More for each row of a flat tile after the first.
};

constexpr SmallCosts square_float32_costs = {
    .finish_latency = 0.26, .step_latency = 0.87, .finish = 1.21, .step = 0.345, .narrow_loads = 0.042};
constexpr SmallCosts square_float64_costs = {
    .finish_latency = 1.04, .step_latency = 0.74, .finish = 1.01, .step = 0.324, .narrow_loads = 0.24};
constexpr SmallCosts narrow_float32_costs = {.finish_latency = 0.2,
                                             .step_latency = 0.44,
                                             .finish = 0.22,
                                             .step = 0.152,
                                             .narrow_loads = 0.055,
                                             .scattered_row = 0.055};
constexpr SmallCosts narrow_float64_costs = {.finish_latency = 0.26,
                                             .step_latency = 0.41,
                                             .finish = 0.18,
                                             .step = 0.118,
                                             .narrow_loads = 0.24,
                                             .scattered_row = 0.26};

const SmallCosts& small_costs(const Work& work, SmallTile tile) {
  if (tile == SmallTile::square) return work.is_single() ? square_float32_costs : square_float64_costs;
  return work.is_single() ? narrow_float32_costs : narrow_float64_costs;
}

/// Clusters of more than two blocks leave part of the card idle, so they take more places than they have
/// blocks.
constexpr int largest_packed_cluster = 2;

std::int64_t places_for(std::int64_t blocks, int shares) {
  constexpr std::int64_t blocks_per_idle_place = 4;
  return blocks +
         (shares > largest_packed_cluster * SmallPlan::block_warps ? blocks / blocks_per_idle_place : 0);
}

double small_time(const Work& work, const SmallPlan& plan, std::int64_t blocks) {
  constexpr double start = 12.3;
  constexpr double cluster_latency = 1.5;
  constexpr double parting_latency = 1.7;
  constexpr double part_column_latency = 0.01;
  const SmallCosts& costs = small_costs(work, plan.tile);
  const bool flat = plan.tile == SmallTile::flat;
  const int width = std::min(plan.rows(), plan.columns());
  const double steps =
      real(divide_up(work.k, std::int64_t{plan.shares} * plan.parts * SmallPlan::step_length));
  const double waves = turns(places_for(blocks, plan.shares), work.resident_blocks(plan));
  const double filled = std::min(real(flat ? work.n : work.m) / SmallPlan::long_side, 1.0);
  const double step = costs.step + (work.wide_loads.serve(plan.tile) ? 0 : costs.narrow_loads * filled);
  const double scattered_rows = flat ? real(std::min<std::int64_t>(work.m, width) - 1) : 0;
  const double finish = costs.finish + costs.scattered_row * scattered_rows / plan.shares;
  return start + (plan.shares > SmallPlan::block_warps ? waves * cluster_latency : 0) +
         (plan.parts > 1
              ? parting_latency + part_column_latency * real(plan.parts * divide_up(width, plan.shares))
              : 0) +
         std::hypot(waves * (costs.finish_latency + steps * costs.step_latency),
                    turns(blocks) * (finish + steps * step), memory_time(work));
}

double medium_time(const Work& work, const MediumPlan& plan, std::int64_t blocks) {
  constexpr double start = 13.5;
  constexpr double cluster_latency = 1.3;
  constexpr double step_latency = 0.258;
  constexpr std::array<double, medium_tiles.size()> step = {0.167, 0.19, 0.19, 0.138, 0.138, 0.104, 0.104};
  constexpr double store = 57e-6;  // These three are for one entry.
  constexpr double narrow_store = 76e-6;
  constexpr double shared_store = 79e-6;
  constexpr std::int64_t blocks_per_idle_place = 10;
  const MediumTile tile = medium_tiles[plan.tile];
  const std::int64_t places =
      blocks + (plan.shares > largest_packed_cluster ? blocks / blocks_per_idle_place : 0);
  const double steps = real(divide_up(work.k, std::int64_t{plan.shares} * MediumPlan::step_length));
  const double finish =
      tile.rows * tile.columns *
      (store + (work.wide_stores ? 0 : narrow_store) + (plan.shares > 1 ? shared_store : 0));
  return start + (plan.shares > 1 ? cluster_latency : 0) +
         std::hypot(turns(places, resident_blocks(tile)) * steps * step_latency,
                    turns(places) * (finish + steps * step[plan.tile]), memory_time(work));
}

/// The fastest plan for some work.
class Search {
 public:
  static constexpr std::size_t table_bytes = 0;

  explicit Search(const Work& work) {
    constexpr std::int64_t widest_in_narrow_tiles = std::int64_t{2} * SmallPlan::short_side;
    const double vendor = vendor_time(work);
    time_ = std::max(std::min(vendor, longest_fitted_time), vendor / least_unfitted_gain);
    if (work.may_be_small) {
      if (std::min(work.m, work.n) > SmallPlan::short_side) try_small(work, SmallTile::square);
      if (work.n <= widest_in_narrow_tiles) try_small(work, SmallTile::tall);
      if (work.m <= widest_in_narrow_tiles) try_small(work, SmallTile::flat);
    }
    for (std::size_t tile = 0; work.may_be_medium && tile < medium_tiles.size(); ++tile)
      try_medium(work, tile);
  }

  const ProductChoice& best() const { return best_; }

 private:
  template <class Plan>
  void consider(const Work& work, const Plan& plan, std::int64_t blocks,
                double (*estimate)(const Work&, const Plan&, std::int64_t)) {
    if (blocks > most_blocks) return;
    const double time = estimate(work, plan, blocks);
    if (time >= time_) return;
    time_ = time;
    best_ = plan;
  }

  void try_small(const Work& work, SmallTile tile) {
    constexpr std::int64_t shortest_part = 24;  // For each of its warps.
    const SmallPlan undivided = {tile, 1, 1};
    const std::int64_t tiles = work.tiles(undivided.rows(), undivided.columns());
    const int resident = work.resident_blocks(undivided);
    consider(work, undivided, divide_up(tiles, SmallPlan::block_warps), small_time);
    for (const int shares : {4, 8, 16, 32}) {
      const std::int64_t blocks = tiles * shares / SmallPlan::block_warps;
      consider(work, SmallPlan{tile, shares, 1}, blocks, small_time);
      for (int turn = 1; turn <= resident; ++turn) {
        const int room = std::min(turn * context().multiprocessors(), SmallPlan::most_parted_blocks);
        const std::int64_t parts =
            std::min(room / places_for(blocks, shares), work.k / (shares * shortest_part));
        if (parts > 1)
          consider(work, SmallPlan{tile, shares, static_cast<int>(parts)}, blocks * parts, small_time);
      }
    }
  }

  void try_medium(const Work& work, std::size_t tile) {
    // Each share is rounded to float32, which must stay a small part of what SGEMM loses.
    constexpr std::int64_t shortest_share = 64;
    const std::int64_t tiles = work.tiles(medium_tiles[tile].rows, medium_tiles[tile].columns);
    for (const int shares : {1, 2, 3, 4, 6, MediumPlan::most_shares}) {
      if (shares == 1 || work.k >= shares * shortest_share)
        consider(work, MediumPlan{tile, shares}, tiles * shares, medium_time);
    }
  }

  double time_ = 0;
  ProductChoice best_;
};

/// Some Hopper cards have few float64 units.
bool has_fast_float64() {
  static const bool fast = [] {
    constexpr int full_rate_ratio = 2;
    int ratio = 0;
    check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, 0), "a product");
    return ratio <= full_rate_ratio;
  }();
  return fast;
}

}  // namespace

ProductChoice choose_product(const Gemm& call) {
  const bool is_dot = call.m * call.n * call.count == 1;
  if (is_complex(call.dtype) || is_dot || std::max({call.m, call.n, call.k}) > largest_extent ||
      !context().is_hopper() || context().knob(Knob::small_product) == 0 || !has_fast_float64()) {
    return {};
  }
  static auto* const searches = new backend::PlanCache<Work, Search>;
  const Work work = {call.dtype,
                     call.m,
                     call.n,
                     call.k,
                     call.count,
                     !call.a.transposed && call.b.transposed,
                     WideLoads::of(call),
                     takes_wide_access(call.c, call.m, call.dtype),
                     context().enabled(Feature::small_product),
                     context().enabled(Feature::medium_product) && call.dtype == DType::float32};
  return searches->find(work)->best();
}

}  // namespace ambidex::cuda
