// A hand-written kernel: which instantiation or overload, its arguments, and its launch.
#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/frontend/cuda/headers.h"
#include "core/frontend/cuda/sketch.h"
#include "core/plan/cuda_arguments.h"
#include "core/plan/cuda_instance.h"
#include "core/plan/launch_advice.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sstream>

namespace ks::planning {
namespace {
/// One way to launch the kernel that was asked for.
struct CudaCandidate {
    const cpp::Declaration* kernel = nullptr;
    std::string expression;
    std::vector<cpp::KernelParameter> parameters;
    std::vector<BoundArgument> arguments;
    std::vector<cpp::Passing> passings;
    std::optional<cpp::FileLaunch> launch;      ///< The file's own launch of this instance.
    std::vector<cpp::KernelParameter> unfilled; ///< Constant memory that has no argument.

    [[nodiscard]] bool fits() const
    {
        return std::all_of(passings.begin(), passings.end(),
                           [](const cpp::Passing& passing) { return passing.problem.empty(); });
    }
};

class CudaPlanner {
public:
    CudaPlanner(const Request& request, Translation& translation)
        : m_request(request), m_translation(translation),
          m_text(std::get<frontend::CudaText>(request.code)), m_program{.sourcePath = request.source.path,
                                                                        .macros = request.setup.defines,
                                                                        .options = request.setup.options}
    {
        for (const auto& [name, value] : m_program.macros) {
            const cpp::Tokens words = cpp::tokenize(name);
            if (words.size() != 1 || !words[0].isWord() || words[0] != name || value.find('\n') != std::string::npos ||
                value.ends_with('\\'))
                throw Error(Fault::Usage, codes::kBadDefine, fmt::format("'{}={}' cannot be a macro", name, value),
                            "give a C++ name, and a value on one line");
        }
        cpp::PreprocessOptions options{.includeFolders = request.setup.includeFolders,
                                       .arch = request.setup.options.arch};
        if (m_text.embedded)
            readCupyOptions(options);
        options.defines = m_program.macros;
        m_file = cpp::openCudaFile(m_text.source, options);
    }

    void plan()
    {
        const CudaCandidate chosen = choose();
        Entry entry{.name = chosen.expression,
                    .cooperative = m_file->hasGridBarrier(*chosen.kernel),
                    .span = m_request.kernel.span};
        Launch launch;
        std::vector<std::string> types;
        std::optional<Shape> written;
        std::optional<Shape> first;
        for (std::size_t index = 0; index < chosen.parameters.size(); ++index) {
            const cpp::KernelParameter& parameter = chosen.parameters[index];
            const cpp::Passing& passing = chosen.passings[index];
            const BoundArgument& argument = chosen.arguments[index];
            if (parameter.symbol.empty())
                types.push_back(parameter.spelling);
            entry.parameters.push_back(passing.abi);
            if (passing.abi.passBy == PassBy::Texture)
                chooseSampler(parameter, entry.parameters.back());
            if (!passing.problem.empty()) {
                report(Severity::Error, codes::kArgumentType, parameter.name, passing.problem, passing.help);
            } else if (passing.abi.passBy == PassBy::Value) {
                launch.arguments.push_back({.value = passing.value});
            } else {
                launch.arguments.push_back({bufferOf(argument), argument.layout});
                adviseOn(argument, parameter);
                first = first.value_or(argument.layout.shape);
                written = !written && parameter.use.mayWrite ? argument.layout.shape : written;
            }
        }
        m_translation.signature = fmt::format("({})", fmt::join(types, ", "));
        if (!chosen.fits())
            return;
        placeThreads(chosen, coverOf(*chosen.kernel, written.value_or(first.value_or(Shape()))), launch);
        m_file->unpackParameters(*chosen.kernel, chosen.parameters, entry.parameters);
        m_program.entries.push_back(std::move(entry));
        fillInText(chosen);
        adviseOnFile(chosen);
        m_translation.plan.programs.push_back(std::move(m_program));
        m_translation.plan.launches.push_back(std::move(launch));
        m_translation.plan.pinnedMemory = m_request.setup.pinnedMemory;
    }

private:
    void readCupyOptions(cpp::PreprocessOptions& preprocess)
    {
        std::istringstream words(m_text.options);
        CompileOptions& options = m_program.options;
        for (std::string word; words >> word;) {
            if (std::string operand; (word == "-D" || word == "-I") && words >> operand)
                word += operand;
            word.erase(0, word.find_first_not_of('-'));
            const std::string name = word.substr(0, word.find('='));
            const std::string value = word.substr(std::min(name.size() + 1, word.size()));
            if (name.starts_with('D'))
                m_program.macros.emplace(name.substr(1), name == word ? "1" : value);
            else if (name.starts_with('I'))
                preprocess.includeFolders.push_back(word.substr(1));
            else if (name == "use_fast_math")
                options.fastMath = options.fastMath.value_or(true);
            else if (name == "fmad")
                options.fusedMultiplyAdd = options.fusedMultiplyAdd.value_or(value != "false");
            else if (name == "maxrregcount" && options.maxRegisters == 0)
                options.maxRegisters = static_cast<int>(std::strtol(value.c_str(), nullptr, 10));
            else if (name != "std" && name != "lineinfo" && name != "maxrregcount" && word != "ftz=true")
                report(Severity::Warning, codes::kIgnoredOption, nullptr,
                       fmt::format("the compiler option '{}' is ignored", word), "choose options in the set-up");
        }
        // CuPy compiles everything this way.
        options.flushToZero = options.flushToZero.value_or(true);
    }

    [[nodiscard]] int userLine(int line) const
    {
        return !m_text.embedded                ? line
               : m_request.kernel.codeLine > 0 ? m_request.kernel.codeLine + line - 1
                                               : m_request.kernel.span.line;
    }

    Diagnostic& report(Severity severity, const char* code, const cpp::Token* place, std::string message,
                       std::string help)
    {
        SourceSpan span = cpp::mainFileSpan(place);
        span = span.line == 0 ? m_request.kernel.span : m_text.embedded ? SourceSpan{userLine(span.line)} : span;
        return m_translation.diagnostics.emplace_back(
            Diagnostic{severity, code, m_request.source.path, span, std::move(message), std::move(help)});
    }

    void chooseSampler(const cpp::KernelParameter& parameter, ParameterAbi& abi)
    {
        const auto given = std::ranges::find(m_request.setup.arguments, parameter.label, &Argument::name);
        const std::string text = given == m_request.setup.arguments.end() ? "" : given->sampler;
        abi.sampler.unitValues = abi.sampler.unitValues && isInteger(abi.element.dtype);
        abi.sampler = cpp::parseSampler(text, abi.sampler);
        if (text.empty() && !abi.sampler.fetched)
            report(Severity::Note, codes::kGuessedArguments, parameter.name,
                   fmt::format("the texture '{}' is assumed to be read as {}", parameter.label,
                               cpp::formatSampler(abi.sampler)),
                   "to change that, end its value with, say, :sampler=linear,wrap,normalized");
    }

    void adviseOnFile(const CudaCandidate& chosen)
    {
        for (const cpp::KernelParameter& variable : chosen.unfilled)
            report(Severity::Warning, codes::kUnfilledConstant, variable.name,
                   fmt::format("the kernel reads '{}' from constant memory, and nothing fills it, so it holds zeros",
                               variable.label),
                   "give it as an argument of that name");
        const cpp::Unit& unit = m_file->unit();
        for (const cpp::ForeignInclude& include : unit.foreignIncludes) {
            if (include.live && cpp::classifyHeader(include.name) == cpp::HeaderKind::Project &&
                std::ranges::count(m_program.missingHeaders, include.name) == 0)
                m_program.missingHeaders.push_back(include.name);
        }
        if (!m_program.missingHeaders.empty())
            report(Severity::Warning, codes::kMissingHeader, nullptr,
                   fmt::format("these headers were not found, and are left out: {}",
                               fmt::join(m_program.missingHeaders, ", ")),
                   "if the kernel needs them, add their folder to the include folders (-I)");
        if (!unit.searchedHeaders.empty())
            report(Severity::Note, codes::kFoundHeader, nullptr,
                   fmt::format("these headers were found by searching the project: {}",
                               fmt::join(unit.searchedHeaders, ", ")),
                   "if others are meant, add their folder to the include folders (-I)");
    }

    /// A __constant__ variable that is no array is given as a scalar, and travels as an array of one.
    [[nodiscard]] static BoundArgument asConstant(BoundArgument argument, const cpp::KernelParameter& variable)
    {
        cpp::KernelParameter byValue = variable;
        byValue.type.passBy = PassBy::Value;
        const cpp::Passing passing = cpp::pass(argument, byValue);
        if (argument.kind == BoundArgument::Kind::Array || !passing.problem.empty())
            return argument;
        argument.kind = BoundArgument::Kind::Array;
        argument.layout = denseLayout({1}, Order::C);
        argument.buffer = {
            .name = argument.name,
            .element = passing.abi.element,
            .shape = {1},
            .intent = Intent::In,
            .contents = Contents::File,
            .data = std::make_shared<HostArray>(HostArray{passing.abi.element, {1}, Order::C, passing.value}),
            .dataHash = contentHash({reinterpret_cast<const char*>(passing.value.data()), passing.value.size()})};
        return argument;
    }

    [[nodiscard]] CudaCandidate bind(const cpp::Declaration& kernel) const
    {
        const auto [values, bound, launch] = chooseInstance(m_request, *m_file, kernel, m_program.macros);
        CudaCandidate candidate{&kernel, cpp::qualifiedName(kernel) +
                                             (values.empty() ? "" : fmt::format("<{}>", fmt::join(values, ", ")))};
        candidate.launch = launch;
        for (const cpp::KernelParameter& parameter : m_file->parameters(kernel, bound)) {
            if (!parameter.symbol.empty() &&
                std::ranges::count(m_request.arguments, parameter.label, &BoundArgument::name) == 0) {
                candidate.unfilled.push_back(parameter);
                continue;
            }
            const BoundArgument& argument = requireArgument(m_request, parameter.label);
            candidate.parameters.push_back(parameter);
            candidate.arguments.push_back(parameter.symbol.empty() ? argument : asConstant(argument, parameter));
            candidate.passings.push_back(cpp::pass(candidate.arguments.back(), parameter));
        }
        if (m_file->isOverloaded(kernel) && !kernel.templateParameters &&
            std::ranges::none_of(candidate.parameters, &cpp::KernelParameter::isUnpacked))
            candidate.expression =
                fmt::format("static_cast<void (*){}>({})",
                            m_file->displayName(kernel).substr(candidate.expression.size()), candidate.expression);
        return candidate;
    }

    /// Of the overloads that the name may mean, the first that the arguments fit.
    [[nodiscard]] CudaCandidate choose() const
    {
        const std::string& name = m_request.kernel.name;
        const bool exact = m_request.setup.kernel == name && name.ends_with(')');
        std::vector<const cpp::Declaration*> overloads;
        for (const cpp::Declaration* kernel : m_file->kernels()) {
            if (exact ? m_file->displayName(*kernel) == name
                      : cpp::qualifiedName(*kernel) == name.substr(0, name.find('(')))
                overloads.push_back(kernel);
        }
        if (overloads.empty())
            throw Error(Fault::Input, codes::kUnknownKernel,
                        fmt::format("with these macros, the file has no kernel '{}'", name), "check the defines",
                        m_request.source.path);
        for (const cpp::Declaration* kernel :
             overloads.size() > 1 ? overloads : std::vector<const cpp::Declaration*>()) {
            const std::vector<cpp::KernelParameter> parameters = m_file->parameters(*kernel);
            const auto isGiven = [&](const cpp::KernelParameter& parameter) {
                return std::any_of(m_request.arguments.begin(), m_request.arguments.end(),
                                   [&](const BoundArgument& argument) { return argument.name == parameter.label; });
            };
            if (parameters.size() != m_request.arguments.size() ||
                !std::all_of(parameters.begin(), parameters.end(), isGiven))
                continue;
            if (CudaCandidate candidate = bind(*kernel); candidate.fits())
                return candidate;
        }
        return bind(*overloads[0]);
    }

    int bufferOf(const BoundArgument& argument)
    {
        std::vector<Buffer>& buffers = m_translation.plan.buffers;
        auto buffer = std::find_if(buffers.begin(), buffers.end(),
                                   [&](const Buffer& other) { return other.name == argument.buffer.name; });
        if (buffer == buffers.end())
            buffer = buffers.insert(buffer, argument.buffer);
        return static_cast<int>(buffer - buffers.begin());
    }

    void adviseOn(const BoundArgument& argument, const cpp::KernelParameter& parameter)
    {
        const std::string& name = argument.buffer.name;
        if (classifyLayout(argument.layout) == Layout::Any && parameter.type.pointers == 1)
            report(Severity::Warning, codes::kStridesIgnored, parameter.name,
                   fmt::format("'{}' is a strided view, but the kernel gets only its first address", name),
                   "pass the strides as arguments of their own, or use the whole array");
        if (!m_request.setup.steps.empty())
            return;
        const cpp::PointerUse& use = parameter.use;
        const Intent intent = argument.buffer.intent;
        const bool lost = intent == Intent::In && use.write != nullptr;
        if (lost || (intent == Intent::Out && use.read != nullptr && !use.mayWrite))
            report(Severity::Warning, codes::kHintMismatch, lost ? use.write : use.read,
                   lost ? fmt::format("'{}' is written, but is hinted In, so it is not copied back", name)
                        : fmt::format("'{}' is read, but is hinted Out, so it is not copied in", name),
                   "change the hint")
                .fixes.push_back({.title = lost ? "Hint it InOut" : "Hint it In",
                                  .setupEdits = {{"hint:" + name, lost ? "inout" : "in"}}});
        if (intent == Intent::InOut && !use.mayWrite)
            m_translation.hints.push_back(
                {name, Intent::In, elementCount(argument.buffer.shape) * argument.buffer.element.size()});
    }

    /// C++ kernels put x along the last axis, and one that never looks at y sees the array as flat.
    [[nodiscard]] static Shape coverOf(const cpp::Declaration& kernel, Shape shape)
    {
        const cpp::TokenView body = kernel.body.value_or(cpp::TokenView());
        std::size_t axes = 1;
        for (std::size_t index = 2; index < body.size(); ++index) {
            if (body[index - 2] == "blockIdx")
                axes = std::max<std::size_t>(axes, body[index] == "z" ? 3 : body[index] == "y" ? 2 : 1);
        }
        std::reverse(shape.begin(), shape.end());
        for (; shape.size() > axes; shape.pop_back())
            shape[shape.size() - 2] *= shape.back();
        return shape;
    }

    /// The values of the template's parameters in "scale<float, 4>".
    [[nodiscard]] cpp::NameLookup templateValues(const CudaCandidate& chosen) const
    {
        const cpp::Tokens name = cpp::tokenize(chosen.expression);
        const std::vector<cpp::TokenView> given =
            cpp::splitAt(cpp::insideGroup(name, std::find(name.begin(), name.end(), "<") - name.begin()), ",");
        const std::vector<cpp::TemplateParameter> parameters = cpp::templateParametersOf(*chosen.kernel);
        std::map<std::string, std::optional<std::int64_t>> values;
        for (const auto& [macro, text] : m_program.macros)
            values[macro] = cpp::evaluate(cpp::tokenize(text), m_file->types().constants());
        for (std::size_t index = 0; index < std::min(parameters.size(), given.size()); ++index)
            values[parameters[index].name] = cpp::evaluate(given[index], m_file->types().constants());
        return [values](const std::string& word) { return values.contains(word) ? values.at(word) : std::nullopt; };
    }

    /// A grid that the user gave was counted in the usual blocks, so only an automatic one takes the file's block.
    Setup withFilesLaunch(const CudaCandidate& chosen)
    {
        Setup setup = m_request.setup;
        Geometry& geometry = setup.geometry;
        if (!chosen.launch || !chosen.launch->block || !geometry.block.empty() || !geometry.grid.empty())
            return setup;
        const Dim3& block = *chosen.launch->block;
        geometry.block = fmt::format("{},{},{}", block.x, block.y, block.z);
        geometry.sharedBytes = geometry.sharedBytes == 0 ? chosen.launch->sharedBytes : geometry.sharedBytes;
        report(Severity::Note, codes::kFilesLaunch, chosen.launch->place,
               fmt::format("the block {} is taken from {}", geometry.block,
                           chosen.launch->file.empty() ? "this launch" : "its launch in " + chosen.launch->file),
               "set a block to use another");
        return setup;
    }

    void placeThreads(const CudaCandidate& chosen, const Shape& guess, Launch& launch)
    {
        const Setup setup = withFilesLaunch(chosen);
        const Request request{m_request.source,  setup,          m_request.kernel, m_request.arguments,
                              m_request.options, m_request.file, m_request.code,   m_request.schedule};
        std::vector<cpp::KernelParameter> parameters = chosen.parameters;
        for (cpp::KernelParameter& each : parameters) {
            // Constant memory has no say in how much work there is, so the sketch gets a pointer that it never meets.
            if (!each.symbol.empty())
                each = {{.type = {.pointers = 1}}, "(constant)"};
        }
        const bool isPlain = std::ranges::none_of(parameters, [](const cpp::KernelParameter& each) {
            return each.isUnpacked() || each.type.pointers > 1 || each.type.passBy != PassBy::Value;
        });
        const std::optional<ir::Module> sketch =
            isPlain ? cpp::sketchKernel(*m_file, *chosen.kernel, parameters, templateValues(chosen)) : std::nullopt;
        if (!sketch) {
            resolveGeometry(request, guess, launch);
            if (setup.geometry.grid.empty())
                warnOfGuess(request, launch, {{}, "the kernel is too involved for its indices to be followed"},
                            m_translation);
            return;
        }
        std::vector<std::optional<Shape>> lengths(launch.arguments.size());
        for (std::size_t index = 0; index < lengths.size(); ++index) {
            const KernelArgument& argument = launch.arguments[index];
            const cpp::Type& type = chosen.parameters[index].type;
            // A strided view's kernel gets its strides separately, and reaches further than its count of elements.
            if (argument.buffer >= 0 && type.element && type.pointers == 1 &&
                classifyLayout(argument.layout) != Layout::Any)
                lengths[index] = {elementCount(argument.layout.shape) *
                                  m_translation.plan.buffers[argument.buffer].element.size() / type.element->size()};
        }
        const std::size_t earlier = m_translation.diagnostics.size();
        chooseGeometry(request, KernelFacts(*sketch, sketch->functions[0], launch, lengths), guess, launch,
                       m_translation);
        launch.cover.clear();
        for (Diagnostic& found : std::span(m_translation.diagnostics).subspan(earlier))
            found.span = m_text.embedded && found.span != m_request.kernel.span ? SourceSpan{userLine(found.span.line)}
                                                                                : found.span;
    }

    void fillInText(const CudaCandidate& chosen)
    {
        m_program.headers = m_file->deviceText(*chosen.kernel, chosen.expression, m_program.macros);
        m_program.cuda = std::move(m_program.headers[0].text);
        m_program.headers.erase(m_program.headers.begin());
        const std::string& text = m_program.cuda;
        const auto lines = std::count(text.begin(), text.end(), '\n') + (text.ends_with('\n') ? 0 : 1);
        for (int line = 1; line <= lines; ++line)
            m_program.sourceLines.push_back(userLine(line));
    }

    const Request& m_request;
    Translation& m_translation;
    const frontend::CudaText& m_text;
    Program m_program;
    std::unique_ptr<cpp::CudaFile> m_file;
};
} // namespace

void planCudaKernel(const Request& request, Translation& translation)
{
    CudaPlanner(request, translation).plan();
}
} // namespace ks::planning
