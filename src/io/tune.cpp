// `tune`: measure, and save the profile.
#include <filesystem>

#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/runtime.hpp"
#include "io/access/destination.hpp"
#include "ops/tuning/measure.hpp"

namespace ambidex {

std::string tune(const TuneOptions& options) {
  std::string path = settings().profile_path;
  if (path.empty() || path == "-")
    throw FileError("tune: there is nowhere to save the profile. Set AMBIDEX_PROFILE to a file, or set HOME");
  std::error_code ignored;  // Opening the file gives the reason, and does so before the measuring.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  const SaveOptions plain;
  io::Destination file(path, plain, false);
  file.write(engine::to_json(ops::measure_machine(options)));
  file.commit();
  trim_memory();
  const engine::Lock lock;
  engine::runtime().machine = {};
  return path;
}

}  // namespace ambidex
