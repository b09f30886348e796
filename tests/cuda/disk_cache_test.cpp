#include "cuda/fused/disk_cache.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <thread>
#include <vector>

namespace ambidex::testing {
namespace {

namespace fs = std::filesystem;
using cuda::DiskCache;

class KernelCache : public ::testing::Test {
 protected:
  ~KernelCache() override { fs::remove_all(folder_); }

  std::vector<fs::path> entries() const {
    return {fs::directory_iterator(folder_ / "kernels"), fs::directory_iterator()};
  }

  fs::path folder_ = fs::temp_directory_path() / ("ambidex-cache-test-" + std::to_string(getpid()));
  std::string code_{
      "\x7f"
      "ELF\n\0 and more",
      15};
};

TEST_F(KernelCache, GivesBackWhatWasWrittenUnderThatKey) {
  DiskCache(folder_).write("a", code_);
  EXPECT_EQ(DiskCache(folder_).read("a"), code_);
  EXPECT_EQ(DiskCache(folder_).read("b"), std::nullopt);
}

TEST_F(KernelCache, AnyDamageIsAMiss) {
  const DiskCache cache(folder_);
  cache.write("a", code_);
  const fs::path entry = entries().at(0);
  for (std::uintmax_t place = 0, size = fs::file_size(entry); place < size; ++place) {
    std::fstream(entry, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(place)).put('#');
    EXPECT_EQ(cache.read("a"), std::nullopt) << place;
    cache.write("a", code_);
    fs::resize_file(entry, place);
    EXPECT_EQ(cache.read("a"), std::nullopt) << place;
    cache.write("a", code_);
  }
  EXPECT_EQ(cache.read("a"), code_);
}

TEST_F(KernelCache, AnUnusableFolderIsNoError) {
  fs::create_directories(folder_);
  std::ofstream(folder_ / "file") << "in the way";
  for (const std::string& directory : {std::string(), (folder_ / "file").string()}) {
    DiskCache(directory).write("a", code_);
    EXPECT_EQ(DiskCache(directory).read("a"), std::nullopt);
  }
}

TEST_F(KernelCache, ConcurrentWritersLeaveWholeEntries) {
  const std::string large(100'000, 'x');
  std::vector<std::jthread> users;
  while (users.size() < 4) {
    users.emplace_back([&] {
      for (int round = 0; round < 30; ++round) {
        DiskCache(folder_).write("a", large);
        EXPECT_EQ(DiskCache(folder_).read("a"), large);
      }
    });
  }
}

TEST_F(KernelCache, StaysNearItsCapacity) {
  const DiskCache cache(folder_, 1000);
  for (int i = 0; i < 500; ++i) cache.write(std::to_string(i), code_);
  EXPECT_LT(entries().size(), 150);
}

}  // namespace
}  // namespace ambidex::testing
