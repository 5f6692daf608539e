#include "base/text.h"
#include "frameworks/megatron/fork_flags.h"
#include "frameworks/megatron/hybrid_pattern.h"
#include "frameworks/megatron/layout_string.h"
#include "frameworks/megatron/megatron_patch.h"
#include "frameworks/pipeline_patch.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// The flags that bear on the split. Each way of splitting refuses what Megatron-LM would, in a clause that names the
/// flag, and sets `vpp` as soon as it is known.
class MegatronSplit {
public:
    MegatronSplit(const MegatronArgs& args, int pp)
        : m_args(args), m_pp(pp), m_layout(args["--pipeline-model-parallel-layout"]),
          m_chunks(args["--num-virtual-stages-per-pipeline-rank"]),
          m_chunkLayers(args["--num-layers-per-virtual-pipeline-stage"]),
          m_first(args["--decoder-first-pipeline-num-layers"]), m_last(args["--decoder-last-pipeline-num-layers"]),
          m_embedding(args.anyOf({"--account-for-embedding-in-pipeline-split"})),
          m_loss(args.anyOf({"--account-for-loss-in-pipeline-split"})), m_list(args["--num-layer-list"]),
          m_vpp(pp > 1 ? m_chunks.integerOr(1, 1, limits::chunks) : 1),
          m_layersInChunk(m_chunkLayers.integerOr(1, 1, limits::layers)),
          m_firstLayers(m_first.integerOr(0, 0, limits::layers)), m_lastLayers(m_last.integerOr(0, 0, limits::layers)) {
    }

    [[nodiscard]] int vpp() const { return m_vpp; }
    /// Null where the prediction layers are with the loss.
    [[nodiscard]] Json mtpStage() const { return m_mtpStage ? Json(*m_mtpStage) : Json(); }
    [[nodiscard]] ConfigValue vppSource() const { return m_chunks.otherwise(m_layout).otherwise(m_chunkLayers); }
    [[nodiscard]] ConfigValue splitSource() const {
        return m_layout.otherwise(m_first)
            .otherwise(m_last)
            .otherwise(m_embedding)
            .otherwise(m_loss)
            .otherwise(m_list)
            .otherwise(m_args["--noop-layers"])
            .otherwise(hybridPatternOf(m_args));
    }

    /// Layers by stage; empty while they cannot be known.
    std::vector<int> layers(std::optional<int> total, std::optional<int> mtpLayers) {
        const ConfigValue ends = m_first.otherwise(m_last);
        refuseTogether(m_chunks, m_chunkLayers);
        refuseTogether(m_layout,
                       m_chunks.otherwise(m_chunkLayers).otherwise(ends).otherwise(m_embedding).otherwise(m_loss));
        refuseTogether(ends, m_embedding.otherwise(m_loss));
        if (std::vector<int> stages = hybridStages(m_args); !stages.empty()) {
            const ConfigValue pattern = hybridPatternOf(m_args);
            refuseTogether(pattern, m_layout.otherwise(m_chunks)
                                        .otherwise(m_chunkLayers)
                                        .otherwise(ends)
                                        .otherwise(m_embedding)
                                        .otherwise(m_loss));
            if (stages.size() % m_pp != 0) {
                refuse("", "{} has {}, which is no multiple of --pipeline-model-parallel-size {}", pattern.name(),
                       counted(std::ssize(stages), "stage"), m_pp);
            }
            setChunks(std::ssize(stages) / m_pp, pattern);
            return stages;
        }
        refuseTogether(hybridPatternOf(m_args), m_layout.otherwise(m_chunks).otherwise(m_chunkLayers));
        if (m_layout) {
            return byLayout(total, mtpLayers);
        }
        if (m_list) {
            return byList(total);
        }
        if (const ConfigValue unusable = ends.otherwise(m_chunkLayers);
            unusable && m_pp == 1 && total != (ends ? -1 : m_layersInChunk)) {
            refuse("", "{} needs a pipeline, but --pipeline-model-parallel-size is 1. Remove it", unusable.name());
        }
        if (!total) {
            return {};
        }
        return ends ? byEnds(*total) : evenly(*total);
    }

private:
    static void refuseTogether(const ConfigValue& one, const ConfigValue& other) {
        if (one && other) {
            refuse("", "{} and {} cannot be used together. Keep one", one.name(), other.name());
        }
    }

    void requireTotal(const ConfigValue& flag, std::int64_t placed, std::optional<int> total) const {
        if (total && placed != *total) {
            refuse("", "{} places {}, but {} is {}", flag.name(), counted(placed, "decoder layer"),
                   m_args["--num-layers"].name(), *total);
        }
    }

    void setChunks(std::int64_t chunks, const ConfigValue& flag) {
        if (chunks > limits::chunks) {
            refuse("", "{} gives each rank {} chunks, past the limit of {}", flag.name(), chunks, limits::chunks);
        }
        m_vpp = static_cast<int>(chunks);
    }

    std::vector<int> byLayout(std::optional<int> total, std::optional<int> mtpLayers) {
        std::vector<std::string> stages;
        try {
            stages = layoutStages(m_args.joined("--pipeline-model-parallel-layout"));
        } catch (const Refusal& refusal) {
            refuse("", "{} {}", m_layout.name(), refusal.what());
        }
        if (stages.size() % m_pp != 0) {
            refuse("", "{} has {}, which is no multiple of --pipeline-model-parallel-size {}", m_layout.name(),
                   counted(std::ssize(stages), "stage"), m_pp);
        }
        setChunks(std::ssize(stages) / m_pp, m_layout);
        std::string letters;
        std::vector<int> counts;
        for (const std::string& stage : stages) {
            letters += stage;
            counts.push_back(static_cast<int>(std::ranges::count(stage, 't')));
        }
        requireTotal(m_layout, std::ranges::count(letters, 't'), total);
        if (!stages.front().starts_with('E') || !stages.back().ends_with('L') || letters.rfind('E') != 0 ||
            letters.find('L') + 1 != letters.size()) {
            refuse("", "{} must start with its only E and end with its only L", m_layout.name());
        }
        requireMtpLast(stages, letters, mtpLayers);
        const auto holder =
            std::ranges::find_if(stages, [](const std::string& stage) { return stage.find('m') != std::string::npos; });
        if (stages.end() - holder > 1) {
            m_mtpStage = static_cast<int>(holder - stages.begin());
        }
        return counts;
    }

    void requireMtpLast(const std::vector<std::string>& stages, const std::string& letters,
                        std::optional<int> mtpLayers) const {
        const auto placed = std::ranges::count(letters, 'm');
        if (mtpLayers && placed != *mtpLayers) {
            refuse("", "{} has {} m, but --mtp-num-layers is {}", m_layout.name(), placed, *mtpLayers);
        }
        const bool shareALastChunk = std::any_of(stages.end() - m_pp, stages.end(), [&](const std::string& stage) {
            return std::ranges::count(stage, 'm') == placed;
        });
        if (!shareALastChunk || letters.find('t', letters.find('m')) != std::string::npos) {
            refuse("", "{} must have all its m together, after the last t and in a rank's last chunk", m_layout.name());
        }
    }

    /// MindSpeed's list of each rank's layers.
    [[nodiscard]] std::vector<int> byList(std::optional<int> total) const {
        const std::string text = m_list.text();
        std::vector<int> counts;
        std::int64_t placed = 0;
        for (const std::string_view item : splitAt(text, ",")) {
            counts.push_back(static_cast<int>(
                std::clamp<std::int64_t>(parseInteger(trimmed(item)).value_or(-1), -1, limits::layers)));
            placed += counts.back();
        }
        if (std::ssize(counts) != m_pp || m_vpp > 1 || std::ranges::min(counts) < 0) {
            refuse("", "{} must have a count for each of the {}, without interleaving", m_list.name(),
                   counted(m_pp, "rank"));
        }
        requireTotal(m_list, placed, total);
        return counts;
    }

    [[nodiscard]] std::vector<int> byEnds(int total) const {
        const std::string flags =
            m_first && m_last ? m_first.name() + " and " + m_last.name() : m_first.otherwise(m_last).name();
        if (m_chunkLayers) {
            refuse("", "{} cannot be used with {}. Give --num-virtual-stages-per-pipeline-rank instead",
                   m_chunkLayers.name(), flags);
        }
        const int otherRanks = m_pp - (m_first ? 1 : 0) - (m_last ? 1 : 0);
        const int otherLayers = total - m_firstLayers - m_lastLayers;
        if (otherRanks == 0 ? otherLayers != 0 : otherLayers <= 0 || otherLayers % otherRanks != 0) {
            refuse("", "with {}, {} of the {} layers remain for {}, which does not divide", flags, otherLayers, total,
                   counted(otherRanks, "other rank"));
        }
        std::vector<int> byRank(m_pp, otherRanks == 0 ? 0 : otherLayers / otherRanks);
        byRank.front() = m_first ? m_firstLayers : byRank.front();
        byRank.back() = m_last ? m_lastLayers : byRank.back();
        std::vector<int> counts;
        for (int stage = 0; stage < m_pp * m_vpp; ++stage) {
            if (byRank[stage % m_pp] % m_vpp != 0) {
                refuse("", "with {}, rank {} has {}, which {} {} does not divide", flags, stage,
                       counted(byRank[stage], "layer"), m_chunks.name(), m_vpp);
            }
            counts.push_back(byRank[stage % m_pp] / m_vpp);
        }
        return counts;
    }

    std::vector<int> evenly(int total) {
        const int places = total + (m_embedding ? 1 : 0) + (m_loss ? 1 : 0);
        const std::string subject = fmt::format(
            "{} {}{}", m_args["--num-layers"].name(), total,
            places > total ? fmt::format(" plus {} for {}", places - total, m_embedding.otherwise(m_loss).name()) : "");
        if (places % m_pp != 0) {
            refuse("", "{} does not divide by {} {}", subject, m_args["--pipeline-model-parallel-size"].name(), m_pp);
        }
        const int divisor = m_chunkLayers ? m_layersInChunk : m_vpp;
        if (places / m_pp % divisor != 0) {
            refuse("", "{} gives each rank {}, which {} {} does not divide", subject, counted(places / m_pp, "layer"),
                   vppSource().name(), divisor);
        }
        if (m_chunkLayers) {
            setChunks(places / m_pp / divisor, m_chunkLayers);
        }
        const int stages = m_pp * m_vpp;
        std::vector<int> counts(stages, places / stages);
        counts.front() -= m_embedding ? 1 : 0;
        counts.back() -= m_loss ? 1 : 0;
        return counts;
    }

    const MegatronArgs& m_args;
    int m_pp;
    ConfigValue m_layout;
    ConfigValue m_chunks;
    ConfigValue m_chunkLayers;
    ConfigValue m_first;
    ConfigValue m_last;
    ConfigValue m_embedding;
    ConfigValue m_loss;
    ConfigValue m_list;
    int m_vpp;
    int m_layersInChunk;
    int m_firstLayers;
    int m_lastLayers;
    std::optional<int> m_mtpStage;
};

std::vector<int> withoutLayers(std::vector<int> byStage, const std::set<int>& removed) {
    int first = 0;
    for (int& count : byStage) {
        const auto within = std::distance(removed.lower_bound(first), removed.lower_bound(first + count));
        first += count;
        count -= static_cast<int>(within);
    }
    return byStage;
}

} // namespace

void readMegatronPipeline(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const ConfigValue size = args["--pipeline-model-parallel-size"];
    const int pp = finalValue(whole.parallel.pp, patch.copyCount("parallel.pp", size, 1));
    if (!size && args.has("--pipeline-model-parallel-size") && !whole.parallel.pp.isGiven()) {
        return; // It hangs on a variable.
    }
    const std::optional<int> total = layerCountIn(whole);
    const bool knowsMtp = args.has("--hidden-size") || args.has("--mtp-num-layers");
    const int mtpLayers = whole.model ? *whole.model->mtpLayers : 0;
    MegatronSplit split(args, pp);
    std::vector<int> layers;
    try {
        const std::set<int> empty = emptyLayersOf(args);
        layers = split.layers(total ? std::optional(*total + static_cast<int>(empty.size())) : total,
                              knowsMtp && total ? std::optional(mtpLayers) : std::nullopt);
        layers = withoutLayers(layers, empty);
    } catch (const Refusal& refusal) {
        const std::string fix =
            total && pp > 1 && !hybridPatternOf(args)
                ? fmt::format(" One split that launches, in place of the other split flags, is "
                              "--pipeline-model-parallel-layout \"{}\"; the figures are for it.",
                              layoutString(defaultSplit(*total, {PlacementKind::Loop, pp, split.vpp()}), mtpLayers))
                : "";
        patch.error(splitKey, "{}.{}", refusal.what(), fix);
    }
    if (const ConfigValue each = args["--num-layers-per-virtual-pipeline-stage"]; each && !total) {
        patch.unpriced(each,
                       "It needs the layer count to give the chunks. Give the model's file together with this one.",
                       "parallel.vpp");
    }
    patch.set("parallel.vpp", split.vpp(), split.vppSource());
    patch.set("parallel.schedule", nullptr, split.vppSource());
    patch.set("parallel.mtp_stage", split.mtpStage(), split.splitSource());
    if (layers.empty()) {
        patch.set(splitKey, nullptr, size);
    } else {
        setSplit(layers, {PlacementKind::Loop, pp, split.vpp()}, split.splitSource(), patch);
    }
    if (split.vpp() > 1) {
        patch.copyCount("parallel.group_size", args["--microbatch-group-size-per-virtual-pipeline-stage"]);
    }
    const ConfigValue blocking = args.anyOf({"--no-overlap-p2p-communication"});
    if (blocking) {
        patch.set("training.overlap.pp", false, blocking);
    }
}

} // namespace bubblescope
