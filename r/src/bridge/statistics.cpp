// Reductions, running totals, statistics of columns, and random draws.
#include "ambidex/statistics.hpp"

#include "ambidex/distance.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/folding.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/random.hpp"
#include "ambidex/reduction.hpp"
#include "call.hpp"

namespace ambidex::r {
namespace {

/// Arguments: the name, the array, whether to skip NA, and the R dimension to remove, or NULL for all.
Array reduce(const Call& call) {
  const std::string& name = call.text(0);
  const Array x = call.array(1);
  const bool skips = call.flag(2);
  const Axes axes = call.holds<Numbers>(3) ? Axes(-static_cast<int>(call.number(3))) : Axes();
  if (name == "sum") return skips ? nansum(x, axes) : sum(x, axes);
  if (name == "prod") return skips ? nanprod(x, axes) : prod(x, axes);
  if (name == "mean") return skips ? nanmean(x, axes) : mean(x, axes);
  if (name == "min") return skips ? nanmin(x, axes) : min(x, axes);
  if (name == "max") return skips ? nanmax(x, axes) : max(x, axes);
  if (name == "var") return skips ? nanvar(x, axes, false, 1) : var(x, axes, false, 1);
  throw ValueError("there is no reduction '" + name + "'");
}

Array accumulate(const std::string& name, const Array& x) {
  if (name == "cumsum") return cumulative_sum(x);
  if (name == "cumprod") return cumulative_prod(x);
  return x.size() == 0 ? x : associative_scan(name == "cummax" ? maximum : minimum, x);
}

/// Arguments: the distribution, the seed, the extents, and the parameters.
Array draw(const Call& call) {
  const std::string& name = call.text(0);
  random::Generator generator(static_cast<std::uint64_t>(call.number(1)));
  const Shape shape = shape_of(call.numbers(2));
  if (name == "uniform") return generator.uniform(shape, call.operand(3), call.operand(4));
  if (name == "normal") return generator.normal(shape, call.operand(3), call.operand(4));
  if (name == "exponential") return generator.exponential(shape, call.operand(3));
  if (name == "gamma") return generator.gamma(shape, call.operand(3), call.operand(4));
  if (name == "poisson") return generator.poisson(shape, call.operand(3));
  if (name == "binomial")
    return generator.binomial(shape, astype(+call.operand(3), DType::int64), call.operand(4));
  throw ValueError("there is no distribution '" + name + "'");
}

}  // namespace

void add_statistics(Operations& table) {
  table["reduce"] = [](const Call& call) { return Results{reduce(call)}; };
  table["accumulate"] = [](const Call& call) { return Results{accumulate(call.text(0), call.array(1))}; };
  table["draw"] = [](const Call& call) { return Results{astype(draw(call), DType::float64)}; };
  // R's columns are the library's rows, which is where these expect the variables.
  table["cov"] = [](const Call& call) {
    return Results{call.holds<Stored>(1) ? cross_cov(call.array(1), call.array(0)) : cov(call.array(0))};
  };
  table["cor"] = [](const Call& call) {
    return Results{call.holds<Stored>(1) ? cross_corrcoef(call.array(1), call.array(0))
                                         : corrcoef(call.array(0))};
  };
  table["dist"] = [](const Call& call) {
    return Results{pdist(transpose(call.array(0)), call.number(1), call.flag(2))};
  };
}

}  // namespace ambidex::r
