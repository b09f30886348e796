// What the GPU has lately saved the program as a whole, and what it has cost.
//
// An array's own account (see `Choice`) sees only the steps that touch that array. The ledger sees them all,
// and the program's waits too. So it notices a loop in which one step gains and the others lose more.
#pragma once

namespace ambidex::engine {

class Ledger {
 public:
  /// Counts time that the GPU has saved, or has lost if it is negative.
  void enter(double seconds);

  /// A program that has gained from the GPU will probably do so again. So a limited part of its gains is
  /// credit, with which new data may move before its own account has paid for that.
  bool borrow(double seconds);

  /// Whether a step must use the CPU, although that costs it `sacrifice` seconds. Once the losses have
  /// outgrown the gains, every step with little at stake must, until that debt is repaid.
  bool bars(double sacrifice) const;

  /// Counts the gain that a barred step gives up. A small share of it repays the debt, so that the GPU is
  /// tried again in the end, and such trials cost no more than that share.
  void forgo(double gain);

 private:
  void add_to_balance(double seconds);

  double credit_seconds_ = 0;
  double balance_seconds_ = 0;  ///< Recent gains less recent losses.
  bool is_in_debt_ = false;
};

}  // namespace ambidex::engine
