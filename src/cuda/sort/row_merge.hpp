// CUB's merge sort within a block, for rows whose keys fit in shared memory.
#pragma once

#include <cstdint>

namespace ambidex::cuda {

/// The longest row that `merge_rows` takes on this card.
template <class Key>
int longest_merged_row();

/// Writes the positions that put each row of std::uint32_t or std::uint64_t keys in ascending order, stably.
template <class Key>
void merge_rows(const Key* keys, std::int64_t rows, int length, std::uint16_t* positions);

}  // namespace ambidex::cuda
