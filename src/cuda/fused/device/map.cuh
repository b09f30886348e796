// The element-wise kernel. A thread takes `items` packs, a block apart, and loads them all before it
// computes, which keeps enough bytes in flight to fill the memory bus.

extern "C" __global__ void __launch_bounds__(block_threads)
    fused(const __grid_constant__ Arguments arguments) {
  const Nest& nest = arguments.nest;
  const Index first =
      static_cast<Index>(blockIdx.x) * (block_threads * items) + static_cast<Index>(threadIdx.x);
  const auto count = static_cast<Index>(nest.count);
  if (first >= count) return;
  Place places[items];
  Inputs inputs[items];
#pragma unroll
  for (int item = 0; item < items; ++item) {
    const Index position = first + item * block_threads;
    Place& place = places[item];
    locate<0, rank>(place, nest.axes, position < count ? position : first);
    find_lanes(place, nest.vector_extent);
    if (place.count == lanes) {
      each_input(arguments, inputs[item],
                 [&](const auto& stream, auto& pack) { pack = stream.template load<true>(place); });
    } else {
      each_input(arguments, inputs[item],
                 [&](const auto& stream, auto& pack) { pack = stream.template load<false>(place); });
    }
  }
#pragma unroll
  for (int item = 0; item < items; ++item) {
    if (first + item * block_threads >= count) return;
    const Place& place = places[item];
    Outputs outputs = compute(arguments, inputs[item]);
    if (place.count == lanes) {
      each_output(arguments, outputs,
                  [&](const auto& stream, auto& pack) { stream.template store<true>(place, pack); });
    } else {
      each_output(arguments, outputs,
                  [&](const auto& stream, auto& pack) { stream.template store<false>(place, pack); });
    }
  }
}
