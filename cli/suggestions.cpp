#include "suggestions.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace ambidex::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
    {"multiply", "matmul"},     {"mul", "matmul"},       {"dot", "matmul"},
    {"product", "matmul"},      {"sum", "add"},          {"plot", "convert"},
    {"draw", "convert"},        {"show", "convert"},     {"fit", "lstsq"},
    {"describe", "info"},       {"stats", "info"},       {"laplace", "poisson"},
    {"--usecols", "--columns"}, {"--sep", "--delimiter"}};

/// The fewest insertions, deletions, changes and swaps of neighbours that turn one word into the other.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older = std::exchange(old, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(const std::string& typed, const std::vector<std::string>& known) {
  std::string word = typed;
  std::ranges::transform(word, word.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  for (const auto& [synonym, meaning] : synonyms) {
    if (word == synonym) word = meaning;
  }
  const std::size_t dashes = word.starts_with("--") ? 2 : 0;
  std::size_t least = word.size() - dashes < 5 ? 2 : 3;
  std::string nearest;
  for (const std::string& name : known) {
    const bool shares_start = word.size() >= dashes + 3 && (word.starts_with(name) || name.starts_with(word));
    const std::size_t distance = std::min<std::size_t>(edit_distance(word, name), shares_start ? 1 : least);
    if (distance >= least) continue;
    least = distance;
    nearest = name;
  }
  return nearest.empty() ? "" : " Did you mean '" + nearest + "'?";
}

}  // namespace ambidex::cli
