// What .npz archives share with SciPy's sparse matrices, which are several arrays in one of them.
#pragma once

#include <string>
#include <vector>

#include "io/access/destination.hpp"
#include "io/access/source.hpp"

namespace ambidex::io {

struct NpzMember {
  std::string name;
  std::string header;  ///< All of the .npy file that comes before the elements.
  Array elements;
};

void write_archive(Destination& destination, const std::vector<NpzMember>& members);

/// Whether an archive with these arrays is one of `scipy.sparse.save_npz`.
bool is_scipy_sparse(const std::vector<std::string>& names);

/// `format_file` is the whole of format.npy, and `read` gives any other array.
Contents read_scipy_sparse(const Source& source, std::string_view format_file,
                           const std::vector<std::string>& names,
                           FunctionRef<Array(const std::string&)> read);

}  // namespace ambidex::io
