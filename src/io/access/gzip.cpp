#include "io/access/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>
#include <new>

#include "base/text.hpp"

namespace ambidex::io {
namespace {

// Numbers shrink by 2 to 20 times, zeros that `save` wrote by about 200, and a file built to fill the disk by
// 1,000. The allowance is used up in a fraction of a second.
constexpr std::int64_t expansion_allowance = std::int64_t{64} << 20;
constexpr std::int64_t expansion_ratio = 250;

constexpr int gzip_window = MAX_WBITS + 16;
constexpr int gzip_or_zlib_window = MAX_WBITS + 32;
constexpr int default_memory_level = 8;

using StreamGuard = std::unique_ptr<z_stream, int (*)(z_stream*)>;

void set_input(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

void set_output(z_stream& stream, std::string& buffer) {
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = static_cast<uInt>(buffer.size());
}

}  // namespace

void expand(const Source& source, std::int64_t begin, std::int64_t end,
            FunctionRef<void(std::string_view, std::int64_t)> sink) {
  z_stream stream = {};
  if (inflateInit2(&stream, gzip_or_zlib_window) != Z_OK) throw std::bad_alloc();
  const StreamGuard guard(&stream, inflateEnd);
  std::string buffer(1 << 18, '\0');
  std::int64_t offered = 0;
  bool ended = false;
  source.stream(begin, end, [&](std::string_view input) {
    set_input(stream, input);
    offered += std::ssize(input);
    while (stream.avail_in > 0 || (!ended && stream.avail_out == 0)) {
      if (ended && *stream.next_in == 0) {  // Tapes and some archivers pad with zeros.
        ++stream.next_in;
        --stream.avail_in;
        continue;
      }
      if (ended) inflateReset(&stream);
      set_output(stream, buffer);
      const int status = inflate(&stream, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        source.fail(text("its compressed data is damaged: {}", stream.msg ? stream.msg : zError(status)));
      ended = status == Z_STREAM_END;
      sink({buffer.data(), buffer.size() - stream.avail_out}, offered - stream.avail_in);
    }
  });
  if (!ended) source.fail("its compressed data is cut short");
}

std::string expand_start(std::string_view start, std::size_t count) {
  z_stream stream = {};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const StreamGuard guard(&stream, inflateEnd);
  std::string bytes(count, '\0');
  set_input(stream, start);
  set_output(stream, bytes);
  if (inflate(&stream, Z_SYNC_FLUSH) == Z_MEM_ERROR) throw std::bad_alloc();
  bytes.resize(stream.total_out);
  return bytes;
}

void expand_if_gzipped(Source& source) {
  if (source.peek(0, 2) != "\x1f\x8b") return;
  source.progress().begin(source.size(), 0.7);
  source.replace([&](Sink sink) {
    std::int64_t expanded = 0;
    std::int64_t reported = 0;
    expand(source, 0, source.size(), [&](std::string_view bytes, std::int64_t used) {
      expanded += std::ssize(bytes);
      const std::int64_t limit =
          source.options().max_bytes.value_or(expansion_allowance + expansion_ratio * used);
      if (expanded > limit) {
        source.fail(
            text("the first {} of its {} bytes expand past the limit of {}. If you trust the file, raise "
                 "max_bytes (--max-bytes)",
                 used, source.size(), describe_bytes(static_cast<double>(limit))));
      }
      sink(bytes);
      source.progress().advance(used - std::exchange(reported, used));
    });
  });
}

std::string gzip_member(std::string_view bytes) {
  z_stream stream = {};
  // On digits, higher levels take several times as long to save a few percent.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const StreamGuard guard(&stream, deflateEnd);
  std::string member(deflateBound(&stream, bytes.size()), '\0');
  set_input(stream, bytes);
  set_output(stream, member);
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw FileError("save: zlib failed to compress");
  member.resize(stream.total_out);
  return member;
}

}  // namespace ambidex::io
