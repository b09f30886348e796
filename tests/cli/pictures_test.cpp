// Pictures, read back pixel by pixel.
#include <cairo.h>

#include <cmath>

#include "cli/program.hpp"

namespace ambidex::testing {
namespace {

constexpr std::uint32_t white = 0xffffff;
constexpr std::uint32_t darkest = 0x0a0a3d;
constexpr std::uint32_t palest = 0xfaf596;
constexpr std::uint32_t curve_blue = 0x0a68c7;

/// (rows, columns) of 0xRRGGBB.
Array pixels_of(const std::string& path) {
  const std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> image(
      cairo_image_surface_create_from_png(path.c_str()), cairo_surface_destroy);
  if (cairo_surface_status(image.get()) != CAIRO_STATUS_SUCCESS)
    throw std::runtime_error(path + " is no PNG");
  const Shape shape = {cairo_image_surface_get_height(image.get()),
                       cairo_image_surface_get_width(image.get())};
  return copy_from(cairo_image_surface_get_data(image.get()), DType::uint32, shape) & white;
}

Array drawn(const Array& array, const std::string& options = "") {
  const Folder folder;
  save(folder / "a.npy", array);
  const Outcome outcome = run_in(folder, "ambidex convert a.npy -q -o a.png " + options);
  EXPECT_EQ(outcome.code, 0) << outcome.err;
  return pixels_of(folder / "a.png");
}

/// The mean row (0) or column (1) of the pixels of one colour.
double middle_of(const Array& pixels, std::uint32_t colour, std::size_t axis) {
  return mean(nonzero(pixels == colour)[axis]).item<double>();
}

TEST(Pictures, AMatrixHasItsFirstRowAtTheTop) {
  const Array pixels = drawn(asarray<double>({{-1, 0}, {NAN, 2}}));
  EXPECT_EQ(pixels.shape(), Shape({1200, 1600}));
  for (const std::size_t axis : {0, 1})
    EXPECT_LT(middle_of(pixels, darkest, axis) + 400, middle_of(pixels, palest, axis));
  EXPECT_GT(count_nonzero(pixels == 0xb3b3b3).item<int>(), 400 * 400);
}

TEST(Pictures, ALonePeakSurvivesInALargeArray) {
  Array matrix = ones({900, 1000});
  matrix.set({451, 17}, 2);
  EXPECT_TRUE(any(drawn(matrix)(whole, Slice{0, 500}) == palest).item<bool>());
  Array vector = zeros({100'000});
  vector.set({50'001}, 1);
  const Array upper_half = drawn(vector)[Slice{0, 600}];
  EXPECT_NEAR(middle_of(upper_half, curve_blue, 1), 850, 50);
}

TEST(Pictures, AnyArrayIsDrawn) {
  for (const Array& array :
       {asarray(1.0), asarray({-1.7e308, 1.7e308}), asarray({1.0, 1 + 0x1p-52}), full({3}, NAN),
        random_array({2, 3, 4}, DType::complex64, 1), eye(9, DType::boolean), zeros({2, 2})})
    EXPECT_TRUE(any(drawn(array)[Slice{200}] != white).item<bool>()) << array;
}

TEST(Pictures, ATitleIsPlainText) {
  const auto title_width = [](const std::string& title) {
    return count_nonzero(any(drawn(eye(2), "--title '" + title + "'")[Slice{0, 90}] != white, 0)).item<int>();
  };
  EXPECT_GT(title_width("<b>x</b>&\xff"), 5 * title_width("x"));
}

TEST(Pictures, TheirLibrariesLoadOnlyWhenNeeded) {
  const Folder folder;
  const std::string command = "ambidex poisson --shape 4,4 --edges insulated,insulated,-1,2 ";
  EXPECT_EQ(run_in(folder, "LD_DEBUG=files " + command).err.find("cairo"), std::string::npos);
  ASSERT_EQ(run_in(folder, command + "-o ramp.png").code, 0);
  EXPECT_EQ(run_in(folder, command + "--format png").out, folder.read("ramp.png"));
  EXPECT_EQ(folder.names(), std::vector<std::string>{"ramp.png"});
}

}  // namespace
}  // namespace ambidex::testing
