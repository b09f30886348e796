// Kernels for random words and draws.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/random.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "base/scalar/variates.hpp"
#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

AMBIDEX_VARIATE_OPS(AMBIDEX_DEFINE_FUNCTION)

/// For each element: which word it is, of which stream, under which key.
struct WordRequests {
  const std::uint64_t* indices;
  const std::uint64_t* keys;
  const std::uint64_t* streams;

  WordRequests from(std::size_t first) const { return {indices + first, keys + first, streams + first}; }
};

struct WordRun {
  std::uint64_t first;
  std::uint64_t key;
  std::uint64_t stream;
};

template <class Word>
void words_one_by_one(Word* out, const WordRequests& wanted, std::size_t count) {
  scalar::LatestBlock latest = {};
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = latest.word<Word>(i == 0, wanted.indices[i], wanted.keys[i], wanted.streams[i]);
  }
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;
using WideTag = hn::ScalableTag<std::uint64_t>;
using Wide = hn::Vec<WideTag>;

constexpr std::size_t wide_lanes = hn::MaxLanes(WideTag());
// A round waits about seven cycles for the one before, which the rounds of other blocks can fill. A power of
// two wastes none at the end of a tile.
constexpr std::size_t vectors_in_step = 4;
constexpr std::size_t blocks_in_step = vectors_in_step * wide_lanes;
constexpr std::size_t longest_word_run = 1024;

/// Philox on one block in each 64-bit lane. Its words lie in the lanes' low halves, and the high ones hold
/// anything, so the products need no packing.
struct PhiloxLanes {
  Wide x0, x1, x2, x3;

  static HWY_INLINE PhiloxLanes of(Wide low, Wide high) {
    return {low, hn::ShiftRight<32>(low), high, hn::ShiftRight<32>(high)};
  }
  HWY_INLINE void mix(int round, Wide key) {
    const WideTag tag;
    const hn::Repartition<std::uint32_t, WideTag> halves;
    const auto steps = static_cast<std::uint64_t>(round);
    const Wide key0 = hn::Add(key, hn::Set(tag, steps * scalar::philox_first_key_step));
    const Wide key1 = hn::Add(hn::ShiftRight<32>(key), hn::Set(tag, steps * scalar::philox_second_key_step));
    const Wide first = hn::MulEven(hn::BitCast(halves, x0), hn::Set(halves, scalar::philox_first_multiplier));
    const Wide second =
        hn::MulEven(hn::BitCast(halves, x2), hn::Set(halves, scalar::philox_second_multiplier));
    x0 = hn::Xor(hn::ShiftRight<32>(second), hn::Xor(x1, key0));
    x1 = second;
    x2 = hn::Xor(hn::ShiftRight<32>(first), hn::Xor(x3, key1));
    x3 = first;
  }
  static HWY_INLINE Wide joined(Wide low, Wide high) {
    return hn::Or(hn::And(low, hn::Set(WideTag(), 0xFFFFFFFF)), hn::ShiftLeft<32>(high));
  }
  /// All the rounds, on one vector.
  static HWY_INLINE PhiloxLanes mixed(Wide low, Wide high, Wide key) {
    PhiloxLanes state = of(low, high);
#pragma GCC unroll 10
    for (int round = 0; round < scalar::philox_rounds; ++round) state.mix(round, key);
    return state;
  }
  HWY_INLINE void store(std::uint64_t* blocks) const {
    hn::StoreInterleaved2(joined(x0, x1), joined(x2, x3), WideTag(), blocks);
  }
};

bool are_neighbours(const WordRequests& wanted, std::size_t count) {
  std::uint64_t differences = 0;
  for (std::size_t i = 0; i < count; ++i) {
    differences |= (wanted.indices[i] ^ (wanted.indices[0] + i)) | (wanted.keys[i] ^ wanted.keys[0]) |
                   (wanted.streams[i] ^ wanted.streams[0]);
  }
  return differences == 0 && wanted.indices[0] <= wanted.indices[count - 1];
}

/// Consecutive words of one stream, for which every bit of a block is used.
template <class Word>
void neighbouring_words(Word* out, const WordRun& wanted, std::size_t count) {
  constexpr std::size_t per_block = scalar::words_per_block<Word>;
  constexpr std::size_t per_step = per_block * blocks_in_step;
  const WideTag tag;
  const Wide key = hn::Set(tag, wanted.key);
  const Wide stream = hn::Set(tag, wanted.stream);
  Wide numbers = hn::Add(hn::Iota(tag, 0), hn::Set(tag, wanted.first / per_block));
  for (std::size_t skipped = wanted.first % per_block; count > 0; skipped = 0) {
    PhiloxLanes states[vectors_in_step];
    for (PhiloxLanes& state : states) {
      state = PhiloxLanes::of(numbers, stream);
      numbers = hn::Add(numbers, hn::Set(tag, wide_lanes));
    }
#pragma GCC unroll 10
    for (int round = 0; round < scalar::philox_rounds; ++round) {
      for (PhiloxLanes& state : states) state.mix(round, key);
    }
    const std::size_t taken = std::min(per_step - skipped, count);
    alignas(64) Word part[per_step];
    auto* blocks = reinterpret_cast<std::uint64_t*>(taken == per_step ? out : part);
    for (std::size_t i = 0; i < vectors_in_step; ++i) states[i].store(blocks + 2 * i * wide_lanes);
    if (taken < per_step) std::memcpy(out, part + skipped, taken * sizeof(Word));
    out += taken;
    count -= taken;
  }
}

/// Words from anywhere, with a block for each.
template <class Word>
void scattered_words(Word* out, const WordRequests& wanted, std::size_t count) {
  constexpr int shift = sizeof(Word) == 4 ? 2 : 1;
  const WideTag tag;
  const std::size_t whole = count / wide_lanes * wide_lanes;
  alignas(64) std::uint64_t blocks[2 * longest_word_run];
  for (std::size_t i = 0; i < whole; i += wide_lanes) {
    PhiloxLanes::mixed(hn::ShiftRight<shift>(hn::LoadU(tag, wanted.indices + i)),
                       hn::LoadU(tag, wanted.streams + i), hn::LoadU(tag, wanted.keys + i))
        .store(blocks + 2 * i);
  }
  for (std::size_t i = 0; i < whole; ++i) {
    out[i] = scalar::word_of<Word>({blocks[2 * i], blocks[2 * i + 1]}, wanted.indices[i]);
  }
  words_one_by_one(out + whole, wanted.from(whole), count - whole);
}

template <class Word>
void fill_words(Word* out, const WordRequests& wanted, std::size_t count) {
  for (std::size_t first = 0; first < count; first += longest_word_run) {
    const std::size_t length = std::min(longest_word_run, count - first);
    if (are_neighbours(wanted.from(first), length)) {
      neighbouring_words(out + first, {wanted.indices[first], wanted.keys[first], wanted.streams[first]},
                         length);
    } else {
      scattered_words(out + first, wanted.from(first), length);
    }
  }
}

/// The first attempts are made in vectors. Only the few that fail, a twentieth at most, are repeated one by
/// one.
void gamma_draws(void* out, const void* uniforms, const void* shapes, const void* /*unused*/,
                 std::size_t count) {
  constexpr std::size_t run = 64;
  const WideTag tag;
  for (std::size_t done = 0; done < count; done += run) {
    const std::size_t length = std::min(run, count - done);
    const double* shape = static_cast<const double*>(shapes) + done;
    const double* uniform = static_cast<const double*>(uniforms) + done;
    alignas(64) std::uint64_t keys[run] = {};
    alignas(64) std::uint64_t blocks[2][2 * run];
    std::memcpy(keys, uniform, length * sizeof(double));
    for (std::size_t i = 0; i < length; i += wide_lanes) {
      for (const std::uint64_t number : {0, 1}) {
        PhiloxLanes::mixed(hn::Set(tag, number), hn::Set(tag, scalar::attempts_stream),
                           hn::Load(tag, keys + i))
            .store(blocks[number] + 2 * i);
      }
    }
    double draws[run];
    for (std::size_t i = 0; i < length; ++i) {
      draws[i] = scalar::gamma_attempt({blocks[0][2 * i], blocks[0][2 * i + 1]},
                                       {blocks[1][2 * i], blocks[1][2 * i + 1]}, shape[i]);
    }
    for (std::size_t i = 0; i < length; ++i) {
      if (!(draws[i] >= 0 && shape[i] > 0)) {
        draws[i] = scalar::gamma_variate(uniform[i], shape[i]);
      } else if (shape[i] < 1) {
        draws[i] *= scalar::small_gamma_factor({blocks[1][2 * i], blocks[1][2 * i + 1]}, shape[i]);
      }
    }
    std::memcpy(static_cast<double*>(out) + done, draws, length * sizeof(double));
  }
}
#else
template <class Word>
void neighbouring_words(Word* out, const WordRun& wanted, std::size_t count) {
  scalar::LatestBlock latest = {};
  for (std::size_t i = 0; i < count; ++i)
    out[i] = latest.word<Word>(i == 0, wanted.first + i, wanted.key, wanted.stream);
}

template <class Word>
void fill_words(Word* out, const WordRequests& wanted, std::size_t count) {
  words_one_by_one(out, wanted, count);
}
#endif

template <class Word>
void random_words(void* out, const void* indices, const void* keys, const void* streams, std::size_t count) {
  fill_words(static_cast<Word*>(out),
             {static_cast<const std::uint64_t*>(indices), static_cast<const std::uint64_t*>(keys),
              static_cast<const std::uint64_t*>(streams)},
             count);
}

template <class Word>
void word_run(void* out, const void* first, const void* key, const void* stream, std::size_t count) {
  const auto read = [](const void* operand) { return *static_cast<const std::uint64_t*>(operand); };
  neighbouring_words(static_cast<Word*>(out), {read(first), read(key), read(stream)}, count);
}

void fill(Kernels& table) {
  table.word_run[0] = word_run<std::uint32_t>;
  table.word_run[1] = word_run<std::uint64_t>;
  constexpr auto column = static_cast<std::size_t>(DType::uint64);
  table.map[static_cast<std::size_t>(Op::philox32)][column] = random_words<std::uint32_t>;
  table.map[static_cast<std::size_t>(Op::philox64)][column] = random_words<std::uint64_t>;
  AMBIDEX_VARIATE_OPS(AMBIDEX_ADD_LOOPS)
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  table.map[static_cast<std::size_t>(Op::gamma_variate)][static_cast<std::size_t>(DType::float64)] =
      gamma_draws;
#endif
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_random_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
