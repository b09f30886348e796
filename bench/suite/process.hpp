// This program's files and children.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace bench {

std::filesystem::path own_program();

/// What the program prints, or nothing if it is missing or fails. `settings` such as "NAME=value" replace
/// those of this process.
std::optional<std::string> output_of(std::vector<std::string> command,
                                     std::vector<std::string> settings = {});

/// These throw ambidex::FileError.
std::string read_file(const std::string& path);
void require_writable(const std::string& path);

}  // namespace bench
