#include "engine/graph/product.hpp"

#include "backend/blas_layout.hpp"
#include "engine/graph/scaled_products.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/explain.hpp"
#include "engine/runtime/streaming.hpp"
#include "engine/runtime/trace.hpp"

namespace ambidex::engine {
namespace {

/// The operand where it lies if BLAS can read it there, or else a packed copy.
Array readable(const Array& operand, Device pin) {
  const Node& node = node_of(operand);
  if (backend::suits_blas(node.shape(), node.layout.strides)) return operand;
  const Use use(pin);
  return packed_copy(operand);
}

/// The operand's view, with its matrices repeated along the batch axes of `shape`.
backend::View batched(backend::View view, const Shape& shape) {
  const std::size_t rank = shape.size();
  const std::size_t own = view.shape.size();
  const Strides batch_strides = broadcast_strides(drop_last(view.shape, 2), view.strides, rank - 2);
  view.strides = joined(batch_strides, {view.strides[own - 2], view.strides[own - 1]});
  view.shape = joined(drop_last(shape, 2), {view.shape[own - 2], view.shape[own - 1]});
  return view;
}

/// The matrix that the product is added to, or a copy if anything else can see it.
Array accumulator(const Node& node) {
  const Array& c = node.inputs[2];
  const Node& stored = node_of(c);
  const bool is_spare = is_sole_owner(c) && !is_exposed(c) && stored.bytes() == stored.buffer->bytes() &&
                        is_row_major(c.shape(), stored.layout.strides);
  const Use use(node.pin);
  return is_spare ? c : packed_copy(c);
}

}  // namespace

void run_product(Node& node, bool wanted_on_host) {
  const Array a = readable(node.inputs[0], node.pin);
  const Array b = readable(node.inputs[1], node.pin);
  const auto factors = node.value.as<ProductFactors>();
  const Array c = factors.beta == 0 ? blank_array(node.shape(), node.dtype) : accumulator(node);
  const double multiplications = static_cast<double>(node.size) * static_cast<double>(a.shape().back());
  const Work work = {Work::Kind::product, node.dtype,
                     static_cast<double>(node_of(a).bytes() + node_of(b).bytes() + node.bytes()),
                     multiplications * (is_complex(node.dtype) ? 8 : 2)};
  Job job = {"matmul", work, {a, b}, {c}, node.pin, wanted_on_host};
  const auto describe = [&](FunctionRef<backend::View(const Array&)> view) {
    return backend::Product{batched(view(a), node.shape()), batched(view(b), node.shape()), view(c),
                            factors.alpha, factors.beta};
  };
  const auto layout = [](const Array& x) {
    return backend::View{nullptr, x.dtype(), x.shape(), node_of(x).layout.strides};
  };
  if (play_in_dry_run(job)) return publish(node, c);
  Span span(job);
  if (factors.beta == 0 && is_streamable(job)) job.chosen = choose_device(job);
  Device device = Device::gpu;
  if (!job.chosen || job.chosen->device == Device::cpu || !stream_product(job, describe(layout))) {
    execute(job, [&](const Site& site) {
      device = site.device;
      return site.backend.matmul(describe([&](const Array& x) { return site.view(x); }));
    });
  }
  span.finish(device);
  publish(node, c);
}

}  // namespace ambidex::engine
