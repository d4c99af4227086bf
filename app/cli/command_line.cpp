#include "app/cli/command_line.h"

#include "core/api/export.h"
#include "core/base/codes.h"
#include "core/base/version.h"

#include <CLI/CLI.hpp>

namespace ks::cli {
namespace {
constexpr const char* kValueHelp =
    "VALUE is data.npy, data.npz:key, data.safetensors:key, data.csv, image.png, float32:2.5, "
    "2.5,\n'numpy:np.linspace(0, 1, N)', or "
    "float32[1024,1024]:zeros|ones|arange|uniform|normal\n"
    "(a trailing ,F inside the brackets: column-major). What is left out comes from FILE's saved set-up.";

/// Each use of the flag takes one value, so that FILE may follow it.
CLI::Option* addList(CLI::App& app, const char* flag, std::vector<std::string>& list, const char* form,
                     const char* help)
{
    return app.add_option(flag, list, help)->type_name(form)->allow_extra_args(false)->take_all();
}

template <class T>
CLI::Option* addOptional(CLI::App& app, const char* flag, std::optional<T>& value, const char* help)
{
    return app.add_option_function<T>(
        flag, [&value](const T& given) { value = given; }, help);
}

CLI::Option* addAmount(CLI::App& app, const char* flag, std::optional<double>& value, const char* help)
{
    const auto keep = [&value, flag](double given) {
        if (!std::isfinite(given) || given < 0)
            throw CLI::ValidationError(flag, "must be a number, and not negative");
        value = given;
    };
    return app.add_option_function<double>(flag, keep, help);
}

void addSwitch(CLI::App& app, const std::string& name, std::optional<bool>& value, const char* help)
{
    app.add_flag_function(
        "--" + name + ",!--no-" + name, [&value](std::int64_t count) { value = count > 0; }, help);
}

void addWorkerFlags(CLI::App& app, CommandLine& line)
{
    addList(app, "--via", line.vias, "COMMAND",
            "A command that starts ksmith-worker, such as 'ssh host ksmith-worker'");
    addList(app, "--host", line.hosts, "HOST", "An SSH host that has the worker (see install-worker)");
}

void addLaunchFlags(CLI::App& app, CommandLine& line)
{
    LaunchFlags& launch = line.launch;
    app.footer(kValueHelp);
    app.add_option("FILE", line.file, "A Python or CUDA C++ file, or a recorded kernel as FILE.ksession:KERNEL")
        ->required();
    app.add_option("--kernel", launch.kernel, "Which kernel, if the file has several")->type_name("NAME");
    addList(app, "--arg", launch.arguments, "NAME=VALUE", "An argument");
    addList(app, "--hint", launch.hints, "NAME=in|out|inout", "Which way an array is copied (default inout)");
    addList(app, "-D,--define", launch.defines, "NAME=VALUE", "Override a module constant, or set a macro");
    addList(app, "-I,--include", launch.includeFolders, "FOLDER", "Where CUDA C++ finds its own headers");
    app.add_option("--grid", launch.grid, "Blocks; by default, as many as the guards and indices call for")
        ->type_name("X[,Y[,Z]]");
    app.add_option("--block", launch.block, "Threads in a block")->type_name("X[,Y[,Z]]");
    addOptional(app, "--shared", launch.sharedBytes, "Dynamic shared memory")
        ->type_name("BYTES")
        ->check(CLI::Range(0, INT32_MAX));
    app.add_flag("--reduce", launch.reduce, "Fold the one array with the ufunc");
    addOptional(app, "--axis", launch.axis, "The axis to reduce");
    app.add_option("--initial", launch.initial, "A reduction's starting value");
    app.add_flag("--strict-order", launch.strictOrder, "Keep the sequential order of floating-point sums");
    app.add_option("--schedule", launch.schedule, "Run with this schedule, as Tune prints it")->type_name("TEXT");
    app.add_flag("--pinned", launch.pinned, "Copy through pinned host memory");
    app.add_flag("--trust", launch.trust, "Agree to run the NumPy expressions in the saved set-up");
    addSwitch(app, "fast-math", launch.fastMath, "Faster, less exact mathematics");
    addSwitch(app, "fma", launch.fusedMultiplyAdd, "Fuse multiplies and adds");
    addSwitch(app, "ftz", launch.flushToZero, "Flush subnormal float32 values to zero");
    addSwitch(app, "debug", launch.debug, "Report failed assert and raise statements");
    addOptional(app, "--max-registers", launch.maxRegisters, "Cap the registers of a thread; 0 for no cap")
        ->check(CLI::Range(0, 255));
    addList(app, "--device", line.devices, "auto|sim|cuda:N",
            "Where to run; auto is the first GPU, else the simulator");
    addWorkerFlags(app, line);
    addAmount(app, "--timeout", launch.timeout, "End a kernel that runs longer (default 30; 0 for no limit)")
        ->type_name("SECONDS");
    app.add_option("--save-setup", launch.saveSetup, "Keep this launch beside FILE, under a name")->type_name("NAME");
}

CLI::Option* addTuneFlag(CLI::App& app, CommandLine& line)
{
    return app
        .add_option("--tune", line.launch.tune,
                    "Find a faster schedule, with the same bits, regrouped sums, or also float32 and fast math")
        ->check(CLI::IsMember({"exact", "reorder", "relaxed"}));
}

void addOneSetupFlags(CLI::App& app, CommandLine& line)
{
    addLaunchFlags(app, line);
    app.add_option("--setup", line.launch.setup, "Start from this saved set-up")->type_name("NAME");
    app.add_option("--arch", line.launch.arch, "The architecture to compile for, such as sm_90")->type_name("ARCH");
}

void addResultFlags(CLI::App& app, CommandLine& line)
{
    addList(app, "--save", line.saves, "NAME=FILE", "Write an array after the run, as .npy or .csv");
    CLI::Option* expect = addList(app, "--expect", line.launch.expectations, "NAME=FILE",
                                  "Fail unless an array equals this file, or 'numpy:a @ b'");
    app.add_option("--reference", line.reference, "Fail unless the outputs equal those of another kernel of FILE")
        ->type_name("KERNEL")
        ->excludes(expect);
    addAmount(app, "--rtol", line.launch.rtol, "Relative tolerance of --expect and --reference");
    addAmount(app, "--atol", line.launch.atol, "Absolute tolerance of --expect and --reference");
}

void addProfileFlags(CLI::App& app, ProfileFlags& profile)
{
    addAmount(app, "--budget", profile.budget, "Stop sampling after this long (default 2; 0.5 in a sweep)")
        ->type_name("SECONDS");
    app.add_flag("--cold", profile.cold, "Flush the L2 before each sample");
    app.add_flag("--no-counters", profile.noCounters, "Estimate the limit instead of reading the GPU's counters");
    CLI::Option* session =
        app.add_option("--session", profile.session, "Record in this .ksession file")->type_name("FILE");
    app.add_option("--name", profile.name, "The run's name in the session");
    app.add_option("--note", profile.note, "A note on the run");
    CLI::Option* sweep = addList(app, "--sweep", profile.sweeps, "NAME=V1,V2,...",
                                 "Vary a constant, an argument, block, grid, dtype or size");
    app.add_flag("--resume", profile.resume, "Skip the sweep's points that the session has")
        ->needs(session)
        ->needs(sweep);
    addOptional(app, "--baseline", profile.baseline, "Compare with a run of the session, or with FILE.ksession[:RUN]")
        ->type_name("RUN")
        ->excludes(sweep);
    app.add_option("--max-slowdown", profile.maxSlowdown, "Fail if slower than the baseline by more than this")
        ->type_name("PERCENT")
        ->excludes(sweep);
}

class Grammar {
public:
    explicit Grammar(CommandLine& line) : m_line(line)
    {
        m_app.option_defaults()->take_last();
        m_app.set_version_flag("--version", "ksmith " + std::string(version()));
        m_app.add_flag("--json")->description("Print one JSON object, on failure too");
        m_app.require_subcommand(1);
        m_app.footer("Exit status: 0 fine; 1 the kernel or its data is at fault; 2 usage; 3 the environment.");
        addRecordCommand();
        addKernelCommands();
        addCacheCommands();
        addSessionCommands();
        addWorkerFlags(command(m_app, "devices", Verb::Devices, "List the devices, and check the driver and compiler"),
                       line);
        command(m_app, "install-worker", Verb::InstallWorker, "Copy the worker to an SSH host")
            .add_option("HOST", line.key, "As ssh takes it")
            ->required();
    }

    CLI::App& app() { return m_app; }

private:
    static CLI::App& group(CLI::App& parent, const char* name, const char* help)
    {
        CLI::App& child = *parent.add_subcommand(name, help);
        child.footer("");
        child.add_flag("--json")->description("Print one JSON object, on failure too");
        return child;
    }

    CLI::App& command(CLI::App& parent, const char* name, Verb verb, const char* help)
    {
        return *group(parent, name, help).callback([this, verb] { m_line.verb = verb; });
    }

    void addRecordCommand()
    {
        CLI::App& record = command(m_app, "record", Verb::Record, "Run a Python program, and record its kernels");
        record.footer("Example: ksmith record --session train.ksession -- python train.py --epochs 1");
        record.add_option("COMMAND", m_line.record.command, "After --: any command that starts Python")->take_all();
        record.add_option("--session", m_line.profile.session, "Keep the recording in this .ksession file")
            ->type_name("FILE");
        record.add_flag("--check", m_line.check, "Serve, and check each launch for races, overruns and more");
        record.add_flag("--serve", m_line.record.serve, "Stand in for numba.cuda even if it has a GPU");
        addList(record, "--device", m_line.devices, "auto|sim|cuda:N", "Serve, on this device");
        addTuneFlag(record, m_line);
        addWorkerFlags(record, m_line);
        addAmount(record, "--timeout", m_line.launch.timeout,
                  "End a served kernel that runs longer (default: no limit)")
            ->type_name("SECONDS");
        record.add_option("--keep", m_line.record.keptMebibytes, "The cap on the arrays that the session gets")
            ->type_name("MIB")
            ->capture_default_str()
            ->check(CLI::Range(0, INT32_MAX));
    }

    void addKernelCommands()
    {
        CLI::App& run = command(m_app, "run", Verb::Run, "Run a kernel once");
        addOneSetupFlags(run, m_line);
        addTuneFlag(run, m_line)->excludes("--schedule");
        addResultFlags(run, m_line);
        run.add_flag("--check", m_line.check, "Look for indices out of bounds, races, unset memory and more");
        run.add_flag("--costs", m_line.costs, "Estimate each line's cost, from a sample of blocks on the simulator");
        run.add_option("--trace", m_line.trace, "List one thread's lines and values, on the simulator")
            ->type_name("BLOCK:THREAD");
        run.add_option("--writer", m_line.writer,
                       "Find the thread and line that last write an element, on the simulator")
            ->type_name("NAME[INDEX]");

        CLI::App& compile = command(m_app, "compile", Verb::Compile, "Compile a kernel, and print its code");
        addOneSetupFlags(compile, m_line);
        addTuneFlag(compile, m_line)->excludes("--schedule");
        compile.add_option("--emit", m_line.emit, "What to print (default cuda)")
            ->check(CLI::IsMember({"cuda", "ir", "ptx", "sass", "cubin"}));
        compile.add_option("-o,--output", m_line.output, "Write it to a file instead")->type_name("FILE");

        CLI::App& profile = command(m_app, "profile", Verb::Profile, "Time a kernel, or a sweep of its configurations");
        addOneSetupFlags(profile, m_line);
        addResultFlags(profile, m_line);
        addProfileFlags(profile, m_line.profile);
        addTuneFlag(profile, m_line)->excludes("--schedule")->excludes("--sweep");
        profile.get_option("--reference")->excludes("--sweep");

        CLI::App& fix =
            command(m_app, "fix", Verb::Fix, "List the fixes for a kernel's warnings and errors, or apply one");
        addOneSetupFlags(fix, m_line);
        fix.add_flag("--check", m_line.check, "Run the kernel with checks, to find the fixes for its faults too");
        fix.add_option("--apply", m_line.apply, "Change FILE or its set-up as this fix says")
            ->type_name("NUMBER")
            ->check(CLI::PositiveNumber);

        CLI::App& copy = command(m_app, "export", Verb::Export, "Write a stand-alone copy of a kernel");
        addLaunchFlags(copy, m_line);
        addTuneFlag(copy, m_line)->excludes("--schedule");
        addList(copy, "--setup", m_line.exportSetups, "NAME", "A saved set-up; several become one library");
        addList(copy, "--arch", m_line.architectures, "ARCH", "An architecture to compile for; may be repeated")
            ->delimiter(',');
        addAmount(copy, "--rtol", m_line.launch.rtol, "Relative tolerance of the CMake project's self-test");
        addAmount(copy, "--atol", m_line.launch.atol, "Absolute tolerance of the CMake project's self-test");
        std::vector<std::string> targets;
        for (const api::ExportTarget target : api::exportTargets())
            targets.emplace_back(api::exportTargetName(target));
        copy.add_option("--to", m_line.target, "The form")->required()->check(CLI::IsMember(targets));
        copy.add_option("-o,--output", m_line.output, "The folder")->required()->type_name("DIR");
        copy.add_option("--name", m_line.exportName, "Of the files and the library; by default the kernel's");
        copy.add_flag("--force", m_line.force, "Replace files that have other contents");
    }

    void addCacheCommands()
    {
        CLI::App& cache = *group(m_app, "cache", "Inspect or empty the kernel cache").require_subcommand(1);
        addWorkerFlags(command(cache, "stats", Verb::CacheStats, "Its place and size"), m_line);
        addWorkerFlags(command(cache, "list", Verb::CacheList, "Its entries, most recently used first"), m_line);
        CLI::App& show = command(cache, "show", Verb::CacheShow, "The CUDA C++ of an entry");
        show.add_option("KEY", m_line.key, "As list prints it")->required();
        addWorkerFlags(show, m_line);
        CLI::App& clear = command(cache, "clear", Verb::CacheClear, "Remove one entry, or all");
        clear.add_option("KEY", m_line.key, "As list prints it");
        addWorkerFlags(clear, m_line);
    }

    void addSessionCommands()
    {
        CLI::App& session = *group(m_app, "session", "Read a profiling session").require_subcommand(1);
        const auto add = [&](const char* name, Verb verb, const char* help) -> CLI::App& {
            CLI::App& child = command(session, name, verb, help);
            child.add_option("FILE", m_line.file, "A .ksession file")->required();
            return child;
        };
        add("list", Verb::SessionList, "Its runs and recordings");
        CLI::App& open = add("open", Verb::SessionOpen, "Write a recorded kernel, its set-up and its arrays as files");
        open.add_option("KERNEL", m_line.key, "As list prints it");
        open.add_option("-o,--output", m_line.output, "A new or empty folder")->required()->type_name("DIR");
        CLI::App& copy = add("export", Verb::SessionExport, "Its runs in another format");
        // These do nothing here, but the first release took them.
        addAmount(copy, "--rtol", m_line.launch.rtol, "")->group("");
        addAmount(copy, "--atol", m_line.launch.atol, "")->group("");
        copy.add_option("--to", m_line.target, "The format")
            ->required()
            ->check(CLI::IsMember({"csv", "json", "trace", "html"}));
        copy.add_option("-o,--output", m_line.output, "Write to a file")->type_name("FILE");
        addList(copy, "--run", m_line.runs, "RUN", "Only this run, by name or number; may be repeated");
        CLI::App& compare = add("compare", Verb::SessionCompare, "Two runs side by side");
        compare.add_flag("--interleave", m_line.interleave, "Run both again in turns, and compare those times");
        addList(compare, "--device", m_line.devices, "auto|sim|cuda:N", "Where --interleave runs them");
        addWorkerFlags(compare, m_line);
        compare.add_option("RUNS", m_line.runs, "The baseline and the candidate, by name or number")
            ->required()
            ->expected(2)
            ->take_all();
        add("pin", Verb::SessionPin, "Make a run the baseline")
            .add_option("RUN", m_line.key, "By name or number")
            ->required();
    }

    CommandLine& m_line;
    CLI::App m_app{"Compile, run, check, time and export GPU kernels.", "ksmith"};
};

/// How many words are ksmith's own. What follows "--" in `ksmith record` belongs to the program.
int ownWords(int argc, char** argv)
{
    char** const end = argv + argc;
    char** const verb = std::find_if(argv + std::min(argc, 1), end, [](const char* word) { return word[0] != '-'; });
    const bool records = verb != end && std::string_view(*verb) == "record";
    return records ? static_cast<int>(std::find(verb, end, std::string_view("--")) - argv) : argc;
}
} // namespace

bool wantsJson(int argc, char** argv)
{
    char** const end = argv + ownWords(argc, argv);
    return std::find(argv + 1, end, std::string_view("--json")) != end;
}

CommandLine parseCommandLine(int argc, char** argv)
{
    CommandLine line{.json = wantsJson(argc, argv)};
    Grammar grammar(line);
    CLI::App& app = grammar.app();
    try {
        const int own = ownWords(argc, argv);
        app.parse(own, argv);
        line.record.command.insert(line.record.command.end(), argv + std::min(own + 1, argc), argv + argc);
    } catch (const CLI::CallForHelp&) {
        return {.help = app.help()};
    } catch (const CLI::CallForVersion& request) {
        return {.help = std::string(request.what()) + "\n"};
    } catch (const CLI::ParseError& error) {
        const std::vector<CLI::App*> chosen = app.get_subcommands();
        const bool unknown = chosen.empty() && !app.remaining().empty();
        throw Error(Fault::Usage, codes::kUsage,
                    unknown ? "'" + app.remaining()[0] + "' is not a command" : error.what(),
                    chosen.empty() ? "see ksmith --help" : "see ksmith " + chosen[0]->get_name() + " --help");
    }
    return line;
}
} // namespace ks::cli
