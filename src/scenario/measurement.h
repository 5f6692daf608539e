#pragma once

#include "scenario/parallel.h"

#include <string>
#include <vector>

namespace bubblescope {

/// The user's names for events. `*` stands for any text; {microbatch}, {stage}, {chunk} and {step} for a number.
struct TracePatterns {
    std::string forward;
    std::string backward;
    std::string backwardInput;
    std::string backwardWeight;
    std::string step;

    static constexpr void fields(auto& self, auto& field) {
        field("forward", self.forward,
              "Name of a forward event. * is any text; {microbatch}, {stage} and {chunk} are numbers.");
        field("backward", self.backward, "Name of a whole backward event.");
        field("backward_input", self.backwardInput, "Name of an input-gradient event.");
        field("backward_weight", self.backwardWeight, "Name of a weight-gradient event.");
        field("step", self.step, "Name of an event that spans a whole step; {step} is its number.");
    }
    bool operator==(const TracePatterns&) const = default;
};

struct TraceOptions {
    std::optional<int> step;
    std::optional<int> replica;
    std::optional<int> warmupSteps;
    std::optional<int> microbatches;
    std::optional<int> chunks;
    std::optional<Matrix> layersPerStage;
    TracePatterns patterns;

    static constexpr void fields(auto& self, auto& field) {
        field("step", self.step, {"The step to show and replay, by its number.", "the one nearest the median"},
              anyCount);
        field("replica", self.replica, {"The data-parallel replica.", "the first"}, anyCount);
        field("warmup_steps", self.warmupSteps,
              {"Steps to leave out at the start.", "the run's first step, and slow ones after it"}, anyCount);
        field("microbatches", self.microbatches, "Micro-batches in a traced step, where the trace cannot tell.",
              Bounds{1, limits::actions});
        field("chunks", self.chunks, "Chunks on each traced rank, where the trace cannot tell.",
              Bounds{1, limits::chunks});
        field("layers_per_stage", self.layersPerStage,
              {"The traced run's layers by [chunk][rank], to derive a layer profile.", "parallel.layers_per_stage"},
              Bounds{0, limits::layers, true});
        field("patterns", self.patterns, "Event names, for a trace in none of the known dialects.");
    }
    bool operator==(const TraceOptions&) const = default;
};

/// One step's timeline, as text that is short enough for a project file. See trace/measured_rows.h.
struct KeptStep {
    std::vector<std::string> rows;
    Setting<bool> inSeconds{true};
    Setting<TransferMode> transferMode{TransferMode::Async};
    double length = 0;
    std::vector<double> transferTimes;
    std::vector<std::vector<double>> parts;

    static constexpr void fields(auto& self, auto& field) {
        field("rows", self.rows, "For each rank, its spans as 'name start end', between commas.");
        field("in_seconds", self.inSeconds, "False for an exported timeline in the user's own units.");
        field("transfer_mode", self.transferMode, "Whether the listed transfers held their ranks.");
        field("length", self.length, "From the start of the step to its end.");
        field("transfer_times", self.transferTimes, "One transfer at each stage boundary, where known.");
        field("parts", self.parts,
              "Compute, recompute, communication and hideable time of the blocks that cite a row.");
    }
    bool operator==(const KeptStep&) const = default;
};

struct TracedReplica {
    int number = 0;
    double stepTime = 0;
    std::vector<double> busy;

    static constexpr void fields(auto& self, auto& field) {
        field("number", self.number, "Its data-parallel rank.", anyCount);
        field("step_time", self.stepTime, "Its median step.");
        field("busy", self.busy, "Median time in blocks, for each pipeline rank.");
    }
    bool operator==(const TracedReplica&) const = default;
};

struct KernelSum {
    int stage = 0;
    std::string pass;
    std::string name;
    std::string kind;
    double calls = 0;
    double seconds = 0;

    static constexpr void fields(auto& self, auto& field) {
        field("stage", self.stage, "The stage whose blocks launch it.", anyCount);
        field("pass", self.pass, "The kind of those blocks: F, B, I or W.");
        field("name", self.name, "The start of the kernel's name.");
        field("kind", self.kind, "matrix, attention, other, collective or exchange.");
        field("calls", self.calls, "Its mean calls in one block.");
        field("seconds", self.seconds, "Their time together.");
    }
    bool operator==(const KernelSum&) const = default;
};

struct StepClosing {
    double length = 0;
    double optimizer = 0;
    double traffic = 0;

    static constexpr void fields(auto& self, auto& field) {
        field("length", self.length, "From the rank's last block to the end of its optimiser.");
        field("optimizer", self.optimizer, "The compute in that time.");
        field("traffic", self.traffic, "The exposed traffic in it.");
    }
    bool operator==(const StepClosing&) const = default;
};

struct StepSums {
    std::vector<std::vector<double>> byKind;
    std::vector<KernelSum> kernels;
    std::vector<StepClosing> closings;

    static constexpr void fields(auto& self, auto& field) {
        field(
            "by_kind", self.byKind,
            "For each rank, its blocks' time in matrix, attention and other kernels, collectives, exchanges and gaps.");
        field("kernels", self.kernels, "The longest kernels of each kind of block.");
        field("closings", self.closings, "For each rank, what follows its last block.");
    }
    bool operator==(const StepSums&) const = default;
};

/// What a project keeps of a trace. The importer writes it.
struct KeptTrace {
    std::vector<std::string> files;
    std::string dialect;
    TraceOptions readWith;
    int replica = 0;
    std::vector<TracedReplica> replicas;
    std::vector<int> steps;
    std::vector<double> stepTimes;
    int warmupSteps = 0;
    int step = 0;
    KeptStep timeline;
    std::vector<double> replayWork;
    StepSums sums;
    std::vector<std::vector<double>> busy;
    std::vector<double> stageSlowness;

    static constexpr void fields(auto& self, auto& field) {
        field("files", self.files,
              "The names of the files and folders that were read; provenance.files has their paths.");
        field("dialect", self.dialect, "What wrote them.");
        field("read_with", self.readWith, "The options that they were read with.");
        field("replica", self.replica, "The replica that was read.", anyCount);
        field("replicas", self.replicas, "Every replica in the trace.");
        field("steps", self.steps, "The number of each complete step.", anyCount);
        field("step_times", self.stepTimes, "First forward to last backward, for each of those steps.");
        field("warmup_steps", self.warmupSteps, "How many of them are left out of the figures.", anyCount);
        field("step", self.step, "The number of the step that is kept.", anyCount);
        field("timeline", self.timeline, "That step.");
        field("replay_work", self.replayWork,
              "Forward plus backward time of each cell in the replay. Other costs make a what-if, not a replay.");
        field("sums", self.sums, "What the kernels of that step add up to.");
        field("busy", self.busy, "For each of the last steps, each rank's time in blocks.");
        field("stage_slowness", self.stageSlowness,
              "Each cell's usual micro-batch over the other cells', as most steps reach it.");
    }
    bool operator==(const KeptTrace&) const = default;
};

/// What a real run of this scenario measured.
struct Measurement {
    std::optional<double> stepTime;
    std::optional<double> peakMemory;
    TraceOptions options;
    std::optional<KeptTrace> trace;
    std::optional<double> reservedMemory;
    std::optional<double> failedMemory;

    /// Costs that came from a trace are in seconds and GiB, though they stand in `stages` or `layer_profile`.
    [[nodiscard]] bool hasPhysicalCosts() const { return trace && *trace->timeline.inSeconds; }

    static constexpr void fields(auto& self, auto& field) {
        field("step_time", self.stepTime,
              "Measured step time in seconds. Of a trace: first forward to last backward, the median over steps.",
              Bounds{1e-9, 1e18});
        field("peak_memory", self.peakMemory, "Measured peak of allocated memory on the fullest rank, in GiB.",
              Bounds{1e-9, 1e9});
        field("reserved_memory", self.reservedMemory, "Measured peak of the memory that the allocator holds, in GiB.",
              Bounds{1e-9, 1e9});
        field("failed_memory", self.failedMemory,
              "What was allocated, with the request that then ran out of memory, in GiB.", Bounds{1e-9, 1e9});
        field("options", self.options, "How to read a trace.");
        field("trace", self.trace, "What is kept of a trace.");
    }
    bool operator==(const Measurement&) const = default;
};

} // namespace bubblescope
