#pragma once

#include "gui/document/project_file.h"
#include "gui/document/source_keeper.h"
#include "gui/shell/examples.h"
#include "gui/shell/notice_bar.h"
#include "project/loader.h"

namespace bubblescope {

/// Brings files into the document, off the GUI thread. A file that cannot be read changes nothing.
class Opener : public QObject {
    Q_OBJECT
public:
    Opener(Document& document, ProjectFile& file, NoticeBar& notices);

    /// In place of the project, once the user has agreed to give that up.
    void open(const LoadRequest& request);
    void open(const QStringList& paths);
    void openExample(const Example& example);
    void startFrom(CostSource source);
    /// With a whole job and no layout, for the user to change. False if they keep their project instead.
    bool startRun();

    void openBeside(const QStringList& paths);
    void layer(const QStringList& paths);
    /// A project opens, part of a setup is laid over the current scenario, and a whole setup opens beside it.
    void drop(const QStringList& paths);

    void reload() { m_sources.reload(); }
    void giveVariable(const std::string& name, const std::string& value);

private:
    void read(const LoadRequest& request, const std::function<void(Project)>& done);
    void offerReopening();
    /// For a scenario that simulates without them; one that cannot is asked in place of its charts.
    void askForVariables();

    Document& m_document;
    ProjectFile& m_file;
    NoticeBar& m_notices;
    SourceKeeper m_sources;
};

} // namespace bubblescope
