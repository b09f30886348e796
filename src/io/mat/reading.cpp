// Reading MATLAB's .mat files, versions 4 to 7.3. They are column-major, so the result is a transposed view.
#include <unordered_map>

#include "io/formats.hpp"
#include "io/mat/format.hpp"
#include "io/mat/versions.hpp"

namespace ambidex::io {
namespace {

using VariableLister = std::vector<MatVariable> (*)(const Source&);

/// Null if the source is not a .mat file.
VariableLister lister_for(const Source& source) {
  using namespace std::string_view_literals;
  const std::string header = source.peek(0, mat_header_bytes);
  if (std::ssize(header) == mat_header_bytes) {
    if (header.ends_with("\0\1IM"sv) || header.ends_with("\1\0MI"sv)) return mat_version5_variables;
    if (header.ends_with("\0\2IM"sv) || header.ends_with("\2\0MI"sv)) return mat_hdf5_variables;
  }
  if (header.starts_with("MATLAB 5.0 MAT-file") || header.starts_with("MATLAB 7.3 MAT-file"))
    source.fail("its .mat header is damaged or cut short");
  return is_mat_version4(source) ? mat_version4_variables : nullptr;
}

/// A variable without a name is MATLAB's own bookkeeping. Of several with one name, which appending to a file
/// leaves, the last counts.
std::vector<MatVariable> named_variables(const Source& source) {
  const VariableLister list = lister_for(source);
  if (list == nullptr) source.fail("it is not a .mat file");
  std::vector<MatVariable> variables;
  std::unordered_map<std::string, std::size_t> places;
  for (MatVariable& variable : list(source)) {
    if (variable.name.empty()) continue;
    const auto [place, is_new] = places.emplace(variable.name, variables.size());
    (is_new ? variables.emplace_back() : variables[place->second]) = std::move(variable);
  }
  return variables;
}

std::vector<std::string> names_of(const std::vector<MatVariable>& variables) {
  std::vector<std::string> names;
  for (const MatVariable& variable : variables) names.push_back(variable.name);
  return names;
}

}  // namespace

bool is_mat(const Source& source) { return lister_for(source) != nullptr; }

std::vector<std::string> list_mat(const Source& source) {
  const Use use(Device::cpu);
  return names_of(named_variables(source));
}

Contents read_mat(Source& source, const Member& member) {
  const Use use(Device::cpu);
  const std::vector<MatVariable> variables = named_variables(source);
  Contents contents = variables[choose_member(source, names_of(variables), member)].read();
  if (const auto* array = std::get_if<Array>(&contents)) eval(*array);
  return contents;
}

}  // namespace ambidex::io
