// Hopper's barriers, asynchronous copies and float64 tensor cores, for compute capability 9.0 and later only.
#pragma once

#include <cstdint>

namespace ambidex::cuda {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Where block `rank` of the cluster has what this block has at `pointer`.
__device__ inline unsigned address_in_block(const void* pointer, unsigned rank) {
  unsigned address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(rank));
  return address;
}

/// A barrier in shared memory. A phase ends when all its arrivals, and all the bytes announced, have come.
class Barrier {
 public:
  __device__ void start(unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals)
                 : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  __device__ void arrive_expecting(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }
  /// Waits for the end of the phase whose number has this lowest bit.
  __device__ void wait(unsigned parity) {
    asm volatile(
        "{\n.reg .pred done;\nagain:\n"
        "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra again;\n}" ::"r"(shared_address(this)),
        "r"(parity)
        : "memory");
  }

 private:
  std::uint64_t state_;
};

/// Copies from global to shared memory through the copy engine, and counts the bytes at `barrier`.
__device__ inline void copy_bulk(void* shared, const void* global, unsigned bytes, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(shared)),
      "l"(global), "r"(bytes), "r"(shared_address(&barrier))
      : "memory");
}

/// Starts to copy one value from global to shared memory. Unless it is `present`, zero is stored instead.
__device__ inline void copy_or_clear(float* shared, const float* global, bool present) {
  asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;" ::"r"(shared_address(shared)),
               "l"(global), "r"(present ? 4 : 0)
               : "memory");
}

/// Makes a group of the values that this thread has started to copy since the last one.
__device__ inline void close_copy_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int MostPending>
__device__ void wait_for_copy_groups() {
  asm volatile("cp.async.wait_group %0;" ::"n"(MostPending) : "memory");
}

/// Stores `value` at `target` in block `rank` of the cluster, and counts its bytes at that block's `barrier`.
__device__ inline void send_to_block(unsigned rank, uint4* target, uint4 value, Barrier& barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
          address_in_block(target, rank)),
      "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w), "r"(address_in_block(&barrier, rank))
      : "memory");
}

__device__ inline void send_to_block(unsigned rank, unsigned* target, unsigned value, Barrier& barrier) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
                   address_in_block(target, rank)),
               "r"(value), "r"(address_in_block(&barrier, rank))
               : "memory");
}

/// C += A B on the tensor cores, for 16 × 8 and 8 × 8 matrices. With g = lane / 4 and t = lane % 4, a lane
/// has rows g and g + 8 of A and C, columns 2t and 2t + 1 of C, and column g of B. Of A's columns and B's
/// rows it has any two, so long as they are the same two, and the four values of t cover all.
__device__ inline void multiply_fragments(double (&c)[2][2], const double (&a)[2][2], const double (&b)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+d"(c[0][0]), "+d"(c[0][1]), "+d"(c[1][0]), "+d"(c[1][1])
      : "d"(a[0][0]), "d"(a[1][0]), "d"(a[0][1]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
}

}  // namespace ambidex::cuda
