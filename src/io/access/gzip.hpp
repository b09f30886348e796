// Compression, through zlib.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/access/source.hpp"

namespace ambidex::io {

/// Gives `sink` what the gzip or zlib streams between two offsets expand to, with the number of bytes that
/// they have used so far. Fails when they are cut short or their checksum is wrong.
void expand(const Source& source, std::int64_t begin, std::int64_t end,
            FunctionRef<void(std::string_view bytes, std::int64_t used)> sink);

/// Up to `count` bytes of what the start of a zlib stream expands to, as far as it is sound.
std::string expand_start(std::string_view start, std::size_t count);

/// Replaces a gzipped source by its contents, unless they pass the limit on expansion.
void expand_if_gzipped(Source& source);

/// `bytes` as one gzip member. Members that follow one another form a gzip file.
std::string gzip_member(std::string_view bytes);

}  // namespace ambidex::io
