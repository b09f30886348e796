// Files that claim too much, and writes that go wrong.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include <csignal>

#include "cpu/runtime/memory.hpp"
#include "io/access/gzip.hpp"
#include "io/folder.hpp"

namespace ambidex::testing {
namespace {

using Limits = WithFiles;
using Names = std::vector<std::string>;

TEST_F(Limits, AHeaderThatClaimsTooMuchAllocatesNothing) {
  const std::string banner = "%%MatrixMarket matrix ";
  std::string ragged;
  for (int i = 0; i < 20'000; ++i) ragged += "7,";
  for (int i = 0; i < 20'000; ++i) ragged += "7\n";
  cpu::reset_peak_memory();
  const std::size_t before = cpu::memory_use().peak;
  EXPECT_TRUE(mentions(
      refusal("a.npy",
              npy_file("{'descr': '<f8', 'fortran_order': False, 'shape': (9000, 9000)}", "12345678")),
      {"(9000, 9000)", "648000000 bytes", "8 bytes follow"}));
  EXPECT_TRUE(
      mentions(refusal("a.mtx", banner + "array real general\n4000 4000\n1\n"), {"16000000", "holds 1"}));
  EXPECT_TRUE(mentions(refusal("a.mtx", banner + "coordinate real general\n9000000 9000000 1\n1 1 1\n"),
                       {"(9000000, 9000000)", "TiB", "of memory is free"}));
  EXPECT_TRUE(mentions(
      refusal("a.mtx", banner + "array real symmetric\n9223372036854775807 9223372036854775807\n"), {"EiB"}));
  EXPECT_TRUE(mentions(refusal("a.csv", ragged), {"line 2", "20001"}));
  EXPECT_EQ(cpu::memory_use().peak, before);
}

TEST_F(Limits, MaxBytesBoundsTheArrayInEveryFormat) {
  for (const std::string name : {"a.npy", "a.npz", "a.mat", "a.mtx", "a.csv"}) {
    save(folder_ / name, ones({10, 10}));
    EXPECT_EQ(load(folder_ / name, {.max_bytes = 800}).size(), 100);
    EXPECT_TRUE(mentions(error_of<FileError>([&] { load(folder_ / name, {.max_bytes = 799}); }),
                         {name, "800 bytes", "799 bytes", "--max-bytes"}));
  }
}

TEST_F(Limits, GzipMayOnlyExpandSoFar) {
  // A mebibyte of spaces, packed as tightly as gzip can.
  const std::string spaces(1 << 20, ' ');
  gzFile file = gzopen((folder_ / "member.gz").c_str(), "wb9");
  gzwrite(file, spaces.data(), spaces.size());
  gzclose(file);
  const std::string member = folder_.read("member.gz");
  std::string bomb;
  for (int i = 0; i < 2000; ++i) bomb += member;
  EXPECT_TRUE(mentions(refusal("a.csv.gz", bomb), {std::to_string(bomb.size()), "MiB", "--max-bytes"}));
  const std::string padded = member + io::gzip_member("5\n");
  EXPECT_EQ(read("a.csv.gz", padded).item<double>(), 5);
  EXPECT_TRUE(mentions(refusal("a.csv.gz", padded, {.max_bytes = 1000}), {"1000 bytes"}));
}

TEST_F(Limits, WhatSaveCompressesStaysWithinTheLimit) {
  for (const DType dtype : {DType::int8, DType::float64}) {
    save(folder_ / "a.csv", zeros({500, 500}, dtype));
    save(folder_ / "a.csv.gz", zeros({500, 500}, dtype));
    EXPECT_LT(folder_.read("a.csv").size(), 250 * folder_.read("a.csv.gz").size());
  }
}

TEST_F(Limits, OnlyFilesAreRead) {
  EXPECT_TRUE(
      mentions(error_of<FileError>([&] { load(folder_ / "none.csv"); }), {"none.csv", "No such file"}));
  EXPECT_TRUE(mentions(error_of<FileError>([&] { load(folder_ / ""); }), {"directory"}));
  EXPECT_TRUE(mentions(error_of<FileError>([&] { load("/dev/zero"); }), {"device"}));
  EXPECT_THROW(load(folder_.write("a.csv", "1") + std::string(1, '\0') + "b"), FileError);
}

/// An old file, and an array of several pieces to write over it.
class Overwriting : public ::testing::TestWithParam<std::string> {
 protected:
  /// Runs `work` in a child process, and returns its wait status.
  static int in_child(const std::function<void()>& work) {
    const pid_t child = fork();
    if (child == 0) {
      try {
        work();
      } catch (const FileError&) {
        _exit(2);
      }
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  void expect_old_file_alone() const {
    EXPECT_EQ(folder_.read(GetParam()), "old");
    EXPECT_EQ(folder_.names(), Names{GetParam()});
  }

  Folder folder_;
  std::string path_ = folder_.write(GetParam(), "old");
  Array array_ = random_array({300, 300}, DType::float64, 1);
};

INSTANTIATE_TEST_SUITE_P(Each, Overwriting,
                         ::testing::Values("a.npy", "a.npz", "a.mat", "a.mtx", "a.csv.gz"));

TEST_P(Overwriting, RunningOutOfSpaceKeepsTheOldFile) {
  const int status = in_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit = {100'000, 100'000};
    setrlimit(RLIMIT_FSIZE, &limit);
    save(path_, array_);
  });
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 2);
  expect_old_file_alone();
}

TEST_P(Overwriting, AKillKeepsTheOldFile) {
  const int status = in_child([&] { save(path_, array_, {.on_progress = [](double) { raise(SIGKILL); }}); });
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_EQ(folder_.read(GetParam()), "old");
}

TEST_P(Overwriting, AnExceptionAtTheLastMomentKeepsTheOldFile) {
  const auto stop = [](double fraction) {
    if (fraction == 1) throw Interrupted("stop");
  };
  EXPECT_THROW(save(path_, array_, {.on_progress = stop}), Interrupted);
  expect_old_file_alone();
}

TEST_P(Overwriting, KeepsLinksAndPermissions) {
  chmod(path_.c_str(), 0640);
  const std::string link = folder_ / ("link-" + GetParam());
  std::filesystem::create_symlink(GetParam(), link);
  save(link, eye(2));
  EXPECT_TRUE(std::filesystem::is_symlink(link));
  EXPECT_TRUE(same(load(path_), eye(2)));
  EXPECT_EQ(std::filesystem::status(path_).permissions(), std::filesystem::perms{0640});
  EXPECT_EQ(folder_.names().size(), 2);
}

TEST(Saving, BytesReplaceAFileOrLeaveItAlone) {
  const Folder folder;
  const std::string bytes("any\0bytes", 9);
  save_bytes(folder.write("a.png", "old"), bytes);
  EXPECT_EQ(folder.read("a.png"), bytes);
  EXPECT_TRUE(
      mentions(error_of<FileError>([&] { save_bytes(folder / "none/a.png", bytes); }), {"No such file"}));
  EXPECT_THROW(save_bytes(folder / "a.png" + bytes.substr(3), "cut"), ValueError);
  EXPECT_EQ(folder.read("a.png"), bytes);
  EXPECT_EQ(folder.names(), Names{"a.png"});
}

TEST(Saving, RefusesWhatAFormatCannotHoldAndLeavesNothing) {
  const Folder folder;
  const auto refusal = [&](const std::string& name, const Array& array) {
    return error_of<FileError>([&] { save(folder / name, array); });
  };
  EXPECT_TRUE(mentions(refusal("a.xlsx", eye(2)), {"a.xlsx", ".npy", ".csv"}));
  EXPECT_TRUE(mentions(refusal("a.csv", ones({2, 2, 2})), {"(2, 2, 2)", ".npy"}));
  EXPECT_TRUE(mentions(refusal("a.csv", ones({0, 2})), {"(0, 2)"}));
  EXPECT_TRUE(mentions(refusal("a.npy.gz", eye(2)), {"gzip"}));
  EXPECT_TRUE(mentions(refusal("a.mat", zeros({20'000, 20'000})), {"2 GiB"}));
  EXPECT_TRUE(mentions(refusal("none/a.npy", eye(2)), {"none/a.npy", "No such file"}));
  EXPECT_EQ(folder.names(), Names{});
  EXPECT_TRUE(
      mentions(error_of<FileError>([] { save("/dev/full", eye(2), {.format = "csv"}); }), {"No space left"}));
}

}  // namespace
}  // namespace ambidex::testing
