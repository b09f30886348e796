#include "arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>
#include <charconv>
#include <iostream>

#include "compute.hpp"
#include "suggestions.hpp"

namespace ambidex::cli {
namespace {

constexpr const char* closing_help =
    "Files: .npy, .npz, .mat, .mtx, .csv, .tsv, .txt, and text with .gz. '-' is standard input,\n"
    "and file.mat:name picks one array. An output named .png is a picture of the result.\n"
    "'ambidex help COMMAND' lists a command's options.\n"
    "Exit status: 0 success, 1 numerical failure, 2 bad usage, shapes, files or device.";

char parse_mark(const std::string& value) {
  for (const auto& [name, mark] : {std::pair("comma", ','),
                                   {"point", '.'},
                                   {"semicolon", ';'},
                                   {"space", ' '},
                                   {"tab", '\t'},
                                   {"\\t", '\t'}}) {
    if (value == name) return mark;
  }
  if (value.size() == 1) return value[0];
  throw ValueError("'" + value + "' is not one character, nor comma, point, semicolon, space or tab");
}

/// `letters` is such as "P|L|U".
char parse_factor(const std::string& value, std::string letters) {
  const auto letter =
      static_cast<char>(value.size() == 1 ? std::toupper(static_cast<unsigned char>(value[0])) : '|');
  if (letter != '|' && letters.find(letter) != std::string::npos) return letter;
  if (letters.size() > 1) letters.replace(letters.size() - 2, 1, " or ");
  throw ValueError("'" + value + "' is not " + CLI::detail::find_and_replace(letters, "|", ", "));
}

template <class Number>
Number parse_number(const std::string& value) {
  Number number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error == std::errc() && end == value.data() + value.size()) return number;
  throw ValueError("'" + value + "' is not a " + (std::is_integral_v<Number> ? "whole number" : "number"));
}

template <class Number = double>
std::optional<Number> as_number(const std::string& value) {
  try {
    return parse_number<Number>(value);
  } catch (const ValueError&) {
    return std::nullopt;
  }
}

FieldRequest parse_field(const std::string& value) {
  const std::optional<double> number = as_number(value);
  return number ? FieldRequest(*number) : FieldRequest(value);
}

EdgeRequest parse_edge(const std::string& value) {
  const std::optional<double> number = as_number(value);
  if (number || value == "fixed") return {pde::Edge::fixed, number};
  if (value == "insulated") return {pde::Edge::insulated};
  if (value == "periodic") return {pde::Edge::periodic};
  throw ValueError("'" + value + "' is not fixed, insulated, periodic or a number");
}

template <auto ParseItem>
auto parse_list(const std::string& value) {
  std::vector<decltype(ParseItem(value))> items;
  for (std::size_t begin = 0; begin <= value.size();) {
    const std::size_t end = std::min(value.find(',', begin), value.size());
    items.push_back(ParseItem(value.substr(begin, end - begin)));
    begin = end + 1;
  }
  return items;
}

/// A number, a range such as 2-5, or a name. Double quotes make a name of anything, commas included.
std::vector<Column> parse_columns(const std::string& value) {
  constexpr std::int64_t longest_range = 10'000'000;
  std::vector<Column> columns;
  for (std::size_t begin = 0; begin <= value.size();) {
    const std::size_t close = value[begin] == '"' ? value.find('"', begin + 1) : begin;
    if (close == std::string::npos) throw ValueError("a quote in '" + value + "' is not closed");
    const std::size_t end = std::min(value.find(',', close), value.size());
    const std::string item = CLI::detail::trim_copy(value.substr(begin, end - begin));
    if (item.empty()) throw ValueError("'" + value + "' has an empty entry");
    const std::size_t dash = item.find('-');
    const auto first = as_number<std::int64_t>(item.substr(0, dash));
    const auto last = dash == std::string::npos ? first : as_number<std::int64_t>(item.substr(dash + 1));
    if (first && last && *first <= *last && *last - *first < longest_range) {
      for (std::int64_t i = 0; i <= *last - *first; ++i) columns.emplace_back(*first + i);
    } else {
      columns.emplace_back(close > begin ? value.substr(begin + 1, close - begin - 1) : item);
    }
    begin = end + 1;
  }
  return columns;
}

class Command {
 public:
  Command(CLI::App& app, Request& request, const std::string& name, const std::string& summary)
      : app_(*app.add_subcommand(name, summary)), request_(request) {
    app_.footer("");
  }

  Command(CLI::App& added, Request& request) : app_(added), request_(request) {}

  Command& flag(const std::string& name, bool& target, const std::string& help) {
    app_.add_flag(name, target, help);
    return *this;
  }

  /// Adds the input files, and the options for reading and writing.
  Command& files(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      add(name, "FILE", "", [&inputs = request_.inputs](const std::string& path) {
        inputs.push_back(path);
      })->required();
    }
    const auto same = [](const std::string& value) { return value; };
    option("-o,--output", "FILE", request_.output, same, "Where the result goes; by default standard output");
    option("--format", "EXT", request_.saving.format, same,
           "The output's format, such as csv, in place of its extension");
    option("--title", "TEXT", request_.title, same, "The title of a .png picture");
    return reads();
  }

  Command& may_read(const std::string& name) {
    add(name, "FILE", "", [&inputs = request_.inputs](const std::string& path) { inputs.push_back(path); });
    return reads();
  }

  Command& picks_device() {
    option("--device", "auto|cpu|gpu", request_.device, parse_device,
           "Where to compute; by default AMBIDEX_DEVICE, or auto");
    return *this;
  }

  /// All from the first word that is no option belongs to the other program.
  Command& takes_command() {
    app_.add_option("COMMAND", request_.run.command, "The program and its arguments")->required();
    app_.positionals_at_end();
    return picks_device();
  }

  /// Adds the options for reading.
  Command& reads() {
    const auto same = [](const std::string& value) { return value; };
    option("--dtype", "TYPE", request_.loading.dtype, parse_dtype,
           "Read the input as this type, such as float32");
    picks_device();
    flag("-q,--quiet", request_.quiet, "Print no summary, notes or progress");

    LoadOptions& loading = request_.loading;
    const auto count = parse_number<std::int64_t>;
    for (CLI::Option* added :
         {option("--delimiter", "CHAR", loading.delimiter, parse_mark,
                 "What separates a table's cells: a character, tab or space"),
          option("--decimal", "CHAR", loading.decimal, parse_mark,
                 "The decimal mark, '.' or ','; the other may group thousands"),
          option("--skip-rows", "N", loading.skip_rows, count, "The number of lines above the numbers"),
          option("--skip-columns", "N", loading.skip_columns, count,
                 "The number of columns left of the numbers"),
          option("--columns", "LIST", loading.columns, parse_columns,
                 "The columns to read, by name or by number from 1, as in x,y or 1,3-5"),
          option("--comments", "CHARS", loading.comments, same,
                 "The characters that start a comment, or '' for none"),
          option("--missing", "VALUE", loading.missing, parse_number<double>,
                 "The value of an empty cell, such as nan or 0"),
          option("--max-bytes", "N", loading.max_bytes, count,
                 "The most that an array may take, or gzip may expand to")}) {
      added->group("Reading");
    }
    return *this;
  }

  Command& computes(const std::vector<std::string>& names) {
    return files(names)
        .flag("--check", request_.check, "Verify the result independently, and print the residual")
        .flag("--explain", request_.explain,
              "Print each step's device, copies, and predicted and measured times");
  }

  Command& takes_sparse() {
    SparseRequest& sparse = request_.sparse;
    if (app_.get_name() == "solve") {
      option("--method", "NAME", sparse.method, sparse::parse_method,
             "A sparse solver: auto, direct, multigrid, cg, minres, bicgstab or gmres");
      number("--tol", sparse.tol,
             "The relative residual that an iterative solver may leave; by default 1e-12");
    }
    return flag("--sparse", sparse.is_wanted, "Keep a sparse matrix sparse, however small it is");
  }

  Command& picks_factor(const std::string& letters, const std::string& help = "Write this factor alone") {
    const auto parse = [letters](const std::string& value) { return parse_factor(value, letters); };
    option("--factor", letters, request_.factor, parse, help);
    return *this;
  }

  Command& solves_grid() {
    GridRequest& grid = request_.grid;
    option("U", "FILE|NUMBER", grid.start, parse_field,
           "The grid's first values, edges included; by default 0");
    option("--shape", "N[,N[,N]]", grid.shape, parse_list<parse_number<std::int64_t>>,
           "The points along each axis, if U does not give them");
    option("--edges", "LIST", grid.edges, parse_list<parse_edge>,
           "fixed, insulated, periodic or a number: for all edges, each axis, or each axis's start and end");
    option("--spacing", "H[,H[,H]]", grid.spacings, parse_list<parse_number<double>>,
           "The distance between points, for all axes or for each; by default 1");
    option("--source", "FILE|NUMBER", grid.source, parse_field, "The source term; by default 0");
    option("--conductivity", "FILE|NUMBER", grid.conductivity, parse_field, "k at each point; by default 1");
    return files({});
  }

  template <class Number>
  Command& number(const std::string& name, Number& target, const std::string& help, bool required = false) {
    option(name, std::is_integral_v<Number> ? "N" : "NUMBER", target, parse_number<Number>, help)
        ->required(required);
    return *this;
  }

 private:
  CLI::Option* add(const std::string& name, const std::string& type, const std::string& help,
                   const std::function<void(const std::string&)>& take) {
    return app_.add_option_function<std::string>(name, take, help)->type_name(type);
  }

  template <class Target, class Parse>
  CLI::Option* option(const std::string& name, const std::string& type, Target& target, Parse parse,
                      const std::string& help) {
    return add(name, type, help, [name, &target, parse](const std::string& value) {
      try {
        target = parse(value);
      } catch (const Error& error) {
        throw CLI::ValidationError(name, without_operation(error.what()));
      }
    });
  }

  CLI::App& app_;
  Request& request_;
};

void add_commands(CLI::App& app, Request& request) {
  for (const auto& [name, summary] :
       {std::pair("add", "A + B"), {"matmul", "The matrix product of A and B"}}) {
    Command(app, request, name, summary)
        .computes({"A", "B"})
        .flag("--allow-not-finite", request.allow_not_finite, "Write the result even if it holds NaN or Inf");
  }
  const std::string allow_singular = "Write the result even if A is singular to working precision";
  Command(app, request, "solve", "The X for which A X = B")
      .computes({"A", "B"})
      .flag("--allow-singular", request.allow_singular, allow_singular);
  Command(app, request, "inv", "The inverse of A")
      .computes({"A"})
      .flag("--allow-singular", request.allow_singular, allow_singular);
  Command(app, request, "lu", "The P, L and U for which A = P L U, side by side")
      .computes({"A"})
      .picks_factor("P|L|U")
      .flag("--allow-singular", request.allow_singular, allow_singular);
  Command(app, request, "cholesky", "The lower triangular L for which A = L L'")
      .computes({"A"})
      .flag("--upper", request.upper, "Write the upper triangular U for which A = U' U")
      .flag("--allow-singular", request.allow_singular, allow_singular);
  Command(app, request, "qr", "The Q and R for which A = Q R, side by side")
      .computes({"A"})
      .picks_factor("Q|R");
  Command(app, request, "eig", "The eigenvalues of A, in ascending order")
      .computes({"A"})
      .picks_factor("V", "Write the eigenvectors instead, as columns");
  Command(app, request, "svd", "The singular values of A, in descending order")
      .computes({"A"})
      .picks_factor("U|S|V", "Write this factor of A = U diag(S) V'; by default S");
  Command(app, request, "det", "The determinant of A")
      .computes({"A"})
      .flag("--log", request.logarithm, "Write its sign and the natural logarithm of its magnitude");
  Command(app, request, "lstsq", "The X for which A X is nearest to B")
      .computes({"A", "B"})
      .flag("--allow-singular", request.allow_singular, "Write the shortest X even if A's rank is not full");
  Command(app, request, "heat", "Steps of du/dt = diffusivity div(k grad u) + source, as an array or a .png")
      .number("--dt", request.grid.dt, "The time step", true)
      .number("--steps", request.grid.steps, "The number of steps", true)
      .flag("--implicit", request.grid.implicit, "Take implicit steps, which are stable at any size")
      .number("--diffusivity", request.grid.diffusivity, "By default 1")
      .solves_grid();
  Command(app, request, "poisson", "The u for which -div(k grad u) = source, as an array or a .png")
      .number("--tol", request.grid.tol, "The share of the first residual that may remain; by default 1e-8")
      .solves_grid();
  Command(app, request, "convert", "The same array in another format or type, or as a .png picture")
      .files({"IN"});
  for (const char* name : {"solve", "matmul", "convert"})
    Command(*app.get_subcommand(name), request).takes_sparse();
  for (const char* name : {"inv", "solve", "matmul", "cholesky", "lstsq"}) {
    Command(*app.get_subcommand(name), request)
        .flag("--distributed", request.distributed,
              "Share the work and the .npy files among the ranks of mpirun");
  }
  Command(app, request, "info",
          "An array's shape, type, range, symmetry and sparsity; without FILE, this machine")
      .may_read("FILE")
      .flag("--json", request.json, "Print JSON");
  Command(app, request, "run",
          "Run another program, with its large BLAS and LAPACK calls on the faster device")
      .flag("--report", request.run.report, "Say at the end which calls moved, and what that saved")
      .flag("--force", request.run.force, "For testing: take every call, however small, even to the CPU")
      .takes_command();
  Command(app, request, "tune", "Measure this machine, and save the profile that places work")
      .flag("-q,--quiet", request.quiet, "Print no findings or progress");
  app.add_subcommand("bench", "Time the CPU and the GPU, and write a report");  // It parses its own options.
  app.add_subcommand("help", "This list, or with a command's name its options");
}

/// For the first word that fits nowhere.
std::string explain_stray_word(const CLI::App& app) {
  const std::vector<std::string> strays = app.remaining(true);
  const std::string word = strays.empty() ? "" : strays[strays[0] == "--" && strays.size() > 1 ? 1 : 0];
  std::vector<std::string> known;
  if (app.get_subcommands().empty()) {
    for (const CLI::App* command : app.get_subcommands(nullptr)) known.push_back(command->get_name());
    known.emplace_back("--version");
    return "'" + word + "' is not a command." + suggestion(word == "version" ? "--version" : word, known);
  }
  const CLI::App& command = *app.get_subcommands()[0];
  if (!app.remaining().empty() && word.starts_with('-')) return "'" + word + "' must follow the command.";
  if (!word.starts_with('-')) {
    return "'" + word + "' is one argument too many." +
           (command.get_option_no_throw("-o") != nullptr ? " To name the output, put -o before it." : "");
  }
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  return command.get_name() + " has no option '" + word + "'." +
         suggestion(word.substr(0, word.find('=')), known);
}

}  // namespace

std::variant<Request, ExitCode> parse_arguments(int count, const char* const* arguments) {
  Request request;
  CLI::App app(
      "Adds, multiplies, inverts, solves and factors matrices, and solves for heat flow, on the CPU or an "
      "NVIDIA GPU.",
      "ambidex");
  app.set_version_flag("--version", "ambidex " AMBIDEX_VERSION);
  app.footer(closing_help);
  app.require_subcommand(0, 1);
  add_commands(app, request);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& shown) {
    if (app.get_subcommands().empty() && app.remaining_size() > 0) {
      std::cerr << "ambidex: " << explain_stray_word(app) << " See 'ambidex --help'\n";
      return bad_request;
    }
    app.exit(shown);
    return success;
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    const bool has_stray = app.remaining_size(true) > 0;
    std::cerr << "ambidex: " << (has_stray ? explain_stray_word(app) : error.what() + std::string("."))
              << " See 'ambidex " << command << "--help'\n";
    return bad_request;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_request;
  }
  request.command = app.get_subcommands()[0]->get_name();
  if (std::count(request.inputs.begin(), request.inputs.end(), "-") > 1)
    throw ValueError("standard input can be only one of A and B");
  return request;
}

}  // namespace ambidex::cli
