#include "ops/sparse/direct/elimination.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "backend/sparse_solver.hpp"
#include "base/text.hpp"
#include "cpu/linalg/openblas.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/sparse/band.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/execute.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/host_vector.hpp"

namespace ambidex::ops {
namespace {

const backend::SparseSolver& sparse_solver();

/// Resolved when the library loads, because a relative path would follow the working directory.
const std::string* const solver_path = [] {
  Dl_info library{};
  std::error_code error;
  if (dladdr(reinterpret_cast<void*>(&sparse_solver), &library) == 0) return new std::string;
  const std::filesystem::path own = std::filesystem::canonical(library.dli_fname, error);
  return new std::string(error ? "" : own.parent_path() / "libambidex_sparse_solver.so");
}();

const backend::SparseSolver& sparse_solver() {
  const engine::Lock lock;
  static const backend::SparseSolver* solver = nullptr;
  if (solver != nullptr) return *solver;
  // Local symbols keep MUMPS's stand-ins for MPI away from a real MPI in the same process.
  void* handle =
      solver_path->empty() ? nullptr : dlopen(solver_path->c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const auto open = reinterpret_cast<backend::OpenSparseSolver>(
      handle != nullptr ? dlsym(handle, backend::open_sparse_solver_symbol) : nullptr);
  if (open == nullptr) {
    const char* reason = dlerror();
    throw Error(
        text("spsolve: the direct solver cannot be loaded: {}. Install sequential MUMPS (libmumps-seq-dev) "
             "and build again, or use an iterative solver",
             reason != nullptr ? reason : "the library's own folder is unknown"));
  }
  solver = open(backend::sparse_solver_version);
  if (solver == nullptr)
    throw Error(
        "spsolve: the direct solver's module comes from another build of Ambidex. Install both together");
  return *solver;
}

/// Runs a solver as one job on the CPU, so that it keeps to the rules for the BLAS and shows in a profile.
void run_solver(std::string_view name, std::vector<Array> reads, std::vector<Array> writes,
                std::int64_t entries, FunctionRef<backend::Status(const engine::Site&)> call) {
  const DType dtype = (writes.empty() ? reads : writes).front().dtype();
  const auto count = static_cast<double>(entries);
  const engine::Job job = {
      name,
      {engine::Work::Kind::indexed, dtype, count * static_cast<double>(itemsize(dtype)), count},
      std::move(reads),
      std::move(writes),
      Device::cpu};
  engine::execute(job, [&](const engine::Site& site) {
    const backend::Status ready = backend::guarded<cpu::prepare_for_blas>();
    return ready.ok() ? call(site) : ready;
  });
}

}  // namespace

Elimination::Elimination(const sparse::CsrArray& a, bool is_symmetric) : dtype_(a.dtype()) {
  if (!factor_as_band(a)) factor_by_module(a, is_symmetric);
}

bool Elimination::factor_as_band(const sparse::CsrArray& a) {
  constexpr std::int64_t most_places_per_entry = 4;
  const std::int64_t order = a.shape()[0];
  const Array distances = engine::stored(a.row_indices() - a.indices());
  cpu::Band band = {dtype_, static_cast<std::int32_t>(order),
                    std::max(max(distances).item<std::int32_t>(), 0),
                    std::max(-min(distances).item<std::int32_t>(), 0)};
  if (band.height() > std::min(most_places_per_entry * a.nnz(), std::int64_t{INT32_MAX}) / order)
    return false;

  Array places = zeros({order, band.height()}, dtype_);
  places.set({a.indices(), distances + (band.below + band.above)}, a.data());
  const Array factors = engine::packed_copy(places);
  const HostVector<std::int32_t> pivots("spsolve", order);
  band.pivots = pivots.data();
  entries_ = factors.size();
  run_solver("band factorisation", {}, {factors}, entries_, [&](const engine::Site& site) {
    band.data = site.address(factors);
    if (!cpu::factor_band(band)) return backend::Status();
    substitute_ = [band, factors, pivots](bool transposed, void* rhs, std::int32_t count) {
      cpu::solve_band(band, transposed, rhs, count);
      return backend::Status();
    };
    return backend::Status();
  });
  return true;
}

void Elimination::factor_by_module(const sparse::CsrArray& a, bool is_symmetric) {
  const backend::SparseSolver& solver = sparse_solver();
  std::vector<Array> lists = {a.data(), cast(a.row_indices() + 1, DType::int32),
                              cast(a.indices() + 1, DType::int32)};
  const Array is_lower = is_symmetric ? engine::stored(lists[1] >= lists[2]) : Array();
  for (Array& list : lists) list = engine::packed(is_symmetric ? list[is_lower] : list);
  backend::SparseFactors factors;
  run_solver("sparse factorisation", lists, {}, a.nnz(), [&](const engine::Site& site) {
    return solver.factor(
        {is_complex(dtype_), is_symmetric, static_cast<std::int32_t>(a.shape()[0]), lists[0].size(),
         site.address<std::int32_t>(lists[1]), site.address<std::int32_t>(lists[2]), site.address(lists[0]),
         static_cast<double>(cpu::physical_memory())},
        &factors);
  });
  if (factors.handle == nullptr) return;
  substitute_ = [&solver, handle = std::shared_ptr<void>(factors.handle, solver.release)](
                    bool transposed, void* rhs, std::int32_t count) {
    return solver.solve(handle.get(), transposed, rhs, count);
  };
  entries_ = factors.entries;
}

Array Elimination::solve(const Array& b, bool transposed) const {
  if (b.dtype() != dtype_)
    return solve(real(b), transposed) + std::complex<double>(0, 1) * solve(imag(b), transposed);
  const Array rows = engine::packed_copy(transpose(b));
  const std::int64_t count = rows.shape()[0];
  const std::int64_t order = rows.shape()[1];
  const std::int64_t most_at_once = INT32_MAX / order;
  run_solver("sparse substitution", {}, {rows}, entries_, [&](const engine::Site& site) {
    backend::Status status;
    for (std::int64_t first = 0; first < count && status.ok(); first += most_at_once) {
      status = substitute_(transposed, site.address<char>(rows) + first * order * itemsize(dtype_),
                           static_cast<std::int32_t>(std::min(most_at_once, count - first)));
    }
    return status;
  });
  return transpose(rows);
}

}  // namespace ambidex::ops
