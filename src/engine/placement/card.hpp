// What a card's description says about its speed, and which of several cards CUDA will use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/gpu.hpp"

namespace ambidex::engine {

/// Those of float64 are for matrix products, which use the tensor cores where a card has them for that type.
struct PeakRates {
  double memory_bytes_per_second = 0;
  double float32_flops = 0;
  double float64_flops = 0;
};

PeakRates peak_rates(const backend::Card& card);

/// What is assumed of a card that cannot be described: about a GeForce RTX 2080.
backend::Card modest_card();

struct ListedCard {
  backend::Card card;
  std::string uuid;
};

/// The card that CUDA numbers 0. `cards` are in the order of the PCI bus, and the other two arguments are the
/// values of CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER, or null.
std::optional<backend::Card> first_visible_card(std::vector<ListedCard> cards, const char* visible,
                                                const char* order);

}  // namespace ambidex::engine
