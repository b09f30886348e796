#include "engine/placement/ledger.hpp"

#include <algorithm>

namespace ambidex::engine {
namespace {

// The most that a program can lose by moves on credit, until the GPU saves it time again.
constexpr double most_credit_seconds = 0.05;
// Past gains excuse this much loss, which is several hundred needless launches.
constexpr double highest_balance_seconds = 4e-3;
// Leaves room for the few dozen copies and waits with which a loop settles on the GPU.
constexpr double most_debt_seconds = 1e-3;
// A loop whose gains and losses are close is left to the CPU, whose times are the more certain.
constexpr double weight_of_losses = 1.5;
constexpr double repaying_share = 1.0 / 16;

}  // namespace

void Ledger::enter(double seconds) {
  credit_seconds_ = std::min(credit_seconds_ + std::max(seconds, 0.0), most_credit_seconds);
  add_to_balance(seconds < 0 ? weight_of_losses * seconds : seconds);
}

bool Ledger::borrow(double seconds) {
  if (seconds > credit_seconds_) return false;
  credit_seconds_ -= seconds;
  return true;
}

bool Ledger::bars(double downloading) const { return is_in_debt_ && downloading < most_debt_seconds; }

void Ledger::forgo(double gain, double downloading) {
  add_to_balance(std::max(gain, 0.0) * repaying_share + downloading);
}

void Ledger::add_to_balance(double seconds) {
  balance_seconds_ = std::clamp(balance_seconds_ + seconds, -most_debt_seconds, highest_balance_seconds);
  is_in_debt_ = is_in_debt_ ? balance_seconds_ < 0 : balance_seconds_ <= -most_debt_seconds;
}

}  // namespace ambidex::engine
