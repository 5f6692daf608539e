#pragma once

#include "evaluate/evaluation.h"
#include "report/paragraph.h"

#include <array>

namespace bubblescope {

inline constexpr std::string_view idealBubbleMeaning =
    "the idle time that this order would have with equal stages and free communication.";
inline constexpr std::string_view imbalanceSignMeaning = "is negative on a rank that carries more than its share.";

struct Figure {
    std::string label;
    std::string value;
    std::string note;
    bool alarming = false;
};

/// The headline figures, in order of importance.
struct Figures {
    std::vector<Figure> tiles;    ///< For the window, charts and documents.
    std::vector<Paragraph> lines; ///< The same for the terminal.
};

Figures headlineFigures(const Evaluation& evaluation);

/// The first error of a scenario that could be simulated, which keeps the job from launching; null for none.
const Diagnostic* launchFault(const Evaluation& evaluation);

/// Step, lost time and memory, to stand beside a timeline's name.
std::string figuresInBrief(const Simulation& simulation);

/// What MFU and HFU count.
std::array<std::string, 2> speedDefinitions();
/// What the headline figures mean and how far to trust them, a line each.
std::string headlineDefinitions(const Evaluation& evaluation);

/// The schedule and sizes in one line.
std::string setupLine(const Evaluation& evaluation);

} // namespace bubblescope
