#pragma once

#include "scenario/field.h"

#include <string>
#include <vector>

namespace bubblescope {

enum class MarkKind { Note, Arrow, Span };
constexpr EnumNames<3> enumNames(MarkKind) {
    return {"note", "arrow", "span"};
}

enum class BlockEdge { Start, End };
constexpr EnumNames<2> enumNames(BlockEdge) {
    return {"start", "end"};
}

/// Something drawn on the timeline. It is tied to blocks by their names, so it follows them when they move.
struct Mark {
    Setting<MarkKind> kind{MarkKind::Note};
    std::string block;
    std::string to;
    std::string text;
    Setting<BlockEdge> blockEdge{BlockEdge::Start};
    Setting<BlockEdge> toEdge{BlockEdge::End};

    static constexpr void fields(auto& self, auto& field) {
        field("kind", self.kind, "A note on a block, an arrow from it to another, or the measured time between two.");
        field("block", self.block, "The block that it is on or starts at, such as 3B7.");
        field("to", self.to, {"The block that an arrow or a span ends at.", "the same block"});
        field("text", self.text, "What it says.");
        field("block_edge", self.blockEdge, "Which end of its first block a span starts at.");
        field("to_edge", self.toEdge, "Which end of its last block a span ends at.");
    }
    bool operator==(const Mark&) const = default;
};

/// What the user says with the timeline. It never changes a figure.
struct Annotations {
    std::string title;
    std::string caption;
    std::string before;
    std::vector<Mark> marks;

    static constexpr void fields(auto& self, auto& field) {
        field("title", self.title, {"Title of the timeline and the report.", "the scenario's name"});
        field("caption", self.caption, "Sentences that go with the timeline.");
        field("before", self.before, "The name of another scenario in the project, to draw above this one.");
        field("marks", self.marks, "Notes, arrows and measured spans.");
    }
    bool operator==(const Annotations&) const = default;
};

} // namespace bubblescope
