#include "io/foreign.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/text/characters.hpp"

namespace ambidex::io {
namespace {

/// Whether the directory at the end of a zip archive lists a path that starts with `name`.
bool lists_zip_entry(const Source& source, std::string_view name) {
  constexpr std::int64_t tail_bytes = 1 << 16;
  constexpr std::size_t name_offset = 46;
  const std::string tail = source.peek(std::max<std::int64_t>(source.size() - tail_bytes, 0), tail_bytes);
  for (std::size_t at = tail.find(name, name_offset); at != std::string::npos; at = tail.find(name, at + 1)) {
    if (tail.compare(at - name_offset, 4, "PK\1\2") == 0) return true;
  }
  return false;
}

}  // namespace

void refuse_foreign_format(const Source& source) {
  const std::string head = source.peek(0, 4096);
  const auto refuse = [&](std::string_view format, std::string_view remedy) {
    source.fail(text("it is {}, which Ambidex does not read. {}", format, remedy));
  };
  const bool is_hdf5 = head.starts_with("\x89HDF\r\n\x1a\n");
  const std::string name = lower_case(source.name());
  // Version 4 of netCDF is HDF5 inside.
  if (head.starts_with("CDF\1") || head.starts_with("CDF\2") || head.starts_with("CDF\5") ||
      (is_hdf5 && (name.ends_with(".nc") || name.ends_with(".nc4") ||
                   head.find("_NCProperties") != std::string::npos))) {
    refuse("a netCDF file",
           "Convert a variable in Python: numpy.save('x.npy', xarray.open_dataset(FILE)[NAME])");
  }
  if (is_hdf5)
    refuse("an HDF5 file", "Convert a dataset in Python: numpy.save('x.npy', h5py.File(FILE)[NAME])");
  if (head.starts_with("PAR1") && source.peek(source.size() - 4, 4) == "PAR1")
    refuse("a Parquet file", "Convert it in Python: pandas.read_parquet(FILE).to_csv('x.csv', index=False)");
  if (head.starts_with(std::string_view("ARROW1\0", 7)))
    refuse("an Arrow or Feather file",
           "Convert it in Python: pandas.read_feather(FILE).to_csv('x.csv', index=False)");

  constexpr std::string_view from_spreadsheet =
      "Save the sheet as CSV, or convert it in Python: pandas.read_excel(FILE).to_csv('x.csv', index=False)";
  if (head.starts_with("\xd0\xcf\x11\xe0"))
    refuse("an Excel workbook (xls) or another Office file", from_spreadsheet);
  if (!head.starts_with("PK\3\4")) return;
  if (lists_zip_entry(source, "xl/workbook.")) refuse("an Excel workbook (xlsx)", from_spreadsheet);
  if (head.find("mimetypeapplication/vnd.oasis.opendocument.spreadsheet") == 30)
    refuse("an OpenDocument spreadsheet (ods)", from_spreadsheet);
}

}  // namespace ambidex::io
