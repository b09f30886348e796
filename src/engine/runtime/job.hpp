// One call to a back end, with the arrays that it needs.
#pragma once

#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "engine/graph/node.hpp"
#include "engine/placement/placement.hpp"
#include "engine/schedule/plan.hpp"

namespace ambidex::engine {

/// The device that a job was given, on which all its arrays now lie.
struct Site {
  Device device;
  const backend::Backend& backend;

  template <class T = void>
  T* address(const Array& array) const {
    return static_cast<T*>(static_cast<void*>(node_of(array).address(device)));
  }
  backend::View view(const Array& array) const {
    return {address(array), array.dtype(), array.shape(), node_of(array).layout.strides};
  }
};

/// All its arrays are data, and none is empty.
struct Job {
  std::string_view name;  ///< For error messages.
  Work work;
  std::vector<Array> reads;
  /// Blank arrays to fill, and arrays to change that no other array can see.
  std::vector<Array> writes;
  Device pin = current_device();
  bool wanted_on_host = false;
  std::optional<Choice> chosen = std::nullopt;  ///< What `choose_device` has said already.
  const Kernel* kernel = nullptr;               ///< The fused kernel, if it is one,
  const backend::Launch* launch = nullptr;      ///< and its launch with each stream's offset as its `origin`.
  bool may_queue = false;     ///< Whether the launch joins the host queue if the CPU gets it.
  double promised_bytes = 0;  ///< Of the results that an algorithm of many steps makes on its way.
  int kernels_to_compile =
      0;  ///< About how many of such an algorithm's kernels were not built ahead of time.
};

/// Visits each of the job's buffers once, and says whether it is written.
template <class Visitor>
void each_buffer(const Job& job, const Visitor& visit) {
  const std::size_t written = job.writes.size();
  const auto buffer = [&](std::size_t i) {
    return node_of(i < written ? job.writes[i] : job.reads[i - written]).buffer.get();
  };
  for (std::size_t i = 0; i < written + job.reads.size(); ++i) {
    std::size_t first = 0;
    while (buffer(first) != buffer(i)) ++first;
    if (first == i) visit(*buffer(i), i < written);
  }
}

}  // namespace ambidex::engine
