#pragma once

#include "gui/document/live_evaluation.h"

#include <QString>

namespace bubblescope {

/// ", GiB" or ", s" for the keys whose unit depends on where the costs come from.
QString unitSuffix(const std::string& key, const Scenario& scenario);

/// The value that an unset key stands for; empty when there is none or it is not known yet.
QString defaultText(const std::string& key, const Scenario& scenario, const Outcome& outcome);

} // namespace bubblescope
