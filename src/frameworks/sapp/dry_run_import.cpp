#include "frameworks/mindformers/offset_plan.h"
#include "frameworks/sapp/dry_runs.h"
#include "frameworks/sapp/sapp_modes.h"
#include "scenario/importer.h"
#include "scenario/scenario_json.h"

#include <algorithm>

// SAPP's "init" YAML. A nested list in it is several dry runs of a model with one chunk a rank.
namespace bubblescope {
namespace {

bool isNestedList(const ConfigValue& value) {
    return value && value.json().is_array() && std::ranges::any_of(value.json(), &Json::is_array);
}

class DryRunReader {
public:
    explicit DryRunReader(const ConfigValue& root)
        : m_root(root), m_stages(root["pipeline_config.pipeline_num"].integer(2, limits::pipelineRanks)),
          m_layers(root["pipeline_config.num_layer"].integer(1, limits::layers)) {
        for (const char* key : {"pipeline_config.offset", "memory_usage.body_memories.stage_id"}) {
            m_runs = isNestedList(root[key]) ? std::max(m_runs, root[key].json().size()) : m_runs;
        }
        if (constexpr std::size_t mostRuns = 256; m_runs > mostRuns) {
            refuse("memory_usage", "holds {} dry runs, past the limit of {}.", m_runs, mostRuns);
        }
    }

    [[nodiscard]] DryRuns read() const {
        DryRuns result{.assumedConstant = m_root["pipeline_config.constant_memory"].numberOr(0)};
        if (const ConfigValue microbatches = m_root["pipeline_config.micro_batch_num"]) {
            result.microbatches = microbatches.integer(1);
        }
        for (std::size_t run = 0; run < m_runs; ++run) {
            result.runs.push_back({planOf(run), middleMemoriesOf(run)});
        }
        result.runs[0].memoryByStage[0] = memoryIn(ofRun(m_root["memory_usage.head_memory"], 0));
        result.runs[0].memoryByStage[m_stages - 1] = memoryIn(ofRun(m_root["memory_usage.tail_memory"], 0));
        return result;
    }

private:
    static double memoryIn(const ConfigValue& value) {
        if (const double memory = value.number(); memory > 0 && memory < 1e15) {
            return memory;
        }
        value.refuseAsNot("a positive memory");
    }

    /// A list with an item for each run gives this run's; anything else holds for them all.
    [[nodiscard]] ConfigValue ofRun(const ConfigValue& value, std::size_t run, bool isListOfItsOwn = false) const {
        const bool isByRun =
            isNestedList(value) || (!isListOfItsOwn && value && value.json().is_array() &&
                                    value.json().size() == m_runs && std::ssize(value.json()) != m_stages);
        if (isByRun && value.json().size() != m_runs) {
            value.refuseAsNot(fmt::format("a list with an item for each of the {} dry runs", m_runs));
        }
        return isByRun ? value.items()[run] : value;
    }

    /// SAPP's own examples also count from the layers a stage rounded up, which the offsets' sum gives away.
    [[nodiscard]] Json fromRoundedDownShare(const ConfigValue& offsets) const {
        Json raised = Json::array();
        std::int64_t sum = 0;
        for (const ConfigValue& offset : offsets.items()) {
            raised.push_back(offset.integer(-m_layers, m_layers) + 1);
            sum += raised.back().get<int>();
        }
        return m_layers % m_stages != 0 && sum == m_layers % m_stages && std::ssize(raised) == m_stages
                   ? raised
                   : offsets.json();
    }

    [[nodiscard]] LayerPlan planOf(std::size_t run) const {
        const Placement placement(PlacementKind::Loop, m_stages, 1);
        Patch patch(fmt::format("dry run {}", run + 1));
        patch.set("parallel.pp", m_stages, "pipeline_num");
        const ConfigValue written = ofRun(m_root["pipeline_config.offset"], run);
        const Json offsets = fromRoundedDownShare(written);
        readOffsetPlan({.offset = {&offsets, written.name()},
                        .full = ofRun(m_root["recompute_config.recompute"], run),
                        .select = ofRun(m_root["recompute_config.select_recompute"], run),
                        .comm = ofRun(m_root["recompute_config.select_comm_recompute"], run),
                        .placement = placement,
                        .layers = m_layers},
                       patch);
        const Scenario planned = patch.over({});
        for (const ImportNote& note : planned.provenance.notes) {
            if (note.severity == Severity::Error) {
                refuse("", "{}", note.message);
            }
        }
        return layerPlanOf(planned, placement, m_layers);
    }

    [[nodiscard]] std::map<int, double> middleMemoriesOf(std::size_t run) const {
        const ConfigValue listed = ofRun(m_root["memory_usage.body_memories.memories"], run, true);
        const auto memories = listed.items();
        const auto stages = ofRun(m_root["memory_usage.body_memories.stage_id"], run, true).items();
        if (stages.size() != memories.size()) {
            listed.refuseAsNot(fmt::format("a list of {} memories, one for each stage_id", stages.size()));
        }
        std::map<int, double> result;
        for (std::size_t index = 0; index < stages.size(); ++index) {
            const int stage = stages[index].integer();
            if (stage == 0 || stage + 1 >= m_stages || !result.emplace(stage, memoryIn(memories[index])).second) {
                stages[index].refuseAsNot("a stage between the first and the last, listed once");
            }
        }
        return result;
    }

    ConfigValue m_root;
    int m_stages;
    int m_layers;
    std::size_t m_runs = 1;
};

MeasuredLayers dryRunProfile(const LayerMemory& memory, const ConfigValue& root) {
    const ConfigValue times = root["time_config"];
    MeasuredLayer body{.name = "body", .forward = times["body"].numberOr(1), .parameterMemory = memory.parameter};
    body.count = root["pipeline_config.num_layer"].integer();
    for (const SappMode& mode : sappModes) {
        if (const auto activation = memory.activation[mode.mode]) {
            body.modes[mode.mode] = {2 * body.forward * mode.usualCoefficient, std::max(0.0, *activation)};
        }
    }
    MeasuredLayers profile{
        MeasuredLayer{.name = "head", .forward = times["head"].numberOr(0), .parameterMemory = memory.head},
        {body},
        MeasuredLayer{.name = "tail", .forward = times["tail"].numberOr(0), .parameterMemory = memory.tail}};
    profile.constantMemory = memory.constant;
    return profile;
}

bool isDryRunFile(const Source& source) {
    return source.syntax() != Syntax::Other && source.root()["pipeline_config"] && source.root()["memory_usage"];
}

std::vector<Patch> readDryRunFile(const Source& source, const ImportContext& /*context*/) {
    const ConfigValue pipeline = source.root()["pipeline_config"];
    const DryRuns dryRuns = DryRunReader(source.root()).read();
    const LayerMemory memory = solveDryRuns(dryRuns);
    const LayerPlan& plan = dryRuns.runs[0].plan;
    const int stages = static_cast<int>(plan.size());
    const int chunks = pipeline["num_of_interleave"].integerOr(1, 1, limits::chunks);

    Scenario scenario{.layerProfile = dryRunProfile(memory, source.root())};
    if (chunks == 1) {
        scenario =
            withLayerPlan(scenario, plan, Placement(PlacementKind::Loop, stages, 1), Origin::file(source.name()));
    }
    Patch patch(source.name(), writeSettings(scenario));
    patch.set("parallel.pp", stages, pipeline["pipeline_num"]);
    patch.copyCount("parallel.microbatches", pipeline["micro_batch_num"], stages);
    patch.copyCount("parallel.vpp", pipeline["num_of_interleave"]);
    if (chunks > 1) {
        patch.set("parallel.schedule",
                  pipeline["vpp_less_memory"].flag() ? "interleaved-less-memory" : "interleaved-mindspore",
                  pipeline["vpp_less_memory"]);
    }
    if (const ConfigValue limit = pipeline["memory_limit"]) {
        patch.set("memory_limit", limit.number(), limit);
    }
    if (const ConfigValue transfer = pipeline["sim_comm_time"]; transfer.isOn() && transfer.number() != 0) {
        patch.set("p2p.time", transfer.number(), transfer);
        patch.set("p2p.mode", "blocking", transfer);
    }
    if (!source.root()["time_config.body"]) {
        patch.warn("layer_profile.body",
                   "there is no time_config, so a layer's forward counts as 1 and only the memory is measured. "
                   "Add time_config with head, body and tail.");
    }
    for (const Diagnostic& doubt : memory.doubts) {
        patch.warn(Key::checked(doubt.key), "{}", doubt.message);
    }
    return {patch};
}

} // namespace

const Importer& dryRunImporter() {
    static constexpr Importer importer{"SAPP dry runs", isDryRunFile, readDryRunFile};
    return importer;
}

} // namespace bubblescope
