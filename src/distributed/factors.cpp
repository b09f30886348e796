#include "distributed/factors.hpp"

#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "distributed/collective.hpp"

namespace ambidex::distributed {
namespace {

constexpr std::int64_t most_unsplit_blocks = 4;

/// The columns from `first` to below `next`.
struct Panel {
  std::int64_t first;
  std::int64_t width;
  std::int64_t next;
  std::int64_t remaining;  ///< The columns after it.
};

std::vector<Panel> panels_of(const Blocks& a, bool backwards = false) {
  std::vector<Panel> panels;
  const std::int64_t n = a.columns();
  for (std::int64_t first = 0, next = 0; first < n; first = next) {
    next = std::min(first + a.grid().options().panel, n);
    panels.push_back({first, next - first, next, n - next});
  }
  if (backwards) std::reverse(panels.begin(), panels.end());
  return panels;
}

/// Where to halve the indices from `first` to below `next`, unless they are only a few blocks.
std::optional<std::int64_t> middle_of(const Blocks& a, std::int64_t first, std::int64_t next) {
  const std::int64_t block = a.layout().rows.block;
  if (next - first <= most_unsplit_blocks * block) return std::nullopt;
  return first + divide_up((next - first) / 2, block) * block;
}

/// Turns those rows into rows of U, in the columns from `begin` to below `end`. ScaLAPACK's trsm goes block
/// by block on one row of the grid at a time, so halves of the triangle are joined by a product instead.
void substitute_rows(const Blocks& a, std::int64_t first, std::int64_t next, std::int64_t begin,
                     std::int64_t end) {
  const std::optional<std::int64_t> middle = middle_of(a, first, next);
  if (!middle)
    return call(pblas::trsm,
                {'L', 'L', 'N', 'U', next - first, end - begin, 1.0, a(first, first), a(first, begin)});
  substitute_rows(a, first, *middle, begin, end);
  call(pblas::gemm, {'N', 'N', next - *middle, end - begin, *middle - first, -1.0, a(*middle, first),
                     a(first, begin), 1.0, a(*middle, begin)});
  substitute_rows(a, *middle, next, begin, end);
}

/// Calls `routine(work, length)` twice: to ask how much workspace it needs, and with that much.
template <class Call>
void with_workspace(DType dtype, const Call& routine) {
  ElementBits answer;
  routine(&answer, std::int64_t{-1});
  const double wanted = real_type(dtype) == DType::float32 ? answer.as<float>() : answer.as<double>();
  // A float32 answer may have been rounded down.
  const auto length = static_cast<std::int64_t>(wanted * (1 + 2 * epsilon(dtype))) + 1;
  if (wanted < 0 || length > std::numeric_limits<int>::max())
    throw ShapeError(
        "QR: one rank's workspace has 2^31 elements or more. Use more ranks, or a smaller block");
  const auto work = std::make_unique_for_overwrite<char[]>(length * itemsize(dtype));
  routine(work.get(), length);
}

}  // namespace

void solve_triangle(const Blocks& a, char triangle, bool adjoint, const Blocks& rhs, bool has_unit_diagonal) {
  call(pblas::trsm, {'L', triangle, adjoint ? adjoint_letter(a.dtype()) : 'N', has_unit_diagonal ? 'U' : 'N',
                     a.columns(), rhs.columns(), 1.0, a, rhs});
}

Lu::Lu(const Matrix& matrix) : factors_(Blocks::writing(matrix)), partners_(factors_.rows()) {
  const std::int64_t n = factors_.rows();
  const std::vector<Panel> panels = panels_of(factors_);
  for (const Panel& panel : panels) {
    factor_columns(panel.first, panel.next);
    update_columns(panel.first, panel.next, n);
  }
  // No step reads the finished columns of L, so each of them takes all its later swaps at once.
  for (const Panel& panel : panels) swap_rows(factors_, swaps(panel.next, n), panel.first, panel.next);
}

RowSwaps Lu::swaps(std::int64_t first, std::int64_t next) const {
  return {first, std::span(partners_).subspan(first, next - first)};
}

// ScaLAPACK's getrf would read a whole panel again for each block. Halving it makes larger products.
void Lu::factor_columns(std::int64_t first, std::int64_t next) {
  const Blocks& a = factors_;
  if (const std::optional<std::int64_t> middle = middle_of(a, first, next)) {
    factor_columns(first, *middle);
    update_columns(first, *middle, next);
    factor_columns(*middle, next);
    return swap_rows(a, swaps(*middle, next), first, *middle);
  }
  const Axis& rows = a.layout().rows;
  const std::int64_t n = a.rows();
  std::vector<int> own_partners(rows.count() + rows.block);  // By local row, and counted from 1.
  int info = 0;
  call(pblas::getrf, {n - first, next - first, a(first, first), own_partners.data(), &info});
  for (std::int64_t k = first; k < next; ++k) {
    // A column of NaN has no largest element, and ScaLAPACK may then name any row.
    if (rows.owner(k) == rows.own)
      partners_[k] = static_cast<int>(std::clamp<std::int64_t>(own_partners[rows.to_local(k)] - 1, k, n - 1));
  }
  MPI_Allreduce(MPI_IN_PLACE, &partners_[first], static_cast<int>(next - first), MPI_INT, MPI_MAX,
                a.grid().state().all);
}

void Lu::update_columns(std::int64_t first, std::int64_t next, std::int64_t end) {
  if (next == end) return;
  const Blocks& a = factors_;
  swap_rows(a, swaps(first, next), next, end);
  substitute_rows(a, first, next, next, end);
  call(pblas::gemm, {'N', 'N', a.rows() - next, end - next, next - first, -1.0, a(next, first),
                     a(first, next), 1.0, a(next, next)});
}

Matrix Lu::solve(const Matrix& b, bool adjoint) const {
  Blocks x = Blocks::writing(b);
  if (adjoint) {
    solve_triangle(factors_, 'U', true, x);
    solve_triangle(factors_, 'L', true, x, true);
    swap_rows(x, {0, partners_, true}, 0, x.columns());
  } else {
    swap_rows(x, {0, partners_}, 0, x.columns());
    solve_triangle(factors_, 'L', false, x, true);
    solve_triangle(factors_, 'U', false, x);
  }
  return std::move(x).release();
}

// As LAPACK's getri: invert U, solve X L = U⁻¹ from the right, and undo the swaps on the columns.
Matrix Lu::inverse() && {
  const Blocks& a = factors_;
  const std::int64_t n = a.rows();
  const std::vector<Panel> panels = panels_of(a);
  for (const auto& [first, width, next, remaining] : panels) {
    if (first > 0) {
      call(pblas::trmm, {'L', 'U', 'N', 'N', first, width, 1.0, a, a(0, first)});
      call(pblas::trsm, {'R', 'U', 'N', 'N', first, width, -1.0, a(first, first), a(0, first)});
    }
    int info = 0;
    call(pblas::trtri, {'U', 'N', width, a(first, first), &info});
  }
  const Blocks lower = Blocks::writing(zeros(a.grid(), {n, panels[0].width}, a.dtype()));
  for (const auto& [first, width, next, remaining] : panels_of(a, true)) {
    call(pblas::geadd, {'N', n - first, width, 1.0, a(first, first), 0.0, lower(first, 0)});
    if (first + 1 < n) call(pblas::laset, {'L', n - first - 1, width, 0.0, 0.0, a(first + 1, first)});
    if (remaining > 0)
      call(pblas::gemm, {'N', 'N', n, width, remaining, -1.0, a(0, next), lower(next, 0), 1.0, a(0, first)});
    call(pblas::trsm, {'R', 'L', 'N', 'U', n, width, 1.0, lower(first, 0), a(0, first)});
  }
  constexpr std::int64_t down_a_column = 1;
  for (std::int64_t k = n; k-- > 0;) {
    if (partners_[k] != k) call(pblas::swap, {n, a(0, k), down_a_column, a(0, partners_[k]), down_a_column});
  }
  return std::move(factors_).release();
}

Cholesky::Cholesky(const Matrix& matrix) : factor_(Blocks::writing(matrix)) {
  const Blocks& a = factor_;
  for (const auto& [first, width, next, remaining] : panels_of(a)) {
    int info = 0;
    call(pblas::potrf, {'L', width, a(first, first), &info});
    MPI_Allreduce(MPI_IN_PLACE, &info, 1, MPI_INT, MPI_MAX, a.grid().state().all);
    if (info > 0) failed_minor_ = first + info;
    if (info > 0 || remaining == 0) break;
    call(pblas::trsm,
         {'R', 'L', adjoint_letter(a.dtype()), 'N', remaining, width, 1.0, a(first, first), a(next, first)});
    call(pblas::syrk, {'L', 'N', remaining, width, -1.0, a(next, first), 1.0, a(next, next)});
  }
  // An overflow gives NaN, which ScaLAPACK takes for positive.
  const Array is_lost = isnan(a.diagonal());
  const Array first_lost = where(any(is_lost), argmax(is_lost) + 1, 0);
  const auto lost = static_cast<std::int64_t>(agreed(a.grid(), first_lost));
  if (lost > 0 && (failed_minor_ == 0 || lost < failed_minor_)) failed_minor_ = lost;
}

Matrix Cholesky::solve(const Matrix& b) const {
  Blocks x = Blocks::writing(b);
  solve_triangle(factor_, 'L', false, x);
  solve_triangle(factor_, 'L', true, x);
  return std::move(x).release();
}

Qr::Qr(const Matrix& a) : factors_(Blocks::writing(a)), scales_(factors_.layout().columns.count() + 1) {
  with_workspace(a.dtype(), [&](void* work, std::int64_t length) {
    int info = 0;
    call(pblas::geqrf, {factors_.rows(), factors_.columns(), factors_, scales_.data(), work, length, &info});
  });
}

void Qr::reflect(const Blocks& x, bool adjoint) const {
  with_workspace(x.dtype(), [&](void* work, std::int64_t length) {
    int info = 0;
    call(pblas::ormqr, {'L', adjoint ? adjoint_letter(x.dtype()) : 'N', x.rows(), x.columns(),
                        factors_.columns(), factors_, scales_.data(), x, work, length, &info});
  });
}

Matrix Qr::solve(const Matrix& b, bool adjoint) const {
  Blocks x = Blocks::writing(resized(b, {factors_.rows(), b.shape()[1]}));
  if (!adjoint) reflect(x, true);
  solve_triangle(factors_, 'U', adjoint, x);
  if (adjoint) reflect(x, false);
  return resized(std::move(x).release(), {adjoint ? factors_.rows() : factors_.columns(), b.shape()[1]});
}

Matrix Qr::solve_with_r(const Matrix& b, bool adjoint) const {
  Blocks x = Blocks::writing(b);
  solve_triangle(factors_, 'U', adjoint, x);
  return std::move(x).release();
}

double Qr::norm_of_r() const {
  const std::int64_t n = factors_.columns();
  Blocks r = Blocks::writing(zeros(factors_.grid(), {n, n}, factors_.dtype()));
  call(pblas::lacpy, {'U', n, n, factors_, r});
  return norm(std::move(r).release(), linalg::Norm::one);
}

}  // namespace ambidex::distributed
