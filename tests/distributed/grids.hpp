// The grids that every test runs on, and what the tests share.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "ambidex/ambidex.hpp"
#include "ambidex/distributed.hpp"

namespace ambidex::distributed::test {

/// Calls `check` on grids of 1 to 4 ranks, with blocks of 3 and panels of 6. Ranks outside a grid join
/// another, or wait.
void on_each_grid(const std::function<void(const Grid&)>& check);

/// 2 x 2, with the same blocks.
const Grid& square_grid();

/// The same on every rank.
Array random_array(const Shape& shape, DType dtype = DType::float64, int seed = 1);

bool are_equal(const Array& a, const Array& b);

/// The message of the `Kind` that `work` throws, if all ranks of the grid got the same.
template <class Kind>
std::string error_of(const Grid& grid, const std::function<void()>& work) {
  std::string message = "no error";
  try {
    work();
  } catch (const Kind& error) {
    message = error.what();
  }
  const auto hash = static_cast<std::int64_t>(std::hash<std::string>()(message));
  const Matrix hashes(grid, {12, 12}, asarray(hash));
  return are_equal(min(hashes), max(hashes)) ? message : "the ranks differ: " + message;
}

#define EXPECT_ERROR(Kind, grid, statement, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error_of<Kind>(grid, [&] { statement; }))

}  // namespace ambidex::distributed::test
