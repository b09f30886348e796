// Conjugate gradients in two kernels a step, whose numbers stay on the card. Each pass leaves one partial
// sum for each block, and every block then adds those up for itself. The coefficients are real, so a
// complex vector is a real one of twice the length.
#include <cooperative_groups.h>

#include "backend/sparse_arithmetic.hpp"
#include "cuda/runtime/calls.hpp"
#include "cuda/sparse/block_total.cuh"
#include "cuda/sparse/tiles.hpp"

namespace ambidex::cuda {
namespace {

constexpr int elements_in_flight = 4;
constexpr int resident_blocks = 4;

template <class Real>
struct Gradients {
  backend::ConjugateGradients call;
  std::int64_t size;
  Real* solution;
  Real* residual;
  Real* direction;
  Real* product;
  double* curvatures;
  int product_blocks;
  double* squares;
  int* has_ended;  ///< Before each step.
};

__device__ double total_of(const double* partials, int count) {
  double total = 0;
  for (int i = threadIdx.x; i < count; i += sparse_threads) total += partials[i];
  return block_total(total);
}

/// Calls `store(i, load(i))` for this thread's share of the elements.
template <class Load, class Store>
__device__ void for_each_element(std::int64_t size, Load load, Store store) {
  constexpr int round = sparse_threads * elements_in_flight;
  for (std::int64_t first = blockIdx.x * round + threadIdx.x; first < size; first += gridDim.x * round) {
    decltype(load(0)) loaded[elements_in_flight];
#pragma unroll
    for (int k = 0; k < elements_in_flight; ++k) loaded[k] = load(min(first + k * sparse_threads, size - 1));
#pragma unroll
    for (int k = 0; k < elements_in_flight; ++k) {
      if (first + k * sparse_threads < size) store(first + k * sparse_threads, loaded[k]);
    }
  }
}

/// Returns the new residual's sum of squares, once every block has done its share.
template <class Real>
__device__ double step_residual(const Gradients<Real>& job, Real length) {
  double squares = 0;
  for_each_element(
      job.size, [&](std::int64_t i) { return job.residual[i] - length * job.product[i]; },
      [&](std::int64_t i, Real value) {
        job.residual[i] = value;
        squares += static_cast<double>(value) * value;
      });
  squares = block_total(squares);
  if (threadIdx.x == 0) job.squares[blockIdx.x] = squares;
  cooperative_groups::this_grid().sync();
  return total_of(job.squares, gridDim.x);
}

/// Moves the solution along the direction, and then turns that.
template <class Real>
__device__ void step_direction(const Gradients<Real>& job, Real length, Real kept) {
  struct Next {
    Real solution;
    Real direction;
  };
  for_each_element(
      job.size,
      [&](std::int64_t i) {
        return Next{job.solution[i] + length * job.direction[i], job.residual[i] + kept * job.direction[i]};
      },
      [&](std::int64_t i, Next next) {
        job.solution[i] = next.solution;
        job.direction[i] = next.direction;
      });
}

/// The rest of a step, after its product.
template <class Real>
__global__ void __launch_bounds__(sparse_threads, resident_blocks)
    step_vectors(const __grid_constant__ Gradients<Real> job, int step) {
  const bool is_first_thread = blockIdx.x == 0 && threadIdx.x == 0;
  if (job.has_ended[step] != 0) {
    if (is_first_thread) job.has_ended[step + 1] = 1;
    return;
  }
  const double before = step == 0 ? job.call.squares : job.call.history[step - 1].squares;
  const double curvature = total_of(job.curvatures, job.product_blocks);
  const auto length = static_cast<Real>(backend::is_divisor(curvature) ? before / curvature : 0);
  const double squares = step_residual(job, length);
  const bool is_sound = backend::is_divisor(curvature) && isfinite(squares);
  if (is_first_thread) {
    job.call.history[step] = {.curvature = curvature, .squares = squares};
    job.has_ended[step + 1] = !is_sound || sqrt(squares) <= job.call.aim;
  }
  if (is_sound) step_direction(job, length, static_cast<Real>(squares / before));
}

template <class Real>
void take_steps(const backend::ConjugateGradients& call) {
  const std::int64_t size = call.a.rows * (is_complex(call.a.dtype) ? 2 : 1);
  const std::int64_t blocks = std::min<std::int64_t>(divide_up(size, sparse_threads * elements_in_flight),
                                                     resident_blocks * context().multiprocessors());
  const int product_blocks = tile_blocks(call.a);
  const Scratch product(size, sizeof(Real));
  const Scratch partials(product_blocks + blocks, sizeof(double));
  const Scratch has_ended(call.steps + 1, sizeof(int));
  has_ended.clear();
  const Gradients<Real> job = {call,
                               size,
                               static_cast<Real*>(call.solution),
                               static_cast<Real*>(call.residual),
                               static_cast<Real*>(call.direction),
                               product.data<Real>(),
                               partials.data<double>(),
                               product_blocks,
                               partials.data<double>() + product_blocks,
                               has_ended.data<int>()};
  for (int step = 0; step < call.steps; ++step) {
    multiply_tiles(call.a, job.direction, job.product, {job.curvatures, job.has_ended + step});
    launch_cooperatively(step_vectors<Real>, {blocks, sparse_threads}, job, step);
  }
}

}  // namespace

void conjugate_gradients(const backend::ConjugateGradients& call) {
  (real_type(call.a.dtype) == DType::float32 ? take_steps<float> : take_steps<double>)(call);
}

}  // namespace ambidex::cuda
