// The benchmark report's checks, findings and files, on made-up measurements.
#include "document.hpp"
#include "findings.hpp"
#include "support/checks.hpp"
#include "verify.hpp"

namespace ambidex::testing {
namespace {

using bench::Results;
using bench::Row;

Row timed(const char* group, const char* way, std::int64_t n, double seconds) {
  return {group, "matmul", "float64", way, n, seconds, 2e9, 1e6, 1e-16, true};
}

/// The GPU with copies wins once by chance at 32, and for good from 128.
Results made_up(const std::string& name) {
  Results results = {name, "Described as " + name, {}};
  for (const auto& [n, copying] : {std::pair(16, 3.0), {32, 0.9}, {64, 1.1}, {128, 0.5}, {256, 0.2}}) {
    results.rows.push_back(timed(bench::size_group, bench::on_cpu, n, 1));
    results.rows.push_back(timed(bench::size_group, bench::on_gpu, n, 0.1));
    results.rows.push_back(timed(bench::size_group, bench::with_copies, n, copying));
  }
  for (const int threads : {1, 2, 4, 8})
    results.rows.push_back(timed(bench::thread_group, bench::on_cpu, threads, 0.2 + 0.8 / threads));
  results.rows.push_back(timed(bench::bandwidth_group, bench::on_cpu, 8, 1e-3));
  results.rows.push_back(timed(bench::ladder_group, name.c_str(), 8, 1));
  return results;
}

TEST(BenchFindings, TheCrossoverIsWhereTheGpuWinsForGood) {
  EXPECT_EQ(
      bench::crossover_sentence(made_up("a"), "matmul", "float64"),
      "For matmul in float64, the GPU with copies wins from n = 128; with the data already there, it wins "
      "from n = 16.");
  EXPECT_TRUE(mentions(bench::to_html(bench::compose({made_up("a")})), {"crossover 128", "Gustafson"}));
}

TEST(BenchFindings, TheSerialFractionIsRecovered) {
  EXPECT_NEAR(bench::serial_fraction(made_up("a").select({bench::thread_group})).value_or(0), 0.2, 1e-12);
  EXPECT_DOUBLE_EQ(bench::amdahl(0.9, 9), 5);
  EXPECT_DOUBLE_EQ(bench::gustafson(0.9, 11), 10);
}

TEST(BenchFindings, NothingIsFittedToNoise) {
  const auto fitted = [](const std::vector<double>& seconds, double spread) {
    std::vector<Row> rows;
    for (const double time : seconds) {
      rows.push_back(timed(bench::thread_group, bench::on_cpu, 1 << rows.size(), time));
      rows.back().spread = spread;
    }
    return bench::serial_fraction(rows).has_value();
  };
  EXPECT_TRUE(fitted({1, 0.6, 0.4}, 0.02));
  EXPECT_FALSE(fitted({1, 0.6, 0.4}, 0.3));
  EXPECT_FALSE(fitted({1, 0.6}, 0));
  EXPECT_FALSE(fitted({1, 1.2, 1.1}, 0));
  EXPECT_FALSE(fitted({1, 0.3, 0.9}, 0));

  Results busy = made_up("a");
  busy.other_load = 0.6;
  busy.date = "2026-01-31 09:30";
  busy.rows[0].spread = 0.07;
  const std::string text = bench::to_text(bench::compose({bench::from_json(bench::to_json(busy), "a.json")}));
  EXPECT_TRUE(mentions(text, {"was busy", "60%", "2026-01-31 09:30"}));
  EXPECT_EQ(text.find("serial fraction"), std::string::npos);
  EXPECT_EQ(text.find("whole program"), std::string::npos);
  EXPECT_TRUE(mentions(bench::to_html(bench::compose({busy})), {"±7%"}));
}

TEST(BenchPages, OpenWithTheAnswer) {
  Results machine = made_up("a");
  bench::Section opening = bench::compose({machine})[0];
  EXPECT_TRUE(mentions(opening.sentences[0], {"use the GPU for matmul from n = 128", "5 times as fast"}));
  EXPECT_EQ(opening.plots.size(), 1U);
  std::erase_if(machine.rows, [](const Row& row) { return row.way != bench::on_cpu; });
  opening = bench::compose({machine})[0];
  EXPECT_TRUE(mentions(opening.sentences[0], {"run everything on the CPU", "1 s at n = 256"}));
  EXPECT_EQ(opening.plots.at(0).series.at(0).points.size(), 5U);
}

/// The values of an attribute, after each `start` in the text.
std::vector<double> attributes(const std::string& svg, const std::string& start, const std::string& name) {
  std::vector<double> values;
  for (std::size_t at = svg.find(start); at != std::string::npos; at = svg.find(start, at + 1))
    values.push_back(std::stod(svg.substr(svg.find(' ' + name + "=\"", at) + name.size() + 3, 12)));
  return values;
}

TEST(BenchPages, PointsStayWithinTheirAxesAndNeighboursOffTheCurve) {
  Results machine = {"a", "b", {}};
  for (const int n : {15, 16, 17, 31, 32, 33})
    machine.rows.push_back(timed(bench::size_group, bench::on_cpu, n, 1e-3 * n));
  for (const int threads : {1, 2})
    machine.rows.push_back(timed(bench::thread_group, bench::on_cpu, threads, 1));
  for (const bench::Section& section : bench::compose({machine})) {
    for (const bench::Plot& plot : section.plots) {
      const std::string svg = bench::to_svg(plot);
      for (const auto& [centre, edge, extent] : {std::array{"cx", "x", "width"}, {"cy", "y", "height"}}) {
        for (const double place : attributes(svg, "<circle", centre)) {
          EXPECT_GE(place, attributes(svg, "<rect", edge)[0]) << plot.title;
          EXPECT_LE(place, attributes(svg, "<rect", edge)[0] + attributes(svg, "<rect", extent)[0])
              << plot.title;
        }
      }
      const std::size_t curve = svg.find("points=");
      if (plot.x.title == bench::size_title) {
        EXPECT_EQ(std::ranges::count(svg.substr(curve, svg.find("/>", curve) - curve), ','), 2);
      }
      if (plot.x.title == "number of threads") {
        EXPECT_EQ(svg.find("middle\">1."), std::string::npos);
      }
    }
  }
}

TEST(BenchChecks, OneWrongElementFails) {
  const Array a = random_array({40, 40}, DType::float64, 1);
  const std::vector<double> values = a.to_vector<double>();
  const bench::HostMatrix<double> matrix = {values.data(), 40, 40};
  for (const double fault : {0.0, 1e-8, double{NAN}}) {
    std::array results = {(a + a).to_vector<double>(), matmul(a, a).to_vector<double>(),
                          linalg::inv(a).to_vector<double>()};
    for (std::vector<double>& result : results) result[777] += fault;
    EXPECT_EQ(bench::check_sum(1.0, values.data(), values.data(), results[0].data(), 1600).passed,
              fault == 0);
    EXPECT_EQ(bench::check_product(matrix, matrix, results[1].data()).passed, fault == 0);
    EXPECT_EQ(bench::check_inverse(matrix, results[2].data()).passed, fault == 0);
  }
}

TEST(BenchFiles, NamesStayText) {
  const std::string name = "=<script>\"&\x1b[2J</svg>";
  const std::vector machines = {bench::from_json(bench::to_json(made_up(name)), "a.json"), made_up("other")};
  EXPECT_EQ(machines[0].name, name);
  const bench::Document document = bench::compose(machines);
  const std::string html = bench::to_html(document);
  EXPECT_EQ(html.find("<script"), std::string::npos);
  EXPECT_TRUE(
      mentions(html, {"=&#60;script&#62;&#34;&#38;?[2J&#60;/svg&#62;: GPU alone", "other: GPU alone"}));
  EXPECT_EQ(bench::to_text(document).find('\x1b'), std::string::npos);
  EXPECT_TRUE(mentions(bench::to_csv(machines), {"\n\"'=<script>\"\"&"}));
}

constexpr const char* version_1 =
    R"({"format": "ambidex bench", "format_version": 1, "name": "A", "description": "B",
  "rows": [{"group": "size", "work": "add", "dtype": "float32", "way": "CPU", "n": 16, "seconds": 0.5,
            "operations": 256, "bytes": 3072, "error": null, "passed": false}]})";

TEST(BenchFiles, Version1StaysReadable) {
  EXPECT_EQ(bench::to_csv({bench::from_json(version_1, "a.json")}),
            "machine,group,work,dtype,way,n,seconds,operations,bytes,error,passed,spread\n"
            "\"A\",\"size\",\"add\",\"float32\",\"CPU\",16,0.5,256.0,3072.0,NaN,false,\n");
}

TEST(BenchFiles, OthersAreRefusedByName) {
  const auto changed = [](const std::string& from, const std::string& to) {
    std::string json = version_1;
    return json.replace(json.find(from), from.size(), to);
  };
  for (const auto& [json, reason] :
       std::vector<std::pair<std::string, std::string>>{{"a,b", "not JSON"},
                                                        {"[1]", "ambidex bench --json"},
                                                        {changed(": 1,", ": 2,"), "version 2"},
                                                        {changed("0.5", "0"), "seconds"},
                                                        {changed("\"A\"", "3"), "wrong type"}}) {
    EXPECT_TRUE(mentions(error_of<FileError>([&, &text = json] { bench::from_json(text, "a.json"); }),
                         {"a.json", reason}));
  }
}

}  // namespace
}  // namespace ambidex::testing
