#pragma once

#include "formats/loader.h"

#include <QString>

namespace bubblescope {

/// `after`, with a record of the keys that `before` had and it lacks, so that reloaded() leaves them out.
Scenario withRemovalsRecorded(Scenario after, const Scenario& before);

/// The scenario's files read again, under the settings that came from no file, and without those that were removed.
Scenario reloaded(const Scenario& scenario, const Progress& progress = {});

/// Which settings a reload changed, and which stay unset.
QString reloadInWords(const Scenario& before, const Scenario& after);

/// Whether files that give `alone` by themselves are meant to complete or change `current`, rather than to stand
/// beside it.
bool belongsOver(const Scenario& alone, const Scenario& current);

} // namespace bubblescope
