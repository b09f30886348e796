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

  /// Once the losses have outgrown the gains, light steps must use the CPU until that debt is repaid. A step
  /// whose downloads would take longer than the whole debt is exempt.
  bool bars(double downloading) const;

  /// Counts what a barred step gives up. A small share of its gain repays the debt, so that the GPU is tried
  /// again in the end, and such trials cost no more than that share. Its downloads repay it in full, since
  /// data that keeps arriving on the GPU would otherwise be fetched for ever.
  void forgo(double gain, double downloading);

 private:
  void add_to_balance(double seconds);

  double credit_seconds_ = 0;
  double balance_seconds_ = 0;  ///< Recent gains less recent losses.
  bool is_in_debt_ = false;
};

}  // namespace ambidex::engine
