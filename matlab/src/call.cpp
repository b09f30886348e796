#include "call.hpp"

#include <cmath>

namespace ambidex::matlab {
namespace {

/// A handle travels as a struct with this one field, so that no number is mistaken for one.
const char* handle_field = "ambidex_handle";

std::string input_name(std::size_t i) { return "argument " + std::to_string(i + 1); }

}  // namespace

void refuse(const std::string& message) { throw Problem("gpuArray:badArgument", message); }

void unsupported(const std::string& what) {
  throw Problem("gpuArray:unsupported", what + " is not supported for a gpuArray. Call gather first");
}

void refuse_sizes(const Array& a, const Array& b) {
  throw Problem("gpuArray:size", "the sizes " + size_text(a) + " and " + size_text(b) + " do not agree");
}

void refuse_in_arrayfun() {
  throw Problem(
      "gpuArray:arrayfun",
      "arrayfun's function must be element-wise arithmetic on its arguments and on scalars, with no "
      "if, while, &&, || or indexing. Select with masks, as in (x > 0) .* x, or call gather first");
}

Session& session() {
  static Session only;
  return only;
}

bool Call::has(std::size_t i) const { return i < count() && !mxIsEmpty(inputs[i]); }

std::optional<Handle> Call::handle(std::size_t i) const {
  if (!mxIsStruct(inputs[i]) || mxGetNumberOfElements(inputs[i]) != 1) return std::nullopt;
  const mxArray* field = mxGetField(inputs[i], 0, handle_field);
  if (field == nullptr || !mxIsUint64(field) || mxGetNumberOfElements(field) != 1) return std::nullopt;
  return *static_cast<const Handle*>(mxGetData(field));
}

Value Call::value(std::size_t i) const {
  if (i >= count()) refuse(input_name(i) + " is missing");
  const std::optional<Handle> found = handle(i);
  Value result = found ? look_up(*found) : from_host(inputs[i]);
  if (session().tracing && !result.traced && result.array.size() != 1) refuse_in_arrayfun();
  return result;
}

std::string Call::text(std::size_t i) const {
  if (!is_text(i)) refuse(input_name(i) + " must be text");
  return host_text(inputs[i]);
}

double Call::number(std::size_t i) const {
  const Value given = value(i);
  if (given.array.size() != 1 || is_complex(given.array.dtype()))
    refuse(input_name(i) + " must be one real number");
  return given.number ? *given.number : given.array.item<double>();
}

std::vector<std::int64_t> Call::integers(std::size_t i) const {
  std::vector<std::int64_t> result;
  for (const double x : array(i).to_vector<double>()) {
    if (x != std::trunc(x) || std::abs(x) > 0x1p53)
      refuse(input_name(i) + " must be whole and at most flintmax, not " + std::to_string(x));
    result.push_back(static_cast<std::int64_t>(x));
  }
  return result;
}

std::int64_t Call::integer(std::size_t i) const {
  const std::vector<std::int64_t> all = integers(i);
  if (all.size() != 1) refuse(input_name(i) + " must be one whole number");
  return all[0];
}

int Call::dimension(std::size_t i, const Array& x) const {
  if (!has(i)) return default_dimension(x);
  const std::int64_t given = integer(i);
  if (given < 1) refuse("dimensions count from 1, so there is none numbered " + std::to_string(given));
  return static_cast<int>(std::min<std::int64_t>(given - 1, x.ndim()));
}

Shape Call::size_from(std::size_t first) const {
  Shape size;
  if (count() == first + 1) {
    size = integers(first);
  } else {
    for (std::size_t i = first; i < count(); ++i) size.push_back(integer(i));
  }
  if (size.empty()) size.push_back(count() == first ? 1 : 0);
  if (size.size() == 1) size.push_back(size[0]);
  for (std::int64_t& length : size) length = std::max<std::int64_t>(length, 0);
  return size;
}

bool Call::take(const std::string& word) {
  return std::erase_if(inputs, [&](const mxArray* x) { return mxIsChar(x) && host_text(x) == word; }) > 0;
}

void Call::finish_options(std::size_t most) const {
  for (std::size_t i = 0; i < count(); ++i) {
    if (is_text(i)) unsupported("the option '" + text(i) + "'");
  }
  if (count() > most) unsupported(input_name(most));
}

mxArray* to_host(Handle handle) {
  mxArray* number = mxCreateNumericMatrix(1, 1, mxUINT64_CLASS, mxREAL);
  *static_cast<Handle*>(mxGetData(number)) = handle;
  mxArray* result = mxCreateStructMatrix(1, 1, 1, &handle_field);
  mxSetFieldByNumber(result, 0, 0, number);
  return result;
}

const Operation& operation_named(const std::string& name) {
  static const Operations* const table = [] {
    auto* all = new Operations;
    for (const auto add_family :
         {add_arithmetic, add_creation, add_decompositions, add_functions, add_indexing, add_products,
          add_queries, add_rearranging, add_reductions, add_searching, add_session, add_transforms}) {
      add_family(*all);
    }
    return all;
  }();
  const auto found = table->find(name);
  if (found == table->end()) unsupported("this function");
  return found->second;
}

void dispatch(Call& call) {
  const Operation& operation = operation_named(call.name);
  if (session().tracing && !operation.in_arrayfun) refuse_in_arrayfun();
  if (call.count() < operation.least_inputs)
    refuse("needs at least " + std::to_string(operation.least_inputs) + " arguments");
  if (call.count() > operation.most_inputs) unsupported(input_name(operation.most_inputs));
  operation.run(call);
}

}  // namespace ambidex::matlab
