#include "scale.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace ambidex::cli {
namespace {

/// With the digits that tell neighbours `step` apart, where no value is larger than `reach`.
std::string tick_label(long double value, long double step, long double reach) {
  const auto power = [](long double x) { return static_cast<int>(std::floor(std::log10(x * 1.000001L))); };
  std::ostringstream label;
  if (reach < 1e7L && reach >= 1e-3L) {
    label.precision(std::max(-power(step), 0));
    label << std::fixed << value;
  } else {
    label.precision(std::max(power(reach) - power(step), 0));
    label << std::scientific << value;
  }
  return value == 0 ? "0" : value < 0 ? "−" + label.str().substr(1) : label.str();
}

}  // namespace

Scale::Scale(double first, double last, Kind kind, double margin) : kind_(kind), first_(first), last_(last) {
  if (kind == Kind::logarithmic) {
    first_ = std::log10(first_);
    last_ = std::log10(last_);
  }
  const long double extra = first_ != last_ ? margin * (last_ - first_)
                            : first_ == 0   ? 1
                                            : std::abs(first_) / 2;
  first_ -= extra;
  last_ += extra;
}

double Scale::share(double value) const {
  const long double place = kind_ == Kind::logarithmic ? std::log10(static_cast<long double>(value)) : value;
  return static_cast<double>((place - first_) / (last_ - first_));
}

std::vector<Tick> Scale::ticks(double most) const {
  const auto [low, high] = std::minmax(first_, last_);
  const long double rough = std::max((high - low) / std::max(most, 2.5), kind_ == Kind::linear ? 0.0L : 1.0L);
  long double step = std::pow(10.0L, std::floor(std::log10(rough)));
  for (const long double factor : {2.0L, 2.5L, 2.0L}) step *= step < rough ? factor : 1;
  constexpr long double slack = 1e-6L;
  const long double start = std::ceil(low / step - slack);
  std::vector<Tick> ticks;
  for (int i = 0; start + i <= high / step + slack; ++i) {
    const long double value = (start + i) * step;
    ticks.push_back({static_cast<double>((value - first_) / (last_ - first_)),
                     kind_ == Kind::logarithmic && value != 0 ? "1e" + tick_label(value, 1, 1)
                     : kind_ == Kind::logarithmic             ? "1"
                                                  : tick_label(value, step, std::max(-low, high))});
  }
  return ticks;
}

}  // namespace ambidex::cli
