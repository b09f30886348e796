// Keeping the ranks in step, so that an error on one becomes the same error on all.
//
// Every exchange follows a `checkpoint`, with nothing between them that can throw. A rank that throws goes
// to the handler in `collectively`, which joins the next checkpoint of the others and tells them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/function_ref.hpp"
#include "distributed/layout.hpp"

namespace ambidex::distributed {

/// Returns if all ranks have come here with the same `subject`, which says what they are about to exchange.
void checkpoint(const Grid& grid, const std::string& subject);

void run_collectively(std::string_view operation, const Grid& grid, FunctionRef<void()> work);

/// Runs `work` on every rank. If it throws on any, all throw the error of the lowest such rank.
template <class Work>
auto collectively(std::string_view operation, const Grid& grid, const Work& work) {
  std::optional<std::invoke_result_t<Work>> result;
  run_collectively(operation, grid, [&] { result.emplace(work()); });
  return *std::move(result);
}

// The functions below run within `collectively`.

/// The value of rank 0. Ranks with different processors may round differently, but must decide alike.
double agreed(const Grid& grid, const Array& number);
std::string agreed(const Grid& grid, std::string words);

bool on_any_rank(const Grid& grid, bool condition);

/// The matrix of that layout, transposed and on every rank, from each rank's aligned elements.
Array assemble(const Grid& grid, const Layout& layout, const Array& aligned);

/// One element of `dtype` as MPI's unit, so that counts stay within an int.
class ElementType {
 public:
  explicit ElementType(DType dtype) {
    MPI_Type_contiguous(static_cast<int>(itemsize(dtype)), MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
  }
  ElementType(const ElementType&) = delete;
  ~ElementType() { MPI_Type_free(&type_); }

  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

/// How a buffer is divided among the ranks of a communicator, as MPI takes it.
struct Shares {
  void add(std::int64_t count) {
    counts.push_back(static_cast<int>(count));
    starts.push_back(static_cast<int>(total));
    total += count;
  }

  std::vector<int> counts;
  std::vector<int> starts;
  std::int64_t total = 0;
};

}  // namespace ambidex::distributed
