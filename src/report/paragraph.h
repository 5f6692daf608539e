#pragma once

#include <string>
#include <vector>

namespace bubblescope {

/// Only the terminal has a colour for each. The last four are the causes of a bubble.
enum class Tone { Plain, Strong, Alarm, Ideal, Imbalance, Communication, Recompute };

/// Plain text without line breaks.
struct Paragraph {
    std::vector<std::pair<std::string, Tone>> phrases;

    explicit Paragraph(std::string text = {}, Tone tone = Tone::Plain) : phrases{{std::move(text), tone}} {}

    Paragraph& add(std::string text, Tone tone = Tone::Plain) {
        phrases.emplace_back(std::move(text), tone);
        return *this;
    }
    [[nodiscard]] bool alarming() const { return phrases.front().second == Tone::Alarm; }
    [[nodiscard]] std::string text() const {
        std::string whole;
        for (const auto& phrase : phrases) {
            whole += phrase.first;
        }
        return whole;
    }
};

} // namespace bubblescope
