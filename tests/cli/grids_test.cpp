// `ambidex heat` and `ambidex poisson`.
#include "ambidex/pde.hpp"
#include "cli/program.hpp"

namespace ambidex::testing {
namespace {

TEST(GridCommands, GiveWhatTheLibraryDoes) {
  const Folder folder;
  const Array u = random_array({5, 6, 7}, DType::float64, 1);
  const Array k = random_array(u.shape(), DType::float64, 2, 1, 2);
  save(folder / "u.npy", u);
  save(folder / "k.npy", k);
  const std::string common =
      " u.npy --device cpu --spacing 2 --source -3 --conductivity k.npy --edges fixed,insulated,fixed";
  const Outcome outcome =
      run_in(folder, "ambidex heat" + common + " --diffusivity 0.5 --dt 0.1 --steps 7 -o later.npy && " +
                         "ambidex poisson" + common + " --tol 1e-12 -o steady.npy");
  ASSERT_EQ(outcome.code, 0) << outcome.err;
  const Use use(Device::cpu);
  const std::vector edges = {pde::Edge::fixed, pde::Edge::insulated, pde::Edge::fixed};
  EXPECT_TRUE(same(load(folder / "later.npy"), pde::heat(u, {0.5, 2, 0.1, 7, asarray(-3), edges, k})));
  EXPECT_TRUE(same(load(folder / "steady.npy"), pde::poisson(u, asarray(-3), {2, 1e-12, edges, k})));
}

TEST(GridCommands, TakeRodsPeriodsSpacingsAndImplicitSteps) {
  const Folder folder;
  folder.write("rod.csv", "0\n4\n0\n0\n");
  EXPECT_EQ(run_in(folder, "ambidex heat rod.csv --edges 8,0 --dt 0.25 --steps 1").out,
            "8.0\n4.0\n1.0\n0.0\n");
  EXPECT_EQ(run_in(folder, "ambidex heat rod.csv --edges periodic --dt 0.5 --steps 2").out,
            "0.0\n2.0\n0.0\n2.0\n");
  const Outcome outcome = run_in(
      folder,
      "ambidex heat --shape 3,4 --spacing 2,5 --edges 1,periodic --dt 6 --steps 1 --implicit -o u.npy");
  ASSERT_EQ(outcome.code, 0) << outcome.err;
  EXPECT_TRUE(near(load(folder / "u.npy")[1], full({4}, 0.75), 1e-14));
}

TEST(GridCommands, KeepFractionsBesideIntegerFiles) {
  const Folder folder;
  folder.write("u.csv", "0,0,0\n0,0,0\n0,0,0\n");
  EXPECT_EQ(
      run_in(folder, "ambidex heat u.csv --dtype int32 --edges 0.5 --source 0.5 --dt 0.25 --steps 1").out,
      "0.5 0.5 0.5\n0.5 0.625 0.5\n0.5 0.5 0.5\n");
}

TEST(GridCommands, ExplainAFailureAndSpareTheOldFile) {
  const Folder folder;
  folder.write("old.png", "old");
  const auto expect_failure = [&](const std::string& arguments, int code, const std::string& said) {
    const Outcome outcome = run_in(folder, "ambidex " + arguments);
    EXPECT_EQ(outcome.code, code) << arguments;
    EXPECT_TRUE(mentions(outcome.err, {said}));
    EXPECT_EQ(folder.read("old.png"), "old");
  };
  expect_failure("heat --shape 5,5 --dt 0.3 --steps 1 -o old.png", 2, "largest stable step is 0.25");
  expect_failure("heat nan --shape 5,5 --dt 0.1 --steps 1 -o old.png", 1, "NaN");
  expect_failure("heat --shape 5,5 --steps 1 -o old.png", 2, "--dt");
  expect_failure("poisson --shape 9,10 --source 0.1 --tol 1e-30 -o old.png", 1, "residual");
  expect_failure("poisson -o old.png", 2, "--shape");
  expect_failure("poisson --shape 5,5 --edges hot -o old.png", 2, "'hot'");
  expect_failure("poisson --shape 5,5 --edges 1,2,3 -o old.png", 2, "3 edges");
  expect_failure("poisson --shape 5,5 -o absent/new.png", 2, "absent/new.png");
}

}  // namespace
}  // namespace ambidex::testing
