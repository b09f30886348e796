#include "arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>
#include <charconv>
#include <iostream>

namespace ambidex::cli {
namespace {

constexpr const char* closing_help =
    "Files: .npy, .npz, .mat, .mtx, .csv, .tsv, .txt, and text with .gz. '-' is standard input,\n"
    "and file.mat:name picks one array. 'ambidex COMMAND --help' lists a command's options.\n"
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

char parse_factor(const std::string& value) {
  if (value.size() == 1 && std::string_view("PLUplu").find(value[0]) != std::string_view::npos)
    return static_cast<char>(std::toupper(value[0]));
  throw ValueError("'" + value + "' is not P, L or U");
}

template <class Number>
Number parse_number(const std::string& value) {
  Number number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error == std::errc() && end == value.data() + value.size()) return number;
  throw ValueError("'" + value + "' is not a " + (std::is_integral_v<Number> ? "whole number" : "number"));
}

std::optional<double> as_number(const std::string& value) {
  try {
    return parse_number<double>(value);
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
  if (number || value == "fixed" || value == "insulated") return {value == "insulated", number};
  throw ValueError("'" + value + "' is not fixed, insulated or a number");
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
    option("--dtype", "TYPE", request_.loading.dtype, parse_dtype,
           "Read the input as this type, such as float32");
    option("--device", "auto|cpu|gpu", request_.device, parse_device,
           "Where to compute; by default AMBIDEX_DEVICE, or auto");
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

  Command& picks_factor() {
    option("--factor", "P|L|U", request_.factor, parse_factor, "Write this factor alone");
    return *this;
  }

  Command& solves_grid() {
    GridRequest& grid = request_.grid;
    option("U", "FILE|NUMBER", grid.start, parse_field,
           "The grid's first values, edges included; by default 0");
    option("--shape", "N,N[,N]", grid.shape, parse_list<parse_number<std::int64_t>>,
           "The points along each axis, if U does not give them");
    option("--edges", "LIST", grid.edges, parse_list<parse_edge>,
           "fixed, insulated or a number: for all edges, each axis, or each axis's start and end");
    option("--spacing", "H", grid.spacing, parse_number<double>, "The distance between points; by default 1");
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
        throw CLI::ValidationError(name, error.what());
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
      .picks_factor()
      .flag("--allow-singular", request.allow_singular, allow_singular);
  Command(app, request, "cholesky", "The lower triangular L for which A = L L'")
      .computes({"A"})
      .flag("--upper", request.upper, "Write the upper triangular U for which A = U' U")
      .flag("--allow-singular", request.allow_singular, allow_singular);
  Command(app, request, "det", "The determinant of A")
      .computes({"A"})
      .flag("--log", request.logarithm, "Write its sign and the natural logarithm of its magnitude");
  Command(app, request, "lstsq", "The X for which A X is nearest to B")
      .computes({"A", "B"})
      .flag("--allow-singular", request.allow_singular, "Write the shortest X even if A's rank is not full");
  Command(app, request, "heat", "Steps of du/dt = diffusivity div(k grad u) + source, as an array or a .png")
      .number("--dt", request.grid.dt, "The time step", true)
      .number("--steps", request.grid.steps, "The number of steps", true)
      .number("--diffusivity", request.grid.diffusivity, "By default 1")
      .solves_grid();
  Command(app, request, "poisson", "The u for which -div(k grad u) = source, as an array or a .png")
      .number("--tol", request.grid.tol, "The share of the first residual that may remain; by default 1e-8")
      .solves_grid();
  Command(app, request, "convert", "The same array in another format or type").files({"IN"});
  for (const char* name : {"solve", "matmul", "convert"})
    Command(*app.get_subcommand(name), request).takes_sparse();
  Command(app, request, "info", "This machine's CPU, BLAS and GPU")
      .flag("--json", request.json, "Print JSON");
  Command(app, request, "tune", "Measure this machine, and save the profile that places work")
      .flag("-q,--quiet", request.quiet, "Print no findings or progress");
  app.add_subcommand("bench", "Time the CPU and the GPU, and write a report");  // It parses its own options.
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
    app.exit(shown);
    return success;
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    std::cerr << "ambidex: " << error.what() << ". See 'ambidex " << command << "--help'\n";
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
