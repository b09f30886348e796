#include "engine/placement/card.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace ambidex::engine {
namespace {

struct Generation {
  int architecture;
  int float64_ratio;    ///< As in backend::Card.
  int tensor_speed_up;  ///< Of float64 products, over the plain lanes.
};

// From NVIDIA's data sheets. Every generation that is not listed has one float64 lane in 64: the GeForce,
// workstation and inference cards since Ampere, and the B300 (10.3).
constexpr std::array<Generation, 4> generations = {{
    {75, 32, 1},  // Turing
    {80, 2, 2},   // A100, A30
    {90, 2, 2},   // H100, H200
    {100, 2, 1},  // B200
}};
constexpr int usual_float64_ratio = 64;

/// Two Hopper cards are sold with most of their float64 lanes switched off.
bool is_cut_down(const backend::Card& card) {
  const std::string name = card.name + ' ';
  return std::ranges::any_of(std::array{"H20 ", "H20-", "H800"},
                             [&](const char* model) { return name.find(model) != std::string::npos; });
}

}  // namespace

PeakRates peak_rates(const backend::Card& card) {
  const auto* found = std::ranges::find(generations, card.architecture, &Generation::architecture);
  const Generation generation = found != generations.end() && !is_cut_down(card)
                                    ? *found
                                    : Generation{card.architecture, usual_float64_ratio, 1};
  const int ratio =
      card.float64_ratio > 0 && !is_cut_down(card) ? card.float64_ratio : generation.float64_ratio;
  const double float32 = 2 * card.float32_lanes * card.clock_hertz;
  return {card.memory_bytes_per_second, float32,
          float32 / ratio * (ratio == generation.float64_ratio ? generation.tensor_speed_up : 1)};
}

backend::Card modest_card() { return {"", 75, 3072, 1.8e9, 450e9}; }

std::optional<backend::Card> first_visible_card(std::vector<ListedCard> cards, const char* visible,
                                                const char* order) {
  if (order == nullptr || std::string_view(order) != "PCI_BUS_ID") {
    std::ranges::stable_sort(cards, std::greater(),
                             [](const ListedCard& listed) { return peak_rates(listed.card).float32_flops; });
  }
  std::string_view first = visible != nullptr ? visible : "0";
  first = first.substr(0, first.find(','));
  first.remove_prefix(std::min(first.find_first_not_of(' '), first.size()));
  std::size_t index = cards.size();
  if (first.starts_with("GPU-")) {  // Any start of a UUID names its card.
    index = std::ranges::find_if(cards,
                                 [&](const ListedCard& listed) { return listed.uuid.starts_with(first); }) -
            cards.begin();
  } else if (first.starts_with("MIG-")) {
    index = 0;
  } else {
    std::from_chars(first.data(), first.data() + first.size(), index);
  }
  return index < cards.size() ? std::optional(cards[index].card) : std::nullopt;
}

}  // namespace ambidex::engine
