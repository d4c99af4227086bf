#include "core/export/bundle.h"

#include "core/base/version.h"
#include "core/codegen/text.h"
#include "core/export/python_text.h"

#include <algorithm>
#include <cctype>
#include <cstring>

namespace ks::exporting {
namespace {
using codegen::concat;

/// What a call's arrays must be like for the specialisation to be chosen.
std::string dispatchKey(const Specialisation& each)
{
    std::string key;
    const std::vector<Parameter> parameters = parametersOf(each);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (!parameters[i].isArray || (each.form != Form::Kernel && parameters[i].written))
            continue;
        key += concat(dtypeName(parameters[i].element.dtype), ":", std::to_string(parameters[i].element.size()));
        if (each.form == Form::Kernel) {
            const ParameterAbi& abi = each.entry().parameters[i];
            key += concat(":", std::to_string(abi.rank), std::string(1, layoutLetter(abi.layout)), abi.wide ? "w" : "");
        }
        key += ' ';
    }
    return key;
}

bool takesSameParameters(const Specialisation& a, const Specialisation& b)
{
    const auto alike = [](const Parameter& x, const Parameter& y) {
        const auto isRecord = [](const Parameter& p) { return p.element.dtype == DType::Record; };
        return x.name == y.name && x.isArray == y.isArray && (x.isArray || isRecord(x) == isRecord(y));
    };
    return a.kernel == b.kernel && a.form == b.form && (a.form != Form::Fold || a.setup.axis == b.setup.axis) &&
           std::ranges::equal(parametersOf(a), parametersOf(b), alike);
}

bool isRepeat(const Specialisation& a, const Specialisation& b)
{
    const auto sameShape = [](const KernelArgument& x, const KernelArgument& y) {
        return x.layout.shape == y.layout.shape;
    };
    const bool sameGrid =
        a.launch.cover.empty()
            ? a.launch.grid == b.launch.grid && std::ranges::equal(a.launch.arguments, b.launch.arguments, sameShape)
            : !b.launch.cover.empty();
    return a.form != Form::Chain && takesSameParameters(a, b) && dispatchKey(a) == dispatchKey(b) &&
           a.program.cuda == b.program.cuda && compilerFlags(a.program) == compilerFlags(b.program) &&
           a.launch.block == b.launch.block && a.launch.sharedBytes == b.launch.sharedBytes && sameGrid;
}

/// A specialisation that takes all that another takes has the larger number.
int generality(const Specialisation& each)
{
    int sum = 0;
    for (std::size_t i = 0; each.form == Form::Kernel && i < each.entry().parameters.size(); ++i)
        sum += (each.entry().parameters[i].layout == Layout::Any ? 1 : 0) + (each.entry().parameters[i].wide ? 1 : 0);
    return sum;
}

/// An identifier with no underscore at either end, so that it can be joined to others.
std::string wordOf(std::string_view name)
{
    std::string word = codegen::safeIdentifier(concat("x_", name)).substr(2);
    if (word.ends_with('_'))
        word.pop_back();
    return word.empty() || std::isdigit(static_cast<unsigned char>(word[0])) != 0 ? "kernel" + word : word;
}

std::string bundleName(std::string_view wanted, bool chosen)
{
    constexpr std::size_t kLongest = 100;
    // Some name a target that CMake defines itself, or a file of the CMake project.
    constexpr std::string_view kTaken = " all clean edit_cache help install package rebuild_cache self_test test ";
    const std::string name = wordOf(wanted.substr(0, kLongest));
    const bool hides = isPythonKeyword(name) || kTaken.find(concat(" ", name, " ")) != std::string_view::npos ||
                       isImportedByExports(name) || (!chosen && isCommonModule(name));
    return hides ? name + "_kernels" : name;
}

void nameLaunchers(Bundle& bundle)
{
    codegen::NameScope names;
    const auto name = [&names](const Function& function, Specialisation& each) {
        const std::vector<Parameter> parameters = parametersOf(each);
        const auto array = std::ranges::find_if(parameters, &Parameter::isArray);
        const bool several =
            each.implied || std::ranges::count(function.specialisations, false, &Specialisation::implied) > 1;
        std::string wanted = "launch_" + wordOf(function.name);
        if (several && array != parameters.end())
            wanted += concat("_", dtypeName(array->element.dtype));
        each.launcher = names.take(wanted);
    };
    for (const bool implied : {false, true}) {
        for (Function& function : bundle.functions) {
            for (Specialisation& each : function.specialisations) {
                if (each.implied == implied)
                    name(function, each);
            }
        }
    }
}

/// An implied signature joins the first function of its kernel, unless that takes its types already.
void addImplied(Bundle& bundle, const Specialisation& each)
{
    const auto home = std::ranges::find_if(bundle.functions, [&each](const Function& function) {
        return takesSameParameters(function.specialisations.front(), each);
    });
    if (home != bundle.functions.end() &&
        std::ranges::count(home->specialisations, dispatchKey(each), dispatchKey) == 0)
        home->specialisations.push_back(each);
}

void locateStep(const Bundle& bundle, const Specialisation& called, ChainStep& step)
{
    for (step.function = 0; step.function < bundle.functions.size(); ++step.function) {
        const std::vector<Specialisation>& own = bundle.functions[step.function].specialisations;
        const auto found =
            std::ranges::find_if(own, [&called](const Specialisation& each) { return isRepeat(each, called); });
        step.specialisation = found - own.begin();
        if (found != own.end())
            return;
    }
}
} // namespace

std::vector<Parameter> parametersOf(const Specialisation& specialisation)
{
    std::vector<Parameter> parameters = specialisation.parameters;
    if (specialisation.form == Form::Kernel) {
        for (const ParameterAbi& abi : specialisation.entry().parameters)
            parameters.push_back(
                {abi.name, abi.element, abi.passBy != PassBy::Value, abi.written && abi.passBy != PassBy::Value});
    }
    for (const PortableOperand& operand : specialisation.portable.operands)
        parameters.push_back({operand.name, {operand.dtype}, !operand.byValue, operand.output});
    return parameters;
}

Bundle assemble(std::string_view name, std::string_view sourcePath, std::vector<Specialisation> specialisations)
{
    const auto baseName = [](const Specialisation& each) {
        // "scale<float>" and "scale<double>" are specialisations of "scale".
        return each.kernel.substr(0, each.kernel.find('<'));
    };
    Bundle bundle{.name = bundleName(name.empty() ? baseName(specialisations.at(0)) : std::string(name), !name.empty()),
                  .sourceName = std::string(sourcePath.substr(sourcePath.find_last_of('/') + 1))};
    std::set<std::string> taken;
    for (Specialisation& each : specialisations) {
        each.kernel = baseName(each);
        const auto repeats = [&each](const Function& function) {
            return std::ranges::any_of(function.specialisations,
                                       [&](const auto& other) { return isRepeat(other, each); });
        };
        const auto admits = [&each](const Function& function) {
            return std::ranges::all_of(function.specialisations, [&each](const Specialisation& other) {
                return each.form != Form::Chain && takesSameParameters(other, each) &&
                       dispatchKey(other) != dispatchKey(each);
            });
        };
        if (each.implied || std::ranges::any_of(bundle.functions, repeats))
            continue;
        auto home = std::ranges::find_if(bundle.functions, admits);
        if (home == bundle.functions.end()) {
            const std::string stem = each.kernel + (each.usedToReduce ? "_reduce" : "");
            std::string unique =
                taken.contains(stem) && !each.setup.name.empty() ? concat(stem, "_", wordOf(each.setup.name)) : stem;
            for (int number = 2; !taken.insert(unique).second; ++number)
                unique = concat(stem, "_", std::to_string(number));
            home = bundle.functions.insert(home, {unique, {}});
        }
        const auto place = std::ranges::upper_bound(home->specialisations, generality(each), {}, generality);
        home->specialisations.insert(place, each);
    }
    for (const Specialisation& each : specialisations) {
        if (each.implied)
            addImplied(bundle, each);
    }
    for (Function& function : bundle.functions) {
        for (ChainStep& step : function.specialisations.front().steps)
            locateStep(bundle, specialisations.at(step.specialisation), step);
    }
    nameLaunchers(bundle);
    return bundle;
}

std::vector<std::string> compilerFlags(const Program& program)
{
    const CompileOptions& options = program.options;
    std::vector<std::string> flags;
    if (options.fastMath.value_or(false))
        flags.emplace_back("--use_fast_math");
    if (options.fusedMultiplyAdd == false)
        flags.emplace_back("--fmad=false");
    if (options.flushToZero && *options.flushToZero != options.fastMath.value_or(false))
        flags.emplace_back(*options.flushToZero ? "--ftz=true" : "--ftz=false");
    if (options.maxRegisters > 0)
        flags.push_back("--maxrregcount=" + std::to_string(options.maxRegisters));
    if (!program.isTranslated() && options.debug == false)
        flags.emplace_back("-DNDEBUG");
    for (const auto& [name, value] : program.macros)
        flags.push_back(concat("-D", name, "=", value));
    return flags;
}

char layoutLetter(Layout layout)
{
    return layout == Layout::C ? 'C' : layout == Layout::F ? 'F' : 'A';
}

std::string layoutLetters(const Entry& entry)
{
    std::string letters;
    for (const ParameterAbi& abi : entry.parameters)
        letters += layoutLetter(abi.layout);
    return letters;
}

Shape ranksOf(const Entry& entry)
{
    Shape ranks;
    for (const ParameterAbi& abi : entry.parameters)
        ranks.push_back(abi.rank);
    return ranks;
}

std::uint64_t bitsOf(const Bytes& value)
{
    std::uint64_t bits = 0;
    std::memcpy(&bits, value.data(), std::min(value.size(), sizeof bits));
    return bits;
}

std::string joinNumbers(const std::vector<std::int64_t>& numbers)
{
    std::string text;
    for (const std::int64_t number : numbers)
        codegen::appendItem(text, std::to_string(number));
    return text;
}

std::string provenance(const Bundle& bundle)
{
    return codegen::safeComment(concat("Exported ", bundle.sourceName.empty() ? "" : "from ", bundle.sourceName,
                                       bundle.sourceName.empty() ? "" : " ", "by Kernelsmith ", version(), "."));
}
} // namespace ks::exporting
