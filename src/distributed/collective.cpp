#include "distributed/collective.hpp"

#include <array>
#include <cstring>
#include <exception>
#include <limits>
#include <new>

#include "ambidex/creation.hpp"
#include "ambidex/interop.hpp"
#include "base/text.hpp"

namespace ambidex::distributed {
namespace {

/// Leaves the work of a rank that has heard of another's error.
struct FailureOn {
  int rank;
};

/// Ranks that were called with different arguments.
struct Disagreement : std::runtime_error {
  using std::runtime_error::runtime_error;
};

thread_local bool is_within_operation = false;

struct WithinOperation {
  WithinOperation() { is_within_operation = true; }
  WithinOperation(const WithinOperation&) = delete;
  ~WithinOperation() { is_within_operation = false; }
};

struct Vote {
  std::optional<int> first_failed;
  bool is_unanimous;
};

Vote vote(const Grid& grid, bool has_failed, const std::string& subject) {
  const auto hash = static_cast<std::int64_t>(std::hash<std::string>()(subject) >> 1);
  std::array<std::int64_t, 3> least = {has_failed ? grid.rank() : grid.size(), hash, -hash};
  MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, grid.state().all);
  return {least[0] < grid.size() ? std::optional(static_cast<int>(least[0])) : std::nullopt,
          least[1] == -least[2]};
}

std::string broadcast_text(const Grid& grid, std::string words, int root) {
  int length = static_cast<int>(words.size());
  MPI_Bcast(&length, 1, MPI_INT, root, grid.state().all);
  words.resize(static_cast<std::size_t>(length));
  MPI_Bcast(words.data(), length, MPI_CHAR, root, grid.state().all);
  return words;
}

struct ErrorKind {
  bool (*matches)(const std::exception* error);
  std::exception_ptr (*make)(const std::string& message);
};

template <class Kind, class Caught = Kind>
constexpr ErrorKind kind = {
    [](const std::exception* error) { return dynamic_cast<const Caught*>(error) != nullptr; },
    [](const std::string& message) { return std::make_exception_ptr(Kind(message)); }};

/// Each comes before its base class.
constexpr std::array error_kinds = {kind<AxisError>,
                                    kind<ShapeError>,
                                    kind<OverflowError>,
                                    kind<ValueError>,
                                    kind<DTypeError>,
                                    kind<IndexError>,
                                    kind<NotPositiveDefinite>,
                                    kind<SingularMatrix>,
                                    kind<NotFinite>,
                                    kind<NumericalError>,
                                    kind<DeviceError>,
                                    kind<OutOfMemory>,
                                    kind<FileError>,
                                    kind<Interrupted>,
                                    kind<ValueError, Disagreement>,
                                    kind<OutOfMemory, std::bad_alloc>,
                                    kind<Error, std::exception>};

}  // namespace

void checkpoint(const Grid& grid, const std::string& subject) {
  const Vote outcome = vote(grid, false, subject);
  if (outcome.first_failed) throw FailureOn{*outcome.first_failed};
  if (outcome.is_unanimous) return;
  const std::string first = broadcast_text(grid, subject, 0);
  if (subject != first) {
    throw Disagreement(text("rank 0 came to {}, but rank {} to {}. Every rank must make the same calls",
                            first, grid.rank(), subject));
  }
  throw FailureOn{*vote(grid, false, subject).first_failed};
}

void run_collectively(std::string_view operation, const Grid& grid, FunctionRef<void()> work) {
  if (is_within_operation) return work();  // The outermost handler is the only one that all ranks reach.
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized != 0) throw ValueError(text("{}: MPI_Finalize has been called. Call it last", operation));
  int root = 0;
  int which = 0;
  std::string message;
  try {
    const WithinOperation within;
    work();
    return checkpoint(grid, text("the end of {}", operation));
  } catch (const FailureOn& failure) {
    root = failure.rank;
  } catch (const std::exception& error) {
    while (!error_kinds[which].matches(&error)) ++which;
    message = error.what();
    if (kind<OutOfMemory, std::bad_alloc>.matches(&error))
      message = text("rank {} has no host memory left. Use more machines", grid.rank());
    if (!kind<Error>.matches(&error)) message = text("{}: {}", operation, message);
    root = *vote(grid, true, "").first_failed;
  }
  MPI_Bcast(&which, 1, MPI_INT, root, grid.state().all);
  std::rethrow_exception(error_kinds[which].make(broadcast_text(grid, std::move(message), root)));
}

void together(const Grid& grid, const std::function<void()>& work) {
  run_collectively("together", grid, work);
}

double agreed(const Grid& grid, const Array& number) {
  auto value = number.item<double>();
  checkpoint(grid, "a number");
  MPI_Bcast(&value, 1, MPI_DOUBLE, 0, grid.state().all);
  return value;
}

std::string agreed(const Grid& grid, std::string words) {
  checkpoint(grid, "a name");
  return broadcast_text(grid, std::move(words), 0);
}

bool on_any_rank(const Grid& grid, bool condition) {
  checkpoint(grid, "a condition");
  MPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_C_BOOL, MPI_LOR, grid.state().all);
  return condition;
}

Array assemble(const Grid& grid, const Layout& layout, const Array& aligned) {
  const Axis &rows = layout.rows, &columns = layout.columns;
  const Shape shape = {rows.extent, columns.extent};
  Shares shares;
  for (int rank = 0; rank < grid.size(); ++rank)
    shares.add(rows.count(rank / columns.processes) * columns.count(rank % columns.processes));
  if (shares.total > std::numeric_limits<int>::max()) {
    throw ShapeError(
        text("gather: shape {} has 2^31 elements or more. Save the matrix instead", to_string(shape)));
  }
  const DType dtype = aligned.dtype();
  const auto width = static_cast<std::int64_t>(itemsize(dtype));
  const auto pieces = std::make_unique_for_overwrite<char[]>(shares.total * width);
  if (aligned.size() > 0) aligned.copy_to(pieces.get() + shares.starts[grid.rank()] * width, dtype);
  checkpoint(grid, text("gathering {} elements of shape {}", to_string(dtype), to_string(shape)));
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, pieces.get(), shares.counts.data(), shares.starts.data(),
                 ElementType(dtype), grid.state().all);
  return generate({columns.extent, rows.extent}, dtype, [&](void* whole) {
    const char* next = pieces.get();
    for (int rank = 0; rank < grid.size(); ++rank) {
      const int process = rank % columns.processes;
      for (std::int64_t j = 0; j < columns.count(process); ++j) {
        char* column = static_cast<char*>(whole) + columns.to_global(j, process) * rows.extent * width;
        rows.for_each_block(rank / columns.processes, [&](std::int64_t, std::int64_t i, std::int64_t length) {
          std::memcpy(column + i * width, std::exchange(next, next + length * width), length * width);
        });
      }
    }
  });
}

}  // namespace ambidex::distributed
