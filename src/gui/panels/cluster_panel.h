#pragma once

#include "cluster/cluster_map.h"
#include "gui/document/document.h"

#include <QWidget>

namespace Ui {
class ClusterPanel;
}

namespace bubblescope {

/// The devices, a chosen rank's groups among them, the user's own groups, and gradient fusion.
class ClusterPanel : public QWidget {
    Q_OBJECT
public:
    explicit ClusterPanel(Document& document, QWidget* parent = nullptr);
    ~ClusterPanel() override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showRank();
    void lightGroups();
    void createGroup();
    void destroyGroup();
    void showProblem(const QString& problem);

    std::unique_ptr<Ui::ClusterPanel> m_ui;
    Document& m_document;
    std::optional<ClusterMap> m_map;
    std::vector<RankGroup> m_groups; ///< The rank's own, then every custom one.
};

} // namespace bubblescope
