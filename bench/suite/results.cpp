#include "results.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ambidex/error.hpp"

namespace bench {
namespace {

using Json = nlohmann::json;

constexpr const char* results_format = "ambidex bench";
constexpr int results_version = 1;
constexpr int deepest_nesting = 8;

/// The bounds keep every rate and ratio finite.
double amount(const Json& row, const char* key, double least) {
  const double value = row.at(key).get<double>();
  if (!(value >= least && value <= 1e30))
    throw std::range_error(std::string("a \"") + key + "\" is " + row.at(key).dump());
  return value;
}

std::optional<double> optional_amount(const Json& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null() ? std::optional(amount(object, key, 0))
                                                           : std::nullopt;
}

Json or_null(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

Row read_row(const Json& row) {
  return {row.at("group").get<std::string>(),
          row.at("work").get<std::string>(),
          row.at("dtype").get<std::string>(),
          row.at("way").get<std::string>(),
          static_cast<std::int64_t>(std::min(amount(row, "n", 1), 1e18)),
          amount(row, "seconds", 1e-12),
          amount(row, "operations", 0),
          amount(row, "bytes", 1),
          row.at("error").is_null() ? std::nullopt : std::optional(row.at("error").get<double>()),
          row.at("passed").get<bool>(),
          optional_amount(row, "spread")};
}

/// A leading apostrophe keeps a spreadsheet from taking the text for a formula.
std::string csv_cell(const std::string& text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + "\",";
}

}  // namespace

std::vector<Row> Results::select(const Filter& filter) const {
  const auto fits = [](std::string_view wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  std::vector<Row> found;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(found), [&](const Row& row) {
    return fits(filter.group, row.group) && fits(filter.work, row.work) && fits(filter.dtype, row.dtype) &&
           fits(filter.way, row.way);
  });
  return found;
}

std::string to_json(const Results& results) {
  const auto dump = [](const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  std::string rows;
  for (const Row& row : results.rows) {
    rows += (rows.empty() ? "\n" : ",\n") + dump({{"group", row.group},
                                                  {"work", row.work},
                                                  {"dtype", row.dtype},
                                                  {"way", row.way},
                                                  {"n", row.n},
                                                  {"seconds", row.seconds},
                                                  {"operations", row.operations},
                                                  {"bytes", row.bytes},
                                                  {"error", or_null(row.error)},
                                                  {"passed", row.passed},
                                                  {"spread", or_null(row.spread)}});
  }
  return "{\"format\":" + dump(results_format) + ",\"format_version\":" + dump(results_version) +
         ",\n\"name\":" + dump(results.name) + ",\n\"description\":" + dump(results.description) +
         ",\n\"date\":" + dump(results.date) + ",\"other_load\":" + dump(or_null(results.other_load)) +
         ",\n\"rows\":[" + rows + "]}\n";
}

Results from_json(const std::string& json, const std::string& path) try {
  constexpr const char* other_kind = "it is not a file that 'ambidex bench --json' wrote";
  const Json file = Json::parse(json, [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > deepest_nesting) throw std::range_error(other_kind);
    return true;
  });
  if (!file.is_object() || file.value("format", "") != results_format) throw std::range_error(other_kind);
  if (file.at("format_version") != results_version) {
    throw std::range_error("its format is version " + file.at("format_version").dump() +
                           ", which needs a later release");
  }
  Results results = {file.at("name").get<std::string>(),
                     file.at("description").get<std::string>(),
                     {},
                     file.value("date", ""),
                     optional_amount(file, "other_load")};
  for (const Json& row : file.at("rows")) results.rows.push_back(read_row(row));
  return results;
} catch (const std::range_error& error) {
  throw ambidex::FileError(path + ": " + error.what());
} catch (const Json::parse_error& error) {
  throw ambidex::FileError(path + ": it is not JSON, or is damaged, at byte " + std::to_string(error.byte));
} catch (const Json::exception& error) {
  throw ambidex::FileError(path + ": an entry is missing or of the wrong type: " + error.what());
}

std::string to_csv(const std::vector<Results>& machines) {
  std::string csv = "machine,group,work,dtype,way,n,seconds,operations,bytes,error,passed,spread\n";
  for (const Results& machine : machines) {
    for (const Row& row : machine.rows) {
      for (const std::string* text : {&machine.name, &row.group, &row.work, &row.dtype, &row.way})
        csv += csv_cell(*text);
      csv += std::to_string(row.n) + ',';
      for (const double number : {row.seconds, row.operations, row.bytes}) csv += Json(number).dump() + ',';
      csv += (row.error ? Json(*row.error).dump() : "NaN") + (row.passed ? ",true," : ",false,");
      csv += (row.spread ? Json(*row.spread).dump() : "") + '\n';
    }
  }
  return csv;
}

}  // namespace bench
