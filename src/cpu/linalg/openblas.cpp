// The engine's lock guards the state here. With another BLAS, the functions that are looked up are null.
#include "cpu/linalg/openblas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <vector>

#include "base/shapes.hpp"
#include "cpu/runtime/headroom.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

// OpenBLAS's BUFFER_SIZE on x86-64, and its padding.
constexpr std::size_t blas_buffer_bytes = std::size_t{129} << 20;
// Brief products pack their operands within this much of it.
constexpr std::size_t packing_bytes = std::size_t{8} << 20;
// A buffer that only adds a thread may take no more than this share of the room that is left.
constexpr std::size_t room_per_optional_buffer = 4 * blas_buffer_bytes;
// Its threaded routines allocate a table of jobs, and exit if they cannot. Debian's takes 512 KiB.
constexpr std::size_t job_table_bytes = std::size_t{4} << 20;

/// A function of the library that serves our calls. NumPy, for one, loads another OpenBLAS of its own.
/// The one in our wheel has a prefix on its names. The drop-in BLAS may stand before it, but has no axpy.
template <class Function>
Function* function_of_blas(const char* name) {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(cblas_daxpy), &library) == 0) return nullptr;
  void* handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* function = dlsym(handle, name);
  if (function == nullptr) function = dlsym(handle, (std::string("scipy_") + name).c_str());
  dlclose(handle);
  return reinterpret_cast<Function*>(function);
}

/// Looked up when this library loads, since a later lookup would wait while another thread loads cuBLAS.
const struct {
  const char* (*configuration)() = function_of_blas<const char*()>("openblas_get_config");
  const char* (*core_name)() = function_of_blas<const char*()>("openblas_get_corename");
  int (*get_threads)() = function_of_blas<int()>("openblas_get_num_threads");
  void (*set_threads)(int) = function_of_blas<void(int)>("openblas_set_num_threads");
  void* (*take_buffer)(int) = function_of_blas<void*(int)>("blas_memory_alloc");
  void (*give_back_buffer)(void*) = function_of_blas<void(void*)>("blas_memory_free");
} openblas;

std::string ask_openblas(const char* (*ask)()) { return ask != nullptr ? ask() : ""; }

/// The table has two buffers for each of MAX_THREADS, and at least 50. Half are left to OpenBLAS's own pool.
int most_blas_callers() {
  constexpr std::string_view key = "MAX_THREADS=";
  const std::string configuration = ask_openblas(openblas.configuration);
  if (configuration.empty()) return std::numeric_limits<int>::max();
  const std::size_t found = configuration.find(key);
  return std::max(25, found == std::string::npos ? 0 : std::atoi(&configuration[found + key.size()]));
}

class BlasBuffers {
 public:
  /// Maps buffers for up to `wanted` callers, and returns how many may enter. That is at least one.
  int reserve(int wanted) {
    wanted = std::min(wanted, most_callers_);
    if (wanted <= reserved_ || openblas.configuration == nullptr) return wanted;
    if (openblas.take_buffer == nullptr || openblas.give_back_buffer == nullptr)
      return reserve_by_calling(wanted);
    if (reserved_ > 0 && !has_headroom(room_per_optional_buffer)) return reserved_;
    if (reserved_ == 0) require_one_buffer();
    wait_for_pool();
    if (reserved_ == 0) require_one_buffer();
    std::vector<void*> held;
    held.reserve(wanted);
    while (std::ssize(held) < std::max(reserved_, 1) ||
           (std::ssize(held) < wanted && has_headroom(room_per_optional_buffer))) {
      held.push_back(openblas.take_buffer(0));
    }
    for (void* buffer : held) {
      use_huge_pages(buffer);
      openblas.give_back_buffer(buffer);
    }
    return reserved_ = static_cast<int>(held.size());
  }

 private:
  /// The kernels prefetch beyond the operands that they pack. Where no page has been touched yet, every such
  /// prefetch walks the page tables in vain, which makes sgemm three times slower on an EPYC.
  static void use_huge_pages(void* buffer) { madvise(buffer, packing_bytes, MADV_HUGEPAGE); }

  static void require_one_buffer() { require_headroom(blas_buffer_bytes, "workspace in OpenBLAS"); }

  /// For an OpenBLAS that hides its allocator. A call maps the first buffer. Others are mapped only when
  /// calls overlap, so there must be room for them each time.
  int reserve_by_calling(int wanted) {
    if (reserved_ == 0) {
      require_one_buffer();
      wait_for_pool();
      require_one_buffer();
      const double diagonal = 1;
      double solution = 1;
      cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, 1, 1, 1, &diagonal, 1,
                  &solution, 1);
      reserved_ = 1;
    }
    while (wanted > 1 && !has_headroom((wanted - 1) * room_per_optional_buffer)) wanted /= 2;
    return wanted;
  }

  /// OpenBLAS's threads take their buffers as they start, which they do again after a fork. They must have
  /// done so, or they would take ours. This sum is just long enough to be shared among them all.
  static void wait_for_pool() {
    constexpr int length = 1 << 14;
    std::vector<double> vectors(std::size_t{2} * length);
    cblas_daxpy(length, 1, vectors.data(), 1, vectors.data() + length, 1);
  }

  int most_callers_ = most_blas_callers();
  int reserved_ = 0;
};

BlasBuffers& blas_buffers() {
  static BlasBuffers buffers;
  return buffers;
}

/// Marks the time in which our own threads call the BLAS side by side.
class SerialBlas {
 public:
  SerialBlas() { ++depth; }
  ~SerialBlas() { --depth; }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

  static inline std::atomic<int> depth = 0;

 private:
  BlasThreadLimit limit_{1};
};

}  // namespace

BlasThreadLimit::BlasThreadLimit(int most) {
  const int threads = can_limit_blas_threads() ? openblas.get_threads() : 1;
  if (threads <= most) return;
  earlier_threads_ = threads;
  openblas.set_threads(most);
}

BlasThreadLimit::~BlasThreadLimit() {
  if (earlier_threads_ > 0) openblas.set_threads(earlier_threads_);
}

bool can_limit_blas_threads() { return openblas.get_threads != nullptr; }

void prepare_for_blas() {
  if (SerialBlas::depth > 0) return;  // The buffers are mapped, and one thread needs no table of jobs.
  blas_buffers().reserve(1);
  require_headroom(job_table_bytes, "workspace in the BLAS");
}

void parallel_blas_ranges(std::int64_t count, std::int64_t grain,
                          FunctionRef<void(std::int64_t, std::int64_t)> body) {
  const std::int64_t ranges = divide_up(count, grain);
  if (ranges == 0) return;
  const int callers =
      blas_buffers().reserve(static_cast<int>(std::min<std::int64_t>(ranges, thread_count())));
  if (ranges == 1) return body(0, count);
  const SerialBlas serial;
  std::atomic<std::int64_t> next = 0;
  parallel_for(callers, [&](std::int64_t) {
    try {
      for (std::int64_t i = next++; i < ranges; i = next++) body(i * grain, std::min(count, (i + 1) * grain));
    } catch (...) {
      next = ranges;
      throw;
    }
  });
}

std::string blas_description() {
  const std::string configuration = ask_openblas(openblas.configuration);
  if (configuration.empty()) return "a CBLAS library";
  return configuration.substr(0, configuration.find(' ', configuration.find(' ') + 1));
}

std::string blas_kernel() {
  const std::string name = ask_openblas(openblas.core_name);
  return name.empty() ? "unknown" : name;
}

}  // namespace ambidex::cpu
