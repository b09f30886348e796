// Sharing memory with other code, without a copy.
#pragma once

#include <memory>

#include "ambidex/array.hpp"

namespace ambidex {

/// Array elements in host or GPU memory.
struct Memory {
  void* data = nullptr;  ///< The element whose indices are all zero.
  DType dtype = DType::float64;
  Shape shape;
  Strides strides = {};  ///< In elements. `borrow` takes an empty list to mean row-major order.
  Device device = Device::cpu;
  /// For GPU memory, the `cudaStream_t` on which work with it is ordered. Null is the default stream.
  void* stream = nullptr;
  bool writable = true;
  /// Keeps the memory alive.
  std::shared_ptr<void> owner = nullptr;
};

/// An array over memory that stays its owner's. Work that reads it is finished before each call returns,
/// so the owner may change it between calls. Writes to the array reach the memory if it is writable and no
/// other Array shares it.
Array borrow(const Memory& memory);

/// Lends out the array's own memory for reading and writing, after unsharing it from other arrays. It is
/// on `device`; `automatic` means the GPU if that is pinned, else the CPU. Until the last copy of `owner`
/// goes, the array behaves as a borrowed one. Queue GPU work on the returned stream.
Memory lend(Array& array, Device device = Device::automatic);

/// The array's memory, for reading only, with whatever strides it has. The values stay as they are for as
/// long as `owner` lives, unless the array is borrowed or lent.
Memory inspect(const Array& array, Device device = Device::automatic);

/// Whether other code may change the array's memory, because it is borrowed or lent.
bool is_borrowed(const Array& array);

/// Whether the host can read the elements at once, with no pending work and no transfer. It never waits.
bool is_ready(const Array& array);

/// Makes the CUDA stream `stream` wait for the work queued so far on the library's own stream.
void order_after_gpu_work(void* stream);

/// `x` in memory of its own, in row-major order.
Array copy(const Array& x);

/// `x` with its elements in row-major order, copied only if they lie otherwise.
Array contiguous(const Array& x);

}  // namespace ambidex
