#include "gui/document/opener.h"

#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/trace_dialog.h"
#include "gui/shell/recent_files.h"
#include "gui/widgets/plain_text.h"
#include "project/kept_variables.h"
#include "project/reloading.h"
#include "scenario/layering.h"
#include "scenario/settings.h"
#include "syntax/file_identity.h"

#include <QFileInfo>
#include <QInputDialog>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

LoadRequest requestFor(const QStringList& paths) {
    LoadRequest request;
    std::ranges::transform(paths, std::back_inserter(request.files), pathOf);
    return request;
}

QStringList layeredFilesOf(const Scenario& scenario) {
    QStringList paths;
    std::ranges::transform(scenario.provenance.files, std::back_inserter(paths), QString::fromStdString);
    return paths;
}

} // namespace

Opener::Opener(Document& document, ProjectFile& file, NoticeBar& notices)
    : m_document(document), m_file(file), m_notices(notices), m_sources(document, notices) {
    connect(&document, &Document::evaluated, this, &Opener::askForVariables);
    connect(&file, &ProjectFile::changedOnDisk, this, &Opener::offerReopening);
    connect(&file, &ProjectFile::saved, this, [this] { m_notices.withdraw("project"); });
    connect(&file, &ProjectFile::adopted, this, [this] { m_notices.withdraw("project"); });
}

void Opener::read(const LoadRequest& request, const std::function<void(Project)>& done) {
    const auto work = [request](const Progress& progress) {
        LoadRequest watched = request;
        watched.progress = progress;
        return load(watched);
    };

    const auto askOrReport = [this, request, done](const Diagnostic& failure) {
        if (!TraceDialog::canMend(failure)) {
            m_notices.postFailure(tr("Nothing was opened. %1").arg(sentenceOf(failure)));
            return;
        }
        TraceDialog dialog(withTypedSettings(request.base, request.settings), sentenceOf(failure.message), &m_notices);
        if (dialog.exec() == QDialog::Accepted) {
            LoadRequest mended = request;
            mended.settings.insert(mended.settings.end(), dialog.settings().begin(), dialog.settings().end());
            read(mended, done);
        }
    };
    m_document.jobs().run(this, tr("Opening"), work, done, askOrReport);
}

void Opener::open(const QStringList& paths) {
    if (!paths.isEmpty()) {
        open(requestFor(paths));
    }
}

void Opener::open(const LoadRequest& request) {
    QStringList paths;
    std::ranges::transform(request.files, std::back_inserter(paths), textOf);
    // A project under other layers is no longer that file's content, so saving must not go there unasked.
    const bool isOwnFile =
        paths.size() == 1 && request.settings.empty() && request.ignored.empty() && isProjectFile(request.files[0]);
    const QString path = isOwnFile ? paths[0] : QString();
    read(request, [this, paths, path, digest = ProjectFile::digestOf(path)](const Project& project) {
        const QByteArray ownDigest = m_file.digest();
        if (!m_file.mayDiscard()) {
            return;
        }
        if (!path.isEmpty() && m_file.digest() != ownDigest && ProjectFile::digestOf(path) != digest) {
            // The user has just saved over what was read.
            open(paths);
            return;
        }
        m_file.adopt(project, path, digest);
        if (!paths.isEmpty()) {
            rememberRecentFiles(paths);
        }
    });
}

void Opener::openExample(const Example& example) {
    if (m_file.mayDiscard()) {
        m_file.adopt({{exampleScenario(example.name)}});
        m_document.announce(example.lesson + ' ' + example.suggestion);
    }
}

void Opener::startFrom(CostSource source) {
    const Json times{{"stages", {{"forward", 1}}}, {"parallel", {{"pp", 4}, {"microbatches", 8}}}};
    const Json model{{"parallel", {{"pp", 4}, {"tp", 8}}}, {"training", {{"seq_len", 4096}, {"global_batch", 32}}}};
    if (m_file.mayDiscard()) {
        m_file.adopt({{layered({}, source == CostSource::Stages ? times : model)}});
    }
}

bool Opener::startRun() {
    const Json job{{"model", "llama3-8b"},
                   {"cluster", {{"device", "h100-80g"}, {"devices", 64}}},
                   {"parallel", {{"zero_stage", 1}}},
                   {"training", {{"seq_len", 4096}, {"global_batch", 512}, {"token_budget", 1e12}}}};
    if (!m_file.mayDiscard()) {
        return false;
    }
    m_file.adopt({{layered({}, job)}});
    return true;
}

void Opener::openBeside(const QStringList& paths) {
    if (!paths.isEmpty()) {
        read(requestFor(paths), [this, paths](Project project) {
            m_document.add(std::move(project.scenarios), tr("Open %1").arg(namesOf(paths)));
        });
    }
}

void Opener::layer(const QStringList& paths) {
    if (paths.isEmpty()) {
        return;
    }
    const QStringList sources = layeredFilesOf(m_document.scenario());
    if (!m_document.outcome().evaluation && !sources.isEmpty() &&
        std::ranges::all_of(sources, [](const QString& path) { return QFileInfo::exists(path); })) {
        // The new files may hold what the first ones needed in order to be read whole, such as the layer count.
        Scenario completed = m_document.scenario();
        for (const QString& path : paths) {
            completed.provenance.files.push_back(sourceName(pathOf(path)));
        }
        m_sources.reloadAs({{m_document.current(), completed}}, tr("Lay %1 over the scenario").arg(namesOf(paths)));
        return;
    }
    LoadRequest request = requestFor(paths);
    request.base = m_document.scenario();
    request.variables = variablesOf(request.base.provenance);
    read(request, [this, paths, index = m_document.current(), base = request.base](Project project) {
        m_document.requireUnchanged(index, base);
        const QString step = tr("Lay %1 over the scenario").arg(namesOf(paths));
        if (project.scenarios.size() > 1) {
            m_document.add(std::move(project.scenarios), step);
            return;
        }
        const QString title = m_document.title(index);
        m_document.replace(index, project.scenarios[0], step);
        const auto besideInstead = [this, paths, index, base] {
            m_document.replace(index, base, tr("Take %1 off the scenario").arg(namesOf(paths)));
            openBeside(paths);
        };
        m_notices.post({NoticeBar::news,
                        tr("%1 was laid over %2.").arg(namesOf(paths), title),
                        {{tr("Open Beside It Instead"), besideInstead}}});
    });
}

void Opener::drop(const QStringList& paths) {
    const auto isProject = [](const QString& path) { return isProjectFile(pathOf(path)); };
    if (m_document.count() == 0 || std::ranges::any_of(paths, isProject)) {
        open(paths);
        return;
    }
    read(requestFor(paths), [this, paths](Project project) {
        if (belongsOver(project.scenarios[0], m_document.scenario())) {
            layer(paths);
        } else {
            m_document.add(std::move(project.scenarios), tr("Open %1").arg(namesOf(paths)));
        }
    });
}

void Opener::giveVariable(const std::string& name, const std::string& value) {
    Scenario scenario = m_document.scenario();
    scenario.provenance.variables[name] = value;
    m_sources.reloadAs({{m_document.current(), scenario}}, tr("Set %1").arg(QString::fromStdString(name)));
}

void Opener::askForVariables() {
    const std::vector<std::string> needed = neededVariables(m_document.scenario());
    if (needed.empty() || !m_document.outcome().evaluation) {
        m_notices.withdraw("variables");
        return;
    }
    Notice notice{"variables", tr("The script uses variables whose values it does not give.")};
    for (const std::string& name : needed) {
        const QString shown = QString::fromStdString(name);
        const auto ask = [this, name, shown] {
            const QString value = QInputDialog::getText(&m_notices, tr("Script variable"), shown).trimmed();
            value.isEmpty() ? askForVariables() : giveVariable(name, value.toStdString());
        };
        notice.choices.push_back({tr("Give %1\u2026").arg(shown), ask});
    }
    m_notices.post(notice);
}

void Opener::offerReopening() {
    m_notices.post({"project",
                    tr("Someone else changed %1 on disk.").arg(namesOf({m_file.path()})),
                    {{tr("Open Their Version"), [this] { open(QStringList{m_file.path()}); }}}});
}

} // namespace bubblescope
