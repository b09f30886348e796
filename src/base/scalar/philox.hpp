// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), which turns a counter and a key into 128 random bits.
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/real.hpp"
#endif

namespace ambidex::scalar {

using Word64 = unsigned long long;

inline constexpr int philox_rounds = 10;
inline constexpr unsigned philox_first_multiplier = 0xD2511F53;
inline constexpr unsigned philox_second_multiplier = 0xCD9E8D57;
inline constexpr unsigned philox_first_key_step = 0x9E3779B9;
inline constexpr unsigned philox_second_key_step = 0xBB67AE85;

/// Four 32-bit words, from the least significant.
struct PhiloxBlock {
  Word64 low;
  Word64 high;
};

AMBIDEX_SCALAR PhiloxBlock philox(PhiloxBlock counter, Word64 key) {
  auto x0 = static_cast<unsigned>(counter.low);
  auto x1 = static_cast<unsigned>(counter.low >> 32);
  auto x2 = static_cast<unsigned>(counter.high);
  auto x3 = static_cast<unsigned>(counter.high >> 32);
  auto key0 = static_cast<unsigned>(key);
  auto key1 = static_cast<unsigned>(key >> 32);
  for (int i = 0; i < philox_rounds; ++i) {
    const Word64 first = Word64{x0} * philox_first_multiplier;
    const Word64 second = Word64{x2} * philox_second_multiplier;
    x0 = static_cast<unsigned>(second >> 32) ^ x1 ^ key0;
    x1 = static_cast<unsigned>(second);
    x2 = static_cast<unsigned>(first >> 32) ^ x3 ^ key1;
    x3 = static_cast<unsigned>(first);
    key0 += philox_first_key_step;
    key1 += philox_second_key_step;
  }
  return {x0 | Word64{x1} << 32, x2 | Word64{x3} << 32};
}

/// A stream is the blocks of the counters (0, stream), (1, stream) and so on, cut into words.
template <class Word>
inline constexpr unsigned words_per_block = sizeof(PhiloxBlock) / sizeof(Word);

/// Word `index` of a stream, from the block that holds it.
template <class Word>
AMBIDEX_SCALAR Word word_of(PhiloxBlock block, Word64 index) {
  const Word64 half = (index & (words_per_block<Word> / 2)) != 0 ? block.high : block.low;
  return static_cast<Word>(sizeof(Word) == 4 && (index & 1) != 0 ? half >> 32 : half);
}

/// Reads words of streams, and computes a block only once for neighbours that share it.
struct LatestBlock {
  PhiloxBlock counter;
  Word64 key;
  PhiloxBlock block;

  /// `is_first` says that nothing has been read yet.
  template <class Word>
  AMBIDEX_SCALAR Word word(bool is_first, Word64 index, Word64 wanted_key, Word64 stream) {
    const Word64 number = index / words_per_block<Word>;
    if (is_first || number != counter.low || stream != counter.high || wanted_key != key) {
      counter = {number, stream};
      key = wanted_key;
      block = philox(counter, key);
    }
    return word_of<Word>(block, index);
  }
};

}  // namespace ambidex::scalar
