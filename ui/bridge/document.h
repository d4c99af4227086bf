#pragma once
#include "core/api/tune.h"
#include "core/data/source_file.h"
#include "core/store/setups.h"
#include "ui/bridge/aspect.h"
#include "ui/bridge/run_result.h"

#include <QObject>
#include <set>

namespace ks::ui {
struct Tuning {
    api::TuneResult result;
    SharedAnalysis analysis; ///< With the schedule that was found.
};

/// What a session knows of a run beyond its RunResult.
struct Recorded {
    api::RunSummary summary;
    std::string verdict;
    std::string correctnessDetail;
};

/// A kernel at one set of argument types, and a set-up that gives it those.
struct Specialisation {
    std::string signature;
    Setup setup;
};

/// One open kernel file: its text, its set-ups and the latest that is known about them. It does no work itself.
class Document : public QObject {
    Q_OBJECT
public:
    /// Until it is saved, the source's path only names the document and locates its data files.
    Document(SourceFile source, store::SetupFile setups, QObject* parent);

    [[nodiscard]] const SourceFile& source() const { return m_source; }
    [[nodiscard]] QString title() const;
    /// Empty for a document that has no file.
    [[nodiscard]] QString path() const;
    [[nodiscard]] bool isCuda() const;
    /// It has neither text nor a file.
    [[nodiscard]] bool isBlank() const { return !m_onDisk && m_source.text.empty(); }
    [[nodiscard]] bool isModified() const { return m_source.text != m_savedText; }
    [[nodiscard]] const std::string& savedText() const { return m_savedText; }
    [[nodiscard]] const data::TextFormat& format() const { return m_format; }
    /// The disk's text, when another program changed it while there were unsaved edits here.
    [[nodiscard]] const std::optional<std::string>& conflict() const { return m_conflict; }

    /// For the editor, which already shows the text.
    void takeTypedText(std::string text);
    /// For everyone else. The editor makes it one step to undo.
    void replaceText(std::string text);
    void markSaved(const SourceFile& saved, const data::TextFormat& format);
    void takeDiskText(const data::DecodedSource& disk);
    void settleConflict(bool keepMine);
    /// Does nothing if the text has changed since the fix was proposed.
    void applyFix(const Fix& fix);
    /// A fix that adds a `noqa` comment to a warning's line, if the warning is one that such a comment silences.
    [[nodiscard]] std::optional<Fix> silencing(const Diagnostic& problem) const;
    void applyHints(const std::vector<api::HintSuggestion>& hints);
    /// How a set-up names a data file: relative to the kernel if it is in or below the kernel's folder.
    [[nodiscard]] std::string dataPath(const QString& absolute) const;

    [[nodiscard]] const store::SetupFile& setups() const { return m_setups; }
    /// The set-ups with their data files named as seen from another kernel path.
    [[nodiscard]] store::SetupFile setupsFor(const QString& kernelPath) const;
    [[nodiscard]] const Setup& setup() const;
    void editSetup(const std::function<void(Setup&)>& edit);
    void editArgument(const std::string& name, const std::function<void(Argument&)>& edit);
    void chooseKernel(const std::string& kernel);
    void chooseSetup(const std::string& name);
    void copySetup(const std::string& name);
    void renameSetup(const std::string& name);
    void removeSetup();

    [[nodiscard]] AnalysisRequest request() const;
    /// Never null.
    [[nodiscard]] const SharedAnalysis& analysis() const { return m_analysis; }
    /// The latest analysis that has a program, or null.
    [[nodiscard]] const SharedAnalysis& translated() const { return m_translated; }
    /// Null until translated() has been compiled.
    [[nodiscard]] const std::shared_ptr<const CompileReport>& compiled() const { return m_compiled; }
    [[nodiscard]] std::vector<Specialisation> specialisations() const;
    [[nodiscard]] const SharedRun& run() const { return m_run; }
    /// Set while run() is one from a session, which keeps no arrays.
    [[nodiscard]] const std::optional<Recorded>& recorded() const { return m_recorded; }
    [[nodiscard]] const std::shared_ptr<const Tuning>& tuning() const { return m_tuning; }
    /// There is a run, and it is of the text and the set-up that were last analysed.
    [[nodiscard]] bool isRunCurrent() const;
    /// The latest run whose code differs from translated(), or null.
    [[nodiscard]] SharedAnalysis previousRun() const;
    [[nodiscard]] const Reference& reference() const { return m_reference; }
    [[nodiscard]] const std::shared_ptr<const ThreadTrace>& trace() const { return m_trace; }
    /// Those of the analysis, the compile and a run of this very text, the most severe first.
    [[nodiscard]] Diagnostics problems() const;
    /// Whether a diagnostic's span lies in this document.
    [[nodiscard]] bool holds(const std::string& file, const SourceSpan& span) const;

    void setAnalysis(SharedAnalysis analysis);
    void setCompiled(std::shared_ptr<const CompileReport> compiled);
    void setRun(SharedRun run, std::optional<Recorded> recorded = {});
    void setTuning(std::shared_ptr<const Tuning> tuning);
    /// Whether Tune's result is for the present text and set-up, whatever their schedule.
    [[nodiscard]] bool isTuningCurrent() const;
    /// Whether it is current, changes something, and has not been kept yet.
    [[nodiscard]] bool offersTuning() const;
    void keepTuning();
    void setReference(Reference reference);
    void setTrace(std::shared_ptr<const ThreadTrace> trace);

signals:
    void changed(ks::ui::Aspects aspects);
    void textReplaced();

private:
    [[nodiscard]] Setup& currentSetup();
    [[nodiscard]] std::string unusedSetupName(const std::string& wanted) const;
    void switchSetup(const std::string& name);
    void noteSpecialisation();

    SourceFile m_source;
    std::string m_savedText;
    data::TextFormat m_format;
    bool m_onDisk = false;
    std::optional<std::string> m_conflict;

    store::SetupFile m_setups;
    /// The arguments that were loaded or edited. They outlive a parameter that vanishes while its line is retyped;
    /// all others are guessed anew as the code changes.
    std::map<std::string, Argument> m_chosen;

    SharedAnalysis m_analysis = std::make_shared<Analysis>();
    SharedAnalysis m_translated;
    std::shared_ptr<const CompileReport> m_compiled;
    std::vector<Specialisation> m_specialisations;
    SharedRun m_run;
    std::optional<Recorded> m_recorded;
    std::shared_ptr<const Tuning> m_tuning;
    SharedAnalysis m_earlierRun;
    Reference m_reference;
    std::shared_ptr<const ThreadTrace> m_trace;
};
} // namespace ks::ui
