// The one entry point from R: .Call(C_call, operation, arguments).
#include <new>

#include "ambidex/collection.hpp"
#include "ambidex/creation.hpp"
#include "ambidex/device.hpp"
#include "ambidex/profiling.hpp"
#include "handles.hpp"

// Set by R's handler of SIGINT. Reading it runs no R code, which must not run inside the library.
extern "C" int R_interrupts_pending;  // NOLINT(readability-identifier-naming)

/// R loads this on the one thread that calls its BLAS, so the library may choose a better kernel for it.
extern "C" const bool ambidex_blas_is_idle = true;

namespace ambidex::r {
namespace {

std::optional<Device> pinned_device;

Results choose_device(const Call& call) {
  const std::string previous(to_string(current_device()));
  if (call.holds<std::string>(0)) {
    const Device device = parse_device(call.text(0));
    const Use must_be_usable(device);
    pinned_device = device;
  }
  return {previous};
}

Results describe_machine(const Call& /*call*/) {
  const Info machine = info();
  return {machine.cpu, asarray(machine.threads), machine.blas + ", " + machine.blas_kernel,
          machine.gpu ? machine.gpu->name : "", machine.no_gpu_reason};
}

Operations all_operations() {
  Operations table;
  add_elementwise(table);
  add_arranging(table);
  add_statistics(table);
  add_algebra(table);
  table["device"] = choose_device;
  table["info"] = describe_machine;
  table["memory"] = [](const Call&) { return Results{asarray(static_cast<double>(memory_in_use()))}; };
  table["explain"] = [](const Call& call) { return Results{to_string(explain(call.array(0)))}; };
  table["handle"] = [](const Call& call) { return Results{call.stored(0).snapshot}; };
  table["evaluate"] = [](const Call& call) {
    eval(call.arrays(0));
    return Results();
  };
  return table;
}

Argument to_argument(SEXP value) {
  const auto length = static_cast<std::size_t>(Rf_xlength(value));
  if (Rf_isNull(value)) return {};
  if (TYPEOF(value) == S4SXP) return stored_in(value);
  if (TYPEOF(value) == REALSXP) return Numbers(cpp11::safe[REAL_RO](value), length);
  if (TYPEOF(value) == STRSXP && length == 1) return std::string(CHAR(STRING_ELT(value, 0)));
  if (TYPEOF(value) == CPLXSXP && length == 1) return std::complex(COMPLEX(value)->r, COMPLEX(value)->i);
  throw ValueError(std::string("cannot use an argument of type ") + Rf_type2char(TYPEOF(value)) +
                   " and length " + std::to_string(length));
}

SEXP to_object(const Result& result) {
  if (const auto* text = std::get_if<std::string>(&result)) return cpp11::safe[Rf_mkString](text->c_str());
  const Array* array = std::get_if<Array>(&result);
  if (array == nullptr) return make_handle(std::get<std::shared_ptr<Snapshot>>(result));
  return array->ndim() == 0 ? to_host(*array) : make_handle(std::make_shared<Snapshot>(*array));
}

SEXP to_list(const Results& results) {
  cpp11::sexp list = cpp11::safe[Rf_allocVector](VECSXP, std::ssize(results));
  for (R_xlen_t i = 0; i < std::ssize(results); ++i) SET_VECTOR_ELT(list, i, to_object(results[i]));
  return list;
}

std::vector<Array> operands_of(const Call& call) {
  std::vector<Array> operands;
  for (const Argument& argument : call.arguments) {
    if (const auto* stored = std::get_if<Stored>(&argument)) operands.push_back(stored->snapshot->held());
  }
  return operands;
}

SEXP run(const std::string& name, SEXP arguments) {
  static const Operations operations = all_operations();
  std::optional<Use> pin;
  if (pinned_device) pin.emplace(*pinned_device);
  Call call;
  for (R_xlen_t i = 0; i < Rf_xlength(arguments); ++i)
    call.arguments.push_back(to_argument(VECTOR_ELT(arguments, i)));
  if (name == "gather") {
    Snapshot& snapshot = *call.stored(0).snapshot;
    return to_host(snapshot.sparse() ? snapshot.array({-1}) : call.array(0));
  }
  collect_before_storing(operands_of(call), collect);
  const Results results = operations.at(name)(call);
  return results.size() == 1 ? to_object(results[0]) : to_list(results);
}

const char* kind_of(const std::exception& error) {
  if (dynamic_cast<const Interrupted*>(&error)) return "interrupt";
  if (dynamic_cast<const ShapeError*>(&error)) return "shape";
  if (dynamic_cast<const DTypeError*>(&error)) return "type";
  if (dynamic_cast<const IndexError*>(&error)) return "index";
  if (dynamic_cast<const NumericalError*>(&error)) return "numerical";
  if (dynamic_cast<const DeviceError*>(&error)) return "device";
  if (dynamic_cast<const OutOfMemory*>(&error) || dynamic_cast<const std::bad_alloc*>(&error))
    return "memory";
  return "value";
}

/// The kind and the message of each condition of this call, in turn. R signals them once the call has
/// returned, so that no handler jumps over C++ frames.
Results conditions;

/// Gives the result, or else a pairlist of the result and the conditions.
SEXP serve(SEXP name, SEXP arguments) {
  BEGIN_CPP11
  if (!Rf_isString(name) || Rf_xlength(name) != 1 || TYPEOF(arguments) != VECSXP)
    throw ValueError("this entry point is internal. See help(gpuArray)");
  collect_if_due();
  SEXP value = R_NilValue;
  try {
    value = run(CHAR(STRING_ELT(name, 0)), arguments);
  } catch (const cpp11::unwind_exception&) {
    throw;
  } catch (const std::exception& error) {
    conditions.insert(conditions.end(), {std::string(kind_of(error)), std::string(error.what())});
  }
  if (conditions.empty()) return value;
  const cpp11::sexp result = value;
  const cpp11::sexp signals = to_list(std::exchange(conditions, {}));
  cpp11::check_user_interrupt();
  return cpp11::safe[Rf_list2](result, signals);
  END_CPP11
}

}  // namespace
}  // namespace ambidex::r

extern "C" void R_init_ambidex(DllInfo* library) {  // NOLINT(readability-identifier-naming)
  using namespace ambidex;
  static const R_CallMethodDef entries[] = {{"call", reinterpret_cast<DL_FUNC>(r::serve), 2}, {}};
  R_registerRoutines(library, nullptr, entries, nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
  r::register_handle_classes(library);
  set_interrupt_check([] { return R_interrupts_pending != 0; });
  set_warning_handler([](const Warning& warning) {
    r::conditions.insert(r::conditions.end(), {std::string("warning"), warning.message});
  });
}
