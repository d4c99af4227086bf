#include "tests/harness/harness.h"

#include "core/data/arguments.h"

#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <unistd.h>

namespace ks::test {
namespace {
const MachineInfo& thisMachine()
{
    static const MachineInfo machine = api::Engine().machine();
    return machine;
}

/// The words of /proc/PID/stat after the program's name: the state, the parent, and so on.
std::vector<std::string> processFacts(const std::string& pid)
{
    std::string line;
    std::getline(std::ifstream("/proc/" + pid + "/stat"), line);
    std::istringstream words(line.substr(line.rfind(')') + 1));
    return {std::istream_iterator<std::string>(words), {}};
}
} // namespace

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : m_name(name)
{
    if (const char* before = std::getenv(name))
        m_before = before;
    ::setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable()
{
    if (m_before)
        ::setenv(m_name, m_before->c_str(), 1);
    else
        ::unsetenv(m_name);
}

Setup setupOf(const std::string& kernel, const std::vector<std::string>& arguments, Geometry geometry)
{
    Setup setup{.kernel = kernel, .geometry = std::move(geometry)};
    for (std::string text : arguments) {
        const std::optional<Intent> hint = parseIntent(text.substr(text.rfind(' ') + 1));
        if (hint)
            text.erase(text.rfind(' '));
        const std::size_t equals = text.find('=');
        setup.arguments.push_back(data::parseArgument(text.substr(0, equals), text.substr(equals + 1)));
        setup.arguments.back().intent = hint.value_or(Intent::InOut);
    }
    return setup;
}

std::string errorCodes(const Diagnostics& diagnostics)
{
    std::string codes;
    for (const Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.severity == Severity::Error)
            codes += (codes.empty() ? "" : " ") + diagnostic.code;
    }
    return codes;
}

std::string allText(const Diagnostics& diagnostics)
{
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += formatDiagnostic(diagnostic) + "\n";
    return text;
}

SourceFile sampleKernels()
{
    return {"kernels.py", R"(from numba import cuda

@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]

@cuda.jit
def copy(x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] = x[i]

@cuda.jit
def spin(x):
    while cuda.atomic.add(x, 0, 0) == 0:
        x[1] += 1
)"};
}

api::Translation saxpy(int count)
{
    return api::translate(sampleKernels(), setupOf("saxpy", {"a=float32:2", fmt::format("x=float32[{}]:ones in", count),
                                                             fmt::format("y=float32[{}]:ones", count)}));
}

api::Translation editedCopy(int number)
{
    SourceFile source = sampleKernels();
    source.text.replace(source.text.find("= x[i]"), 6, "= x[i] + " + std::to_string(number));
    return api::translate(source, setupOf("copy", {"x=int32[100000]:ones", "y=int32[100000]:ones"}, {"1", "32"}));
}

api::Translation endless()
{
    return api::translate(sampleKernels(), setupOf("spin", {"x=int32[2]:zeros"}, {"1", "1"}));
}

bool hasNvrtc()
{
    return !thisMachine().nvrtcVersion.empty();
}

bool hasGpu()
{
    return thisMachine().devices.size() > 1 && thisMachine().devices[0].supported;
}

std::vector<int> childProcesses(int parent)
{
    std::vector<int> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const std::string name = entry.path().filename();
        const std::vector<std::string> facts =
            std::isdigit(name[0]) != 0 ? processFacts(name) : std::vector<std::string>();
        if (facts.size() > 1 && facts[0] != "Z" && std::stoi(facts[1]) == (parent != 0 ? parent : ::getpid()))
            children.push_back(std::stoi(name));
    }
    return children;
}

bool isAlive(int pid)
{
    const std::vector<std::string> facts = processFacts(std::to_string(pid));
    return !facts.empty() && facts[0] != "Z";
}

std::int64_t residentBytes(int pid)
{
    std::int64_t size = 0;
    std::int64_t resident = 0;
    std::ifstream(fmt::format("/proc/{}/statm", pid)) >> size >> resident;
    return resident * ::sysconf(_SC_PAGESIZE);
}

int repetitions(int usual, int thorough)
{
    const int asked = qEnvironmentVariableIntValue("KSMITH_TEST_THOROUGH");
    return asked == 1 ? thorough : std::clamp(asked, usual, thorough);
}
} // namespace ks::test
