// A client of Ambidex 0.1's public C++ API. It checks its own results and exits with 0 on success.
// The Eigen part is compiled when <Eigen/Dense> is on the include path.
#include <ambidex/ambidex.hpp>
#include <cmath>
#include <complex>
#include <filesystem>
#include <iostream>
#include <numbers>
#include <random>
#include <source_location>
#include <sstream>
#include <thread>
#if __has_include(<Eigen/Dense>)
#include <Eigen/Dense>
#define WITH_EIGEN
#endif

namespace ax = ambidex;
namespace la = ax::linalg;
using ax::Array, ax::DType, ax::Slice, ax::newaxis, ax::whole;
using Here = std::source_location;
constexpr double pi = std::numbers::pi;

int checks = 0, failures = 0;
void check(bool ok, Here at = Here::current()) {
  ++checks;
  if (!ok) ++failures, std::cerr << "client.cpp:" << at.line() << ':' << at.column() << ": failed\n";
}
void near(const Array& a, ax::Operand b, double tol = 1e-10, Here at = Here::current()) {
  check(ax::max(ax::abs(a - b)).item<double>() <= tol, at);
}
template <class E, class F>
void throws(F f, Here at = Here::current()) {
  try {
    f();
  } catch (const E&) {
    return check(true, at);
  }
  check(false, at);
}
double dot(const Array& a, const Array& b) { return ax::sum(a * b).item<double>(); }

// Backward Euler by matrix-free conjugate gradients, against the exact decay of one mode.
void implicit_heat() {
  const int n = 65, steps = 5;
  const double h = 1.0 / (n - 1), dt = 1e-3, r = dt / (h * h);
  const Slice in{1, -1}, lo{0, -2}, hi{.start = 2};
  const auto apply = [&](const Array& u) {
    Array out = ax::zeros_like(u);
    out.set({in, in}, (1 + 4 * r) * u(in, in) - r * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi)));
    return out;
  };
  const auto solve = [&](const Array& b) {
    Array x = ax::zeros_like(b), res = b, p = b;
    double rr = dot(res, res);
    for (int k = 0; k < 500 && rr > 1e-24; ++k) {
      const Array q = apply(p);
      const double alpha = rr / dot(p, q), old = rr;
      x += alpha * p;
      res -= alpha * q;
      rr = dot(res, res);
      p = res + (rr / old) * p;
    }
    return x;
  };
  const auto grid = ax::meshgrid({ax::linspace(0, 1, n), ax::linspace(0, 1, n)}, ax::GridIndexing::ij);
  Array mode = ax::zeros({n, n}), noise = mode;
  mode.set({in, in}, (ax::sin(pi * grid[0]) * ax::sin(pi * grid[1]))(in, in));
  noise.set({in, in}, ax::random::Generator(3).normal({n - 2, n - 2}));
  near(solve(apply(noise)), noise);
  Array u = mode;
  for (int s = 0; s < steps; ++s) u = solve(u);
  const double lambda = 8 * std::pow(std::sin(pi * h / 2) / h, 2), small = h * h / 8;
  near(u, mode * std::pow(1 + dt * lambda, -steps));
  near(ax::pde::heat(mode, {.h = h, .dt = small, .steps = 20}), mode * std::pow(1 - small * lambda, 20));
  near(ax::pde::poisson(ax::zeros({n, n}), lambda * mode, {.h = h, .tol = 1e-11}), mode, 1e-8);
  near(ax::pde::jacobi(mode, {.sweeps = 3}), mode * std::pow(std::cos(pi * h), 3));
  near(ax::pde::heat(ax::ones({8, 8}), {.dt = 0.1, .edges = {ax::pde::Edge::insulated}}), 1);
  throws<ax::ValueError>([&] { ax::pde::heat(mode, {.h = h, .dt = 1}); });
}

void arrays() {
  Array a = ax::reshape(ax::arange(12.0), {3, 4}), row = a[0];
  row += 100;  // values: `a` keeps its own
  check(a(0, 1).item<int>() == 1 && a.shape() == ax::Shape{3, 4} && a.ndim() == 2 && a.size() == 12);
  check(a(-1, Slice{.step = -1}).to_vector<int>() == std::vector{11, 10, 9, 8});
  check(a(ax::ellipsis, newaxis).shape() == ax::Shape{3, 4, 1} && a[a > 8].size() == 3);
  near(ax::take(a, ax::asarray({2, 0}), 0), a[ax::asarray({2, 0})]);
  near(ax::concat({a(whole, Slice{3, 4}), a(whole, Slice{0, 3})}, 1), ax::roll(a, {1}, 1));
  near(ax::stack(ax::unstack(a), 1), ax::permute_dims(a, {1, 0}));
  near(ax::tile(a[0], {3, 1}), ax::broadcast_to(a[0], {3, 4}));
  near(ax::squeeze(ax::expand_dims(ax::flip(ax::flip(a)))), ax::tril(a) + ax::triu(a, 1));
  near(ax::diff(ax::cumulative_sum(a, 1), 1), a(whole, Slice{1}));
  near(ax::where(a > 5, 5, a), ax::clip(a, 0, 5));
  near(ax::log(ax::exp(a)), ax::sqrt(ax::pow(a, 2)));
  near(ax::mean(a, 0), ax::asarray({4.0, 5.0, 6.0, 7.0}));
  near(ax::var(a), 143.0 / 12), near(ax::median(a), ax::quantile(a, 0.5));
  near(ax::nanmean(ax::where(a < 1, std::nan(""), a)), 6);
  near(ax::interp(ax::asarray({0.5}), a[0], a[1]), 4.5);
  check(ax::argmax(a).item<int>() == 11 && ax::count_nonzero(a).item<int>() == 11 &&
        ax::all(a >= 0).item<bool>());
  check((0.5 * ax::astype(a, DType::float32)).dtype() == DType::float32);
  check(ax::result_type(DType::int8, DType::uint8) == ax::parse_dtype("int16"));
  a.set({a > 9}, 0);
  a.set_where([](const Array& all) { return ax::transpose(all)[0]; }, -1);
  check(ax::sum(a).item<int>() == 30);
  const Array keys = ax::asarray(std::vector{3, 1, 3, 0});
  Array tally = ax::zeros({4}, DType::int64);
  ax::scatter_add(tally, {keys}, 1);
  near(tally, ax::histogram(keys, 4).counts);
  near(ax::sort(keys), ax::take_along_axis(keys, ax::argsort(keys)));
  check(ax::unique_counts(keys).counts.to_vector<int>() == std::vector{1, 1, 2});
  check(ax::searchsorted(ax::sort(keys), 2).item<int>() == 2 && ax::nonzero(keys)[0].size() == 3);
  throws<ax::IndexError>([&] { a[3]; });
  throws<ax::ShapeError>([&] { a + ax::ones({5}); });
  throws<ax::AxisError>([&] { ax::sum(a, 2); });
}

void algebra() {
  ax::random::Generator rng(1);
  const int n = 40;
  const Array g = rng.normal({n, n}), x = rng.uniform({n}), id = ax::eye(n);
  const Array s = ax::matmul(g, ax::matrix_transpose(g)) + n * id, b = ax::matmul(s, x);
  near(la::solve(s, b), x), near(la::LuFactors(s).solve(b), x), near(la::CholeskyFactor(s).solve(b), x);
  near(la::lstsq(s, b).solution, x), near(ax::matmul(la::inv(s), s), id),
      near(la::pinv(s), la::matrix_power(s, -1));
  const auto [rows, lower, upper] = la::lu(g);
  near(ax::matmul(lower, upper), g[rows]);
  const auto [q, r] = la::qr(g);
  near(ax::tensordot(q, r, 1), g);
  const auto [w, v] = la::eigh(s);
  near(ax::matmul(s, v), v * w), near(ax::sum(w), la::trace(s), 1e-8), near(la::cond(s), w[-1] / w[0]);
  const auto [u, sigma, vh] = la::svd(g);
  near(ax::matmul(u * sigma, vh), g), near(la::matrix_norm(g), la::vector_norm(sigma));
  const Array l = la::cholesky(s);
  near(la::slogdet(s).logabsdet, 2 * ax::sum(ax::log(la::diagonal(l))));
  near(la::solve_triangular(l, ax::matmul(l, x), la::Triangle::lower), x);
  near(la::det(ax::asarray({{1.0, 2.0}, {3.0, 4.0}})), -2),
      near(la::trace(la::outer(x, x)), ax::vecdot(x, x));
  const Array status = la::try_inv(ax::stack({ax::eye(2), ax::ones({2, 2})})).status;
  check(status.to_vector<int>() == std::vector{int(la::Status::ok), int(la::Status::singular)});
  throws<ax::SingularMatrix>([] { la::inv(ax::ones({2, 2})); });
  throws<ax::NotPositiveDefinite>([&] { la::cholesky(-s); });
  bool warned = false;
  const auto old = ax::set_warning_handler(
      [&](const ax::Warning& it) { warned = it.kind == ax::Warning::Kind::ill_conditioned; });
  la::inv(1 / (ax::arange(14.0)(whole, newaxis) + ax::arange(14.0) + 1));  // Hilbert
  ax::set_warning_handler(old);
  check(warned);
}

void signals_and_sampling() {
  const Array t = ax::linspace(0, 2 * pi, 64, {}, false);
  const Array ik = std::complex<double>(0, 1) * ax::fft::rfftfreq(64, 1.0 / 64);
  near(ax::fft::irfft(ik * ax::fft::rfft(ax::sin(3 * t))), 3 * ax::cos(3 * t));
  ax::random::Generator rng(7);
  const Array image = rng.normal({16, 16}), kernel = rng.normal({3, 3});
  near(ax::real(ax::fft::ifftn(ax::fft::fftn(image))), image);
  namespace sg = ax::signal;
  near(sg::convolve(image, kernel, sg::Mode::same, sg::Method::fft),
       sg::convolve(image, kernel, sg::Mode::same, sg::Method::direct));
  near(sg::conv2d(image(newaxis, newaxis), kernel(newaxis, newaxis))(0, 0),
       sg::correlate(image, kernel, sg::Mode::valid));
  near(sg::max_pool2d(image, 16), ax::max(image));
  near(ax::stddev(rng.normal({100'000})), 1, 0.02), near(ax::mean(rng.poisson({100'000}, 4)), 4, 0.05);
  near(ax::sort(rng.permutation(9)), ax::arange(9));
  near(ax::random::Generator(5).uniform({10})[Slice{4}], ax::random::Generator(5, 4).uniform({6}), 0);
  const auto collatz = ax::iterate(
      [](const std::vector<Array>& s) {
        return std::vector{ax::where(ax::remainder(s[0], 2) == 0, ax::floor_divide(s[0], 2), 3 * s[0] + 1)};
      },
      {ax::asarray({1, 6, 27})}, 1000, [](const std::vector<Array>& s) { return s[0] == 1; });
  check(collatz.steps.to_vector<int>() == std::vector{0, 8, 111});
}

void interop_and_runtime() {
  std::vector<double> host{1, 2, 3, 4, 5, 6};
  Array view = ax::borrow({.data = host.data(), .shape = {2, 3}});
  view.set({0, 0}, 10);
  host[5] = 60;
  check(host[0] == 10 && ax::is_borrowed(view) && ax::sum(view).item<int>() == 84);
  Array own = ax::copy(view);
  { static_cast<double*>(ax::lend(own, ax::Device::cpu).data)[1] = 20; }
  check(own(0, 1).item<int>() == 20 && host[1] == 2);
  const ax::Memory seen = ax::inspect(ax::contiguous(ax::transpose(own)), ax::Device::cpu);
  check(static_cast<const double*>(seen.data)[1] == 4);
#ifdef WITH_EIGEN
  Eigen::MatrixXd m = Eigen::MatrixXd::Random(6, 6) + 6 * Eigen::MatrixXd::Identity(6, 6), back(6, 6);
  const Array mapped = ax::borrow({.data = m.data(), .shape = {6, 6}, .strides = {1, 6}, .writable = false});
  ax::transpose(la::inv(mapped)).copy_to(back.data(), DType::float64);
  check(back.isApprox(m.inverse()));
  near(ax::copy_from(m.data(), DType::float64, {6, 6}, ax::Strides{1, 6}), mapped, 0);
#endif
  const auto stem =
      std::filesystem::temp_directory_path() / ("ambidex-client-" + std::to_string(std::random_device()()));
  for (const char* extension : {".npy", ".npz", ".mat", ".mtx", ".csv.gz"}) {
    const std::string path = stem.string() + extension;
    ax::save(path, own / 7);
    near(ax::load(path), own / 7, 0);
    std::filesystem::remove(path);
  }
  throws<ax::FileError>([&] { ax::load(stem.string() + ".npy"); });
  const ax::Use cpu(ax::Device::cpu);
  const ax::Profiler profiler;
  const Array big = ax::exp(-ax::linspace(0, 1, 100'000));
  check(!ax::explain(big).steps.empty());
  ax::eval(big);
  check(ax::is_ready(big) && big.device() == ax::current_device() && !profiler.report().steps.empty());
  double other = 0;
  std::jthread([&other, big] { other = ax::mean(big).item<double>(); }).join();
  near(ax::mean(big), other), check(std::abs(other - (1 - std::exp(-1))) < 1e-5);
  std::ostringstream text;
  text << own;
  check(text.str() == ax::to_string(own) && ax::info().gpu.has_value() == ax::gpu_available());
  ax::trim_memory();
}

int main() {
  implicit_heat(), arrays(), algebra(), signals_and_sampling(), interop_and_runtime();
  std::cout << checks << " checks, " << failures << " failed\n";
  return failures != 0;
}
