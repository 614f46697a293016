#include "cli/flags/selection.h"

#include <fmt/core.h>

#include "cli/flags/common.h"
#include "core/results/shard_plan.h"
#include "core/text/text.h"
#include "runner/torchao/shapes.h"

namespace pawl::cli {
namespace {

TextMap forced_params(const MeasuringArguments& arguments) {
  TextMap params;
  for (const std::string& assignment : arguments.param) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError("--param",
                       fmt::format("'{}' has no '='; write KEY=VALUE, such as dtype=bf16", assignment));
    }
    params[trim(assignment.substr(0, equals))] = trim(assignment.substr(equals + 1));
  }
  if (arguments.use_compile && arguments.use_jit) {
    throw InputError("--use-compile and --use-jit exclude each other; give one");
  }
  if (arguments.use_compile) params["mode"] = "compiled";
  if (arguments.use_jit) params["mode"] = "jit";
  if (const Given& device = arguments.device) params["device"] = lower(*device);
  if (const Given& shape = arguments.shape) params["shape"] = runner::Shape::parse(*shape, "--shape").text();
  if (const Given& mode = arguments.compile_mode) {
    const std::vector<std::string> modes{"default", "max-autotune", "max-autotune-no-cudagraphs"};
    params["compile_mode"] = modes[choose_word("compile mode", *mode, modes, "--compile-mode")];
  }
  return params;
}

std::optional<Shard> shard_from(const MeasuringArguments& arguments, const std::string& machine) {
  const Given& text = arguments.shard;
  const Shard asked = text ? Shard::parse(*text, "--shard") : Shard{};
  const Given& file = arguments.plan;
  if (!file) return text ? std::optional(asked) : std::nullopt;
  const ShardPlan plan = read_plan_file(JsonValue::parse(read_text(*file), *file));
  if (asked.count != plan.shards) {
    throw InputError(*file,
                     fmt::format("this plan has {}; give --shard I/{}, as its output `shards` lists them",
                                 count_of(plan.shards, "shard"), plan.shards));
  }
  if (!plan.machine_names.empty() && !contains(plan.machine_names, machine)) {
    throw InputError("--machine", machine.empty() ? "the plan names its machines; give one of " +
                                                        join(plan.machine_names, ", ")
                                                  : unknown_word("machine", machine, plan.machine_names));
  }
  return plan.shard(asked.index);
}

std::optional<Seconds> duration_from(const Given& text, const std::string& flag) {
  return text ? std::optional(parse_duration(*text, flag)) : std::nullopt;
}

}  // namespace

Flags budget_flags(BudgetArguments& arguments) {
  return {{"--budget", &arguments.budget, "DURATION",
           "The most time for paired measuring (default: pawl.yml's, or 10m)"},
          {"--seed", &arguments.seed, "N", "Fixes the order in which the two sides take their turns"}};
}

std::optional<std::uint64_t> seed_from(const BudgetArguments& arguments) {
  if (!arguments.seed) return std::nullopt;
  const int number = parse_integer(*arguments.seed).value_or(-1);
  if (number < 0)
    throw InputError("--seed", fmt::format("'{}' is not a whole number from 0 up", *arguments.seed));
  return number;
}

std::optional<Seconds> budget_from(const BudgetArguments& arguments) {
  return duration_from(arguments.budget, "--budget");
}

Flags case_flags(MeasuringArguments& arguments) {
  return {
      {"selection", &arguments.selection, "SUITE or GLOB",
       "Suites, suite and model files, names and globs (default: pawl.yml's, or quick)"},
      {"--tag", &arguments.tag, "TAG", "Only cases with this tag, such as short; !TAG for those without"},
      {"--all", &arguments.all, "", "Every case of every benchmark, the long ones too"},
      {"--nightly", &arguments.nightly, "",
       "The nightly's entries of pawl.yml, or else the built-in nightly suite"},
      {"--param", &arguments.param, "KEY=VALUE", "Give this value to every case that has the parameter"},
      {"--device", &arguments.device, "cpu|cuda", "Run on this device"},
      {"--engine", &arguments.engine, "native|torch|both",
       "What runs the models (default: the file's, or native)"},
      {"--shape", &arguments.shape, "MxKxN", "Run at this one shape, in place of a model file's own"},
      {"--use-compile", &arguments.use_compile, "", "Run operators compiled"},
      {"--use-jit", &arguments.use_jit, "", "Run operators traced"},
      {"--compile-mode", &arguments.compile_mode, "default|max-autotune|max-autotune-no-cudagraphs",
       "How operators are compiled"},
      {"--measure", &arguments.measure, "time|instructions", "Time the cases, or count them under callgrind"},
      {"--no-build", &arguments.no_build, "", "Do not run pawl.yml's build first"}};
}

Flags selection_flags(MeasuringArguments& arguments) {
  return case_flags(arguments) +
         Flags{
             {"--shard", &arguments.shard, "I/N", "Only part I of N"},
             {"--plan", &arguments.plan, "FILE", "Split as `pawl plan` did, and not by a hash of each case"},
             {"--machine", &arguments.machine, "NAME", "Which machine of the matrix this job is"}};
}

Flags measuring_flags(MeasuringArguments& arguments) {
  return selection_flags(arguments) +
         Flags{
             {"--tolerance", &arguments.tolerance, "BOUND",
              "The accuracy bound, in place of each benchmark's own"},
             {"--exit-on-accuracy-failure", &arguments.exit_on_accuracy_failure, "",
              "Stop at the first inaccurate case"},
             {"--max-time", &arguments.max_time, "DURATION",
              "The most time to sample one case (default: 1s)"},
             {"--timeout", &arguments.timeout, "DURATION", "The most time for all of one case (default: 5m)"},
             {"--time-limit", &arguments.time_limit, "DURATION",
              "Refuse a model file that would take longer (default: 6h)"},
             {"--output-dir", &arguments.output_dir, "FOLDER", "In place of a model file's output_dir"},
             {"--hardware", &arguments.hardware, "NAME",
              "Store under this name instead of the measured one"}} +
         benchmark_name_flag(arguments.benchmark_name);
}

Flags past_measuring_flags(MeasuringArguments& arguments) {
  const std::vector<Flag::Target> unused{&arguments.shard,
                                         &arguments.plan,
                                         &arguments.machine,
                                         &arguments.no_build,
                                         &arguments.exit_on_accuracy_failure,
                                         &arguments.benchmark_name};
  Flags flags = measuring_flags(arguments);
  std::erase_if(flags, [&](const Flag& flag) {
    return std::find(unused.begin(), unused.end(), flag.target) != unused.end();
  });
  return flags;
}

flows::MeasureOptions measuring_from(const MeasuringArguments& arguments) {
  flows::MeasureOptions options{.build = !arguments.no_build, .hardware = arguments.hardware};
  runner::CaseQuery& query = options.request;
  query.patterns = arguments.selection;
  query.tags = arguments.tag;
  query.all = arguments.all;
  query.nightly = arguments.nightly;
  query.params = forced_params(arguments);
  query.settings = {.max_time = duration_from(arguments.max_time, "--max-time"),
                    .timeout = duration_from(arguments.timeout, "--timeout")};
  if (const Given& measure = arguments.measure)
    query.settings.measure = kMeasureWords.parse(*measure, "--measure");
  query.models = {.output_dir = arguments.output_dir,
                  .time_limit = duration_from(arguments.time_limit, "--time-limit")};
  if (const Given& engine = arguments.engine)
    query.models.engine = runner::kEngineWords.parse(*engine, "--engine");
  options.seed = seed_from(arguments);
  options.machine = trim(arguments.machine.value_or(""));
  query.shard = shard_from(arguments, options.machine);
  if (const Given& bound = arguments.tolerance) {
    options.accuracy.bound = parse_number(*bound).value_or(-1);
    if (options.accuracy.bound < 0.0) {
      throw InputError(
          "--tolerance",
          fmt::format(
              "'{}' is not an accuracy bound, such as 1e-3; tolerances for regressions go in pawl.yml",
              *bound));
    }
  }
  options.accuracy.stop_at_failure = arguments.exit_on_accuracy_failure;
  return options;
}

fs::path made_folder(const std::string& folder, const std::string& flag) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error == std::errc::read_only_file_system || error == std::errc::no_space_on_device)
    throw fs::filesystem_error(flag, folder, error);
  if (error) throw InputError(flag, "cannot make the folder '" + folder + "': " + error.message());
  return fs::absolute(folder);
}

Flags profile_flags(ProfileArguments& arguments) {
  return {{"--profile", &arguments.profile, "", "Write a Chrome trace of each case, and time its operators"},
          {"--profile-memory", &arguments.profile_memory, "",
           "Write each case's allocation timeline, and its picture"},
          {"--profile-dir", &arguments.profile_dir, "DIR", "Where profiles go (default: .pawl/profiles)"}};
}

runner::ProfileRequest profiles_from(const ProfileArguments& arguments, const flows::Project& project) {
  runner::ProfileRequest request{.trace = arguments.profile, .memory = arguments.profile_memory};
  const Given& folder = arguments.profile_dir;
  if (!folder) {
    if (request.trace || request.memory) request.folder = project.folder("profiles");
    return request;
  }
  if (!request.trace && !request.memory)
    throw InputError("--profile-dir", "it goes with --profile or --profile-memory; add one");
  request.folder = made_folder(*folder, "--profile-dir");
  return request;
}

}  // namespace pawl::cli
