#include "engine/placement/profile_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/function_ref.hpp"
#include "base/text.hpp"

namespace ambidex::engine {
namespace {

using Json = nlohmann::json;

// Within a version, curves, start-up costs and knobs may be added. A reader skips those that it does not
// know.
constexpr int profile_version = 1;
constexpr const char* profile_format = "ambidex profile";
constexpr int deepest_nesting = 8;

constexpr std::array<std::string_view, Work::kind_count> kind_names = {
    "elementwise", "product", "inverse", "small_matrices", "factorisation", "transform", "indexed"};
constexpr std::array<std::pair<const char*, double StartCosts::*>, 5> start_names = {
    {{"cuda", &StartCosts::cuda},
     {"blas", &StartCosts::blas},
     {"solver", &StartCosts::solver},
     {"fft", &StartCosts::fft},
     {"compilation", &StartCosts::compilation}}};

void each_named_curve(Profile& profile, FunctionRef<void(const std::string&, Curve&)> visit) {
  visit("upload", profile.upload);
  visit("download", profile.download);
  for (const auto& [side, costs] : {std::pair("cpu", &profile.cpu), {"gpu", &profile.gpu}}) {
    visit(text("{} memory", side), costs->memory);
    for (std::size_t kind = 0; kind < Work::kind_count; ++kind) {
      visit(text("{} {} float32", side, kind_names[kind]), costs->operations[kind][0]);
      visit(text("{} {} float64", side, kind_names[kind]), costs->operations[kind][1]);
    }
  }
}

double positive_number(const Json& value, std::string_view name) {
  constexpr double largest = 1e30;
  const double number = value.get<double>();
  if (!(number > 0 && number < largest)) throw ValueError(text("\"{}\" holds {}", name, number));
  return number;
}

Curve read_curve(const Json& points, const std::string& name) {
  Curve curve;
  for (const Json& point : points) {
    const Curve::Point next = {positive_number(point.at(0), name), positive_number(point.at(1), name)};
    if (!curve.points.empty() && next.amount <= curve.points.back().amount)
      throw ValueError(text("the points of \"{}\" are out of order", name));
    curve.points.push_back(next);
  }
  return curve;
}

SavedProfile read_profile(const Json& json) {
  if (!json.is_object() || json.value("format", "") != profile_format)
    throw ValueError("it is some other kind of file");
  if (const int version = json.at("format_version").get<int>(); version != profile_version)
    throw ValueError(text("its format is version {}, and this release reads {}", version, profile_version));
  SavedProfile saved = {json.at("cpu").get<std::string>(),
                        json.at("threads").get<int>(),
                        json.at("gpu").get<std::string>(),
                        {},
                        {}};
  const Json& curves = json.at("curves");
  each_named_curve(saved.costs, [&](const std::string& name, Curve& curve) {
    if (curves.contains(name)) curve = read_curve(curves[name], name);
  });
  const auto starts = json.at("start_seconds").get<Json::object_t>();
  for (const auto& [name, member] : start_names) {
    if (starts.contains(name)) saved.costs.start.*member = positive_number(starts.at(name), name);
  }
  for (std::size_t i = 0; i < knob_table.size(); ++i) {
    const auto& [name, choices] = knob_table[i];
    const int value = json.at("knobs").value(std::string(name), choices[0]);
    if (std::find(choices.begin(), choices.end(), value) == choices.end())
      throw ValueError(text("\"{}\" holds {}", name, value));
    saved.knobs[static_cast<Knob>(i)] = value;
  }
  return saved;
}

}  // namespace

std::string to_json(const SavedProfile& profile) {
  Json json = {{"format", profile_format},   {"format_version", profile_version}, {"cpu", profile.processor},
               {"threads", profile.threads}, {"gpu", profile.gpu_name},           {"curves", Json::object()}};
  Profile costs = profile.costs;
  each_named_curve(costs, [&](const std::string& name, const Curve& curve) {
    for (const auto& [amount, seconds] : curve.points) json["curves"][name].push_back({amount, seconds});
  });
  for (const auto& [name, member] : start_names) json["start_seconds"][name] = costs.start.*member;
  for (std::size_t i = 0; i < knob_table.size(); ++i)
    json["knobs"][std::string(knob_table[i].name)] = profile.knobs[static_cast<Knob>(i)];
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

SavedProfile parse_profile(std::string_view json) {
  const auto refuse_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > deepest_nesting) throw ValueError("it is some other kind of file");
    return true;
  };
  try {
    return read_profile(Json::parse(json, refuse_depth));
  } catch (const Json::parse_error& error) {
    throw ValueError(text("it is damaged at byte {}", error.byte));
  } catch (const Json::exception&) {
    throw ValueError("an entry is missing or of the wrong type");
  }
}

}  // namespace ambidex::engine
