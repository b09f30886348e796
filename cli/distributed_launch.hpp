// Handing `--distributed` to the program that links MPI.
#pragma once

namespace ambidex::cli {

/// It looks before the arguments are parsed, so that only one rank reports a mistake in them.
bool asks_for_distribution(int count, char** arguments);

/// Replaces this process by `ambidex-distributed`, from the same folder.
[[noreturn]] void become_distributed(char** arguments);

}  // namespace ambidex::cli
