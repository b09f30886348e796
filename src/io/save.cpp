// `save`: choosing the format, and guarding the other arrays of a file.
#include <sys/stat.h>

#include <new>

#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/access/path.hpp"
#include "io/formats.hpp"

namespace ambidex {
namespace io {
namespace {

Extension choose_format(const std::string& file, const SaveOptions& options) {
  if (file == "-" && !options.format) return {Format::spaces};
  const Extension extension = extension_of(options.format ? "." + *options.format : file);
  if (!extension.format) {
    throw FileError(text("save: {}: {} names no format. Use one of {}", printable(file),
                         options.format ? quote(*options.format) : "its extension", known_extensions()));
  }
  return extension;
}

/// "file.mat:x" reads as though it set one array, so it must not discard the others.
void refuse_to_discard(const Destination& destination, const std::string& file, const std::string& name) {
  struct stat status = {};
  if (file == "-" || stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const LoadOptions options;
  const Source old(file, options);
  std::vector<std::string> others;
  if (is_npz(old) || is_mat(old)) others = is_npz(old) ? list_npz(old) : list_mat(old);
  std::erase(others, name);
  if (!others.empty()) {
    destination.fail(text("saving {} would discard {}. Choose another file, or remove this one first",
                          quote(name), quote_all(others)));
  }
}

void write_any(const Address& address, const Array& array, const SaveOptions& options) {
  const auto [format, gzip] = choose_format(address.file, options);
  Destination destination(address.file, options, gzip);
  const bool is_archive = format == Format::npz || format == Format::mat;
  if (gzip && (is_archive || format == Format::npy))
    destination.fail("only text formats are written with gzip");
  if (address.member && !is_archive) destination.fail("only .mat and .npz files name their arrays");
  if (address.member) refuse_to_discard(destination, address.file, *address.member);
  switch (*format) {
    case Format::npy: write_npy(destination, array); break;
    case Format::npz: write_npz(destination, array, address.member.value_or("arr_0")); break;
    case Format::mat: write_mat(destination, array, address.member.value_or("A")); break;
    case Format::matrix_market: write_matrix_market(destination, array); break;
    case Format::commas: write_table(destination, array, ','); break;
    case Format::tabs: write_table(destination, array, '\t'); break;
    case Format::spaces: write_table(destination, array, ' '); break;
  }
  destination.commit();
}

Extension sparse_format(const std::string& file, const SaveOptions& options) {
  if (file == "-" && !options.format) return {Format::matrix_market};
  const Extension extension = extension_of(options.format ? "." + *options.format : file);
  const bool is_archive = extension.format == Format::npz || extension.format == Format::mat;
  return extension.format == Format::matrix_market || (is_archive && !extension.gzip) ? extension
                                                                                      : Extension();
}

void write_sparse(const Address& address, const sparse::CsrArray& a, const SaveOptions& options) {
  const auto [format, gzip] = sparse_format(address.file, options);
  if (!format) {
    throw FileError(
        text("save: {}: a sparse matrix is written as .mtx, .mtx.gz, .npz or .mat. Make it dense for any "
             "other format",
             printable(address.file)));
  }
  Destination destination(address.file, options, gzip);
  if (address.member && format != Format::mat) destination.fail("only a .mat file names a sparse matrix");
  if (address.member) refuse_to_discard(destination, address.file, *address.member);
  const Use use(Device::cpu);
  if (format == Format::matrix_market) write_matrix_market(destination, a);
  if (format == Format::npz) write_npz(destination, a);
  if (format == Format::mat) write_mat(destination, a, address.member.value_or("A"));
  destination.commit();
}

}  // namespace
}  // namespace io

void sparse::save(const std::string& path, const CsrArray& a, const SaveOptions& options) {
  try {
    io::write_sparse(io::split_address("save", path), a, options);
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(text("save: {}: no host memory is left to write it", io::printable(path)));
  }
}

bool sparse::can_save(const std::string& path, const SaveOptions& options) {
  return io::sparse_format(io::split_address("save", path).file, options).format.has_value();
}

void save(const std::string& path, const Array& array, const SaveOptions& options) {
  try {
    io::write_any(io::split_address("save", path), array, options);
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(text("save: {}: no host memory is left to write it", io::printable(path)));
  }
}

void save_bytes(const std::string& path, std::string_view bytes) {
  if (path.find('\0') != std::string::npos) throw ValueError("save: the path holds a null byte");
  const SaveOptions plain;
  io::Destination destination(path, plain, false);
  destination.write(bytes);
  destination.commit();
}

}  // namespace ambidex
