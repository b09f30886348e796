#include "cuda/fused/source.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.hpp"

namespace ambidex::cuda {
namespace {

#include "embedded_sources.inc"

using backend::Instruction;
using backend::Launch;

std::string_view type_name(DType dtype) {
  constexpr std::array<std::string_view, dtype_count> names = {
      "unsigned char",      "signed char",   "short",          "int",
      "long long",          "unsigned char", "unsigned short", "unsigned",
      "unsigned long long", "float",         "double",         "Complex<float>",
      "Complex<double>"};
  return names[static_cast<std::size_t>(dtype)];
}

std::string_view access_name(Access access) {
  constexpr std::array<std::string_view, 8> names = {"packed",   "repeated", "strided", "crosswise",
                                                     "position", "wrapped",  "clamped", "zeroed"};
  return names[static_cast<std::size_t>(access)];
}

/// `op` of values of type `dtype`, which are converted for the kernel that serves that type.
std::string call(Op op, DType dtype, const std::vector<std::string>& operands) {
  std::string list;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const bool is_condition = op == Op::where && i == 0;
    list += text("{}static_cast<{}>({})", i == 0 ? "" : ", ",
                 type_name(is_condition ? DType::boolean : kernel_type(op, dtype)), operands[i]);
  }
  return text("static_cast<{}>(scalar::{}({}))", type_name(yielded_type(op, dtype)), op_info(op).name, list);
}

bool makes_words(Op op) { return op == Op::philox32 || op == Op::philox64; }

/// The value that `step` defines, whose number is `place`.
std::string expression(const Instruction& step, std::size_t place) {
  std::vector<std::string> operands;
  operands.reserve(step.operands.size());
  for (int i = 0; i < op_info(step.op).arity; ++i) operands.push_back(text("v{}", step.operands[i]));
  switch (step.op) {
    case Op::load:
    case Op::position: return text("inputs.in{}.lane[i]", step.slot);
    case Op::constant: return text("arguments.constant{}.value", step.slot);
    case Op::cast: return text("scalar::cast<{}>({})", type_name(step.dtype), operands[0]);
    case Op::gather: return text("arguments.table{}.data[{}]", step.slot, operands[0]);
    case Op::count_below:
    case Op::count_not_above:
      return text("scalar::count_in_sorted<{0}>(arguments.table{1}.data, arguments.table{1}.size, {2})",
                  step.op == Op::count_not_above, step.slot, operands[0]);
    case Op::philox32:
    case Op::philox64:
      return text("block{}.word<{}>(i == 0, {}, {}, {})", place, type_name(step.dtype), operands[0],
                  operands[1], operands[2]);
    case Op::rsqrt:
      if (step.dtype == DType::float32) return text("roots.rsqrt({})", operands[0]);
      [[fallthrough]];
    default: return call(step.op, step.operand_dtype, operands);
  }
}

std::string print_arguments(const Launch& launch, const Form& form) {
  std::string out = "struct Arguments {\n  Nest nest;\n";
  for (std::size_t i = 0; i < launch.inputs.size(); ++i) {
    out += text("  Stream<{}, Access::{}> in{};\n", type_name(launch.inputs[i].dtype),
                access_name(form.inputs[i]), i);
  }
  for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
    out += text("  Stream<{}, Access::{}> out{};\n", type_name(launch.outputs[i].dtype),
                access_name(form.outputs[i]), i);
  }
  std::vector<std::string> tables(launch.tables.size());
  std::vector<std::string> constants(launch.constants.size());
  for (const Instruction& step : launch.program.code) {
    if (reads_table(step.op)) {
      tables[step.slot] = text("  Table<{}> table{};\n",
                               type_name(step.op == Op::gather ? step.dtype : step.operand_dtype), step.slot);
    } else if (step.op == Op::constant) {
      constants[step.slot] = text("  Constant<{}> constant{};\n", type_name(step.dtype), step.slot);
    }
  }
  for (const auto* lines : {&tables, &constants}) {
    for (const std::string& line : *lines) out += line;
  }
  return out + "};\n";
}

/// A struct with a pack for each stream, and a function that visits the pairs.
std::string print_packs(const std::vector<backend::Stream>& streams, std::string_view type,
                        std::string_view visitor, std::string_view prefix) {
  std::string members;
  std::string visits;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    members += text("  Pack<{}> {}{};\n", type_name(streams[i].dtype), prefix, i);
    visits += text("  visit(arguments.{0}{1}, packs.{0}{1});\n", prefix, i);
  }
  return text(
      "struct {0} {{\n{1}}};\ntemplate <class Visit>\nvoid {2}(const Arguments& arguments, {0}& packs, Visit "
      "visit) {{\n{3}}}\n",
      type, members, visitor, visits);
}

/// No value is declared const. NVRTC would try to evaluate a const integer while it compiles, and follow
/// every path back to the inputs, of which `x = x * x` makes twice as many at each step.
std::string print_compute(const backend::Program& program) {
  std::string blocks;
  std::string body;
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    if (makes_words(program.code[i].op)) blocks += text("  scalar::LatestBlock block{};\n", i);
    body += text("    {} v{} = {};\n", type_name(program.code[i].dtype), i, expression(program.code[i], i));
  }
  for (std::size_t i = 0; i < program.results.size(); ++i)
    body += text("    outputs.out{}.lane[i] = v{};\n", i, program.results[i].value);
  return text(
      "template <class Roots = PlainRoots>\n"
      "__forceinline__ Outputs compute(const Arguments& arguments, const Inputs& inputs, Roots&& roots = "
      "{{}}) {{\n"
      "  Outputs outputs;\n{}"
      "#pragma unroll\n  for (int i = 0; i < lanes; ++i) {{\n{}  }}\n  return outputs;\n}}\n",
      blocks, body);
}

/// The definition of `name`, the rule by which values of `dtype` are reduced.
std::string print_rule(const std::string& name, Op op, DType dtype) {
  if (op == Op::least_pair) {
    return text(
        "struct {0} : Unchecked<{1}> {{\n  static {1} combine({1} a, {1} b) {{ return scalar::least_pair(a, "
        "b); }}\n"
        "  static {1} neutral() {{ return {{scalar::infinity<double>(), scalar::infinity<double>()}}; "
        "}}\n}};\n",
        name, type_name(dtype));
  }
  if (is_floating(dtype) && op != Op::minimum && op != Op::maximum) {
    const std::string_view rule = op == Op::add        ? "Sum"
                                  : op == Op::mean     ? "Mean"
                                  : op == Op::multiply ? "Product"
                                                       : "SumOfSquares";
    return text("using {} = Checked<scalar::{}<{}>>;\n", name, rule, type_name(dtype));
  }
  return text(
      "struct {0} : Unchecked<{1}> {{\n  static {1} combine({1} a, {1} b) {{ return {2}; }}\n"
      "  static {1} neutral() {{ return scalar::bit_cast<{1}>({3}ULL); }}\n}};\n",
      name, type_name(dtype), call(op, dtype, {"a", "b"}), identity_of(op, dtype).as<std::uint64_t>());
}

std::string print_totals(const Launch& launch, const Form& form) {
  std::string rules;
  std::string members;
  std::string visits;
  for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
    const DType dtype = launch.outputs[i].dtype;
    rules += print_rule(text("Rule{}", i), launch.program.results[i].combine, dtype);
    members += text("  Accumulator<{0}, Rule{1}> out{1};\n", type_name(dtype), i);
    visits += text("  visit(arguments.out{0}, totals.out{0}, outputs.out{0});\n", i);
  }
  return text(
      "{}constexpr int total_bytes = {};\n{}struct Totals {{\n{}}};\ntemplate <class Visit>\n"
      "void each_total(const Arguments& arguments, Totals& totals, Outputs& outputs, Visit visit) {{\n{}}}\n",
      accumulator_source, form.total_bytes, rules, members, visits);
}

/// One element of each source, how to load it, and how to give it to every lane.
std::string print_source(const Launch& launch, const Form& form) {
  std::string members;
  std::string loads;
  std::string spreads;
  for (const std::uint16_t i : form.sources) {
    members += text("  {} in{};\n", type_name(launch.inputs[i].dtype), i);
    loads += text("arguments.in{}.element(place), ", i);
    spreads += text("    inputs.in{0}.lane[i] = source.in{0};\n", i);
  }
  return text(
      "constexpr bool reads_tables = {};\n"
      "struct alignas(16) Source {{\n{}}};\n"
      "inline Source load_source(const Arguments& arguments, const Place& place) {{ return {{{}}}; }}\n"
      "inline void set_source(Inputs& inputs, Source source) {{\n#pragma unroll\n"
      "  for (int i = 0; i < lanes; ++i) {{\n{}  }}\n}}\n",
      !launch.tables.empty(), members, loads, spreads);
}

std::string print_feed_back(const Form& form) {
  std::string body;
  for (const auto& [input, output] : form.feeds)
    body += text("  inputs.in{} = outputs.out{};\n", input, output);
  return text("inline void feed_back(Inputs& inputs, const Outputs& outputs) {{\n{}}}\n", body);
}

/// The scalar definitions that the launches need.
std::string print_prelude(std::span<const Launch> launches) {
  const auto any_step = [&](auto test) {
    return std::ranges::any_of(
        launches, [&](const Launch& launch) { return std::ranges::any_of(launch.program.code, test); });
  };
  std::string out = text("{}{}{}{}", real_source, complex_source, cast_source, spread_source);
  if (std::ranges::any_of(launches, &Launch::reduced)) out += text("{}{}", wide_source, totals_source);
  if (any_step([](const Instruction& step) { return is_complex(step.operand_dtype); }))
    out += complex_functions_source;
  if (any_step([](const Instruction& step) { return is_random(step.op); }))
    out += text("{}{}{}", philox_source, repeatable_source, variates_source);
  return out;
}

std::string print_kernel(std::string_view body) {
  return text(
      "extern \"C\" __global__ void __launch_bounds__({}) {}(const __grid_constant__ Arguments arguments) "
      "{{\n{}}}\n",
      fused_block_threads, fused_kernel_name, body);
}

/// Defines `Arguments`, and the function `run` that takes them.
std::string print_pass(const Launch& launch, const Form& form) {
  std::string out;
  out += text(
      "constexpr int rank = {}, kept_rank = {}, vector_axis = {}, lanes = {}, items = {};\nusing Index = "
      "{};\n",
      launch.shape.size(), form.kept_rank, form.vector_axis, form.lanes, form.items,
      form.wide_index ? "long long" : "int");
  out += streams_source;
  out += print_arguments(launch, form);
  out += print_packs(launch.inputs, "Inputs", "each_input", "in");
  out += print_packs(launch.outputs, "Outputs", "each_output", "out");
  out += print_compute(launch.program);
  switch (form.skeleton) {
    case Form::Skeleton::map: return out.append(map_source);
    case Form::Skeleton::transposing_map: return out.append(transposing_map_source);
    case Form::Skeleton::loop: return out.append(print_feed_back(form)).append(loop_source);
    case Form::Skeleton::reduce: return out.append(print_totals(launch, form)).append(reduce_source);
    default:
      return text("{}{}{}#define AMBIDEX_PAIRS\n{}{}", out, print_totals(launch, form),
                  print_source(launch, form), pairs_source, reduce_source);
  }
}

}  // namespace

std::string kernel_source(const Launch& launch, const Form& form) {
  return print_prelude({&launch, 1}) + print_pass(launch, form) + print_kernel("  run(arguments);\n");
}

std::string rows_source(std::span<const Launch> launches, std::span<const Form> forms) {
  std::string out = print_prelude(launches);
  std::string members;
  std::string body;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    out += text("namespace pass{} {{\n{}}}\n", i, print_pass(launches[i], forms[i]));
    members += text("  pass{0}::Arguments of{0};\n", i);
    body += text("{0}  pass{1}::{2}(arguments.of{1});\n", i > 0 ? "  __syncthreads();\n" : "", i,
                 launches[i].reduced != 0 ? "run" : "run_own_rows");
  }
  return text("{}struct Arguments {{\n{}}};\n{}", out, members, print_kernel(body));
}

}  // namespace ambidex::cuda
