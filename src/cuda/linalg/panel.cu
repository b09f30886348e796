// Chooses and launches the team of blocks that eliminates a block of columns.
#include <bit>

#include "cuda/linalg/eliminator.cuh"
#include "cuda/linalg/panel.hpp"

namespace ambidex::cuda {
namespace {

constexpr int block_rows = 512;  // What one multiprocessor's registers hold.
constexpr int most_threads = block_rows / 2;
// With fewer, a scheduler stands idle.
constexpr int fewest_threads = 128;

template <class T, int Rows, class Exchange>
__global__ void __launch_bounds__(most_threads, 1) eliminate(const __grid_constant__ ColumnBlock block) {
#if __CUDA_ARCH__ < 900
  if constexpr (std::is_same_v<Exchange, ClusterExchange<T>>) return;
#endif
  using Shared = BlockShared<T, Exchange>;
  __shared__ Shared shared;
  extern __shared__ uint4 tops[];
  auto* const pinned = static_cast<Shared*>(__cvta_shared_to_generic(kept(shared_address(&shared))));
  Eliminator<T, Rows, Exchange>(block, *pinned, reinterpret_cast<PanelRow<T>*>(tops)).run();
}

template <auto Kernel>
struct KernelTag {};

template <class Visitor>
auto visit_kernel(DType dtype, const PanelTeam& team, Visitor visitor) {
  return visit_floating(dtype, [&]<class T>(T) {
    const auto shared_bytes = static_cast<int>(team.widest * panel_width<T> * sizeof(T));
    if (!team.is_cluster) return visitor(KernelTag<eliminate<T, 2, GridExchange<T>>>(), shared_bytes);
    if (team.rows_per_thread == 1)
      return visitor(KernelTag<eliminate<T, 1, ClusterExchange<T>>>(), shared_bytes);
    return visitor(KernelTag<eliminate<T, 2, ClusterExchange<T>>>(), shared_bytes);
  });
}

/// Whether all the team's blocks can run at once, which a partitioned card may not allow.
bool fits_on_card(DType dtype, const PanelTeam& team) {
  return visit_kernel(
      dtype, team, [&]<auto Kernel>(KernelTag<Kernel>, int shared_bytes) {
        allow_shared_bytes<Kernel>(shared_bytes);
        if (!team.is_cluster)
          return context().properties.cooperativeLaunch != 0 && team.blocks <= context().multiprocessors();
        if (!has_hopper_code(Kernel)) return false;
        check(cudaFuncSetAttribute(Kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
              "loading a kernel");
        int clusters = 0;
        cudaLaunchAttribute size = {.id = cudaLaunchAttributeClusterDimension};
        size.val.clusterDim = {static_cast<unsigned>(team.blocks), 1, 1};
        const cudaLaunchConfig_t config = {dim3(team.blocks),
                                           dim3(team.threads),
                                           static_cast<std::size_t>(shared_bytes),
                                           context().stream,
                                           &size,
                                           1};
        if (cudaOccupancyMaxActiveClusters(&clusters, Kernel, &config) != cudaSuccess) cudaGetLastError();
        return clusters > 0;
      });
}

/// The part of a team that is quickest for `rows` of its matrix.
PanelTeam reduced(PanelTeam team, int rows) {
  while (team.threads > fewest_threads && team.threads / 2 * team.rows_per_thread * team.blocks >= rows)
    team.threads /= 2;
  const std::int64_t blocks = divide_up(rows, team.threads * team.rows_per_thread);
  team.blocks = static_cast<int>(team.is_cluster ? round_up(blocks, cluster_granule) : blocks);
  return team;
}

}  // namespace

std::optional<PanelTeam> choose_panel_team(DType dtype, std::int64_t n) {
  if (n > std::int64_t{block_rows} * context().multiprocessors()) return std::nullopt;
  // Wide blocks suit the large products, and narrow ones shorten the work that must go in order.
  const bool has_room = context().properties.sharedMemPerBlockOptin >= 96 << 10;
  const int widest = std::min(context().knob(n > 4096 ? Knob::wide_panel_columns : Knob::panel_columns),
                              has_room ? widest_column_block : widest_column_block / 2);
  if (context().is_hopper() && n <= largest_cluster * block_rows) {
    const int rows = std::max<int>(context().knob(Knob::panel_rows),
                                   std::bit_ceil(static_cast<unsigned>(divide_up(n, largest_cluster))));
    const int rows_per_thread = rows > fewest_threads ? 2 : 1;
    const PanelTeam team = {static_cast<int>(round_up(divide_up(n, rows), cluster_granule)),
                            rows / rows_per_thread,
                            rows_per_thread,
                            true,
                            widest,
                            shared_tops_bytes};
    if (fits_on_card(dtype, team)) return team;
  }
  const int rows = n <= 4096 && n <= 256 * context().multiprocessors() ? 256 : block_rows;
  const auto blocks = static_cast<int>(divide_up(n, rows));
  const PanelTeam team = {blocks, rows / 2,
                          2,      false,
                          widest, shared_tops_bytes + 2 * blocks * sizeof(GridExchange<double>::Mailbox)};
  return fits_on_card(dtype, team) ? std::optional(team) : std::nullopt;
}

cudaStream_t urgent_stream() {
  static const cudaStream_t stream = new_stream(true);
  return stream;
}

void eliminate_block(const ColumnBlock& block, const PanelTeam& team, cudaStream_t stream) {
  visit_kernel(
      block.dtype, team, [&]<auto Kernel>(KernelTag<Kernel>, int shared_bytes) {
        const PanelTeam used = block.zero_pivot != nullptr ? reduced(team, block.n - block.first) : team;
        const Geometry geometry = {used.blocks, used.threads, static_cast<std::size_t>(shared_bytes), stream};
        if (used.is_cluster) return launch_clusters(Kernel, geometry, used.blocks, block);
        launch_cooperatively(Kernel, geometry, block);
      });
}

}  // namespace ambidex::cuda
