// A reduction over pairs, in which each input belongs either to the results, called targets, or to the terms,
// called sources. A thread keeps `lanes` targets in registers. The block brings the sources through shared
// memory a tile at a time, so one broadcast read serves `lanes` pairs, and sums each tile apart.

/// The bare instruction, which is wrong for subnormal numbers. Allowing for those takes three more, in a
/// Coulomb sum of eight, and noting the least operand takes half of one.
struct QuickRoots {
  static constexpr int least_normal = 1 << 23;
  int least_bits = least_normal;

  float rsqrt(float x) {
    const auto bits = scalar::bit_cast<int>(x);
    least_bits = bits < least_bits ? bits : least_bits;
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
  bool were_right() const { return least_bits == least_normal; }
};

/// Sets each run to the result for the first `count` sources of the tile, and says whether one may have
/// left its range.
template <int Unrolling, class Roots>
__forceinline__ bool reduce_tile(const Arguments& arguments, Totals& totals, Inputs& inputs, int count,
                                 Roots&& roots) {
  const Source(&tile)[block_threads] = shared<Source[block_threads]>();
  Outputs outputs;
  const auto each = [&](auto visit) { each_total(arguments, totals, outputs, visit); };
  each([&](const auto&, auto& sum, auto&) { sum.restart_run(); });
  bool is_doubtful = false;
#pragma unroll Unrolling
  for (int j = 0; j < count; ++j) {
    set_source(inputs, tile[j]);
    outputs = compute(arguments, inputs, roots);
    each([&](const auto&, auto& sum, auto& pack) {
#pragma unroll
      for (int i = 0; i < lanes; ++i) sum.extend_run(i, pack.lane[i], is_doubtful);
    });
  }
  each([&](const auto&, auto& sum, auto&) {
#pragma unroll
    for (int i = 0; i < lanes; ++i) is_doubtful |= sum.may_have_overflowed(i, i);
  });
  return is_doubtful;
}

/// Adds the first `count` sources of the tile to the totals, a term at a time.
__forceinline__ void accumulate_tile_singly(const Arguments& arguments, Totals& totals, Inputs& inputs,
                                            int count) {
  const Source(&tile)[block_threads] = shared<Source[block_threads]>();
#pragma unroll 1
  for (int j = 0; j < count; ++j) {
    set_source(inputs, tile[j]);
    Outputs outputs = compute(arguments, inputs);
    each_total(arguments, totals, outputs, [&](const auto&, auto& sum, auto& pack) {
#pragma unroll
      for (int i = 0; i < lanes; ++i) sum.extend_total(i, pack.lane[i]);
    });
  }
}

/// Every thread of the block must call this, with the place of some target.
__forceinline__ void accumulate_pairs(const Arguments& arguments, Totals& totals, const Place& kept,
                                      Index part) {
  const Nest& nest = arguments.nest;
  const auto depth = static_cast<Index>(nest.depth);
  Source(&tile)[block_threads] = shared<Source[block_threads]>();
  Inputs inputs;
  each_input(arguments, inputs,
             [&](const auto& stream, auto& pack) { pack = stream.template load<false>(kept); });
  Outputs unused;
  for (Long first = Long{part} * block_threads; first < depth; first += nest.parts * block_threads) {
    const int count = depth - first < block_threads ? static_cast<int>(depth - first) : block_threads;
    if (threadIdx.x < count) {
      Place place = {};
      locate<kept_rank, rank>(place, nest.axes, static_cast<Index>(first + threadIdx.x));
      tile[threadIdx.x] = load_source(arguments, place);
    }
    __syncthreads();
    bool is_doubtful;
    if constexpr (reads_tables) {  // A wrong root must not become an index.
      is_doubtful = reduce_tile<items>(arguments, totals, inputs, count, PlainRoots());
    } else {
      QuickRoots roots;
      is_doubtful = reduce_tile<items>(arguments, totals, inputs, count, roots);
      if (!roots.were_right()) is_doubtful = reduce_tile<1>(arguments, totals, inputs, count, PlainRoots());
    }
    if (is_doubtful) {
      accumulate_tile_singly(arguments, totals, inputs, count);
    } else {
      each_total(arguments, totals, unused, [&](const auto&, auto& sum, auto&) {
#pragma unroll
        for (int i = 0; i < lanes; ++i) sum.close_run(i, i);
      });
    }
    __syncthreads();
  }
}
