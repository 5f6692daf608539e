#include "gui/document/document.h"

#include "gui/widgets/plain_text.h"
#include "project/editing.h"
#include "scenario/removals.h"

#include <QElapsedTimer>
#include <QFileInfo>
#include <QRegularExpression>

#include <algorithm>

namespace bubblescope {

/// Scenarios are shared between states, so a step costs only what it changed.
class Document::Step : public QUndoCommand {
public:
    Step(Document& document, State after, const QString& text, std::string key = {})
        : QUndoCommand(asStepName(text)), m_document(document), m_before(document.m_state), m_after(std::move(after)),
          m_key(std::move(key)) {
        m_age.start();
    }

    void undo() override { m_document.restore(m_before); }
    void redo() override { m_document.restore(m_after); }
    [[nodiscard]] int id() const override { return m_key.empty() ? -1 : 0; }

    bool mergeWith(const QUndoCommand* other) override {
        constexpr int quickSuccessionMs = 600;
        const auto& next = static_cast<const Step&>(*other);
        if (next.m_key != m_key || next.m_after.current != m_after.current || m_age.hasExpired(quickSuccessionMs)) {
            return false;
        }
        m_after = next.m_after;
        m_age.start();
        return true;
    }

private:
    Document& m_document;
    State m_before;
    State m_after;
    std::string m_key;
    QElapsedTimer m_age;
};

Document::Document(QObject* parent) : QObject(parent) {
    connect(this, &Document::changed, this, &Document::problemsChanged);
    connect(this, &Document::evaluated, this, &Document::problemsChanged);
}

Document::~Document() {
    // The stack signals as it goes, and its listeners may be half destroyed.
    m_undoStack.blockSignals(true);
}

const Scenario& Document::scenario(int index) const {
    static const Scenario none;
    return index >= 0 && index < count() ? *m_state.entries[index].scenario : none;
}

const Outcome& Document::outcome(int index) const {
    static const Outcome none;
    return index >= 0 && index < count() ? m_evaluations.at(m_state.entries[index].id).outcome() : none;
}

QString Document::title(int index) const {
    const Scenario& titled = scenario(index);
    if (!titled.name.empty()) {
        return QString::fromStdString(titled.name);
    }
    if (titled.model && !titled.model->name.empty()) {
        return QString::fromStdString(titled.model->name);
    }
    if (!titled.provenance.files.empty()) {
        return QFileInfo(QString::fromStdString(titled.provenance.files.back())).completeBaseName();
    }
    return tr("Untitled");
}

std::shared_ptr<const Evaluation> Document::evaluation() const {
    return outcome().isCurrent() ? outcome().evaluation : nullptr;
}

std::vector<std::shared_ptr<const Evaluation>> Document::evaluations() const {
    std::vector<std::shared_ptr<const Evaluation>> all;
    for (int index = 0; index < count(); ++index) {
        if (outcome(index).isCurrent()) {
            all.push_back(outcome(index).evaluation);
        }
    }
    return all;
}

Project Document::project() const {
    Project project{.current = current(), .studies = m_studies};
    for (const Entry& entry : m_state.entries) {
        project.scenarios.push_back(*entry.scenario);
    }
    return project;
}

Diagnostics Document::problems() const {
    Diagnostics all = outcome().inspection.diagnostics;
    if (m_rejected) {
        all.insert(all.begin(), *m_rejected);
    }
    std::ranges::stable_sort(all, {}, &Diagnostic::severity);
    return all;
}

void Document::requireUnchanged(int index, const Scenario& before) const {
    if (scenario(index) != before) {
        refuse("", "the scenario changed while its files were being read. Try again.");
    }
}

void Document::setStudies(Studies studies) {
    if (studies != m_studies) {
        m_studies = std::move(studies);
        m_undoStack.resetClean();
        emit studiesChanged();
    }
}

void Document::setRejectedInput(std::optional<Diagnostic> rejection) {
    if (rejection != m_rejected) {
        m_rejected = std::move(rejection);
        emit problemsChanged();
    }
}

void Document::reset(const Project& project) {
    m_jobs.abandonAll();
    State state{.current = project.current};
    for (const Scenario& each : project.scenarios) {
        state.entries.push_back(newEntry(each));
    }
    m_studies = project.studies;
    m_undoStack.clear();
    restore(std::move(state));
    emit wasReset();
}

void Document::setCurrent(int index) {
    if (index != current()) {
        restore({m_state.entries, index});
    }
}

void Document::set(const std::string& key, const Json& value) {
    EditedScenario edited = editedScenario(scenario(), key, value);
    commit(current(), withRemovalsRecorded(std::move(edited.scenario), scenario()),
           tr("Change %1").arg(QString::fromStdString(key)), key);
    QStringList sentences;
    for (const std::string& consequence : edited.consequences) {
        sentences << sentenceOf(consequence);
    }
    if (!sentences.isEmpty()) {
        announce(sentences.join(' '));
    }
}

void Document::replace(int index, Scenario scenario, const QString& undoText) {
    commit(index, withRemovalsRecorded(std::move(scenario), this->scenario(index)), undoText, {});
}

void Document::replaceAsRead(int index, Scenario scenario, const QString& undoText) {
    commit(index, std::move(scenario), undoText, {});
}

void Document::add(std::vector<Scenario> scenarios, const QString& undoText) {
    QStringList taken;
    for (int index = 0; index < count(); ++index) {
        taken << title(index);
    }
    State state{m_state.entries, std::min(current() + 1, count())};
    auto place = state.entries.begin() + state.current;
    for (Scenario& added : scenarios) {
        // A copy of "Plan 2" is "Plan 3".
        static const QRegularExpression copyNumber(" [0-9]+$");
        const QString stem = QString::fromStdString(added.name).remove(copyNumber);
        const std::string name = taken.contains(stem) ? stem.toStdString() : added.name;
        for (int copy = 2; taken.contains(QString::fromStdString(added.name)); ++copy) {
            added.name = name + ' ' + std::to_string(copy);
        }
        if (!name.empty()) {
            taken << QString::fromStdString(added.name);
        }
        place = state.entries.insert(place, newEntry(std::move(added))) + 1;
    }
    m_undoStack.push(new Step(*this, std::move(state), undoText));
}

void Document::remove(int index) {
    State state{m_state.entries, current() - (index < current() ? 1 : 0)};
    state.entries.erase(state.entries.begin() + index);
    m_undoStack.push(new Step(*this, std::move(state), tr("Close %1").arg(title(index))));
}

void Document::move(int from, int to) {
    State state{m_state.entries, to};
    state.entries.erase(state.entries.begin() + from);
    state.entries.insert(state.entries.begin() + to, m_state.entries[from]);
    m_undoStack.push(new Step(*this, std::move(state), tr("Move %1").arg(title(from))));
}

Document::Entry Document::newEntry(Scenario scenario) {
    return {m_nextId++, std::make_shared<const Scenario>(std::move(scenario))};
}

void Document::commit(int index, Scenario scenario, const QString& undoText, const std::string& key) {
    setRejectedInput({});
    if (count() == 0) {
        add({std::move(scenario)}, undoText);
    } else if (scenario != this->scenario(index)) {
        State state = m_state;
        state.entries[index].scenario = std::make_shared<const Scenario>(std::move(scenario));
        m_undoStack.push(new Step(*this, std::move(state), undoText, key));
    }
}

void Document::restore(State state) {
    state.current = std::clamp(state.current, 0, std::max(0, static_cast<int>(state.entries.size()) - 1));
    const bool rearranged = state.current != m_state.current ||
                            !std::ranges::equal(state.entries, m_state.entries, {}, &Entry::id, &Entry::id);
    m_state = std::move(state);
    m_rejected.reset();
    std::erase_if(m_evaluations, [this](const auto& live) {
        return std::ranges::find(m_state.entries, live.first, &Entry::id) == m_state.entries.end();
    });
    for (const Entry& entry : m_state.entries) {
        const auto [live, isNew] = m_evaluations.try_emplace(entry.id, m_jobs);
        if (isNew) {
            connect(&live->second, &LiveEvaluation::finished, this, &Document::evaluated);
        }
        live->second.follow(entry.scenario);
    }
    emit changed();
    if (rearranged) {
        emit evaluated();
    }
}

} // namespace bubblescope
