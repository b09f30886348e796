// The sparse direct solver's module, on sequential MUMPS. Controls and results are named by their numbers in
// the MUMPS manual, which count from 1.
#include <dmumps_c.h>
#include <pthread.h>
#include <zmumps_c.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "backend/sparse_solver.hpp"

namespace ambidex::mumps {
namespace {

using backend::Status;

enum Job { initialise = -1, finish = -2, analyse = 1, factorise = 2, substitute = 3 };

// Values of INFOG(1).
constexpr int structurally_singular = -6;
constexpr int numerically_singular = -10;
constexpr bool is_out_of_memory(int code) { return code == -5 || code == -7 || code == -13; }
constexpr bool needs_more_workspace(int code) {
  return code == -8 || code == -9 || code == -17 || code == -20;
}

/// MUMPS keeps some state in global variables, which all its instances share.
std::mutex mumps_mutex;

void call_mumps(DMUMPS_STRUC_C& state) { dmumps_c(&state); }
void call_mumps(ZMUMPS_STRUC_C& state) { zmumps_c(&state); }

/// Approximate minimum fill, unless a dense row would make that take quadratic time. On grids, Scotch's
/// factors are no smaller and vary from run to run, and PORD takes longer than its smaller factors save.
int choose_ordering(const backend::SparseSystem& system) {
  constexpr int minimum_fill = 2;
  constexpr int minimum_degree_with_dense_rows = 6;
  std::vector<std::int64_t> degrees(static_cast<std::size_t>(system.order) + 1);
  for (std::int64_t k = 0; k < system.entries; ++k) {
    ++degrees[system.rows[k]];
    ++degrees[system.columns[k]];
  }
  const bool has_dense_row = static_cast<double>(std::ranges::max(degrees)) > 10 * std::sqrt(system.order);
  return has_dense_row ? minimum_degree_with_dense_rows : minimum_fill;
}

template <class State>
class Instance {
 public:
  explicit Instance(bool is_symmetric) {
    constexpr int world_communicator = -987654;
    state_.comm_fortran = world_communicator;
    state_.par = 1;
    state_.sym = is_symmetric ? 2 : 0;
    require_success(run(initialise));
    for (const int stream : {1, 2, 3, 4}) icntl(stream) = 0;  // It prints nothing.

    // The pivot threshold. The default of 0.01 lets the factors grow more than refinement always makes up
    // for.
    state_.cntl[0] = 0.1;
  }
  ~Instance() { run(finish); }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  /// Returns false if the matrix is singular.
  bool factor(const backend::SparseSystem& system) {
    state_.n = system.order;
    state_.nnz = system.entries;
    state_.irn = const_cast<MUMPS_INT*>(system.rows);
    state_.jcn = const_cast<MUMPS_INT*>(system.columns);
    state_.a = static_cast<decltype(state_.a)>(const_cast<void*>(system.values));
    icntl(7) = choose_ordering(system);
    int code = run(analyse);
    if (code >= 0) {
      // Pivoting may fill in more than the analysis foresaw. ICNTL(14) is the extra room, as a percentage.
      const double foreseen_bytes = 1e6 * infog(17) / (100 + icntl(14));
      for (;; icntl(14) = 2 * icntl(14) + 100) {
        require_room(foreseen_bytes * (100 + icntl(14)), system.most_bytes);
        code = run(factorise);
        if (!needs_more_workspace(code) || icntl(14) > 1 << 24) break;
      }
    }
    if (code == structurally_singular || code == numerically_singular) return false;
    require_success(code);
    return true;
  }

  /// A negative count is in millions.
  std::int64_t entries() const { return infog(29) < 0 ? std::int64_t{-1000000} * infog(29) : infog(29); }

  void solve(bool transposed, void* rhs, std::int32_t count) {
    icntl(9) = transposed ? 0 : 1;
    state_.rhs = static_cast<decltype(state_.rhs)>(rhs);
    state_.nrhs = count;
    state_.lrhs = state_.n;
    require_success(run(substitute));
  }

 private:
  MUMPS_INT& icntl(int number) { return state_.icntl[number - 1]; }
  MUMPS_INT infog(int number) const { return state_.infog[number - 1]; }

  int run(Job job) {
    const std::scoped_lock lock(mumps_mutex);
    state_.job = job;
    call_mumps(state_);
    return infog(1);
  }

  static void require_room(double bytes, double most_bytes) {
    if (bytes <= most_bytes) return;
    const auto gigabytes = [](double count) {
      return std::to_string(static_cast<std::int64_t>(count / 1e9)) + " GB";
    };
    throw backend::Failure{{Status::Code::out_of_memory, "the factors would take " + gigabytes(bytes) +
                                                             ", but there are " + gigabytes(most_bytes) +
                                                             " of memory. Use an iterative solver"}};
  }

  void require_success(int code) const {
    if (is_out_of_memory(code))
      throw backend::Failure{
          {Status::Code::out_of_memory, "no host memory for the factors. Use an iterative solver"}};
    if (code < 0)
      backend::fail("MUMPS failed with INFOG(1) = " + std::to_string(code) +
                    " and INFOG(2) = " + std::to_string(infog(2)));
  }

  State state_ = {};
};

using AnyInstance = std::variant<Instance<DMUMPS_STRUC_C>, Instance<ZMUMPS_STRUC_C>>;

void factor(const backend::SparseSystem& system, backend::SparseFactors* factors) {
  auto any = system.is_complex ? std::make_unique<AnyInstance>(std::in_place_index<1>, system.is_symmetric)
                               : std::make_unique<AnyInstance>(std::in_place_index<0>, system.is_symmetric);
  if (!std::visit([&](auto& instance) { return instance.factor(system); }, *any)) return;
  factors->entries = std::visit([](const auto& instance) { return instance.entries(); }, *any);
  factors->handle = any.release();
}

void solve(void* handle, bool transposed, void* rhs, std::int32_t count) {
  std::visit([&](auto& instance) { instance.solve(transposed, rhs, count); },
             *static_cast<AnyInstance*>(handle));
}

constexpr backend::SparseSolver functions = {
    backend::guarded<factor>, backend::guarded<solve>,
    [](void* handle) noexcept { delete static_cast<AnyInstance*>(handle); }};

}  // namespace

extern "C" [[gnu::visibility("default")]] const backend::SparseSolver* ambidex_open_sparse_solver(
    std::uint32_t version) {
  // `fork` waits for the engine's work, but another thread may be releasing factors.
  pthread_atfork(nullptr, nullptr, [] { new (&mumps_mutex) std::mutex; });
  return version == backend::sparse_solver_version ? &functions : nullptr;
}

}  // namespace ambidex::mumps
