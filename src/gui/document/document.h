#pragma once

#include "base/json.h"
#include "gui/document/job_runner.h"
#include "gui/document/live_evaluation.h"
#include "project/project.h"

#include <QUndoStack>

#include <map>

namespace bubblescope {

/// The open project: its scenarios, their history and their outcomes. Panels read it, edit it and listen to it.
class Document : public QObject {
    Q_OBJECT
public:
    explicit Document(QObject* parent = nullptr);
    ~Document() override;

    /// None on the start page. scenario() and outcome() are then empty values.
    [[nodiscard]] int count() const { return static_cast<int>(m_state.entries.size()); }
    [[nodiscard]] int current() const { return m_state.current; }
    [[nodiscard]] const Scenario& scenario() const { return scenario(current()); }
    [[nodiscard]] const Scenario& scenario(int index) const;
    [[nodiscard]] const Outcome& outcome() const { return outcome(current()); }
    [[nodiscard]] const Outcome& outcome(int index) const;
    /// What the scenario's tab says.
    [[nodiscard]] QString title(int index) const;
    /// The current scenario's evaluation; null while it is pending or refused.
    [[nodiscard]] std::shared_ptr<const Evaluation> evaluation() const;
    /// Those of all scenarios that have one, in the order of the tabs.
    [[nodiscard]] std::vector<std::shared_ptr<const Evaluation>> evaluations() const;
    [[nodiscard]] Project project() const;
    /// The current scenario's problems, errors first, led by any rejected input.
    [[nodiscard]] Diagnostics problems() const;
    /// What keeps the charts from showing the input as it stands.
    [[nodiscard]] std::optional<Diagnostic> obstacle() const { return m_rejected ? m_rejected : outcome().refusal; }

    [[nodiscard]] QUndoStack& undoStack() { return m_undoStack; }
    [[nodiscard]] JobRunner& jobs() { return m_jobs; }

    /// Starts afresh, with no history.
    void reset(const Project& project);
    void setCurrent(int index);

    // Each of these is one step of undo.

    /// Sets a dotted key of the current scenario; null unsets it. Throws Refusal and then changes nothing.
    /// Settings that it leaves without a meaning follow it, as editedScenario() says. Edits of one key in quick
    /// succession, as from a held arrow key, make one step.
    void set(const std::string& key, const Json& value);
    void replace(Scenario scenario, const QString& undoText) { replace(current(), std::move(scenario), undoText); }
    void replace(int index, Scenario scenario, const QString& undoText);
    /// As replace(), for a scenario that was read anew: a key that it lacks was not unset by the user.
    void replaceAsRead(int index, Scenario scenario, const QString& undoText);
    /// Opens scenarios beside the current one, under names that no other has, and shows the first.
    void add(std::vector<Scenario> scenarios, const QString& undoText);
    void remove(int index);
    void move(int from, int to);

    /// Refuses if the scenario was edited, moved or closed, which makes what was read for it useless.
    void requireUnchanged(int index, const Scenario& before) const;

    [[nodiscard]] const Studies& studies() const { return m_studies; }
    /// They are saved with the project, but are no step of undo.
    void setStudies(Studies studies);

    /// Records what the user typed and no scenario can hold. It lapses with the next change, or with no value here.
    void setRejectedInput(std::optional<Diagnostic> rejection);

    /// Tells the user something, such as the gain of an optimised scenario, in a bar over the chart. Plain text.
    void announce(const QString& message) { emit announced(message); }

signals:
    /// The scenarios or the current one changed. Their outcomes may be pending.
    void changed();
    /// An outcome arrived, or another scenario became current, or the list of scenarios changed.
    void evaluated();
    /// problems() may have changed, by either of those or by rejected input.
    void problemsChanged();
    /// Another project took this one's place.
    void wasReset();
    void studiesChanged();
    void announced(const QString& message);

private:
    struct Entry {
        int id = 0;
        std::shared_ptr<const Scenario> scenario;
    };
    struct State {
        std::vector<Entry> entries;
        int current = 0;
    };
    class Step;

    Entry newEntry(Scenario scenario);
    void commit(int index, Scenario scenario, const QString& undoText, const std::string& key);
    void restore(State state);

    JobRunner m_jobs;
    std::map<int, LiveEvaluation> m_evaluations; ///< By entry id.
    State m_state;
    Studies m_studies;
    QUndoStack m_undoStack;
    std::optional<Diagnostic> m_rejected;
    int m_nextId = 0;
};

} // namespace bubblescope
