#include "gui/shell/examples.h"

#include "base/resources.h"
#include "scenario/layering.h"

#include <QObject>
#include <nlohmann/json.hpp>

namespace bubblescope {

std::vector<Example> examples() {
    std::vector<Example> all{
        {"first-pipeline",
         {},
         QObject::tr("Four equal stages under 1F1B: the bubble is (p \u2212 1) / m of the useful work."),
         QObject::tr(
             "Double the micro-batches in Setup and the bubble halves. Click any gap to see what it waits for.")},
        {"slow-last-stage",
         {},
         QObject::tr("The output layer makes one rank the bottleneck, and every other waits for it."),
         QObject::tr("Drag a layer off rank 3 in the Stages grid, or let Optimise > Balance Stages do it.")},
        {"interleaved-blocking",
         {},
         QObject::tr("More chunks shrink the bubble, until blocking transfers eat the gain."),
         QObject::tr("Step Chunks per rank from 1 to 8, then set Transfers to async.")},
        {"zero-bubble",
         {},
         QObject::tr("Weight gradients can wait, so they fill the gaps of a V-shaped pipeline."),
         QObject::tr("Compare every schedule in the Compare panel, or synthesise one for less memory.")},
        {"llama-70b-out-of-memory",
         {},
         QObject::tr("The first ranks hold the most micro-batches, and run out of memory first."),
         QObject::tr("Optimise > Balance Stages recomputes only where it must. Edit > Copy As gives the settings.")},
        {"deepseek-v3-dualpipe",
         {},
         QObject::tr("Feeding a pipeline from both ends hides expert traffic, for twice the weights."),
         QObject::tr("Duplicate the scenario, pick another schedule, and stack the two.")},
        {"hybrid-stack",
         {},
         QObject::tr("Mamba, attention and expert layers differ in cost, so equal counts are unequal loads."),
         QObject::tr(
             "The Stages grid shows each rank's layers by kind. Optimise > Balance Stages cuts by their costs.")},
        {"vision-tower",
         {},
         QObject::tr("The image encoder joins the first stage, and every other rank waits for it."),
         QObject::tr("Optimise > Balance Stages moves layers off rank 0. Then raise the images in a sample.")},
        {"packed-documents",
         {},
         QObject::tr("Micro-batches with long documents take longer, and short ones leave the last rank behind."),
         QObject::tr("Optimise > Balance Stages evens the ranks out. Open a CSV of your own lengths over it.")},
        {"deadlock",
         {},
         QObject::tr("Two swapped cells in an order of your own, and the ranks wait for each other."),
         QObject::tr("The marked actions form the cycle. Pick the 1f1b schedule to see the order that works.")},
        {"convnet", QObject::tr("A convolutional network"),
         QObject::tr("Any operator graph can be cut into stages; it need not be a transformer."),
         QObject::tr("The Estimate panel prices each operator.")}};
    for (Example& example : all) {
        if (example.title.isEmpty()) {
            example.title =
                QString::fromStdString(resourceJson("examples", example.name).at("name").get<std::string>());
        }
    }
    return all;
}

Scenario exampleScenario(const std::string& name) {
    return layered({}, resourceJson("examples", name), Origin::file("the example"));
}

} // namespace bubblescope
