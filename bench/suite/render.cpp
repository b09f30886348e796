// A document as a page, and as terminal text.
#include <algorithm>
#include <cmath>

#include "document.hpp"

namespace bench {
namespace {

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Ambidex benchmark</title>
<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1d2430; --faint: #dde2ea;
  --c0: #0b69c7; --c1: #c2570a; --c2: #0a8458; --c3: #a23ca8; --c4: #bf2444; --c5: #6d6413; }
@media (prefers-color-scheme: dark) { :root { --paper: #14181f; --ink: #dfe4ec; --faint: #313947;
  --c0: #62aefa; --c1: #f7a24f; --c2: #4fd0a0; --c3: #dd8fe2; --c4: #ff8095; --c5: #d6cb62; } }
body { background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
  max-width: 1100px; margin: 0 auto; padding: 16px; overflow-wrap: anywhere; }
h2 { margin-top: 2em; border-bottom: 1px solid var(--faint); }
p { margin: 0.4em 0; }
.plots { display: grid; gap: 16px; margin: 1em 0; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); }
.table { overflow-x: auto; margin: 1em 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 1px 12px; text-align: right; border-bottom: 1px solid var(--faint); }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
.bar { height: 10px; background: var(--c0); }
text { fill: var(--ink); font: 12px system-ui, sans-serif; }
.heading { font-weight: 600; font-size: 14px; } .middle { text-anchor: middle; } .end { text-anchor: end; }
.upright { transform: rotate(-90deg); }
line, polyline { fill: none; stroke: currentColor; stroke-width: 1.8; vector-effect: non-scaling-stroke; }
circle { fill: currentColor; } .ring { fill: none; stroke: currentColor; stroke-width: 0.7; opacity: 0.55; }
rect { fill: none; stroke: var(--ink); stroke-width: 0.5; } .spread { stroke-width: 1; }
.opening { font-size: 18px; } .opening .plots { grid-template-columns: minmax(0, 720px); }
.warning { border-left: 4px solid var(--c1); padding-left: 10px; }
.grid { color: var(--faint); stroke-width: 1; } .mark { color: var(--ink); stroke-width: 1; stroke-dasharray: 4 3; }
.c0 { color: var(--c0); } .c1 { color: var(--c1); } .c2 { color: var(--c2); }
.c3 { color: var(--c3); } .c4 { color: var(--c4); } .c5 { color: var(--c5); }
.d1 { stroke-dasharray: 7 4; } .d2 { stroke-dasharray: 2 3; }
</style>
<h1>Ambidex benchmark</h1>
)";

/// Rates span several powers of ten, so a bar's length is their logarithm.
std::string bar_cell(const Table& table, std::size_t index) {
  const auto [least, most] = std::minmax_element(table.bars.begin(), table.bars.end());
  const double floor = std::max(*least, 1e-9) / 2;
  const double share =
      std::log(std::max(table.bars[index], floor) / floor) / std::log(std::max(*most / floor, 2.0));
  return R"(<td><div class="bar" style="width: )" + std::to_string(std::lround(240 * share)) +
         R"(px"></div></td>)";
}

std::string table_html(const Table& table) {
  std::string html = "<div class=\"table\"><table>\n";
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    html += "<tr>";
    for (const std::string& cell : table.rows[i])
      html += i == 0 ? "<th>" + escaped(cell) + "</th>" : "<td>" + escaped(cell) + "</td>";
    if (!table.bars.empty()) html += i == 0 ? "<th>log scale</th>" : bar_cell(table, i - 1);
    html += "</tr>\n";
  }
  html += "</table></div>\n";
  return table.is_detail ? "<details><summary>Every size</summary>" + html + "</details>\n" : html;
}

/// Control characters, those of UTF-8's C1 range too, could drive a terminal.
std::string printable(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0) text.replace(i, 2, "?");
    if (byte < ' ' || byte == 0x7f) text[i] = '?';
  }
  return text;
}

std::size_t letters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string table_text(const Table& table) {
  std::vector<std::size_t> widths(table.rows.front().size());
  for (const auto& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], letters(row[i]));
  }
  std::string text;
  for (const auto& row : table.rows) {
    std::string line = row[0] + std::string(widths[0] - letters(row[0]), ' ');
    for (std::size_t i = 1; i < row.size(); ++i)
      line += std::string(2 + widths[i] - letters(row[i]), ' ') + row[i];
    text += "  " + printable(line) + '\n';
  }
  return text;
}

}  // namespace

std::string escaped(const std::string& text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += is_special ? "&#" + std::to_string(letter) + ';' : std::string(1, letter);
  }
  return html;
}

std::string to_html(const Document& document) {
  std::string html = page_head;
  for (const Section& section : document) {
    html += section.is_opening ? "<section class=\"opening\">" : "<section>";
    html += "<h2>" + escaped(section.title) + "</h2>\n";
    for (const std::string& sentence : section.sentences) html += "<p>" + escaped(sentence) + "</p>\n";
    for (const std::string& warning : section.warnings)
      html += "<p class=\"warning\">" + escaped(warning) + "</p>\n";
    html += "<div class=\"plots\">";
    for (const Plot& plot : section.plots) html += to_svg(plot);
    html += "</div>\n";
    for (const Table& table : section.tables) html += table_html(table);
    html += "</section>\n";
  }
  return html + "</html>\n";
}

std::string to_text(const Document& document) {
  std::string text;
  for (const Section& section : document) {
    text += (text.empty() ? "" : "\n") + printable(section.title) + '\n';
    for (const std::string& sentence : section.sentences) text += "  " + printable(sentence) + '\n';
    for (const std::string& warning : section.warnings) text += "  " + printable(warning) + '\n';
    for (const Table& table : section.tables) text += table.is_detail ? "" : table_text(table);
  }
  return text;
}

}  // namespace bench
