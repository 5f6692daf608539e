#pragma once

#include "evaluate/explanation.h"
#include "gui/document/document.h"

#include <QWidget>

namespace Ui {
class ClusterFusion;
}

namespace bubblescope {

/// The buckets in which gradients are reduced, and the split that exposes least.
class ClusterFusion : public QWidget {
    Q_OBJECT
public:
    explicit ClusterFusion(Document& document, QWidget* parent = nullptr);
    ~ClusterFusion() override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void suggest();
    [[nodiscard]] QString adviceText(const Evaluation& evaluation) const;

    std::unique_ptr<Ui::ClusterFusion> m_ui;
    Document& m_document;
    std::optional<Scenario> m_advised; ///< The scenario that was last asked about.
    std::optional<FusionAdvice> m_advice;
};

} // namespace bubblescope
