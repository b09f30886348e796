// What the precompiled kernels share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/memory.hpp"

namespace ambidex::cuda {

inline constexpr unsigned whole_warp = ~0U;
inline constexpr int warp_size = 32;

struct Geometry {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = context().stream;
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Geometry& geometry, Arguments... arguments) {
  if (geometry.blocks == 0) return;
  kernel<<<static_cast<unsigned>(geometry.blocks), geometry.threads, geometry.shared_bytes,
           geometry.stream>>>(arguments...);
  check(cudaGetLastError(), "a kernel launch");
}

template <class... Parameters, class... Arguments>
void launch_with(cudaLaunchAttribute attribute, void (*kernel)(Parameters...), const Geometry& geometry,
                 Arguments... arguments) {
  const cudaLaunchConfig_t config = {.gridDim = static_cast<unsigned>(geometry.blocks),
                                     .blockDim = static_cast<unsigned>(geometry.threads),
                                     .dynamicSmemBytes = geometry.shared_bytes,
                                     .stream = geometry.stream,
                                     .attrs = &attribute,
                                     .numAttrs = 1};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "a kernel launch");
}

/// Launches in clusters of `cluster_blocks`, where that is more than one.
template <class... Parameters, class... Arguments>
void launch_clusters(void (*kernel)(Parameters...), const Geometry& geometry, int cluster_blocks,
                     Arguments... arguments) {
  if (cluster_blocks <= 1) return launch(kernel, geometry, arguments...);
  cudaLaunchAttribute cluster = {.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(cluster_blocks), 1, 1};
  launch_with(cluster, kernel, geometry, arguments...);
}

/// Launches blocks that wait for each other, so they must all fit on the card at once.
template <class... Parameters, class... Arguments>
void launch_cooperatively(void (*kernel)(Parameters...), const Geometry& geometry, Arguments... arguments) {
  launch_with({.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}}, kernel, geometry,
              arguments...);
}

/// Lets a kernel have more than 48 KiB of shared memory.
template <auto Kernel>
void allow_shared_bytes(int bytes) {
  static int allowed = 0;
  if (bytes <= allowed) return;
  check(cudaFuncSetAttribute(Kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "loading a kernel");
  allowed = bytes;
}

/// False when a Hopper card runs the portable PTX, in which kernels for Hopper alone are empty.
template <class... Parameters>
bool has_hopper_code(void (*kernel)(Parameters...)) {
  cudaFuncAttributes attributes = {};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion >= 90;
}

template <class Body>
__global__ void __launch_bounds__(256) each_kernel(std::int64_t count, Body body) {
  const std::int64_t stride = std::int64_t{gridDim.x} * 256;
  for (std::int64_t i = std::int64_t{blockIdx.x} * 256 + threadIdx.x; i < count; i += stride) body(i);
}

/// Calls `body(i)` on the GPU for each i from 0 to below `count`.
template <class Body>
void for_each_index(std::int64_t count, Body body, cudaStream_t stream = context().stream) {
  launch(each_kernel<Body>, {std::min<std::int64_t>(divide_up(count, 256), 1 << 20), 256, 0, stream}, count,
         body);
}

/// Moves a value of any size between lanes, a word at a time, with `move`.
template <class T, class Move>
__device__ T shuffle_words(T value, Move move) {
  constexpr int count = (sizeof(T) + 3) / 4;
  unsigned words[count] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int i = 0; i < count; ++i) words[i] = move(words[i]);
  memcpy(&value, words, sizeof value);
  return value;
}

template <class T>
__device__ T from_lane(T value, int lane, int width = warp_size) {
  return shuffle_words(value, [=](unsigned word) { return __shfl_sync(whole_warp, word, lane, width); });
}

template <class T>
__device__ T from_lane_below(T value, int distance) {
  return shuffle_words(value, [=](unsigned word) { return __shfl_up_sync(whole_warp, word, distance); });
}

template <class T>
__device__ T from_partner(T value, int bit) {
  return shuffle_words(value, [=](unsigned word) { return __shfl_xor_sync(whole_warp, word, bit); });
}

}  // namespace ambidex::cuda
