#include "cuda/linalg/spectra.hpp"

#include <algorithm>

#include "cuda/linalg/factor_steps.hpp"
#include "cuda/linalg/solver_calls.hpp"

namespace ambidex::cuda {
namespace {

using backend::Matrices;
using backend::SingularProblems;

// The batched routines' workspace grows with the batch, so a long one goes through in parts.
constexpr std::int64_t longest_spectral_batch = 16'384;
constexpr std::size_t modest_workspace_bytes = std::size_t{1} << 30;
constexpr std::int64_t largest_batched_eigenproblem = 1024;
constexpr std::int64_t largest_batched_svd = 32;  // cuSOLVER's own limit.
// Up to this order, Jacobi's method is a single kernel.
constexpr std::int64_t largest_jacobi_eigenproblem = 32;
// The polar method works in large products, which need about this many columns to beat Jacobi's rotations.
constexpr std::int64_t narrowest_polar_svd = 128;
// From about 19,000 columns gesvd's counts overflow, and it returns wrong vectors without a word.
constexpr std::int64_t widest_cautious_svd = 18'000;

/// The real values of matrix `index`, which has one for each column.
void* spectrum_at(void* values, const Matrices& a, std::int64_t index) {
  return Matrices{values, real_type(a.dtype), a.count, a.columns, 1}.at(index);
}

cusolverEigMode_t spectral_job(bool with_vectors) {
  return with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

void batched_eigen(const backend::Eigenproblems& problems) {
  const Matrices& a = problems.matrices;
  const std::int64_t n = a.rows;
  const cudaDataType type = solver_type(a.dtype);
  const cudaDataType real = solver_type(real_type(a.dtype));
  const cusolverEigMode_t job = spectral_job(problems.with_vectors);
  // The lower triangle has been reported to give wrong results in complex64.
  constexpr cublasFillMode_t triangle = CUBLAS_FILL_MODE_UPPER;
  const auto wanted = [&](std::int64_t length) {
    WorkspaceBytes bytes;
    check(AMBIDEX_SOLVER(cusolverDnXsyevBatched_bufferSize, job, triangle, n, type, a.data, n, real,
                         problems.values, type, &bytes.device, &bytes.host, length),
          "syevBatched");
    return bytes;
  };
  std::int64_t step = std::min({a.count, longest_spectral_batch, (std::int64_t{1} << 26) / (n * n)});
  while (step > 1 && wanted(step).device > std::min(modest_workspace_bytes, available_bytes() / 2)) step /= 2;
  const WorkspaceBytes whole = wanted(step);
  const WorkspaceBytes rest = wanted((a.count - 1) % step + 1);
  const WorkspaceBytes bytes = {std::max(whole.device, rest.device), std::max(whole.host, rest.host)};
  SolverWorkspace work(bytes);
  for (std::int64_t first = 0; first < a.count; first += step) {
    check(AMBIDEX_SOLVER(cusolverDnXsyevBatched, job, triangle, n, type, a.at(first), n, real,
                         spectrum_at(problems.values, a, first), type, work.device(), bytes.device,
                         work.host(), bytes.host, problems.failures + first, std::min(step, a.count - first)),
          "syevBatched");
  }
}

void eigen_by_batched_jacobi(const backend::Eigenproblems& problems) {
  // Iterate to machine precision, and sort.
  static const syevjInfo_t settings = [] {
    syevjInfo_t made = nullptr;
    check(AMBIDEX_IMPORT(solver().library, cusolverDnCreateSyevjInfo)(&made), "start-up");
    return made;
  }();
  const Matrices& a = problems.matrices;
  const int n = solver_int(a.rows);
  const std::string name = is_complex(a.dtype) ? "heevjBatched" : "syevjBatched";
  const cusolverEigMode_t job = spectral_job(problems.with_vectors);
  const std::int64_t step = std::min(a.count, longest_spectral_batch);
  int work_size = 0;
  call_solver(a.dtype, name + "_bufferSize", job, CUBLAS_FILL_MODE_UPPER, n, a.data, n, problems.values,
              &work_size, settings, solver_int(step));
  const Scratch work(work_size, itemsize(a.dtype));
  for (std::int64_t first = 0; first < a.count; first += step) {
    call_solver(a.dtype, name, job, CUBLAS_FILL_MODE_UPPER, n, a.at(first), n,
                spectrum_at(problems.values, a, first), work.data(), work_size, problems.failures + first,
                settings, solver_int(std::min(step, a.count - first)));
  }
}

/// Iterate to machine precision, and sort.
gesvdjInfo_t jacobi_settings() {
  static const gesvdjInfo_t settings = [] {
    gesvdjInfo_t made = nullptr;
    check(AMBIDEX_IMPORT(solver().library, cusolverDnCreateGesvdjInfo)(&made), "start-up");
    return made;
  }();
  return settings;
}

/// It always makes room for a square U and for V, even when they are not wanted.
void svd_by_batched_jacobi(const SingularProblems& problems) {
  const Matrices& a = problems.matrices;
  const int m = solver_int(a.rows);
  const int n = solver_int(a.columns);
  const bool with_vectors = problems.left.data != nullptr;
  const cusolverEigMode_t job = spectral_job(with_vectors);
  const std::int64_t step = std::min(a.count, longest_spectral_batch);
  const std::size_t size = itemsize(a.dtype);
  const Scratch left(step * m * m, size);
  const Scratch spare_right(with_vectors ? 0 : step * n * n, size);
  const auto right = [&](std::int64_t first) {
    return with_vectors ? problems.right.at(first) : spare_right.data<void>();
  };
  int work_size = 0;
  call_solver(a.dtype, "gesvdjBatched_bufferSize", job, m, n, a.data, m, problems.values, left.data(), m,
              right(0), n, &work_size, jacobi_settings(), solver_int(step));
  const Scratch work(work_size, size);
  for (std::int64_t first = 0; first < a.count; first += step) {
    const int length = solver_int(std::min(step, a.count - first));
    call_solver(a.dtype, "gesvdjBatched", job, m, n, a.at(first), m, spectrum_at(problems.values, a, first),
                left.data(), m, right(first), n, work.data(), work_size, problems.failures + first,
                jacobi_settings(), length);
    if (!with_vectors) continue;
    const std::size_t kept = size * m * problems.left.columns;
    check(cudaMemcpy2DAsync(problems.left.at(first), kept, left.data(), size * m * m, kept, length,
                            cudaMemcpyDeviceToDevice, context().stream),
          "a copy");
  }
}

void svd_by_jacobi(const SingularProblems& problems) {
  const Matrices& a = problems.matrices;
  solver_int(a.rows * problems.left.columns);
  const int m = solver_int(a.rows);
  const int n = solver_int(a.columns);
  const int economy = problems.left.columns == n ? 1 : 0;
  int work_size = 0;
  call_solver(a.dtype, "gesvdj_bufferSize", CUSOLVER_EIG_MODE_VECTOR, economy, m, n, a.data, m,
              problems.values, problems.left.data, m, problems.right.data, n, &work_size, jacobi_settings());
  const Scratch work(work_size, itemsize(a.dtype));
  for (std::int64_t i = 0; i < a.count; ++i) {
    call_solver(a.dtype, "gesvdj", CUSOLVER_EIG_MODE_VECTOR, economy, m, n, a.at(i), m,
                spectrum_at(problems.values, a, i), problems.left.at(i), m, problems.right.at(i), n,
                work.data(), work_size, problems.failures + i, jacobi_settings());
  }
}

/// It perturbs a nearly singular matrix, or gives up on it. Both count as failures.
void svd_by_polar_form(const SingularProblems& problems) {
  const Matrices& a = problems.matrices;
  const std::int64_t m = a.rows;
  const std::int64_t n = a.columns;
  const cudaDataType type = solver_type(a.dtype);
  const cudaDataType real = solver_type(real_type(a.dtype));
  const int economy = problems.left.columns == n ? 1 : 0;
  WorkspaceBytes bytes;
  check(AMBIDEX_SOLVER(cusolverDnXgesvdp_bufferSize, CUSOLVER_EIG_MODE_VECTOR, economy, m, n, type, a.data, m,
                       real, problems.values, type, problems.left.data, m, type, problems.right.data, n, type,
                       &bytes.device, &bytes.host),
        "gesvdp");
  SolverWorkspace work(bytes);
  for (std::int64_t i = 0; i < a.count; ++i) {
    double perturbation = 0;
    const cusolverStatus_t status = AMBIDEX_SOLVER(
        cusolverDnXgesvdp, CUSOLVER_EIG_MODE_VECTOR, economy, m, n, type, a.at(i), m, real,
        spectrum_at(problems.values, a, i), type, problems.left.at(i), m, type, problems.right.at(i), n, type,
        work.device(), bytes.device, work.host(), bytes.host, problems.failures + i, &perturbation);
    if (status == CUSOLVER_STATUS_SUCCESS && perturbation <= static_cast<double>(n) * epsilon(a.dtype) / 8)
      continue;
    check(cudaMemsetAsync(problems.failures + i, 1, sizeof(std::int32_t), context().stream),
          "marking a failure");
  }
}

void svd_by_qr_iteration(const SingularProblems& problems) {
  const Matrices& a = problems.matrices;
  const std::int64_t m = a.rows;
  const std::int64_t n = a.columns;
  const bool with_vectors = problems.left.data != nullptr;
  if (with_vectors && n > widest_cautious_svd) {
    backend::fail(
        text("cuSOLVER cannot be trusted with a nearly singular matrix of order {}. Use the CPU", n));
  }
  const cudaDataType type = solver_type(a.dtype);
  const cudaDataType real = solver_type(real_type(a.dtype));
  const signed char job = !with_vectors ? 'N' : problems.left.columns == m ? 'A' : 'S';
  const auto matrix = [&](const Matrices& vectors, std::int64_t i) {
    return with_vectors ? vectors.at(i) : nullptr;
  };
  WorkspaceBytes bytes;
  check(AMBIDEX_SOLVER(cusolverDnXgesvd_bufferSize, job, job, m, n, type, a.data, m, real, problems.values,
                       type, problems.left.data, m, type, problems.right.data, n, type, &bytes.device,
                       &bytes.host),
        "gesvd");
  SolverWorkspace work(bytes);
  for (std::int64_t i = 0; i < a.count; ++i) {
    check(AMBIDEX_SOLVER(cusolverDnXgesvd, job, job, m, n, type, a.at(i), m, real,
                         spectrum_at(problems.values, a, i), type, matrix(problems.left, i), m, type,
                         matrix(problems.right, i), n, type, work.device(), bytes.device, work.host(),
                         bytes.host, problems.failures + i),
          "gesvd");
  }
}

}  // namespace

void hermitian_eigen(const backend::Eigenproblems& problems) {
  const Matrices& a = problems.matrices;
  const std::int64_t n = a.rows;
  if (a.count > 1 && n <= largest_jacobi_eigenproblem) return eigen_by_batched_jacobi(problems);
  if (a.count > 1 && n <= largest_batched_eigenproblem) return batched_eigen(problems);
  const cudaDataType type = solver_type(a.dtype);
  const cudaDataType real = solver_type(real_type(a.dtype));
  const cusolverEigMode_t job = spectral_job(problems.with_vectors);
  WorkspaceBytes bytes;
  check(AMBIDEX_SOLVER(cusolverDnXsyevd_bufferSize, job, CUBLAS_FILL_MODE_LOWER, n, type, a.data, n, real,
                       problems.values, type, &bytes.device, &bytes.host),
        "syevd");
  SolverWorkspace work(bytes);
  for (std::int64_t i = 0; i < a.count; ++i) {
    check(AMBIDEX_SOLVER(cusolverDnXsyevd, job, CUBLAS_FILL_MODE_LOWER, n, type, a.at(i), n, real,
                         spectrum_at(problems.values, a, i), type, work.device(), bytes.device, work.host(),
                         bytes.host, problems.failures + i),
          "syevd");
  }
}

void general_eigen(const backend::GeneralEigenproblems& problems) {
  const Matrices& a = problems.matrices;
  const std::int64_t n = a.rows;
  solver_int(n * n);
  // A real matrix may have complex values, while its vectors stay real and packed as LAPACK's are.
  const DType complex_dtype = real_type(a.dtype) == DType::float32 ? DType::complex64 : DType::complex128;
  const Matrices values = {problems.values, complex_dtype, a.count, n, 1};
  const Matrices vectors = {problems.vectors, a.dtype, a.count, n, n};
  const bool with_vectors = vectors.data != nullptr;
  const cudaDataType type = solver_type(a.dtype);
  const cudaDataType value_type = solver_type(complex_dtype);
  const cusolverEigMode_t job = spectral_job(with_vectors);
  WorkspaceBytes bytes;
  check(AMBIDEX_SOLVER(cusolverDnXgeev_bufferSize, CUSOLVER_EIG_MODE_NOVECTOR, job, n, type, a.data, n,
                       value_type, values.data, type, nullptr, n, type, vectors.data, n, type, &bytes.device,
                       &bytes.host),
        "geev");
  SolverWorkspace work(bytes);
  for (std::int64_t i = 0; i < a.count; ++i) {
    check(AMBIDEX_SOLVER(cusolverDnXgeev, CUSOLVER_EIG_MODE_NOVECTOR, job, n, type, a.at(i), n, value_type,
                         values.at(i), type, nullptr, n, type, with_vectors ? vectors.at(i) : nullptr, n,
                         type, work.device(), bytes.device, work.host(), bytes.host, problems.failures + i),
          "geev");
    // The routine works partly on the host, in a workspace that the next call reuses.
    check(cudaStreamSynchronize(context().stream), "geev");
  }
}

void singular_values(const SingularProblems& problems) {
  const Matrices& a = problems.matrices;
  const bool with_vectors = problems.left.data != nullptr;
  const bool is_small = a.rows <= largest_batched_svd;
  // Without vectors, QR iteration has little to do after the reduction, and is the quickest.
  if (problems.cautious || (!is_small && !with_vectors)) return svd_by_qr_iteration(problems);
  (is_small                          ? svd_by_batched_jacobi
   : a.columns < narrowest_polar_svd ? svd_by_jacobi
                                     : svd_by_polar_form)(problems);
  if (with_vectors) take_adjoints(problems.right);  // These three give V.
}

}  // namespace ambidex::cuda
