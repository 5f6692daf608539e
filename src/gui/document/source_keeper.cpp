#include "gui/document/source_keeper.h"

#include "gui/dialogs/file_dialogs.h"
#include "gui/shell/recent_files.h"
#include "gui/widgets/plain_text.h"
#include "project/reloading.h"

#include <algorithm>

namespace bubblescope {
namespace {

QStringList pathsAsText(const std::set<std::string>& sources) {
    QStringList paths;
    std::ranges::transform(sources, std::back_inserter(paths), QString::fromStdString);
    return paths;
}

/// Those whose files changed and are all there, and the one at `also` in any case.
SourceKeeper::Scenarios outOfDate(const Project& project, int also) {
    SourceKeeper::Scenarios chosen;
    SourceCheck check;
    for (int index = 0; index < std::ssize(project.scenarios); ++index) {
        const Scenario& scenario = project.scenarios[index];
        const StaleSources stale = check.of(scenario);
        const auto isGone = [&](const std::string& file) { return stale.gone.contains(file); };
        if ((index == also && !scenario.provenance.files.empty()) ||
            (!stale.changed.empty() && std::ranges::none_of(scenario.provenance.files, isGone))) {
            chosen.emplace_back(index, scenario);
        }
    }
    return chosen;
}

} // namespace

SourceKeeper::SourceKeeper(Document& document, NoticeBar& notices) : m_document(document), m_notices(notices) {
    connect(&document, &Document::changed, this, &SourceKeeper::follow);
    connect(&document, &Document::wasReset, this, &SourceKeeper::check);
    connect(&m_watcher, &FileWatcher::touched, this, &SourceKeeper::check);
}

void SourceKeeper::follow() {
    m_notices.withdraw("reloaded");
    std::set<std::string> sources;
    decltype(m_asRead) asRead;
    for (int index = 0; index < m_document.count(); ++index) {
        const auto& digests = m_document.scenario(index).provenance.digests;
        for (const std::string& source : sourcesOf(m_document.scenario(index))) {
            asRead.emplace(source, digests.contains(source) ? digests.at(source) : "");
            sources.insert(source);
        }
    }
    if (std::exchange(m_asRead, asRead) != asRead) {
        m_watcher.watch(pathsAsText(sources));
        show({});
        check();
    }
}

void SourceKeeper::check() {
    const auto compare = [asRead = m_asRead](const Progress& /*progress*/) {
        StaleSources stale;
        SourceCheck onDisk;
        for (const auto& [source, digest] : asRead) {
            StaleSources one = onDisk.of({.provenance = {.digests = {{source, digest}}}});
            stale.changed.merge(one.changed);
            stale.gone.merge(one.gone);
        }
        return stale;
    };
    m_document.jobs().run(this, tr("Checking the source files"), compare,
                          [this](const StaleSources& stale) { show(stale); });
}

void SourceKeeper::show(const StaleSources& stale) {
    m_notices.withdraw("source");
    m_notices.withdraw("gone");
    if (!stale.changed.empty()) {
        const QString names = namesOf(pathsAsText(stale.changed));
        const auto reloadChanged = [this, names] {
            reloadChosen([](const Project& project) { return outOfDate(project, -1); }, tr("Reload %1").arg(names));
        };
        m_notices.withdraw("reloaded");
        m_notices.post(
            {"source",
             tr("%1 changed on disk, and the figures are from before. Reloading keeps your edits on top.").arg(names),
             {{tr("Reload"), reloadChanged}}});
    }
    if (!stale.gone.empty()) {
        const std::string source = *stale.gone.begin();
        m_notices.post({"gone",
                        tr("%1 is no longer where it was read from. The project holds all that it gave.")
                            .arg(namesOf({QString::fromStdString(source)})),
                        {{tr("Locate\u2026"), [this, source] { locate(source); }}}});
    }
}

void SourceKeeper::locate(const std::string& source) {
    const QString name = namesOf({QString::fromStdString(source)});
    const auto isTraceFolder = [&](const Scenario& scenario) {
        return scenario.measured && scenario.measured->trace && !name.contains(".json") &&
               std::ranges::count(scenario.measured->trace->files, name.toStdString()) > 0;
    };
    const QString title = tr("Locate %1").arg(name);
    const QString found = std::ranges::any_of(m_document.project().scenarios, isTraceFolder)
                              ? askForFolder(&m_notices, title)
                              : askForFiles(&m_notices, title).value(0);
    if (!found.isEmpty()) {
        m_document.undoStack().beginMacro(asStepName(title));
        for (int index = 0; index < m_document.count(); ++index) {
            m_document.replaceAsRead(index, withSourceMoved(m_document.scenario(index), source, pathOf(found)), {});
        }
        m_document.undoStack().endMacro();
    }
    check();
}

void SourceKeeper::reload() {
    reloadChosen([](const Project& project) { return outOfDate(project, project.current); }, tr("Reload source files"));
}

void SourceKeeper::reloadAs(const Scenarios& wanted, const QString& undoText) {
    reloadChosen([wanted](const Project& /*project*/) { return wanted; }, undoText);
}

void SourceKeeper::reloadChosen(const std::function<Scenarios(const Project&)>& chosen, const QString& undoText) {
    const auto before = std::make_shared<const Project>(m_document.project());
    const auto work = [chosen, before](const Progress& progress) {
        Scenarios fresh = chosen(*before);
        for (auto& [index, scenario] : fresh) {
            scenario = reloaded(scenario, progress);
        }
        return fresh;
    };
    const auto done = [this, undoText, before](Scenarios fresh) {
        for (const auto& [index, scenario] : fresh) {
            m_document.requireUnchanged(index, before->scenarios[index]);
        }
        adopt(std::move(fresh), undoText);
    };
    m_document.jobs().run(this, tr("Reading the files"), work, done, [this](const Diagnostic& failure) {
        m_notices.postFailure(tr("Reading the files did not work. %1").arg(sentenceOf(failure)));
        check();
    });
}

void SourceKeeper::adopt(Scenarios fresh, const QString& undoText) {
    QStringList news;
    for (const auto& [index, scenario] : fresh) {
        news << QString::fromStdString(reloadInWords(m_document.scenario(index), scenario));
    }
    news.removeDuplicates();
    std::erase_if(fresh, [this](const auto& each) { return each.second == m_document.scenario(each.first); });
    if (!fresh.empty()) {
        m_document.undoStack().beginMacro(asStepName(undoText));
        for (auto& [index, scenario] : fresh) {
            m_document.replaceAsRead(index, std::move(scenario), {});
        }
        m_document.undoStack().endMacro();
    }
    if (!news.isEmpty()) {
        m_notices.post({"reloaded", news.join(' ')});
    }
    check();
}

} // namespace bubblescope
