// Einstein's notation. The operands are combined two at a time, in the order that keeps the intermediate
// results smallest. A pair that amounts to a large matrix product is one. Any other is a broadcast product,
// which stays pending, so that several of them and their sum run as one fused reduction.
#include <algorithm>
#include <bitset>
#include <cmath>

#include "ambidex/contraction.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

// A label is a letter's code. The axes under "..." take the numbers below `max_ndim`, from the last
// backwards.
constexpr std::size_t label_count = 128;
using LabelSet = std::bitset<label_count>;
using Extents = std::array<std::int64_t, label_count>;

// A matrix product needs this many multiplications to repay its call, for each matrix of a batch.
constexpr double least_product = 512;

LabelSet set_of(const Shape& labels) {
  LabelSet set;
  for (const std::int64_t label : labels) set.set(static_cast<std::size_t>(label));
  return set;
}

Shape among(const Shape& labels, const LabelSet& set) {
  Shape kept;
  for (const std::int64_t label : labels) {
    if (set[static_cast<std::size_t>(label)]) kept.push_back(label);
  }
  return kept;
}

std::size_t place_of(const Shape& labels, std::int64_t label) {
  return static_cast<std::size_t>(std::ranges::find(labels, label) - labels.begin());
}

/// An array with one label for each axis, and no label twice.
struct Factor {
  Array array;
  Shape labels;

  /// A view with the axes of `order`, where those that it lacks have extent 1.
  Array arranged(const Shape& order) const {
    if (order == labels) return array;
    return ops::strided_view(array, [&](const engine::Layout& old) {
      engine::Layout layout = {{}, {}, old.offset};
      for (const std::int64_t label : order) {
        const std::size_t axis = place_of(labels, label);
        layout.shape.push_back(axis < labels.size() ? old.shape[axis] : 1);
        layout.strides.push_back(axis < labels.size() ? old.strides[axis] : 0);
      }
      return layout;
    });
  }

  /// The sum over the labels that are not `kept`.
  Factor summed(const LabelSet& kept) const {
    Shape axes;
    for (const std::int64_t label : among(labels, ~kept))
      axes.push_back(static_cast<std::int64_t>(place_of(labels, label)));
    return {axes.empty() ? array : sum(array, axes, false, array.dtype()), among(labels, kept)};
  }
};

class Contraction {
 public:
  Contraction(std::string_view subscripts, const std::vector<Array>& operands) : subscripts_(subscripts) {
    std::string compact(subscripts);
    std::erase(compact, ' ');
    const std::size_t arrow = compact.find("->");
    const std::string_view inputs = std::string_view(compact).substr(0, arrow);
    if (static_cast<std::size_t>(std::ranges::count(inputs, ',')) + 1 != operands.size())
      refuse(text("does not have a term for each of the {} operands", operands.size()));
    DType dtype = DType::boolean;
    std::vector<Shape> terms;
    for (std::size_t start = 0; const Array& operand : operands) {
      const std::size_t end = std::min(inputs.find(',', start), inputs.size());
      terms.push_back(input_labels(inputs.substr(start, end - start), operand.shape()));
      dtype = result_type(dtype, operand.dtype());
      start = end + 1;
    }
    output_ = arrow == std::string::npos ? implicit_output() : output_labels(compact.substr(arrow + 2));
    for (std::size_t i = 0; i < operands.size(); ++i)
      factors_.push_back(factor_of(ops::cast(operands[i], dtype), terms[i]));
  }

  Array result() && {
    for (std::size_t i = 0; i < factors_.size(); ++i) factors_[i] = factors_[i].summed(needed_beside(i, i));
    while (factors_.size() > 1) {
      const auto [first, second] = cheapest_pair();
      factors_[first] = product(factors_[first], factors_[second], needed_beside(first, second));
      factors_.erase(factors_.begin() + static_cast<std::ptrdiff_t>(second));
    }
    return factors_.front().arranged(output_);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw ValueError(text("einsum: '{}' {}", subscripts_, reason));
  }

  /// The labels of one term, in which "..." stands for `spare` axes.
  Shape parse(std::string_view term, std::int64_t spare) const {
    Shape labels;
    const std::size_t dots = term.find("...");
    for (std::size_t i = 0; i < term.size(); ++i) {
      if (i == dots) {
        while (spare > 0) labels.push_back(--spare);
        i += 2;
      } else if ((term[i] >= 'a' && term[i] <= 'z') || (term[i] >= 'A' && term[i] <= 'Z')) {
        labels.push_back(term[i]);
      } else {
        refuse("may hold only letters, commas, one arrow, and one '...' in each term");
      }
    }
    return labels;
  }

  Shape input_labels(std::string_view term, const Shape& shape) {
    const std::int64_t spare = std::ssize(shape) - std::ssize(parse(term, 0));
    const Shape labels = parse(term, spare);
    if (labels.size() != shape.size()) refuse(text("has the term '{}' for shape {}", term, to_string(shape)));
    broadcast_rank_ = std::max(broadcast_rank_, spare);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto label = static_cast<std::size_t>(labels[axis]);
      std::int64_t& extent = extents_[label];
      if (uses_[label]++ == 0 || extent == 1) extent = shape[axis];
      if ((shape[axis] != extent && shape[axis] != 1) || shape[place_of(labels, labels[axis])] != shape[axis])
        refuse(
            text("gives axis {} of shape {} the label of an axis of another extent", axis, to_string(shape)));
    }
    return labels;
  }

  Shape implicit_output() const {
    Shape labels = parse("...", broadcast_rank_);
    for (std::size_t label = 'A'; label < label_count; ++label) {
      if (uses_[label] == 1) labels.push_back(static_cast<std::int64_t>(label));
    }
    return labels;
  }

  Shape output_labels(std::string_view term) const {
    const Shape labels = parse(term, broadcast_rank_);
    if (broadcast_rank_ > 0 && !set_of(labels)[0]) refuse("needs '...' after the arrow too");
    if (set_of(labels).count() != labels.size()) refuse("repeats a letter after the arrow");
    if (std::ranges::any_of(labels,
                            [&](std::int64_t label) { return uses_[static_cast<std::size_t>(label)] == 0; }))
      refuse("has a letter after the arrow that no operand has");
    return labels;
  }

  /// The diagonal along any repeated label, without the axes that only broadcast.
  Factor factor_of(const Array& x, const Shape& labels) const {
    Shape kept;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (place_of(labels, labels[axis]) == axis && x.shape()[axis] == extent_of(labels[axis]))
        kept.push_back(labels[axis]);
    }
    if (kept.size() == labels.size()) return {x, labels};
    const auto change = [&](const engine::Layout& old) {
      engine::Layout layout = {shape_of(kept), Shape::filled(kept.size(), 0), old.offset};
      for (std::size_t axis = 0; axis < labels.size(); ++axis) {
        if (const std::size_t place = place_of(kept, labels[axis]); place < kept.size())
          layout.strides[place] += old.strides[axis];
      }
      return layout;
    };
    return {ops::strided_view(x, change), kept};
  }

  std::int64_t extent_of(std::int64_t label) const { return extents_[static_cast<std::size_t>(label)]; }

  Shape shape_of(Shape labels) const {
    for (std::int64_t& label : labels) label = extent_of(label);
    return labels;
  }

  double size_of(const Shape& labels) const {
    double size = 1;
    for (const std::int64_t label : labels) size *= static_cast<double>(extent_of(label));
    return size;
  }

  LabelSet needed_beside(std::size_t first, std::size_t second) const {
    LabelSet needed = set_of(output_);
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      if (i != first && i != second) needed |= set_of(factors_[i].labels);
    }
    return needed;
  }

  static Shape union_of(const Shape& a, const Shape& b) {
    return a.size() >= b.size() ? joined(a, among(b, ~set_of(a))) : joined(b, among(a, ~set_of(b)));
  }

  /// The pair that frees the most memory, and of those the one with the least arithmetic.
  std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::pair<std::size_t, std::size_t> best = {0, 1};
    std::pair<double, double> least = {INFINITY, INFINITY};
    for (std::size_t second = 1; second < factors_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const Shape& a = factors_[first].labels;
        const Shape& b = factors_[second].labels;
        const Shape all = union_of(a, b);
        const std::pair cost = {size_of(among(all, needed_beside(first, second))) - size_of(a) - size_of(b),
                                size_of(all)};
        if (cost < least) std::tie(least, best) = std::pair(cost, std::pair(first, second));
      }
    }
    return best;
  }

  Factor product(const Factor& a, const Factor& b, const LabelSet& needed) const {
    const LabelSet shared = set_of(a.labels) & set_of(b.labels);
    const Shape batch = among(a.labels, shared & needed);
    const Shape inner = among(a.labels, shared & ~needed);
    const Shape rows = among(a.labels, ~shared);
    const Shape columns = among(b.labels, ~shared);
    const bool is_matrix_product = size_of(rows) > 1 && size_of(columns) > 1 && size_of(inner) > 1 &&
                                   size_of(rows) * size_of(columns) * size_of(inner) >= least_product;
    if (!is_matrix_product) {
      const Shape all = union_of(a.labels, b.labels);
      return Factor{a.arranged(all) * b.arranged(all), all}.summed(needed);
    }
    const auto matrices = [&](const Factor& factor, const Shape& down, const Shape& across) {
      return reshape(
          factor.arranged(joined(joined(batch, down), across)),
          joined(shape_of(batch), {element_count(shape_of(down)), element_count(shape_of(across))}));
    };
    const Shape labels = joined(joined(batch, rows), columns);
    return {reshape(matmul(matrices(a, rows, inner), matrices(b, inner, columns)), shape_of(labels)), labels};
  }

  std::string_view subscripts_;
  Extents extents_ = {};
  std::array<int, label_count> uses_ = {};
  std::int64_t broadcast_rank_ = 0;
  Shape output_;
  std::vector<Factor> factors_;
};

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands) {
  return Contraction(subscripts, operands).result();
}

}  // namespace ambidex
