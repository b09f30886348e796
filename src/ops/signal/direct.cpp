// Convolution term by term. The fused sums run over (batch, filters, channels, output rows, output columns,
// tap rows, tap columns), and store nothing of that size.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/execute.hpp"
#include "ops/signal/methods.hpp"

namespace ambidex::ops {
namespace {

Array window_terms(const Correlation& form, const Array& x) {
  return expand_dims(windows(x, form.rows, form.columns), 1);
}

Array weighted_terms(const Correlation& form, const Array& x, const Array& weights) {
  return window_terms(form, x) * settled(weights)(whole, whole, newaxis, newaxis);
}

}  // namespace

std::optional<Array> correlate_tiled(std::string_view operation, const Correlation& form, const Array& x,
                                     const Array& weights) {
  const Array images = engine::packed(x);
  const Array taps = engine::packed(weights);
  const Array result = engine::blank_array(form.result_shape(), form.dtype);
  const engine::Work work = {
      engine::Work::Kind::elementwise, form.dtype,
      static_cast<double>(engine::node_of(images).bytes() + engine::node_of(result).bytes()),
      static_cast<double>(result.size()) * static_cast<double>(form.terms())};
  const bool done =
      engine::execute({operation, work, {images, taps}, {result}}, [&](const engine::Site& site) {
        return site.backend.signals.correlate(
            {form, site.address(images), site.address(taps), site.address(result)});
      });
  return done ? std::optional(result) : std::nullopt;
}

Array correlate_summed(const Correlation& form, const Array& x, const Array& weights) {
  return sum(weighted_terms(form, x, weights), {2, 5, 6});
}

Array weight_gradient_summed(const Correlation& form, const Array& x, const Array& gradient) {
  return sum(window_terms(form, x) * settled(gradient)(whole, whole, newaxis, whole, whole, newaxis, newaxis),
             {0, 3, 4});
}

Array correlate_within_edges(const Correlation& form, const Array& x, const Array& weights) {
  const Array inside =
      windows(ones({form.rows.inputs, form.columns.inputs}, DType::boolean), form.rows, form.columns);
  return sum(where(inside, weighted_terms(form, x, weights), 0), {2, 5, 6});
}

}  // namespace ambidex::ops
