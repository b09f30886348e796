#include "distributed/scalapack.hpp"

#include <tuple>

#include "ambidex/creation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "distributed/collective.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Fortran = void();
Fortran psgeadd_, pdgeadd_, pcgeadd_, pzgeadd_, psgemm_, pdgemm_, pcgemm_, pzgemm_;
Fortran psswap_, pdswap_, pcswap_, pzswap_, pssyrk_, pdsyrk_, pcherk_, pzherk_;
Fortran pstrmm_, pdtrmm_, pctrmm_, pztrmm_, pstrsm_, pdtrsm_, pctrsm_, pztrsm_;
Fortran psgeqrf_, pdgeqrf_, pcgeqrf_, pzgeqrf_, psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_;
Fortran pslaset_, pdlaset_, pclaset_, pzlaset_, psormqr_, pdormqr_, pcunmqr_, pzunmqr_;
Fortran pslacpy_, pdlacpy_, pclacpy_, pzlacpy_;
Fortran pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_, pstrtri_, pdtrtri_, pctrtri_, pztrtri_;
int pilaenv_(const int* context, const char* type);
}
// NOLINTEND(readability-identifier-naming)

namespace ambidex::distributed {

namespace pblas {
const Routine geadd = {"geadd", {psgeadd_, pdgeadd_, pcgeadd_, pzgeadd_}};
const Routine gemm = {"gemm", {psgemm_, pdgemm_, pcgemm_, pzgemm_}};
const Routine swap = {"swap", {psswap_, pdswap_, pcswap_, pzswap_}};
const Routine syrk = {"syrk", {pssyrk_, pdsyrk_, pcherk_, pzherk_}};
const Routine trmm = {"trmm", {pstrmm_, pdtrmm_, pctrmm_, pztrmm_}};
const Routine trsm = {"trsm", {pstrsm_, pdtrsm_, pctrsm_, pztrsm_}};
const Routine geqrf = {"geqrf", {psgeqrf_, pdgeqrf_, pcgeqrf_, pzgeqrf_}};
const Routine getrf = {"getrf", {psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_}};
const Routine lacpy = {"lacpy", {pslacpy_, pdlacpy_, pclacpy_, pzlacpy_}};
const Routine laset = {"laset", {pslaset_, pdlaset_, pclaset_, pzlaset_}};
const Routine ormqr = {"ormqr", {psormqr_, pdormqr_, pcunmqr_, pzunmqr_}};
const Routine potrf = {"potrf", {pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_}};
const Routine trtri = {"trtri", {pstrtri_, pdtrtri_, pctrtri_, pztrtri_}};
}  // namespace pblas

namespace {

constexpr int pblas_own_panel = 32;
/// What `pilaenv_` answers. A program's own calls of ScaLAPACK get the usual value.
thread_local int current_panel = pblas_own_panel;

/// PBLAS counts the bytes of a panel's buffer in an int.
int panel_for(const Blocks& x) {
  const std::int64_t longest =
      std::max({x.layout().rows.count(0), x.layout().columns.count(0), std::int64_t{1}});
  const std::int64_t most = (1 << 29) / (longest * static_cast<std::int64_t>(itemsize(x.dtype())));
  return static_cast<int>(std::clamp<std::int64_t>(most, 1, x.grid().options().panel));
}

/// Fortran takes every argument by its address, and then the length of each text by value. A routine ignores
/// the arguments after its last, since the caller owns them in x86-64's convention.
class FortranArguments {
 public:
  explicit FortranArguments(DType dtype) : is_single_(real_type(dtype) == DType::float32) {}

  void operator()(char letter) {
    keep(letter);
    ++letters_;
  }
  void operator()(std::int64_t size) { keep(static_cast<int>(size)); }
  void operator()(double factor) { is_single_ ? keep(static_cast<float>(factor)) : keep(factor); }
  void operator()(void* address) { words_.at(count_++) = reinterpret_cast<std::uintptr_t>(address); }
  void operator()(const Blocks::Part& part) {
    (*this)(part.blocks->data());
    (*this)(part.row + 1);
    (*this)(part.column + 1);
    (*this)(const_cast<int*>(part.blocks->descriptor()));
  }

  void pass_to(void (*routine)()) {
    std::fill_n(words_.begin() + count_, letters_, 1);
    std::apply([&](auto... words) { reinterpret_cast<void (*)(decltype(words)...)>(routine)(words...); },
               words_);
  }

 private:
  /// Zeros follow the value, so a real factor also reads as a complex one.
  template <class T>
  void keep(T value) {
    values_.at(count_) = ElementBits::of(value);
    (*this)(&values_[count_]);
  }

  static constexpr std::size_t most_arguments = 24;
  std::array<std::uintptr_t, most_arguments> words_ = {};
  std::array<ElementBits, most_arguments> values_;
  int count_ = 0;
  int letters_ = 0;
  bool is_single_;
};

}  // namespace

Blocks::Blocks(const Matrix& x, bool is_written) : model_(zeros(x.grid(), x.shape(), x.dtype())), layout_(x) {
  const int block = grid().options().block;
  const auto leading = static_cast<int>(std::max<std::int64_t>(layout_.rows.count(), 1));
  descriptor_ = {1,
                 grid().state().context,
                 static_cast<int>(rows()),
                 static_cast<int>(columns()),
                 block,
                 block,
                 0,
                 0,
                 leading};
  elements_ = is_written ? copy(x.align(x)) : contiguous(x.align(x));
  if (elements_.size() > 0)
    memory_ = is_written ? lend(elements_, Device::cpu) : inspect(elements_, Device::cpu);
}

Blocks Blocks::reading(const Matrix& x) { return {x, false}; }
Blocks Blocks::writing(const Matrix& x) { return {x, true}; }

void* Blocks::data() const {
  static ElementBits unused;
  return memory_.data != nullptr ? memory_.data : &unused;
}

Matrix Blocks::release() && {
  memory_ = {};
  return model_.with_aligned(std::exchange(elements_, {}));
}

Array Blocks::diagonal() const {
  // A vector with the diagonal elements that this rank holds, of which a sum over the grid's rows is taken.
  const Axis &down = layout_.rows, &across = layout_.columns;
  const std::size_t width = itemsize(dtype());
  const Array own = generate({across.count(), 1}, dtype(), [&](void* out) {
    std::memset(out, 0, across.count() * width);
    for (std::int64_t j = 0; j < across.count(); ++j) {
      const std::int64_t i = across.to_global(j, across.own);
      if (i >= down.extent || down.owner(i) != down.own) continue;
      std::memcpy(static_cast<char*>(out) + j * width,
                  static_cast<const char*>(data()) + (j * down.count() + down.to_local(i)) * width, width);
    }
  });
  Layout partial = layout_;
  partial.rows = {down.processes, 1, down.processes, down.own};
  return ambidex::sum(assemble(grid(), partial, own), 1)[Slice{0, rows()}];
}

void call(const Routine& routine, std::initializer_list<Argument> arguments) {
  const Blocks* model = nullptr;
  int panel = std::numeric_limits<int>::max();
  std::string subject = text("{} with", routine.name);
  for (const Argument& argument : arguments) {
    const auto* part = std::get_if<Blocks::Part>(&argument);
    if (part == nullptr) continue;
    model = part->blocks;
    panel = std::min(panel, panel_for(*model));
    subject += text(" {} x {}", model->rows(), model->columns());
  }
  FortranArguments fortran(model->dtype());
  for (const Argument& argument : arguments) std::visit(fortran, argument);
  checkpoint(model->grid(), text("{} {} elements", subject, to_string(model->dtype())));
  current_panel = panel;
  fortran.pass_to(routine.forms[static_cast<int>(model->dtype()) - static_cast<int>(DType::float32)]);
  current_panel = pblas_own_panel;
}

}  // namespace ambidex::distributed

/// PBLAS asks this for the inner dimension of its local products, and means it to be replaced. Its own answer
/// of 32 would keep every product below the size at which a GPU gains.
int pilaenv_(const int* /*context*/, const char* /*type*/) { return ambidex::distributed::current_panel; }
