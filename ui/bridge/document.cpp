#include "ui/bridge/document.h"

#include "core/api/fix.h"
#include "core/base/utf8.h"

#include <QDir>
#include <QFileInfo>
#include <algorithm>
#include <climits>

namespace ks::ui {
namespace {
constexpr std::size_t kKeptSpecialisations = 24;

std::string pathSeenFrom(const QString& kernelPath, const QString& absolute)
{
    const QString relative = QFileInfo(kernelPath).dir().relativeFilePath(absolute);
    return (relative.startsWith("../") ? absolute : relative).toStdString();
}
} // namespace

Document::Document(SourceFile source, store::SetupFile setups, QObject* parent)
    : QObject(parent), m_source(std::move(source)), m_savedText(m_source.text), m_setups(std::move(setups))
{
    if (m_setups.setups.empty())
        m_setups.put({.name = "default"});
    switchSetup(m_setups.find(m_setups.current) != nullptr ? m_setups.current : m_setups.setups.front().name);
}

QString Document::title() const
{
    return QFileInfo(QString::fromStdString(m_source.path)).fileName();
}

QString Document::path() const
{
    return m_onDisk ? QString::fromStdString(m_source.path) : QString();
}

bool Document::isCuda() const
{
    return QStringList{"cu", "cuh", "cpp", "cc", "h", "hpp"}.contains(QFileInfo(title()).suffix(), Qt::CaseInsensitive);
}

void Document::takeTypedText(std::string text)
{
    if (text == m_source.text)
        return;
    const bool wasModified = isModified();
    m_source.text = std::move(text);
    emit changed(wasModified == isModified() ? Aspect::Text : Aspect::Text | Aspect::File);
}

void Document::replaceText(std::string text)
{
    m_source.text = std::move(text);
    emit textReplaced();
    emit changed(Aspect::Text | Aspect::File);
}

void Document::markSaved(const SourceFile& saved, const data::TextFormat& format)
{
    const bool moved = saved.path != m_source.path;
    if (moved) {
        m_setups = setupsFor(QString::fromStdString(saved.path));
        switchSetup(m_setups.current);
    }
    m_source.path = saved.path;
    m_savedText = saved.text;
    m_format = format;
    m_onDisk = true;
    m_conflict.reset();
    emit changed(moved ? Aspect::File | Aspect::Text | Aspect::Setup : Aspect::File);
}

void Document::takeDiskText(const data::DecodedSource& disk)
{
    if (disk.source.text == m_savedText)
        return;
    m_format = disk.format;
    const bool wouldLoseWork = isModified() && m_source.text != disk.source.text;
    m_conflict = disk.source.text;
    if (wouldLoseWork)
        emit changed(Aspect::File);
    else
        settleConflict(false);
}

void Document::settleConflict(bool keepMine)
{
    if (!m_conflict)
        return;
    m_savedText = *std::exchange(m_conflict, std::nullopt);
    replaceText(keepMine ? m_source.text : m_savedText);
}

void Document::applyFix(const Fix& fix)
{
    if (!fix.edits.empty() && m_analysis->source.text == m_source.text)
        replaceText(api::withEdits(m_source.text, fix.edits));
    editSetup([&fix](Setup& setup) { setup = api::withEdits(setup, fix.setupEdits); });
}

std::optional<Fix> Document::silencing(const Diagnostic& problem) const
{
    const Diagnostics& advice = m_analysis->translation.diagnostics;
    if (problem.severity == Severity::Error || !holds(problem.file, problem.span) ||
        std::find(advice.begin(), advice.end(), problem) == advice.end())
        return {};
    const std::string& text = m_analysis->source.text;
    const std::size_t start = byteOffset(text, problem.span.line, 1);
    const std::string_view line =
        std::string_view(text).substr(start, byteOffset(text, problem.span.line, INT_MAX) - start);
    if (line.ends_with('\\'))
        return {};
    const std::string opening = line.find("noqa:") != std::string_view::npos ? ", "
                                : isCuda()                                   ? "  // noqa: "
                                                                             : "  # noqa: ";
    return Fix{"Silence it on this line",
               {{{problem.span.line, INT_MAX, problem.span.line, INT_MAX}, opening + problem.code}}};
}

void Document::applyHints(const std::vector<api::HintSuggestion>& hints)
{
    Fix fix;
    for (const api::HintSuggestion& hint : hints)
        fix.setupEdits.push_back({"hint:" + hint.argument, std::string(intentName(hint.intent))});
    applyFix(fix);
}

std::string Document::dataPath(const QString& absolute) const
{
    return m_onDisk ? pathSeenFrom(path(), absolute) : absolute.toStdString();
}

store::SetupFile Document::setupsFor(const QString& kernelPath) const
{
    const QDir folder = QFileInfo(QString::fromStdString(m_source.path)).absoluteDir();
    const auto move = [&](std::string& path) {
        if (!path.empty() && kernelPath.toStdString() != m_source.path)
            path = pathSeenFrom(kernelPath, QDir::cleanPath(folder.absoluteFilePath(QString::fromStdString(path))));
    };
    store::SetupFile moved = m_setups;
    for (Setup& setup : moved.setups) {
        for (Argument& argument : setup.arguments)
            move(argument.path);
        for (Expectation& expectation : setup.expectations)
            move(expectation.path);
    }
    return moved;
}

const Setup& Document::setup() const
{
    return *m_setups.find(m_setups.current);
}

Setup& Document::currentSetup()
{
    return m_setups.setups[&setup() - m_setups.setups.data()];
}

void Document::editSetup(const std::function<void(Setup&)>& edit)
{
    const Setup before = setup();
    Setup& after = currentSetup();
    edit(after);
    after.name = before.name;
    if (after == before)
        return;
    for (const Argument& argument : before.arguments) {
        if (std::none_of(after.arguments.begin(), after.arguments.end(),
                         [&](const Argument& kept) { return kept.name == argument.name; }))
            m_chosen.erase(argument.name);
    }
    for (const Argument& argument : after.arguments) {
        if (std::find(before.arguments.begin(), before.arguments.end(), argument) == before.arguments.end())
            m_chosen[argument.name] = argument;
    }
    emit changed(Aspect::Setup | Aspect::SetupEdit);
}

void Document::editArgument(const std::string& name, const std::function<void(Argument&)>& edit)
{
    editSetup([&](Setup& setup) {
        for (Argument& argument : setup.arguments) {
            if (argument.name == name)
                edit(argument);
        }
    });
}

std::string Document::unusedSetupName(const std::string& wanted) const
{
    std::string name = wanted;
    for (int number = 2; m_setups.find(name) != nullptr; ++number)
        name = wanted + ' ' + std::to_string(number);
    return name;
}

void Document::switchSetup(const std::string& name)
{
    m_setups.current = name;
    m_chosen.clear();
    for (const Argument& argument : setup().arguments)
        m_chosen[argument.name] = argument;
}

void Document::chooseSetup(const std::string& name)
{
    if (m_setups.find(name) == nullptr)
        return;
    switchSetup(name);
    emit changed(Aspect::Setup | Aspect::SetupEdit);
}

void Document::chooseKernel(const std::string& kernel)
{
    if (const Setup* existing = m_setups.choose(kernel); existing != nullptr && existing->kernel == kernel) {
        chooseSetup(existing->name);
        return;
    }
    // Variants of one kernel tend to share their parameters, so the new set-up starts with what the user chose.
    m_setups.put(
        {.name = unusedSetupName(kernel), .kernel = kernel, .defines = setup().defines, .options = setup().options});
    emit changed(Aspect::Setup | Aspect::SetupEdit);
}

void Document::copySetup(const std::string& name)
{
    Setup copy = setup();
    copy.name = unusedSetupName(name);
    m_setups.put(std::move(copy));
    emit changed(Aspect::Setup | Aspect::SetupEdit);
}

void Document::renameSetup(const std::string& name)
{
    if (name == m_setups.current)
        return;
    const std::string unused = unusedSetupName(name);
    currentSetup().name = unused;
    m_setups.current = unused;
    emit changed(Aspect::Setup | Aspect::SetupEdit);
}

void Document::removeSetup()
{
    const std::string kernel = setup().kernel;
    std::erase_if(m_setups.setups, [this](const Setup& setup) { return setup.name == m_setups.current; });
    if (m_setups.setups.empty())
        m_setups.put({.name = "default", .kernel = kernel});
    chooseSetup(m_setups.setups.front().name);
}

AnalysisRequest Document::request() const
{
    AnalysisRequest request{m_source, setup()};
    // The order of the set-up is kept, since a reduction takes its first array.
    std::vector<Argument>& arguments = request.setup.arguments;
    std::erase_if(arguments, [this](const Argument& argument) { return !m_chosen.contains(argument.name); });
    for (const auto& chosen : m_chosen) {
        if (std::none_of(arguments.begin(), arguments.end(),
                         [&](const Argument& given) { return given.name == chosen.first; }))
            arguments.push_back(chosen.second);
    }
    for (const KernelInfo& kernel : m_analysis->outline.kernels)
        request.knownKernels.push_back(kernel.name);
    return request;
}

void Document::setAnalysis(SharedAnalysis analysis)
{
    m_analysis = std::move(analysis);
    if (m_analysis->kernel() != nullptr) {
        currentSetup().kernel = m_analysis->setup.kernel;
        currentSetup().arguments = m_analysis->setup.arguments;
    }
    if (m_analysis->program() != nullptr) {
        m_translated = m_analysis;
        m_compiled.reset();
        noteSpecialisation();
    }
    emit changed(Aspect::Analysis | Aspect::Setup);
}

void Document::noteSpecialisation()
{
    const Specialisation current{m_analysis->translation.signature, m_analysis->setup};
    for (Specialisation& known : m_specialisations) {
        if (known.signature == current.signature && known.setup.kernel == current.setup.kernel) {
            known = current;
            return;
        }
    }
    if (m_specialisations.size() == kKeptSpecialisations)
        m_specialisations.erase(m_specialisations.begin());
    m_specialisations.push_back(current);
}

std::vector<Specialisation> Document::specialisations() const
{
    const auto names = [](const Setup& setup) {
        std::vector<std::string> all{setup.kernel};
        for (const Argument& argument : setup.arguments)
            all.push_back(argument.name);
        return all;
    };
    std::vector<Specialisation> fitting = m_specialisations;
    std::erase_if(fitting, [&](const Specialisation& known) { return names(known.setup) != names(setup()); });
    return fitting;
}

void Document::setCompiled(std::shared_ptr<const CompileReport> compiled)
{
    m_compiled = std::move(compiled);
    emit changed(Aspect::Compile);
}

bool Document::isTuningCurrent() const
{
    const SharedAnalysis& now = analysis();
    if (!m_tuning || !now)
        return false;
    Setup tunedFor = m_tuning->analysis->setup;
    tunedFor.schedule = now->setup.schedule;
    return now->source.text == m_tuning->analysis->source.text && now->setup == tunedFor;
}

bool Document::offersTuning() const
{
    return isTuningCurrent() && m_tuning->result.schedule != formatSchedule({}) &&
           setup().schedule != m_tuning->analysis->setup.schedule;
}

void Document::keepTuning()
{
    editSetup([this](Setup& setup) { setup.schedule = m_tuning->result.schedule; });
}

void Document::setTuning(std::shared_ptr<const Tuning> tuning)
{
    m_tuning = std::move(tuning);
    emit changed(Aspect::Tune);
}

void Document::setRun(SharedRun run, std::optional<Recorded> recorded)
{
    const Program* before = m_run ? m_run->analysis->program() : nullptr;
    const Program* now = run->analysis->program();
    if (before != nullptr && (now == nullptr || now->cuda != before->cuda || now->options != before->options))
        m_earlierRun = m_run->analysis;
    m_run = std::move(run);
    const bool retitled = std::exchange(m_recorded, std::move(recorded)).has_value() || m_recorded;
    emit changed(retitled ? Aspect::Run | Aspect::File : Aspects(Aspect::Run));
}

bool Document::isRunCurrent() const
{
    if (!m_run || m_run->analysis->source.text != m_analysis->source.text)
        return false;
    // A rerun without fused multiply-add answers a question about the set-up as it stands.
    Setup ran = m_run->analysis->setup;
    if (m_run->mismatchesWhenFused)
        ran.options = m_analysis->setup.options;
    return ran == m_analysis->setup;
}

SharedAnalysis Document::previousRun() const
{
    const Program* last = m_run ? m_run->analysis->program() : nullptr;
    if (last == nullptr || !m_translated)
        return m_earlierRun;
    const Program& current = *m_translated->program();
    return last->cuda != current.cuda || last->options != current.options ? m_run->analysis : m_earlierRun;
}

void Document::setReference(Reference reference)
{
    m_reference = std::move(reference);
    emit changed(Aspect::Run);
}

void Document::setTrace(std::shared_ptr<const ThreadTrace> trace)
{
    m_trace = std::move(trace);
    emit changed(Aspect::Trace);
}

Diagnostics Document::problems() const
{
    Diagnostics all;
    std::set<std::tuple<int, int, std::string_view>> seen;
    const auto add = [&](const Diagnostics& more) {
        for (const Diagnostic& diagnostic : more) {
            if (seen.emplace(diagnostic.span.line, diagnostic.span.column, diagnostic.message).second)
                all.push_back(diagnostic);
        }
    };
    add(m_analysis->translation.diagnostics);
    add(m_analysis->outline.diagnostics);
    // A missing toolkit is not the kernel's problem; the PTX pane and the Devices panel speak of it.
    if (m_compiled && m_translated == m_analysis && m_compiled->fault != Fault::Environment)
        add(m_compiled->diagnostics);
    if (isRunCurrent())
        add(m_run->report.diagnostics);
    std::stable_sort(all.begin(), all.end(),
                     [](const Diagnostic& a, const Diagnostic& b) { return a.severity > b.severity; });
    return all;
}

bool Document::holds(const std::string& file, const SourceSpan& span) const
{
    return span.line > 0 && (file.empty() ? span.file == 0 : file == m_source.path);
}
} // namespace ks::ui
