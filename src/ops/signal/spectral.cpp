// Convolution by transforms of overlapping tiles (overlap-save). Tiles several times the size of the filter
// keep the transforms short and their lengths smooth, and make the filter's own transform cheap.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/fft.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/update.hpp"
#include "ops/manipulation/padding.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/signal/costs.hpp"
#include "ops/signal/methods.hpp"

namespace ambidex::ops {
namespace {

/// Tiles that each give the same number of outputs: all the whole ones, or the last one if it is cut short.
struct TileRun {
  std::int64_t first;
  std::int64_t count;
  std::int64_t outputs;
};

std::array<TileRun, 2> tile_runs(const SpectralTiles& tiles, std::int64_t outputs) {
  const std::int64_t whole_tiles = outputs / tiles.step;
  return {TileRun{0, whole_tiles, tiles.step},
          TileRun{whole_tiles, tiles.count - whole_tiles, outputs % tiles.step}};
}

/// Copies the sound part of each of `tiles`, which are (batch, filters, down, across, rows, columns), into
/// place.
void assemble_tiles(const Array& result, const Array& tiles, const SpectralTiles& down,
                    const SpectralTiles& across) {
  const engine::Layout& layout = engine::node_of(result).layout;
  for (const TileRun& rows : tile_runs(down, layout.shape[2])) {
    for (const TileRun& columns : tile_runs(across, layout.shape[3])) {
      if (rows.count == 0 || columns.count == 0) continue;
      engine::Layout region = window_layout(layout, {0, rows.outputs, rows.count, 0, down.step},
                                            {0, columns.outputs, columns.count, 0, across.step});
      region.offset += rows.first * down.step * layout.strides[2] + columns.first * across.step;
      engine::fill_region(result, region,
                          tiles(ellipsis, Slice{rows.first, rows.first + rows.count},
                                Slice{columns.first, columns.first + columns.count}, Slice{0, rows.outputs},
                                Slice{0, columns.outputs}));
    }
  }
}

Array tile_spectra(const Array& tiles, const Shape& lengths, fft::Norm norm) {
  return engine::stored((is_complex(tiles.dtype()) ? fft::fftn : fft::rfftn)(tiles, lengths, {}, norm));
}

Array exchange_first_axes(const Array& x) { return permute_dims(x, {1, 0, 2, 3}); }

}  // namespace

Array correlate_spectral(const Correlation& form, const Array& x, const Array& weights) {
  const SpectralTiles down = spectral_tiles(form.rows);
  const SpectralTiles across = spectral_tiles(form.columns);
  const Shape lengths = {down.length, across.length};
  const auto tiling = [](const Sweep& sweep, const SpectralTiles& tiles) {
    return Sweep{sweep.inputs, tiles.length, tiles.count, sweep.before, tiles.step};
  };
  // The filter's spectrum carries the scale of the inverse transform.
  const Array response = conj(tile_spectra(conj(weights), lengths, fft::Norm::forward));
  Array spectra = tile_spectra(windows(x, tiling(form.rows, down), tiling(form.columns, across)), lengths,
                               fft::Norm::backward);
  if (form.channels == 1) {
    spectra = std::move(spectra) * reshape(response, {form.filters, 1, 1, down.length, -1});
  } else {
    spectra = sum(expand_dims(spectra, 1) * engine::stored(response)(whole, whole, newaxis, newaxis), 2);
  }
  spectra = (is_complex(form.dtype) ? fft::ifftn : fft::irfftn)(spectra, lengths, {}, fft::Norm::forward);

  const auto every_place = [](const Sweep& sweep) { return sweep.span() - sweep.taps + 1; };
  const Array result = engine::blank_array(
      {form.batch, form.filters, every_place(form.rows), every_place(form.columns)}, form.dtype);
  assemble_tiles(result, engine::stored(spectra), down, across);
  return engine::packed(
      result(ellipsis, Slice{.step = form.rows.stride}, Slice{.step = form.columns.stride}));
}

Array weight_gradient_spectral(const Correlation& form, const Array& x, const Array& gradient) {
  return engine::packed(
      exchange_first_axes(correlate_spectral(weight_gradient_form(form), exchange_first_axes(x),
                                             exchange_first_axes(spread_by_stride(form, gradient)))));
}

Array spread_by_stride(const Correlation& form, const Array& gradient) {
  if (form.rows.stride == 1 && form.columns.stride == 1) return gradient;
  const Correlation turned = weight_gradient_form(form);
  Array spread = zeros({form.batch, form.filters, turned.rows.taps, turned.columns.taps}, gradient.dtype());
  spread.set({ellipsis, Slice{.step = form.rows.stride}, Slice{.step = form.columns.stride}}, gradient);
  return spread;
}

}  // namespace ambidex::ops
