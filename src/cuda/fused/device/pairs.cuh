// A reduction over pairs, in which each input belongs either to the results, called targets, or to the terms,
// called sources. A thread keeps `lanes` targets in registers. The block brings the sources through shared
// memory a tile at a time, so one broadcast read serves `lanes` pairs, and sums each tile apart.

/// Every thread of the block must call this, with the place of some target.
inline void accumulate_pairs(const Arguments& arguments, Totals& totals, const Place& kept, Index part) {
  const Nest& nest = arguments.nest;
  const auto depth = static_cast<Index>(nest.depth);
  Source(&tile)[block_threads] = shared<Source[block_threads]>();
  Inputs inputs;
  each_input(arguments, inputs,
             [&](const auto& stream, auto& pack) { pack = stream.template load<false>(kept); });
  Outputs outputs;
  const auto each = [&](auto visit) { each_total(arguments, totals, outputs, visit); };
  for (Long first = Long{part} * block_threads; first < depth; first += nest.parts * block_threads) {
    const int count = depth - first < block_threads ? static_cast<int>(depth - first) : block_threads;
    if (threadIdx.x < count) {
      Place place = {};
      locate<kept_rank, rank>(place, nest.axes, static_cast<Index>(first + threadIdx.x));
      tile[threadIdx.x] = load_source(arguments, place);
    }
    __syncthreads();
    each([&]<class T, class C>(const auto&, Accumulator<T, C>& sum, auto&) { restart(sum.run, C()); });
#pragma unroll items
    for (int j = 0; j < count; ++j) {
      set_source(inputs, tile[j]);
      outputs = compute(arguments, inputs);
      each([&]<class T, class C>(const auto&, Accumulator<T, C>& sum, Pack<T>& pack) {
#pragma unroll
        for (int i = 0; i < lanes; ++i) sum.run.lane[i] = C::apply(sum.run.lane[i], pack.lane[i]);
      });
    }
    each([&]<class T, class C>(const auto&, Accumulator<T, C>& sum, auto&) {
#pragma unroll
      for (int i = 0; i < lanes; ++i)
        sum.total.lane[i] =
            C::apply(sum.total.lane[i], scalar::cast<typename Widened<T>::Type>(sum.run.lane[i]));
    });
    __syncthreads();
  }
}
