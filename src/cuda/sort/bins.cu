// Integer addition is exact, so atomics give the same total in any order. Floating terms are made integers
// first, on a scale that the largest term of their bin sets. Few bins are totalled in shared memory.
#include <bit>

#include "base/scalar/elimination.hpp"
#include "cuda/runtime/common.cuh"
#include "cuda/sort/bins.hpp"

namespace ambidex::cuda {
namespace {

using Word = unsigned long long;

constexpr int bin_threads = 512;
constexpr int terms_in_flight = 4;
constexpr std::int64_t shared_bin_bytes = 48 << 10;
constexpr int cached_words = 2048;

template <int Words>
struct Term {
  std::int64_t bin;
  Word words[Words];
};

/// Few enough blocks that each has more terms to add than bins to pass on.
Geometry shared_geometry(std::int64_t count, std::int64_t bytes) {
  const std::int64_t terms_per_block = std::max<std::int64_t>(bytes, bin_threads * terms_in_flight);
  return {std::min<std::int64_t>(divide_up(count, terms_per_block), 4 * context().multiprocessors()),
          bin_threads, static_cast<std::size_t>(bytes)};
}

/// Each block clears `slots` 32-bit words, gives `add` its share of the terms, and calls `flush` for each of
/// the first `results` slots.
template <class Terms, class Add, class Flush>
__global__ void __launch_bounds__(bin_threads)
    total_in_shared(std::int64_t count, int slots, int results, Terms terms, Add add, Flush flush) {
  extern __shared__ unsigned bin_words[];
  for (int slot = threadIdx.x; slot < slots; slot += bin_threads) bin_words[slot] = 0;
  __syncthreads();
  constexpr int round = bin_threads * terms_in_flight;
  for (std::int64_t first = std::int64_t{blockIdx.x} * round + threadIdx.x; first < count;
       first += std::int64_t{gridDim.x} * round) {
    decltype(terms(0)) loaded[terms_in_flight];
#pragma unroll
    for (int i = 0; i < terms_in_flight; ++i) loaded[i] = terms(min(first + i * bin_threads, count - 1));
#pragma unroll
    for (int i = 0; i < terms_in_flight; ++i) {
      if (first + i * bin_threads < count) add(bin_words, loaded[i]);
    }
  }
  __syncthreads();
  for (int slot = threadIdx.x; slot < results; slot += bin_threads) flush(bin_words, slot);
}

template <class Terms, class Add, class Flush>
void launch_shared(std::int64_t count, std::int64_t slots, std::int64_t results, Terms terms, Add add,
                   Flush flush) {
  launch(total_in_shared<Terms, Add, Flush>, shared_geometry(count, slots * sizeof(unsigned)), count,
         static_cast<int>(slots), static_cast<int>(results), terms, add, flush);
}

bool fits_shared(std::int64_t slots) { return slots * std::int64_t{sizeof(unsigned)} <= shared_bin_bytes; }

/// Shared memory has atomics for 32 bits alone.
__device__ void add_to_halves(unsigned* low, unsigned* high, Word word) {
  const auto part = static_cast<unsigned>(word);
  const unsigned carry = atomicAdd(low, part) + part < part ? 1 : 0;
  if (const unsigned rest = static_cast<unsigned>(word >> 32) + carry; rest != 0) atomicAdd(high, rest);
}

/// Atomics on one address wait for each other. So a block totals the first words that it meets in shared
/// memory, and popular bins are likely to be among those. Neighbouring lanes take the words of one term, so
/// that both reach the cache in one request.
template <int Words, class Total, class Terms>
__global__ void __launch_bounds__(bin_threads)
    total_in_memory(std::int64_t count, Terms terms, Total* totals) {
  __shared__ unsigned owners[cached_words];  // The rest of a word's place, counted from 1.
  __shared__ unsigned lows[cached_words];
  __shared__ unsigned highs[cached_words];
  for (int slot = threadIdx.x; slot < cached_words; slot += bin_threads)
    owners[slot] = lows[slot] = highs[slot] = 0;
  __syncthreads();
  const int lane = threadIdx.x % warp_size;
  constexpr int round = bin_threads / Words;
  for (std::int64_t first = std::int64_t{blockIdx.x} * round; first < count; first += gridDim.x * round) {
    const std::int64_t index = first + threadIdx.x / Words;
    const Term<Words> term = terms(min(index, count - 1));
    Word word = index >= count ? 0 : lane % Words == 0 ? term.words[0] : term.words[Words - 1];
    if (__all_sync(whole_warp, term.bin == from_lane(term.bin, 0))) {
      for (int bit = Words; bit < warp_size; bit *= 2) word += from_partner(word, bit);
      if (lane >= Words) word = 0;
    }
    if (word == 0) continue;
    const auto place = static_cast<Word>(term.bin * Words + lane % Words);
    const auto slot = static_cast<int>(place % cached_words);
    const auto own = static_cast<unsigned>(place / cached_words + 1);
    if (const unsigned owner = atomicCAS(owners + slot, 0, own); owner == 0 || owner == own) {
      add_to_halves(lows + slot, highs + slot, word);
    } else {
      atomicAdd(totals + place, static_cast<Total>(word));
    }
  }
  __syncthreads();
  for (int slot = threadIdx.x; slot < cached_words; slot += bin_threads) {
    if (const Word total = Word{highs[slot]} << 32 | lows[slot]; total != 0)
      atomicAdd(totals + Word{owners[slot] - 1} * cached_words + slot, static_cast<Total>(total));
  }
}

template <int Words, class Total, class Terms>
void add_terms(std::int64_t count, std::int64_t bins, Terms terms, Total* totals) {
  if (!fits_shared(2 * Words * bins)) {
    const std::int64_t blocks = shared_geometry(count * Words, cached_words * sizeof(Word)).blocks;
    return launch(total_in_memory<Words, Total, Terms>, {blocks, bin_threads}, count, terms, totals);
  }
  // The low halves of all words come first.
  const auto words = static_cast<int>(Words * bins);
  const auto add = [=] __device__(unsigned* halves, const Term<Words>& term) {
#pragma unroll
    for (int i = 0; i < Words; ++i) {
      unsigned* low = halves + static_cast<int>(term.bin) * Words + i;
      add_to_halves(low, low + words, term.words[i]);
    }
  };
  const auto flush = [=] __device__(const unsigned* halves, int slot) {
    const Word total = Word{halves[words + slot]} << 32 | halves[slot];
    if (total != 0) atomicAdd(totals + slot, static_cast<Total>(total));
  };
  launch_shared(count, 2 * words, words, terms, add, flush);
}

template <class T>
struct IntegerTerms {
  const std::int64_t* offsets;
  const T* values;
  int step;

  __device__ Term<1> operator()(std::int64_t i) const { return {offsets[i], {values[i * step]}}; }
};

template <class T, class Total>
void add_integers(const backend::Scatter& call, Total* totals) {
  const IntegerTerms<T> terms = {call.offsets, static_cast<const T*>(call.values),
                                 call.has_one_value ? 0 : 1};
  if (!call.has_one_value || !fits_shared(call.target_size))
    return add_terms<1>(call.count, call.target_size, terms, totals);
  const auto add = [] __device__(unsigned* counts, const Term<1>& term) { atomicAdd(counts + term.bin, 1); };
  const auto flush = [=] __device__(const unsigned* counts, int bin) {
    if (counts[bin] != 0) atomicAdd(totals + bin, static_cast<Total>(Word{counts[bin]} * *terms.values));
  };
  launch_shared(call.count, call.target_size, call.target_size, terms, add, flush);
}

/// There are no atomics for these.
template <class T>
void add_short_integers(const backend::Scatter& call) {
  const Scratch memory(call.target_size, sizeof(unsigned));
  memory.clear();
  unsigned* const totals = memory.data<unsigned>();
  add_integers<T>(call, totals);
  T* const target = static_cast<T*>(call.target);
  for_each_index(call.target_size, [=] __device__(std::int64_t i) {
    if (totals[i] != 0) target[i] = static_cast<T>(target[i] + totals[i]);
  });
}

/// A bin's level is the biased float64 exponent of its largest term, from 1 on, or 0 while it has none.
constexpr unsigned infinite_level = 0x7ff;
constexpr int exponent_bias = 1023;

struct LevelledTerm {
  std::int64_t bin;
  unsigned level;
};

/// The real and imaginary parts of a complex array have bins of their own. The terms leave the caches to the
/// bins.
template <class Real>
struct RealTerms {
  const std::int64_t* offsets;
  const Real* values;
  int part_bits;
  bool has_one_value;

  __device__ std::int64_t bin(std::int64_t i) const {
    return __ldcs(offsets + (i >> part_bits)) << part_bits | (i & part_bits);
  }
  __device__ double value(std::int64_t i) const {
    return __ldcs(values + (has_one_value ? i & part_bits : i));
  }
  __device__ LevelledTerm operator()(std::int64_t i) const {
    return {bin(i), max(static_cast<unsigned>(__double2hiint(value(i))) >> 20 & infinite_level, 1U)};
  }
};

/// Two words of so many digits each. In a bin that holds Inf or NaN, they count the terms that are +Inf and
/// those that are -Inf instead, and a NaN counts as both.
template <class Real>
struct FixedTerms {
  RealTerms<Real> given;
  const unsigned* levels;
  int digits;

  __device__ int exponent(unsigned level) const {
    return digits - 1 + exponent_bias - static_cast<int>(level);
  }

  __device__ Term<2> operator()(std::int64_t i) const {
    const std::int64_t bin = given.bin(i);
    const double value = given.value(i);
    const unsigned level = levels[bin];
    if (level == infinite_level) return {bin, {!(value < INFINITY), !(value > -INFINITY)}};
    const double scaled = scalbn(value, exponent(level));
    const double high = rint(scaled);
    return {bin,
            {static_cast<Word>(__double2ll_rn(high)),
             static_cast<Word>(__double2ll_rn((scaled - high) * scalar::power_of_two<double>(digits)))}};
  }

  __device__ double total(unsigned level, long long high, long long low) const {
    if (level == infinite_level) return (high != 0 ? INFINITY : 0.0) - (low != 0 ? INFINITY : 0.0);
    const double fraction = static_cast<double>(low) * scalar::power_of_two<double>(-digits);
    return scalbn(static_cast<double>(high) + fraction, -exponent(level));
  }
};

template <class Real>
void find_levels(std::int64_t count, std::int64_t bins, RealTerms<Real> terms, unsigned* levels) {
  if (!fits_shared(bins)) {
    return for_each_index(count, [=] __device__(std::int64_t i) {
      const auto [bin, level] = terms(i);
      // A stale level from the cache is too low, which only costs a needless atomic.
      if (level > levels[bin]) atomicMax(levels + bin, level);
    });
  }
  const auto raise = [] __device__(unsigned* own, const LevelledTerm& term) {
    if (term.level > own[term.bin]) atomicMax(own + term.bin, term.level);
  };
  const auto flush = [=] __device__(const unsigned* own, int bin) { atomicMax(levels + bin, own[bin]); };
  launch_shared(count, bins, bins, terms, raise, flush);
}

template <class Real>
void add_reals(const backend::Scatter& call) {
  constexpr int word_digits = 62;  // Two bits are left for the sign and for rounding.
  const int part_bits = is_complex(call.dtype) ? 1 : 0;
  const std::int64_t count = call.count << part_bits;
  const std::int64_t bins = call.target_size << part_bits;
  const Scratch memory(bins, 2 * sizeof(Word) + sizeof(unsigned));
  memory.clear();
  Word* const totals = memory.data<Word>();
  auto* const levels = reinterpret_cast<unsigned*>(totals + 2 * bins);
  const FixedTerms<Real> terms = {
      {call.offsets, static_cast<const Real*>(call.values), part_bits, call.has_one_value},
      levels,
      std::min(word_digits - static_cast<int>(std::bit_width(static_cast<Word>(call.count))), 52)};
  find_levels(count, bins, terms.given, levels);
  add_terms<2>(count, bins, terms, totals);
  Real* const target = static_cast<Real*>(call.target);
  for_each_index(bins, [=] __device__(std::int64_t i) {
    if (levels[i] != 0)
      target[i] = static_cast<Real>(target[i] + terms.total(levels[i], totals[2 * i], totals[2 * i + 1]));
  });
}

}  // namespace

bool add_to_bins(const backend::Scatter& call) {
  const std::size_t bytes = itemsize(call.dtype);
  if ((is_floating(call.dtype) || bytes < sizeof(unsigned)) && !is_dense(call)) return false;
  if (is_floating(call.dtype)) {
    (real_type(call.dtype) == DType::float32 ? add_reals<float> : add_reals<double>)(call);
  } else if (bytes == sizeof(Word)) {
    add_integers<Word>(call, static_cast<Word*>(call.target));
  } else if (bytes == sizeof(unsigned)) {
    add_integers<unsigned>(call, static_cast<unsigned*>(call.target));
  } else {
    (bytes == 1 ? add_short_integers<std::uint8_t> : add_short_integers<std::uint16_t>)(call);
  }
  return true;
}

}  // namespace ambidex::cuda
