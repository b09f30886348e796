// The readers and writers, one file each. A reader may return another type than the options ask for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/access/destination.hpp"
#include "io/access/source.hpp"

namespace ambidex::io {

using Member = std::optional<std::string>;

bool is_npy(const Source& source);
Array read_npy(Source& source);
void write_npy(Destination& destination, const Array& array);

bool is_npz(const Source& source);
std::vector<std::string> list_npz(const Source& source);
Contents read_npz(Source& source, const Member& member);
void write_npz(Destination& destination, const Array& array, const std::string& name);
void write_npz(Destination& destination, const sparse::CsrArray& a);

bool is_mat(const Source& source);
std::vector<std::string> list_mat(const Source& source);
Contents read_mat(Source& source, const Member& member);
void write_mat(Destination& destination, const Array& array, const std::string& name);
void write_mat(Destination& destination, const sparse::CsrArray& a, const std::string& name);

bool is_matrix_market(const Source& source);
Contents read_matrix_market(Source& source);
void write_matrix_market(Destination& destination, const Array& array);
void write_matrix_market(Destination& destination, const sparse::CsrArray& a);

Array read_table(Source& source);
void write_table(Destination& destination, const Array& array, char delimiter);

/// Where `converted` fails to hold the value of `array`, which is not boolean.
Array losses(const Array& array, const Array& converted);

/// The place of `member` among the names in a file, which needs no `member` if it holds one array.
std::size_t choose_member(Source& source, const std::vector<std::string>& names, const Member& member);

}  // namespace ambidex::io
