// Running the `ambidex` program that lies beside the test's own executable.
#pragma once

#include <sys/wait.h>

#include "io/folder.hpp"

namespace ambidex::testing {

struct Outcome {
  int code;
  std::string out;
  std::string err;
};

/// Runs a shell command line in `folder`, with the program on the path.
inline Outcome run_in(const Folder& folder, const std::string& command) {
  const Folder streams;
  const std::string programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  setenv("AMBIDEX_TEST_PROGRAMS", programs.c_str(), 1);
  setenv("AMBIDEX_TEST_FOLDER", (folder / "").c_str(), 1);
  setenv("AMBIDEX_TEST_STREAMS", (streams / "").c_str(), 1);
  const std::string script =
      R"(unset AMBIDEX_DEVICE; PATH="$AMBIDEX_TEST_PROGRAMS:$PATH"; cd "$AMBIDEX_TEST_FOLDER" && ()" +
      command + R"() </dev/null >"$AMBIDEX_TEST_STREAMS/out" 2>"$AMBIDEX_TEST_STREAMS/err")";
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, streams.read("out"), streams.read("err")};
}

}  // namespace ambidex::testing
