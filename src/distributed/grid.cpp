// Arranging the ranks, and giving each its GPU.
#include <glob.h>

#include <array>
#include <cstdlib>
#include <sstream>

#include "base/text.hpp"
#include "distributed/collective.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int Csys2blacs_handle(MPI_Comm communicator);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridexit(int context);
}
// NOLINTEND(readability-identifier-naming)

namespace ambidex::distributed {
namespace {

// A product on the GPU must copy its result both ways, which only an inner dimension of about 1024 repays.
constexpr int gpu_panel = 1024;
// A wider panel takes more memory, and solved no faster at n = 5000 on two EPYC cores.
constexpr int cpu_panel = 256;
constexpr int widest_panel = 1 << 14;

bool is_mpi_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

/// The GPUs that this process may use, as CUDA_VISIBLE_DEVICES would name them. Asking CUDA would start it.
std::vector<std::string> visible_gpus() {
  std::vector<std::string> names;
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream stream(list);
    for (std::string name; std::getline(stream, name, ',');) names.push_back(name);
    return names;
  }
  glob_t cards = {};
  glob("/dev/nvidia[0-9]*", 0, nullptr, &cards);
  while (names.size() < cards.gl_pathc) names.push_back(std::to_string(names.size()));
  globfree(&cards);
  return names;
}

void take_gpu_of_local_rank(MPI_Comm communicator) {
  MPI_Comm machine = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  const std::vector<std::string> gpus = visible_gpus();
  if (gpus.size() > 1) setenv("CUDA_VISIBLE_DEVICES", gpus[local_rank % gpus.size()].c_str(), 1);
}

GridOptions complete(const Grid& grid, GridOptions options) {
  const std::string given = text("a grid of {} x {} ranks, with block {} and panel {}", options.rows,
                                 options.columns, options.block, options.panel);
  checkpoint(grid, given);
  if (options.block < 1 || options.panel < 0 || std::max(options.block, options.panel) > widest_panel)
    throw ValueError(text("Grid: {}: the block and the panel must be from 1 to {}", given, widest_panel));
  const int size = grid.size();
  if (options.rows == 0 && options.columns == 0) {
    // Pivots are sought down a column of the grid, so that side is the shorter.
    std::array<int, 2> sides = {};
    MPI_Dims_create(size, 2, sides.data());
    options.rows = sides[1];
  }
  if (options.rows == 0) options.rows = size / options.columns;
  if (options.columns == 0 && options.rows != 0) options.columns = size / options.rows;
  if (options.rows < 1 || std::int64_t{options.rows} * options.columns != size)
    throw ValueError(text("Grid: {}: rows times columns must be {}, the number of ranks", given, size));
  if (options.panel == 0)
    options.panel =
        on_any_rank(grid, current_device() != Device::cpu && gpu_available()) ? gpu_panel : cpu_panel;
  options.panel = (options.panel + options.block - 1) / options.block * options.block;
  return options;
}

}  // namespace

Grid::State::~State() {
  if (!is_mpi_running()) return;  // MPI_Finalize has freed it all.
  if (context >= 0) Cblacs_gridexit(context);
  if (system_handle >= 0) Cfree_blacs_system_handle(system_handle);
  for (MPI_Comm* communicator : {&own_column, &own_row, &all}) {
    if (*communicator != MPI_COMM_NULL) MPI_Comm_free(communicator);
  }
}

Grid::Grid(MPI_Comm communicator, const GridOptions& options) {
  if (!is_mpi_running())
    throw ValueError("Grid: MPI is not running. Call MPI_Init first, in the MPI that Ambidex was built with");
  int joins_groups = 0;
  if (communicator != MPI_COMM_NULL) MPI_Comm_test_inter(communicator, &joins_groups);
  if (communicator == MPI_COMM_NULL || joins_groups != 0)
    throw ValueError("Grid: the communicator is null, or joins two groups. Pass one that this rank is in");
  const auto state = std::make_shared<State>();
  state_ = state;
  MPI_Comm_dup(communicator, &state->all);
  // Nothing can go on after a lost message, and neither ScaLAPACK nor this library looks at MPI's codes.
  MPI_Comm_set_errhandler(state->all, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(state->all, &state->rank);
  MPI_Comm_size(state->all, &state->size);
  take_gpu_of_local_rank(state->all);
  state->options = collectively("Grid", *this, [&] { return complete(*this, options); });
  const int columns = state->options.columns;
  MPI_Comm_split(state->all, state->rank / columns, 0, &state->own_row);
  MPI_Comm_split(state->all, state->rank % columns, 0, &state->own_column);
  state->context = state->system_handle = Csys2blacs_handle(state->all);
  Cblacs_gridinit(&state->context, "Row", state->options.rows, columns);
}

int Grid::rank() const { return state_->rank; }
int Grid::size() const { return state_->size; }
const GridOptions& Grid::options() const { return state_->options; }

}  // namespace ambidex::distributed
