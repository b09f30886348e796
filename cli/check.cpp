// Every matrix residual has the form R = T - L M. Forming it would take n³ slow operations, so beyond a few
// columns its 1-norm is found from products with vectors, by Hager's method: that climbs from a starting
// vector to the column of R with the largest sum, and is almost always within a factor of 3.
#include "check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace ambidex::cli {
namespace {

using Real = long double;

// Trying every column takes this many multiplications at most, which is a fraction of a second.
constexpr double exact_work = 5e7;
constexpr int climbing_steps = 3;

Real unit_roundoff(DType dtype) {
  return dtype == DType::float32 || dtype == DType::complex64 ? 0x1p-24 : 0x1p-53;
}

template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, Real, std::complex<Real>>;

template <class T>
using Vector = std::vector<Wide<T>>;

/// One matrix of a stack. Without data it is the identity.
template <class T>
struct Matrix {
  const T* data;
  std::size_t rows;
  std::size_t columns;

  Vector<T> times(const Vector<T>& v) const {
    if (data == nullptr) return v;
    Vector<T> result(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      Wide<T> sum = 0;
      for (std::size_t j = 0; j < columns; ++j) sum += Wide<T>(data[i * columns + j]) * v[j];
      result[i] = sum;
    }
    return result;
  }

  Vector<T> transposed_times(const Vector<T>& v) const {
    if (data == nullptr) return v;
    Vector<T> result(columns);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) result[j] += Wide<T>(data[i * columns + j]) * v[i];
    }
    return result;
  }

  Real norm() const {
    std::vector<Real> sums(columns + 1);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) sums[j] += std::abs(data[i * columns + j]);
    }
    return *std::max_element(sums.begin(), sums.end());
  }
};

template <class Number>
std::vector<Number> difference(std::vector<Number> a, const std::vector<Number>& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

/// The larger, where NaN beats all.
Real worse(Real a, Real b) { return std::isnan(a) || a > b ? a : b; }

template <class T>
Real residual_norm(const Matrix<T>& target, const Matrix<T>& left, const Matrix<T>& right) {
  const std::size_t n = right.columns;
  Real largest = 0;
  const auto apply = [&](const Vector<T>& v) {  // `v` has a 1-norm of 1.
    Vector<T> image = difference(target.times(v), left.times(right.times(v)));
    Real norm = 0;
    for (const Wide<T>& entry : image) norm += std::abs(entry);
    largest = worse(largest, norm);
    return image;
  };
  const auto column = [&](std::size_t j) {
    Vector<T> unit(n);
    unit[j] = 1;
    return apply(unit);
  };
  const auto entries = static_cast<double>((left.rows + n) * left.columns + left.rows * n);
  if (n <= 2 * climbing_steps + 1 || static_cast<double>(n) * entries <= exact_work) {
    for (std::size_t j = 0; j < n; ++j) column(j);
    return largest;
  }

  // Random signs keep the errors of a row from cancelling by design.
  std::mt19937 random;
  Vector<T> start(n);
  for (Wide<T>& entry : start) entry = (random() % 2 == 0 ? 1.0L : -1.0L) / static_cast<Real>(n);
  Vector<T> image = apply(start);
  for (int step = 0; step < climbing_steps; ++step) {
    for (Wide<T>& entry : image) entry = entry == Wide<T>(0) ? Wide<T>(1) : std::abs(entry) / entry;
    const Vector<T> slopes =
        difference(target.transposed_times(image), right.transposed_times(left.transposed_times(image)));
    const auto by_size = [](const Wide<T>& a, const Wide<T>& b) { return std::abs(a) < std::abs(b); };
    image = column(std::max_element(slopes.begin(), slopes.end(), by_size) - slopes.begin());
  }
  return largest;
}

Shape batch_of(const Array& x) { return Shape(std::span(x.shape().begin(), x.shape().size() - 2)); }

double longer_side(const Array& x) {
  return static_cast<double>(std::max(x.shape()[x.ndim() - 2], x.shape().back()));
}

Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

template <class T>
class Stack {
 public:
  Stack(const Array& x, const Shape& batch)
      : rows_(x.shape()[x.ndim() - 2]),
        columns_(x.shape().back()),
        values_(broadcast_to(x, with_matrix(batch, rows_, columns_)).to_vector<T>()) {
    values_.reserve(1);  // An empty matrix is not the identity.
  }

  Matrix<T> operator[](std::int64_t i) const {
    return {values_.data() + i * rows_ * columns_, static_cast<std::size_t>(rows_),
            static_cast<std::size_t>(columns_)};
  }

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::vector<T> values_;
};

/// T - L M, where no `target` stands for the identity. Rounding explains `growth` ‖L‖ ‖M‖ units of roundoff,
/// or `growth` ‖T‖ when L and M are factors of T.
struct Equation {
  std::optional<Array> target;
  Array left;
  Array right;
  double growth;
  bool are_factors = false;
};

std::int64_t matrix_count(const Shape& batch) {
  std::int64_t count = 1;
  for (const std::int64_t extent : batch) count *= extent;
  return count;
}

void keep_worst(Verdict& verdict, Real residual, Real allowed) {
  const Real ratio = residual == 0 ? 0 : residual / allowed;
  if (std::isnan(verdict.ratio) || ratio < verdict.ratio) return;
  verdict.residual = static_cast<double>(residual);
  verdict.ratio = static_cast<double>(ratio);
}

template <class T>
Verdict judge_as(Verdict verdict, const Equation& equation, DType dtype) {
  const Shape batch = broadcast_shapes(batch_of(equation.left), batch_of(equation.right));
  const Stack<T> left(equation.left, batch);
  const Stack<T> right(equation.right, batch);
  std::optional<Stack<T>> target;
  if (equation.target) target.emplace(*equation.target, batch);
  for (std::int64_t i = 0; i < matrix_count(batch); ++i) {
    const Matrix<T> wanted = target ? (*target)[i] : Matrix<T>{};
    const Real size = equation.are_factors ? wanted.norm() : left[i].norm() * right[i].norm();
    keep_worst(verdict, residual_norm(wanted, left[i], right[i]),
               std::max(equation.growth, 1.0) * size * unit_roundoff(dtype));
  }
  return verdict;
}

Verdict judge(const std::string& formula, const Equation& equation, DType dtype) {
  const Use use(Device::cpu);
  return is_complex(dtype) ? judge_as<std::complex<double>>({formula}, equation, dtype)
                           : judge_as<double>({formula}, equation, dtype);
}

template <class T>
Verdict judge_sum(const Array& a, const Array& b, const Array& sum) {
  const std::vector<T> first = broadcast_to(a, sum.shape()).to_vector<T>();
  const std::vector<T> second = broadcast_to(b, sum.shape()).to_vector<T>();
  const std::vector<T> found = sum.to_vector<T>();
  const Real roundoff = unit_roundoff(sum.dtype());
  Verdict verdict = {"max |A + B - C|"};
  Real largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Real error = std::abs(Wide<T>(first[i]) + Wide<T>(second[i]) - Wide<T>(found[i]));
    keep_worst(verdict, error, (Real(std::abs(first[i])) + std::abs(second[i])) * roundoff);
    largest = worse(largest, error);
  }
  verdict.residual = static_cast<double>(largest);
  return verdict;
}

/// What a fit leaves over is at right angles to every column of A.
template <class T>
Verdict judge_fit(const Array& a, const Array& b, const Array& x) {
  const Shape batch = batch_of(x);
  const Stack<T> matrices(a, batch);
  const Stack<T> adjoints(conj(matrix_transpose(a)), batch);
  const Stack<T> sides(matrix_transpose(b), batch);
  const Stack<T> solutions(matrix_transpose(x), batch);
  const auto row_of = [](const Matrix<T>& matrix, std::size_t i) {
    return Vector<T>(matrix.data + i * matrix.columns, matrix.data + (i + 1) * matrix.columns);
  };
  const auto length = [](const Vector<T>& v) {
    Real total = 0;
    for (const Wide<T>& entry : v) total += std::abs(entry);
    return total;
  };
  Verdict verdict = {"|A'(B - AX)|"};
  for (std::int64_t i = 0; i < matrix_count(batch); ++i) {
    const Matrix<T> matrix = matrices[i];
    const Real norm = matrix.norm();
    const Real unit = std::max(matrix.rows, matrix.columns) * adjoints[i].norm() * unit_roundoff(x.dtype());
    for (std::size_t j = 0; j < sides[i].rows; ++j) {
      const Vector<T> side = row_of(sides[i], j);
      const Vector<T> solution = row_of(solutions[i], j);
      keep_worst(verdict, length(adjoints[i].times(difference(side, matrix.times(solution)))),
                 unit * (length(side) + norm * length(solution)));
    }
  }
  return verdict;
}

/// The complex logarithm of a determinant, and by how many roundoffs it may be off for being stored.
struct Logarithm {
  std::complex<Real> value;
  Real rounding;
};

/// Whether the row order is an odd permutation.
bool is_odd(std::vector<std::int64_t> rows) {
  bool odd = false;
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    for (; rows[i] != i; odd = !odd) std::swap(rows[i], rows[rows[i]]);
  }
  return odd;
}

/// Compares with the product of the pivots of LU factors, which are checked first. The rows are scaled, as
/// they are for the condition number that says how far the two may differ.
Verdict judge_logarithms(const Array& a, const std::vector<Logarithm>& found, DType dtype) {
  if (a.size() == 0) return {"|det / product of pivots - 1|"};
  const std::int64_t n = a.shape().back();
  const Array matrices =
      astype(reshape(a, {-1, n, n}), is_complex(dtype) ? DType::complex128 : DType::float64);
  const Array sizes = max(abs(matrices), 2, true);
  const Array scaled = matrices / where(sizes > 0, sizes, 1);
  const linalg::LuOutcome lu = linalg::try_lu(scaled);
  if (Verdict factors = check_lu(scaled, lu.value); !factors.passed()) return factors;
  Verdict verdict = {"|det / product of pivots - 1|"};
  for (std::int64_t i = 0; i < std::ssize(found); ++i) {
    const auto rcond = lu.rcond[i].item<double>();
    if (rcond < unit_roundoff(dtype) && !std::isnan(found[i].value.real()))
      continue;  // No digit is determined.
    std::complex<Real> direction = is_odd(lu.value.rows[i].to_vector<std::int64_t>()) ? -1 : 1;
    Real logarithm = 0;
    for (const std::complex<Real> pivot :
         linalg::diagonal(lu.value.upper[i]).to_vector<std::complex<double>>()) {
      direction *= pivot / std::abs(pivot);
      logarithm += std::log(std::abs(pivot));
    }
    for (const Real size : sizes[i].to_vector<double>()) logarithm += std::log(size);
    const Real error = std::abs(std::exp(found[i].value - logarithm) / direction - Real(1));
    keep_worst(verdict, error,
               (n / rcond + found[i].rounding + std::abs(logarithm) * 0x1p-10) * unit_roundoff(dtype));
  }
  return verdict;
}

}  // namespace

Verdict check_sum(const Array& a, const Array& b, const Array& sum) {
  const Use use(Device::cpu);
  return is_complex(sum.dtype()) ? judge_sum<std::complex<double>>(a, b, sum) : judge_sum<double>(a, b, sum);
}

Verdict check_product(const Array& a, const Array& b, const Array& product) {
  const Array left = a.ndim() == 1 ? expand_dims(a, 0) : a;
  const Array right = b.ndim() == 1 ? expand_dims(b, 1) : b;
  const Shape shape = with_matrix(broadcast_shapes(batch_of(left), batch_of(right)),
                                  left.shape()[left.ndim() - 2], right.shape().back());
  return judge("|C - AB|", {reshape(product, shape), left, right, std::sqrt(left.shape().back())},
               product.dtype());
}

Verdict check_solution(const Array& a, const Array& b, const Array& x) {
  const auto as_columns = [&](const Array& sides) { return b.ndim() == 1 ? expand_dims(sides, -1) : sides; };
  return judge("|B - AX|", {as_columns(b), a, as_columns(x), std::sqrt(a.shape().back())}, x.dtype());
}

Verdict check_inverse(const Array& a, const Array& x) {
  return judge("|I - XA|", {std::nullopt, x, a, static_cast<double>(a.shape().back())}, x.dtype());
}

Verdict check_lu(const Array& a, const linalg::Lu& factors) {
  const Use use(Device::cpu);
  const Array places = expand_dims(argsort(factors.rows), -1);
  const Array left = a.size() == 0 ? factors.lower : take_along_axis(factors.lower, places, -2);
  return judge("|A - PLU|", {a, left, factors.upper, static_cast<double>(a.shape().back()), true},
               factors.upper.dtype());
}

Verdict check_cholesky(const Array& a, const Array& factor, linalg::Triangle triangle) {
  const Use use(Device::cpu);
  const bool upper = triangle == linalg::Triangle::upper;
  const Array adjoint = conj(matrix_transpose(factor));
  return judge(
      upper ? "|A - U'U|" : "|A - LL'|",
      {a, upper ? adjoint : factor, upper ? factor : adjoint, static_cast<double>(a.shape().back()), true},
      factor.dtype());
}

Verdict check_orthonormal(const Array& q, const std::string& name) {
  const Use use(Device::cpu);
  const auto rows = static_cast<double>(q.shape()[q.ndim() - 2]);
  return judge("|I - " + name + "'" + name + "|",
               {eye(q.shape().back()), conj(matrix_transpose(q)), q, rows, true}, q.dtype());
}

Verdict check_qr(const Array& a, const linalg::Qr& factors) {
  return worst_of(judge("|A - QR|", {a, factors.q, factors.r, longer_side(a), true}, factors.q.dtype()),
                  check_orthonormal(factors.q, "Q"));
}

Verdict check_svd(const Array& a, const linalg::Svd& factors) {
  const Use use(Device::cpu);
  const Equation product = {a, factors.u * expand_dims(factors.s, -2), factors.vh, longer_side(a), true};
  return worst_of(judge("|A - USV'|", product, factors.u.dtype()),
                  worst_of(check_orthonormal(factors.u, "U"),
                           check_orthonormal(conj(matrix_transpose(factors.vh)), "V")));
}

Verdict check_eigenpairs(const Array& a, const Array& values, const Array& vectors) {
  const Use use(Device::cpu);
  return judge("|VW - AV|", {vectors * expand_dims(values, -2), a, vectors, longer_side(a)}, vectors.dtype());
}

Verdict check_determinant(const Array& a, const Array& determinant) {
  const Use use(Device::cpu);
  std::vector<Logarithm> found;
  for (const std::complex<Real> value : determinant.to_vector<std::complex<double>>())
    found.push_back({std::log(value), 1});
  return judge_logarithms(a, found, determinant.dtype());
}

Verdict check_log_determinant(const Array& a, const linalg::Slogdet& determinant) {
  const Use use(Device::cpu);
  const std::vector<std::complex<double>> signs = determinant.sign.to_vector<std::complex<double>>();
  std::vector<Logarithm> found;
  for (const Real logarithm : determinant.logabsdet.to_vector<double>())
    found.push_back({logarithm + std::log(std::complex<Real>(signs[found.size()])),
                     std::isfinite(logarithm) ? 1 + std::abs(logarithm) : 1});
  return judge_logarithms(a, found, determinant.sign.dtype());
}

Verdict check_least_squares(const Array& a, const Array& b, const Array& x) {
  const Use use(Device::cpu);
  const auto as_columns = [&](const Array& sides) { return b.ndim() == 1 ? expand_dims(sides, -1) : sides; };
  return (is_complex(x.dtype()) ? judge_fit<std::complex<double>> : judge_fit<double>)(a, as_columns(b),
                                                                                       as_columns(x));
}

}  // namespace ambidex::cli
