// What can be said of an array without computing it. The answers are host values.
#include <algorithm>

#include "call.hpp"

namespace ambidex::matlab {
namespace {

/// The product of the extents from dimension `first` on.
std::int64_t extent_from(const Array& x, std::int64_t first) {
  std::int64_t product = 1;
  for (std::int64_t i = first; i < x.ndim(); ++i) product *= extent(x, i);
  return product;
}

void report_size(Call& call) {
  const Array x = call.array(0);
  Shape size;
  for (std::size_t i = 1; i < call.count(); ++i) {
    for (const std::int64_t dimension : call.integers(i)) {
      if (dimension < 1) refuse("dimensions count from 1");
      size.push_back(extent(x, dimension - 1));
    }
  }
  if (call.wanted == 1) return call.give(host_row(call.count() == 1 ? size_of(x) : size));
  if (call.count() == 1) {
    for (int i = 0; i < call.wanted; ++i)
      size.push_back(i + 1 < call.wanted ? extent(x, i) : extent_from(x, i));
  }
  for (const std::int64_t length : size) call.give(host_row({length}));
}

/// With subscripts, the number of elements that they select.
void report_count(Call& call) {
  const Array x = call.array(0);
  Shape counts;
  for (std::size_t i = 1; i < call.count(); ++i) {
    const auto dimension = static_cast<std::int64_t>(i) - 1;
    const std::int64_t whole_length = i + 1 < call.count() ? extent(x, dimension) : extent_from(x, dimension);
    counts.push_back(call.is_text(i) ? whole_length : call.array(i).size());
  }
  call.give(host_row({counts.empty() ? x.size() : zeros(counts).size()}));
}

void report_same_size(Call& call) {
  const auto size_at = [&](std::size_t i) {
    return call.handle(i) ? size_of(call.array(i)) : host_size(call.inputs[i]);
  };
  bool same = true;
  for (std::size_t i = 1; i < call.count(); ++i) same = same && size_at(i) == size_at(0);
  call.give(mxCreateLogicalScalar(same));
}

void report_end(Call& call) {
  const Array x = call.array(0);
  const int dimension = call.dimension(1, x);
  call.give(host_row({call.integer(1) < call.integer(2) ? extent(x, dimension) : extent_from(x, dimension)}));
}

}  // namespace

void add_queries(Operations& all) {
  Operations table;
  using In = const Array&;
  const auto add_count = [&](const char* name, std::int64_t (*count)(In)) {
    table[name] = {1, 1, [count](Call& call) { call.give(host_row({count(call.array(0))})); }};
  };
  add_count("ndims", [](In x) -> std::int64_t { return x.ndim(); });
  add_count("rows", [](In x) { return extent(x, 0); });
  add_count("columns", [](In x) { return extent(x, 1); });
  add_count("length", [](In x) { return x.size() == 0 ? 0 : std::ranges::max(x.shape()); });

  const auto add_test = [&](const char* name, bool (*test)(In), bool in_arrayfun = false) {
    table[name] = {1, 1, [test](Call& call) { call.give(mxCreateLogicalScalar(test(call.array(0)))); },
                   in_arrayfun};
  };
  add_test("isempty", [](In x) { return x.size() == 0; });
  add_test("isscalar", [](In x) { return x.size() == 1; });
  add_test("isvector", is_vector);
  add_test("isrow", [](In x) { return x.ndim() == 2 && extent(x, 0) == 1; });
  add_test("iscolumn", [](In x) { return x.ndim() == 2 && extent(x, 1) == 1; });
  add_test("ismatrix", [](In x) { return x.ndim() == 2; });
  add_test("issquare", [](In x) { return x.ndim() == 2 && extent(x, 0) == extent(x, 1); });
  add_test("isreal", [](In x) { return !is_complex(x.dtype()); });
  add_test("iscomplex", [](In x) { return is_complex(x.dtype()); });
  for (const char* name : {"islogical", "isbool"})
    add_test(
        name, [](In x) { return x.dtype() == DType::boolean; }, true);
  add_test(
      "isnumeric", [](In x) { return x.dtype() != DType::boolean; }, true);
  add_test(
      "isinteger", [](In x) { return is_integer(x.dtype()); }, true);
  add_test(
      "isfloat", [](In x) { return is_floating(x.dtype()); }, true);

  const auto name_class = [](Call& call) {
    call.give(mxCreateString(class_name(call.array(0).dtype()).c_str()));
  };
  table["underlyingType"] = table["classUnderlying"] = {1, 1, name_class, true};
  table["numel"] = {1, many, report_count};
  table["size"] = {1, many, report_size};
  table["size_equal"] = {1, many, report_same_size};
  table["end"] = {3, 3, report_end};
  // None of these reads an element.
  for (auto& [name, operation] : table) operation.run_sparse = operation.run;
  all.merge(table);
}

}  // namespace ambidex::matlab
