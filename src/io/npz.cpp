// NumPy's .npz format: a zip archive of .npy files. libzip reads it. Writing stored members needs only
// three kinds of record, and doing so here lets the archive go through Destination, to a pipe as well.
#include "io/npz.hpp"

#include <fcntl.h>
#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/binary.hpp"
#include "io/formats.hpp"
#include "io/npy.hpp"

namespace ambidex::io {
namespace {

constexpr std::string_view member_ending = ".npy";
// The format's own bound: one match of 258 bytes for every two bits.
constexpr double deflate_ratio = 1032;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(const Source& source) {
  Descriptor copy(fcntl(source.descriptor(), F_DUPFD_CLOEXEC, 0));
  int code = 0;
  Archive archive(zip_fdopen(copy.number(), 0, &code), zip_discard);
  if (archive == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    source.fail(text("the archive is damaged or cut short: {}", reason));
  }
  copy.release();
  return archive;
}

struct Directory {
  std::vector<std::string> names;
  std::vector<zip_uint64_t> indices;
};

Directory list_arrays(const Archive& archive) {
  Directory directory;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* entry = zip_get_name(archive.get(), i, 0);
    const std::string_view name = entry != nullptr ? entry : "";
    if (!name.ends_with(member_ending)) continue;
    directory.names.emplace_back(name.substr(0, name.size() - member_ending.size()));
    directory.indices.push_back(i);
  }
  return directory;
}

/// What a member's two records share. Sizes are always in the zip64 field, as NumPy writes them.
std::string member_fields(std::uint32_t checksum, const std::string& name, std::uint16_t extra_bytes) {
  constexpr std::uint16_t zip64_version = 45;
  constexpr std::uint16_t utf8_name = 1 << 11;
  constexpr std::uint16_t stored = 0;
  constexpr std::uint32_t start_of_1980 = 0x21 << 16;
  constexpr std::uint32_t see_zip64 = 0xffffffff;
  std::string fields;
  append(fields, zip64_version, utf8_name, stored, start_of_1980, checksum, see_zip64, see_zip64,
         static_cast<std::uint16_t>(name.size()), extra_bytes);
  return fields;
}

/// The closing records of an archive of a few members.
std::string end_records(std::uint64_t members, std::uint64_t directory_offset,
                        std::uint64_t directory_bytes) {
  constexpr std::uint32_t disk = 0;
  std::string records = "PK\6\6";
  append(records, std::uint64_t{44}, std::uint16_t{45}, std::uint16_t{45}, disk, disk, members, members,
         directory_bytes, directory_offset);
  append(records += "PK\6\7", disk, directory_offset + directory_bytes, std::uint32_t{1});
  append(records += "PK\5\6", disk, static_cast<std::uint16_t>(members), static_cast<std::uint16_t>(members),
         static_cast<std::uint32_t>(directory_bytes),
         static_cast<std::uint32_t>(std::min<std::uint64_t>(directory_offset, 0xffffffff)), std::uint16_t{0});
  return records;
}

/// Gives `parse` the bytes of a member, and verifies their checksum.
void unpack(const Source& source, const Archive& archive, zip_uint64_t index,
            FunctionRef<void(const NpyBytes&)> parse) {
  zip_stat_t entry;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive.get(), index, 0),
                                                                zip_fclose);
  if (file == nullptr || zip_stat_index(archive.get(), index, 0, &entry) != 0)
    source.fail(text("cannot unpack it: {}", zip_strerror(archive.get())));
  const double most =
      static_cast<double>(source.size()) * (entry.comp_method == ZIP_CM_STORE ? 1 : deflate_ratio);
  if (static_cast<double>(entry.size) > most) {
    source.fail(text("it claims to unpack to {}, which an archive of {} bytes cannot hold",
                     describe_bytes(static_cast<double>(entry.size)), source.size()));
  }

  const auto size = static_cast<std::int64_t>(entry.size);
  std::int64_t position = 0;
  const auto take = [&](std::span<char> bytes) {
    const zip_int64_t count = zip_fread(file.get(), bytes.data(), bytes.size());
    if (count < 0) source.fail(text("it is damaged: {}", zip_file_strerror(file.get())));
    position += count;
    return count;
  };
  const auto read = [&](std::int64_t, std::span<char> bytes) {
    if (take(bytes) != std::ssize(bytes))
      source.fail(text("it ends after {} of its {} bytes", position, size));
  };
  parse({size, read, true});
  if (size - position > piece_bytes)
    source.fail(text("it unpacks to {} bytes, of which the array is only {}", size, position));
  // The checksum is compared only when the end is reached.
  for (char rest[4096]; take(rest) > 0;) {
    if (position > size) source.fail(text("it unpacks to more than the {} bytes that it declares", size));
  }
}

}  // namespace

bool is_npz(const Source& source) {
  const std::string start = source.peek(0, 4);
  return start == "PK\3\4" || start == "PK\5\6";
}

std::vector<std::string> list_npz(const Source& source) { return list_arrays(open_archive(source)).names; }

Contents read_npz(Source& source, const Member& member) {
  const Archive archive = open_archive(source);
  const Directory directory = list_arrays(archive);
  if (directory.names.empty())
    source.fail("it is a zip archive with no .npy file in it. Save a spreadsheet as CSV");
  const auto read_member = [&](std::size_t place) {
    Array array;
    unpack(source, archive, directory.indices[place],
           [&](const NpyBytes& bytes) { array = read_npy(source, bytes); });
    return array;
  };
  if (!member && is_scipy_sparse(directory.names)) {
    const auto place_of = [&](const std::string& name) {
      const auto found = std::ranges::find(directory.names, name);
      if (found == directory.names.end())
        source.fail(text("it is damaged: its sparse matrix lacks {}", quote(name)));
      return found - directory.names.begin();
    };
    std::string format;
    unpack(source, archive, directory.indices[place_of("format")], [&](const NpyBytes& bytes) {
      constexpr std::int64_t longest = 4096;
      format.resize(std::min(bytes.size, longest));
      bytes.read(0, format);
    });
    return read_scipy_sparse(source, format, directory.names,
                             [&](const std::string& name) { return read_member(place_of(name)); });
  }
  return read_member(choose_member(source, directory.names, member));
}

void write_archive(Destination& destination, const std::vector<NpzMember>& members) {
  constexpr std::uint32_t see_zip64 = 0xffffffff;
  std::string directory;
  std::uint64_t offset = 0;
  for (const NpzMember& member : members) {
    const std::string file_name = member.name + std::string(member_ending);
    const PackedElements elements(member.elements);
    const std::uint64_t size = member.header.size() + elements.bytes().size();
    std::uint32_t checksum = 0;
    for (const std::string_view part : {std::string_view(member.header), elements.bytes()}) {
      if (!part.empty())
        checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(part.data()), part.size());
    }
    // The zip64 field holds the sizes, and in the directory also an offset that is not zero.
    const auto record = [&](const std::string& before_name, bool has_offset) {
      std::string extra;
      append(extra, std::uint16_t{1}, static_cast<std::uint16_t>((has_offset ? 3 : 2) * sizeof size), size,
             size);
      if (has_offset) append(extra, offset);
      return member_fields(checksum, file_name, static_cast<std::uint16_t>(extra.size())) + before_name +
             file_name + extra;
    };
    const std::string local = "PK\3\4" + record("", false);
    std::string place(10, '\0');  // No comment, the first disk, and no attributes.
    append(place, offset > 0 ? see_zip64 : 0);
    directory += "PK\1\2" + local.substr(4, 2) + record(place, offset > 0);
    destination.write(local + member.header);
    destination.write_block(elements.bytes());
    offset += local.size() + size;
  }
  destination.write(directory + end_records(members.size(), offset, directory.size()));
}

void write_npz(Destination& destination, const Array& array, const std::string& name) {
  constexpr std::size_t longest_name = 1000;
  if (name.empty() || name.size() > longest_name || printable(name) != name)
    destination.fail(text("{} cannot name an array", quote(name)));
  write_archive(destination, {{name, npy_header(array), array}});
}

}  // namespace ambidex::io
