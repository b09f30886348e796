#include <cmath>
#include <numbers>

#include "backend/plan_cache.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using fft::Norm;
using Term = std::complex<double>;

AMBIDEX_DEVICE_SUITE(Fourier);
AMBIDEX_LARGE_SUITE(LargeFourier);

/// The definition along one axis, in extended precision, after cutting or padding to `length`.
Array plain_transform(const Array& x, std::size_t axis, std::int64_t length, int sign) {
  const Use use(Device::cpu);
  const std::vector<Term> values = x.to_vector<Term>();
  Shape shape = x.shape();
  const std::int64_t given = std::exchange(shape[axis], length);
  const std::int64_t inner = row_major_strides(shape)[axis];
  std::vector<std::complex<long double>> roots;
  for (std::int64_t i = 0; i < length; ++i) {
    roots.push_back(std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * i / length));
  }
  std::vector<Term> result(element_count(shape));
  for (std::int64_t at = 0; at < std::ssize(result); ++at) {
    std::complex<long double> total = 0;
    for (std::int64_t i = 0; i < std::min(given, length); ++i) {
      const Term value = values[(at / inner / length * given + i) * inner + at % inner];
      total += roots[at / inner % length * i % length] * std::complex<long double>(value);
    }
    result[at] = Term(total);
  }
  return asarray(result, shape);
}

Array plain_transform(Array x, const Shape& axes, const Shape& lengths, int sign) {
  for (std::size_t i = 0; i < axes.size(); ++i) x = plain_transform(x, axes[i], lengths[i], sign);
  return x;
}

Array first_terms(const Array& x, std::int64_t axis, std::int64_t count) {
  std::vector<Index> key(axis, whole);
  key.emplace_back(Slice{0, count});
  return x.get(key);
}

/// The real part of the sum over all terms, where each given term but the two real ones stands for two.
Array plain_real_inverse(const Array& x, const Shape& axes, const Shape& lengths) {
  const Use use(Device::cpu);
  const Array half = first_terms(x, axes.back(), lengths.back() / 2 + 1);
  Shape along = Shape::filled(x.shape().size(), 1);
  along[axes.back()] = -1;
  const Array terms = reshape(arange(half.shape()[axes.back()]), along);
  const Array counts = where((terms == 0) | (2 * terms == lengths.back()), 1.0, 2.0);
  return real(plain_transform(half * counts, axes, lengths, 1));
}

double transform_tolerance(DType dtype, std::int64_t points) {
  return epsilon(dtype) * (2 + std::log2(static_cast<double>(points)));
}

struct Layout {
  Shape shape;
  Shape axes;
  Shape lengths;
};

void expect_every_kind_matches(const Layout& layout, DType dtype) {
  SCOPED_TRACE(to_string(layout.shape) + to_string(layout.axes) + to_string(layout.lengths));
  const auto& [shape, axes, lengths] = layout;
  const double tolerance = transform_tolerance(dtype, element_count(lengths));
  const Array z = random_array(shape, dtype, 1);
  const Array x = random_array(shape, real_type(dtype), 2);
  const Array spectrum = fft::fftn(z, lengths, axes);
  EXPECT_EQ(spectrum.dtype(), dtype);
  EXPECT_TRUE(near(spectrum, plain_transform(z, axes, lengths, -1), tolerance));
  EXPECT_TRUE(
      near(fft::ifftn(z, lengths, axes, Norm::forward), plain_transform(z, axes, lengths, 1), tolerance));
  EXPECT_TRUE(near(fft::rfftn(x, lengths, axes),
                   first_terms(plain_transform(x, axes, lengths, -1), axes.back(), lengths.back() / 2 + 1),
                   tolerance));
  // These terms are not those of a real signal.
  const Array signal = fft::irfftn(z, lengths, axes, Norm::forward);
  EXPECT_EQ(signal.dtype(), real_type(dtype));
  EXPECT_TRUE(near(signal, plain_real_inverse(z, axes, lengths), tolerance));
  EXPECT_TRUE(same(z, random_array(shape, dtype, 1)));
  EXPECT_TRUE(same(x, random_array(shape, real_type(dtype), 2)));
}

TEST_P(LargeFourier, EveryKindMatchesTheDefinition) {
  const std::vector<Layout> layouts = {{{64}, {0}, {64}},
                                       {{2}, {0}, {2}},
                                       {{3, 131}, {1}, {131}},
                                       {{301, 15}, {1}, {15}},
                                       {{20, 7}, {0}, {30}},
                                       {{19, 40}, {0, 1}, {19, 40}},
                                       {{2, 9, 3, 8}, {3, 1}, {6, 11}},
                                       {{5, 6, 4}, {0, 1, 2}, {5, 6, 4}},
                                       {{3, 4, 2, 5, 3}, {0, 1, 2, 3, 4}, {3, 4, 2, 5, 3}},
                                       {{4, 5}, {0, 1}, {4, 1}},
                                       {{4, 5}, {0, 1}, {1, 5}},
                                       {{1}, {0}, {1}}};
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    expect_every_kind_matches(layouts[i], DType::complex64);
    if (i % 2 == 1) expect_every_kind_matches(layouts[i], DType::complex128);
  }
}

TEST_P(Fourier, NormsAndInversesAgree) {
  const Array x = random_array({3, 50}, DType::float64, 3);
  const double tolerance = 2 * transform_tolerance(DType::float64, 50);
  const Array plain = plain_transform(x, 1, 50, -1);
  for (const auto& [norm, divisor] :
       {std::pair(Norm::backward, 1.0), {Norm::ortho, std::sqrt(50.0)}, {Norm::forward, 50.0}}) {
    EXPECT_TRUE(near(fft::fft(x, {}, -1, norm), plain / divisor, tolerance));
    EXPECT_TRUE(near(fft::ifft(fft::fft(x, {}, -1, norm), {}, -1, norm), x, tolerance));
    EXPECT_TRUE(near(fft::irfft(fft::rfft(x, {}, -1, norm), {}, -1, norm), x, tolerance));
    EXPECT_TRUE(
        near(fft::ihfft(x, {}, -1, norm), conj(plain(whole, Slice{0, 26})) * (divisor / 50), tolerance));
    EXPECT_TRUE(near(fft::hfft(fft::ihfft(x, {}, -1, norm), {}, -1, norm), x, tolerance));
  }
}

TEST_P(Fourier, ASliceNeedNotBeAligned) {
  const Array x = random_array({129}, DType::float32, 4);
  eval(x);
  const Array slice = x[Slice{1}];
  EXPECT_TRUE(near(fft::rfft(slice), plain_transform(slice, 0, 128, -1)[Slice{0, 65}],
                   transform_tolerance(DType::float32, 128)));
}

TEST_P(Fourier, FrequenciesShiftsAndEmptyArrays) {
  EXPECT_TRUE(same(fft::fftfreq(4, 0.5), asarray({0.0, 0.5, -1.0, -0.5})));
  EXPECT_TRUE(same(fft::fftfreq(5, 0.2), asarray({0.0, 1.0, 2.0, -2.0, -1.0})));
  EXPECT_TRUE(same(fft::rfftfreq(5, 0.2, DType::float32), asarray({0.0F, 1.0F, 2.0F})));
  EXPECT_TRUE(same(fft::fftshift(asarray({0, 1, 2, -2, -1})), asarray({-2, -1, 0, 1, 2})));
  EXPECT_TRUE(same(fft::ifftshift(asarray({-2, -1, 0, 1, 2})), asarray({0, 1, 2, -2, -1})));
  EXPECT_TRUE(same(fft::rfft(zeros({0, 6}, DType::int8)), zeros({0, 4}, DType::complex128)));
  EXPECT_TRUE(same(fft::fft(zeros({0}, DType::float32), 3), zeros({3}, DType::complex64)));
}

TEST_P(Fourier, BadArgumentsAreNamed) {
  const Array x = ones({4, 1});
  EXPECT_TRUE(mentions(error_of<ShapeError>([&] { fft::irfft(x); }), {"irfft", "(4, 1)", "0 points"}));
  EXPECT_TRUE(mentions(error_of<ShapeError>([&] {
                         fft::fftn(x, Shape{4}, {0, 1});
                       }),
                       {"fftn", "(4,)", "(0, 1)"}));
  EXPECT_THROW(fft::fft(x, -1), ShapeError);
  EXPECT_THROW(fft::fft(x, std::int64_t{1} << 62), ShapeError);
  EXPECT_THROW(fft::fft(asarray(1.0)), AxisError);
  EXPECT_THROW(fft::fftn(x, {}, {0, -2}), AxisError);
  EXPECT_THROW(fft::rfft(ones({4}, DType::complex64)), DTypeError);
  EXPECT_THROW(fft::fftfreq(4, 0), ValueError);
}

TEST_P(LargeFourier, LongTransformsFindTheirTones) {
  for (const std::int64_t length : {1 << 19, 2 * 3 * 5 * 7 * 11 * 13 * 19, 70'001}) {
    const Array places = arange(length);
    const Array tone = cos(places * 12'345 % length * (2 * std::numbers::pi / static_cast<double>(length)));
    const Array peaks = where((places == 12'345) | (places == length - 12'345), 0.5, 0);
    const double tolerance = transform_tolerance(DType::float64, length);
    EXPECT_TRUE(near(fft::fft(tone, {}, 0, Norm::forward), peaks, tolerance));
    const Array half = fft::rfft(tone, {}, 0, Norm::forward);
    EXPECT_TRUE(near(half, peaks[Slice{0, length / 2 + 1}], tolerance));
    EXPECT_TRUE(near(fft::irfft(half, length, 0, Norm::forward), tone, 2 * tolerance));
    const Array noise = random_array({2, length}, DType::float32, 5);
    const Array spectrum = fft::fft(noise);
    const double round_trip = 2 * transform_tolerance(DType::float32, length);
    EXPECT_TRUE(near(fft::rfft(noise), spectrum(whole, Slice{0, length / 2 + 1}), round_trip));
    EXPECT_TRUE(near(fft::ifft(spectrum), noise, round_trip));
    EXPECT_TRUE(near(fft::irfft(spectrum, length), noise, round_trip));
  }
}

TEST_P(Fourier, FreedMemoryServesTheWorkArea) {
  trim_memory();
  settings().gpu_memory_limit = 64 << 20;
  eval(ones({56 << 20}, DType::uint8));
  constexpr std::int64_t length = 100'003;
  const Array impulse = astype(arange(length) == 0, DType::complex128);
  EXPECT_TRUE(near(fft::fft(impulse), ones({length}), transform_tolerance(DType::float64, length)));
}

TEST(FourierOnCpu, ThreadsChangeNoBit) {
  const Use use(Device::cpu);
  const int threads = settings().threads;
  for (const Shape& shape : {Shape{333, 501}, Shape{1 << 18}}) {
    const Array x = random_array(shape, DType::complex64, 6);
    settings().threads = 1;
    const Array alone = fft::fftn(x);
    settings().threads = 4;
    EXPECT_TRUE(same(fft::fftn(x), alone));
  }
  settings().threads = threads;
}

TEST(PlanCache, KeepsTheLatestWithinItsBounds) {
  struct Plan {
    explicit Plan(std::size_t bytes) : table_bytes(bytes) {}
    std::size_t table_bytes;
  };
  using Cache = backend::PlanCache<std::size_t, Plan>;
  Cache cache;
  const auto favourite = cache.find(0);
  const auto forgotten = cache.find(1);
  for (std::size_t key = 2; key < 100; ++key) {
    cache.find(key);
    EXPECT_EQ(cache.find(0), favourite);
  }
  EXPECT_EQ(cache.size(), Cache::most_plans);
  EXPECT_NE(cache.find(1), forgotten);
  cache.find(Cache::most_table_bytes + 1);
  EXPECT_EQ(cache.size(), 1U);
}

}  // namespace
}  // namespace ambidex::testing
