#include "process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "ambidex/error.hpp"

namespace fs = std::filesystem;

namespace bench {
namespace {

constexpr std::size_t largest_input_bytes = 16 << 20;

[[noreturn]] void refuse_file(const std::string& path, int error) {
  throw ambidex::FileError(path + ": " + std::strerror(error));
}

/// Closes the descriptor, and returns 0 or the error.
int read_to_end(int descriptor, std::string& contents) {
  std::array<char, 1 << 14> block = {};
  ssize_t count = 0;
  while (contents.size() <= largest_input_bytes && (count = read(descriptor, block.data(), block.size())) > 0)
    contents.append(block.data(), count);
  const int error = count < 0 ? errno : count > 0 ? EFBIG : 0;
  close(descriptor);
  return error;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::transform(strings.begin(), strings.end(), pointers.begin(),
                 [](std::string& each) { return each.data(); });
  return pointers;
}

/// Pipes and devices cannot be replaced.
bool is_written_directly(const std::string& path) { return fs::exists(path) && !fs::is_regular_file(path); }

}  // namespace

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

std::optional<std::string> output_of(std::vector<std::string> command, std::vector<std::string> settings) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::none_of(settings.begin(), settings.end(),
                     [&](const std::string& s) { return s.starts_with(name); }))
      settings.emplace_back(*entry);
  }
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const bool started = posix_spawn(&child, command[0].c_str(), &actions, nullptr, pointers_to(command).data(),
                                   pointers_to(settings).data()) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  const bool was_read = read_to_end(ends[0], output) == 0;
  int status = 1;
  if (started) waitpid(child, &status, 0);
  return was_read && status == 0 ? std::optional(output) : std::nullopt;
}

std::string read_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse_file(path, errno);
  std::string contents;
  if (const int error = read_to_end(descriptor, contents); error != 0) refuse_file(path, error);
  return contents;
}

void require_writable(const std::string& path) {
  if (fs::is_directory(path)) refuse_file(path, EISDIR);
  if (fs::exists(path) && access(path.c_str(), W_OK) != 0) refuse_file(path, errno);
  if (!is_written_directly(path) &&
      access(fs::weakly_canonical(fs::absolute(path)).parent_path().c_str(), W_OK) != 0)
    refuse_file(path, errno);
}

}  // namespace bench
