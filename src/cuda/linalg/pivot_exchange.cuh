// How the blocks of an elimination agree on a pivot. Each sends its best candidate's whole row along with the
// key, so one message settles a step.
#pragma once

#include <cooperative_groups.h>

#include "cuda/linalg/elimination.cuh"
#include "cuda/linalg/hopper.cuh"

namespace ambidex::cuda {

inline constexpr int largest_cluster = 16;
// A store to another block cannot be switched off for some lanes without a branch, so clusters come in the
// sizes that whole stores serve.
inline constexpr int cluster_granule = 4;

template <class T>
inline constexpr int panel_width = sizeof(T) == 16 ? 16 : 32;

template <class T>
struct alignas(16) PanelRow {
  static constexpr int pieces = panel_width<T> * sizeof(T) / 16;

  T values[panel_width<T>];

  __device__ uint4* piece(int index) { return reinterpret_cast<uint4*>(this) + index; }
};

template <class T>
struct Pivot {
  const PanelRow<T>& row;
  int block;
  unsigned key;
};

/// Bids travel through distributed shared memory. Two sets take turns, because a block can be one step ahead.
template <class T>
class ClusterExchange {
 public:
  struct Shared {
    PanelRow<T> rows[2][largest_cluster];
    unsigned keys[2][largest_cluster];
    Barrier arrived[2];
  };

  __device__ ClusterExchange(Shared& shared, void* /*mailboxes*/, int /*first_column*/) : shared_(shared) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x < 2) shared.arrived[threadIdx.x].start(1);
#endif
    synchronize();
  }

  __device__ static void synchronize() {
#if __CUDA_ARCH__ >= 900
    cooperative_groups::this_cluster().sync();
#endif
  }

  /// Called by one whole warp of each block.
  __device__ void send(PanelRow<T>& own, unsigned key, int step) {
#if __CUDA_ARCH__ >= 900
    constexpr int pieces = PanelRow<T>::pieces;
    const int set = step & 1;
    Barrier& arrived = shared_.arrived[set];
    const uint4 piece = *own.piece(lane_ % pieces);
    if (lane_ < blocks_) send_to_block(lane_, &shared_.keys[set][block_], key, arrived);
#pragma unroll
    for (unsigned first = 0; first < largest_cluster; first += warp_size / pieces) {
      if (first % cluster_granule == 0 && first > 0 && first >= gridDim.x) break;
      send_to_block(first + lane_ / pieces, shared_.rows[set][block_].piece(lane_ % pieces), piece, arrived);
    }
    if (lane_ == 0) arrived.arrive_expecting(blocks_ * (sizeof own + sizeof key));
#endif
  }

  __device__ Pivot<T> receive(int step) {
    const int set = step & 1;
#if __CUDA_ARCH__ >= 900
    shared_.arrived[set].wait(step >> 1 & 1);
#endif
    // The lanes look at the blocks in reverse, because the highest bit of a vote is the quickest to find.
    const unsigned seen = warp_size - 1 - lane_;
    const unsigned key = seen < blocks_ ? shared_.keys[set][seen] : 0;
    const unsigned best = largest_in_warp(key);
    const int block = __clz(__ballot_sync(whole_warp, key == best));
    return {shared_.rows[set][block], block, best};
  }

 private:
  Shared& shared_;
  const unsigned lane_ = kept(threadIdx.x % warp_size);
  const unsigned block_ = kept(blockIdx.x);
  const unsigned blocks_ = kept(gridDim.x);
};

/// Bids travel through global memory. A ticket, written last, carries the key and the number of the column,
/// which tells it from those of earlier kernels.
template <class T>
class GridExchange {
 public:
  struct Shared {
    PanelRow<T> row;
    int block;
    unsigned key;
  };
  struct Mailbox {
    PanelRow<T> row;
    volatile unsigned long long ticket;
  };

  __device__ GridExchange(Shared& shared, void* mailboxes, int first_column)
      : winner_(shared), mailboxes_(static_cast<Mailbox*>(mailboxes)), first_column_(first_column) {}

  __device__ static void synchronize() { cooperative_groups::this_grid().sync(); }

  __device__ void send(PanelRow<T>& own, unsigned key, int step) {
    const int lane = threadIdx.x % warp_size;
    Mailbox* boxes = mailboxes_ + step % 2 * gridDim.x;
    if (lane < PanelRow<T>::pieces) *boxes[blockIdx.x].row.piece(lane) = *own.piece(lane);
    __threadfence();
    __syncwarp();
    const unsigned long long stamp = first_column_ + step + 1;
    if (lane == 0) boxes[blockIdx.x].ticket = stamp << 32 | key;

    unsigned best_key = 0;
    int best_block = 0;
    for (int block = lane; block < gridDim.x; block += warp_size) {
      unsigned long long ticket = boxes[block].ticket;
      while (ticket >> 32 != stamp) ticket = boxes[block].ticket;
      if (static_cast<unsigned>(ticket) > best_key) best_block = block;
      best_key = max(best_key, static_cast<unsigned>(ticket));
    }
    __threadfence();
    const int leader = best_lane(best_key);
    if (lane == leader) {
      winner_.block = best_block;
      winner_.key = best_key;
    }
    PanelRow<T>& best = boxes[from_lane(best_block, leader)].row;
    if (lane < PanelRow<T>::pieces) *winner_.row.piece(lane) = __ldcg(best.piece(lane));
  }

  __device__ Pivot<T> receive(int /*step*/) {
    __syncthreads();
    return {winner_.row, winner_.block, winner_.key};
  }

 private:
  Shared& winner_;
  Mailbox* mailboxes_;
  int first_column_;
};

}  // namespace ambidex::cuda
