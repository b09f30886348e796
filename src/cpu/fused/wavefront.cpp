// Time skewing. The places of footprints.hpp are cut into a band for each thread. A front moves through the
// band, and each launch follows it at a lag that covers its own reach and that of all before it. The same lag
// is left out at both ends of the band, so that threads never meet. Those seams run afterwards, launch by
// launch.
#include "cpu/fused/wavefront.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "cpu/fused/footprints.hpp"
#include "cpu/fused/map.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

using backend::Launch;

// One step of the front covers this much memory, which a second-level cache holds.
constexpr double step_bytes = 384 << 10;
// All between the front and the last launch should fit a thread's share of the last-level cache.
constexpr double most_bytes_in_flight = 4 << 20;
// The share of a band that the last launch may leave to the seams at each end.
constexpr double widest_seam = 1.0 / 8;
// Of the traffic with memory. A wavefront must save at least the rest.
constexpr double most_traffic_left = 0.9;
// In additions. They keep the wait for an interrupt to some tenths of a second.
constexpr int most_element_cost = 256;
constexpr double most_wavefront_cost = 1e10;

bool is_large(const Launch& launch) { return element_count(launch.shape) >= fewest_wavefront_elements; }

int element_cost(const Launch& launch) {
  int cost = 0;
  for (const backend::Instruction& step : launch.program.code)
    cost += (op_info(step.op).cost + 1) * (is_complex(step.operand_dtype) ? 8 : 1);
  return cost;
}

double cost_of(const Launch& launch) {
  return static_cast<double>(element_count(launch.shape)) * element_cost(launch);
}

/// The first of some launches, as many as can run together.
class Wavefront {
 public:
  Wavefront(std::span<const Launch> launches, std::span<const Footprint> footprints,
            std::span<const Region> regions)
      : launches_(launches), footprints_(footprints), regions_(regions), totals_(regions.size()) {
    double cost = 0;
    for (std::size_t k = 0; k < launches.size(); ++k) {
      const double lag = k == 0 ? 0 : lags_.back() + footprints[k - 1].reach + footprints[k].reach;
      double bytes = bytes_;
      for (const Footprint::Use& use : footprints[k].uses)
        bytes += totals_[use.region].users == 0 ? regions[use.region].bytes() : 0;
      cost += cost_of(launches[k]);
      if (k > 0 &&
          (lag * bands_ > widest_seam || lag * bytes > most_bytes_in_flight || cost > most_wavefront_cost))
        break;
      lags_.push_back(lag);
      bytes_ = bytes;
      count_traffic(k);
    }
  }

  std::size_t size() const { return lags_.size(); }

  bool saves_traffic() const {
    double together = 0;
    for (std::size_t region = 0; region < totals_.size(); ++region) {
      const Total& total = totals_[region];
      together += std::min(total.traffic, regions_[region].bytes() * (total.is_written ? 2 : 1));
    }
    return together < most_traffic_left * separate_traffic_;
  }

  /// It allocates all that it needs before it writes anything.
  void run(std::span<const Rows> finished) {
    finished_ = finished;
    const double step = step_bytes / bytes_;
    for (std::size_t k = 0; k < size(); ++k) {
      const auto is_used_again = [&](const Footprint::Use& use) {
        return use.is_written && totals_[use.region].users > 1;
      };
      const double rows =
          std::min(std::ceil(step / footprints_[k].row_step), static_cast<double>(launches_[k].shape[0]));
      maps_.emplace_back(
          launches_[k], static_cast<std::int64_t>(rows),
          should_stream(launches_[k]) && std::ranges::none_of(footprints_[k].uses, is_used_again));
    }
    for (int band = 0; band < bands_; ++band) {
      for (std::size_t k = 0; k < size(); ++k) interpreters_.emplace_back(launches_[k], maps_[k].schedule());
    }
    parallel_for(bands_, [&](std::int64_t band) { sweep(band, step); });
    for (std::size_t k = 1; k < size(); ++k) run_seams(k);
  }

 private:
  struct Total {
    int users = 0;
    bool is_written = false;
    double traffic = 0;  ///< If the launches ran one by one.
  };

  /// A line that is written is read first, unless the write goes past the cache.
  void count_traffic(std::size_t k) {
    const bool streams = should_stream(launches_[k]);
    for (const Footprint::Use& use : footprints_[k].uses) {
      const double traffic = use.bytes * (use.is_written && (use.is_read || !streams) ? 2 : 1);
      Total& total = totals_[use.region];
      total = {total.users + 1, total.is_written || use.is_written, total.traffic + traffic};
      separate_traffic_ += traffic;
    }
  }

  double edge(std::int64_t band) const { return static_cast<double>(band) / bands_; }

  /// Runs the rows of launch `k` whose places are from `from` to below `to`.
  void run_rows(std::int64_t band, std::size_t k, double from, double to) {
    maps_[k].run(interpreters_[band * size() + k], footprints_[k].rows_between(from, to), finished_[k]);
  }

  void sweep(std::int64_t band, double step) {
    const double end = edge(band + 1);
    for (double front = edge(band); front < end;) {
      const double next = std::min(front + step, end);
      for (std::size_t k = 0; k < size(); ++k)
        run_rows(band, k, std::max(front - lags_[k], edge(band) + lags_[k]), next - lags_[k]);
      front = next;
    }
  }

  void run_seams(std::size_t k) {
    const auto run_both = [&](std::int64_t band) {
      run_rows(band, k, edge(band), edge(band) + lags_[k]);
      run_rows(band, k, edge(band + 1) - lags_[k], edge(band + 1));
    };
    if (is_large(launches_[k])) return parallel_for(bands_, run_both);
    for (int band = 0; band < bands_; ++band) run_both(band);
  }

  std::span<const Launch> launches_;
  std::span<const Footprint> footprints_;
  std::span<const Region> regions_;
  std::span<const Rows> finished_;
  const int bands_ = thread_count();
  std::vector<double> lags_;
  std::vector<Total> totals_;  ///< For each region.
  double bytes_ = 0;           ///< Of the regions that the launches use.
  double separate_traffic_ = 0;
  std::deque<MapByRows> maps_;
  std::deque<Interpreter> interpreters_;  ///< For each band and launch.
};

}  // namespace

bool can_join_wavefront(const Launch& launch) {
  return launch.reduced == 0 && launch.rounds == 0 && launch.tables.empty() &&
         element_cost(launch) <= most_element_cost && cost_of(launch) <= most_wavefront_cost / 2;
}

void run_in_wavefronts(std::span<const Launch> launches, std::span<Rows> finished, std::size_t& done) {
  const Footprints footprints(launches);
  for (std::size_t first = 0; first < launches.size();) {
    Wavefront wavefront(launches.subspan(first), std::span(footprints.of_launch).subspan(first),
                        footprints.regions);
    const std::span<const Launch> members = launches.subspan(first, wavefront.size());
    const std::size_t end = first + members.size();
    if (std::ranges::count_if(members, is_large) > 1 && wavefront.saves_traffic()) {
      wavefront.run(finished.subspan(first));
      done += members.size();
      first = end;
    }
    for (; first < end; ++first, ++done)
      run_map(launches[first], {0, launches[first].shape[0]}, finished[first]);
  }
}

void run_launch(const Launch& launch) {
  if (launch.reduced != 0) {
    run_reduction(launch);
  } else {
    run_map(launch);
  }
}

void run_launches(std::span<const Launch> launches, std::size_t& done) {
  const bool may_gain =
      settings().enabled(Feature::wavefront) && std::ranges::count_if(launches, is_large) > 1;
  for (done = 0; done < launches.size();) {
    const std::span<const Launch> next =
        launches.subspan(done, std::min(launches.size() - done, longest_wavefront));
    const auto end = may_gain ? std::ranges::find_if_not(next, can_join_wavefront) : next.begin();
    if (end - next.begin() > 1) {
      std::vector<Rows> finished(next.size());
      run_in_wavefronts({next.begin(), end}, finished, done);
    } else {
      run_launch(next.front());
      ++done;
    }
  }
}

}  // namespace ambidex::cpu
