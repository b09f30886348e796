// Where NVIDIA's libraries are looked for.
#include "cuda/runtime/library.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "backend/status.hpp"
#include "io/folder.hpp"
#include "support/checks.hpp"

namespace ambidex::testing {
namespace {

bool is_searched(const std::filesystem::path& folder, const std::filesystem::path& own_folder) {
  return std::ranges::count(cuda::library_folders(own_folder), folder) > 0;
}

TEST(Libraries, AreLookedForWherePipAndCondaPutThemBesideThePackage) {
  const char* own = "/env/lib/python3.12/site-packages/ambidex";
  EXPECT_TRUE(is_searched("/env/lib/python3.12/site-packages/nvidia/cu13/lib", own));
  EXPECT_TRUE(is_searched("/env/lib", own));
}

TEST(Libraries, AreLookedForInTheActiveEnvironment) {
  const Folder folder;
  const std::filesystem::path prefix = std::filesystem::path(folder.write("marker", "")).parent_path();
  std::filesystem::create_directories(prefix / "lib/python3.13");
  for (const char* variable : {"CONDA_PREFIX", "VIRTUAL_ENV"}) {
    setenv(variable, prefix.c_str(), 1);
    EXPECT_TRUE(is_searched(prefix / "lib", "/opt/ambidex/lib"));
    EXPECT_TRUE(is_searched(prefix / "lib/python3.13/site-packages/nvidia/cu13/lib", "/opt/ambidex/lib"));
    setenv(variable, "relative", 1);
    EXPECT_FALSE(is_searched("relative/lib", "/opt/ambidex/lib"));
    unsetenv(variable);
  }
}

void open_missing_library() { const cuda::Library library("libcunothing.so.13"); }

TEST(Libraries, AMissingOneIsUnavailableAndNamed) {
  const backend::Status status = backend::guarded<open_missing_library>();
  EXPECT_EQ(status.code, backend::Status::Code::unavailable);
  EXPECT_TRUE(mentions(status.message, {"libcunothing.so.13", "pip"}));
}

}  // namespace
}  // namespace ambidex::testing
