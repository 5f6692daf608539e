#include "model/huggingface/tokenizer_files.h"

#include "base/diagnostic.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "syntax/files.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::int64_t mostTokenizerBytes = 256 << 20;

/// Counts as it parses, since a vocabulary has far more keys than a config may.
class TokenCounter : public Json::json_sax_t {
public:
    [[nodiscard]] std::int64_t count() const { return std::max(m_highestId + 1, m_pieces); }

    bool number_unsigned(number_unsigned_t id) override {
        const bool isAdded = m_keys.size() == 3 && m_keys[0] == "added_tokens" && m_keys[2] == "id";
        if (m_keys.size() == 1 || isAdded || isInVocabulary()) {
            m_highestId = std::max(m_highestId, static_cast<std::int64_t>(std::min<number_unsigned_t>(id, 1U << 30U)));
        }
        return true;
    }
    bool start_array(std::size_t size) override {
        m_pieces += isInVocabulary() ? 1 : 0; // A unigram model lists pairs of a piece and its score.
        return start_object(size);
    }
    bool start_object(std::size_t /*size*/) override {
        m_keys.emplace_back();
        return std::ssize(m_keys) <= limits::nesting;
    }
    bool end_object() override {
        m_keys.pop_back();
        return true;
    }
    bool key(string_t& name) override {
        m_keys.back() = name;
        return true;
    }
    bool end_array() override { return end_object(); }
    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return false; }
    bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
        return false;
    }

private:
    [[nodiscard]] bool isInVocabulary() const {
        return m_keys.size() == 3 && m_keys[0] == "model" && m_keys[1] == "vocab";
    }

    std::vector<std::string> m_keys;
    std::int64_t m_highestId = -1;
    std::int64_t m_pieces = 0;
};

/// The model is a protocol buffer that starts with one field 1 for each piece. Its trainer's settings follow.
std::int64_t sentencePiecesIn(std::string_view bytes) {
    std::int64_t pieces = 0;
    for (; bytes.starts_with('\n') && bytes.size() > 2; ++pieces) {
        const std::size_t low = static_cast<unsigned char>(bytes[1]);
        const std::size_t high = static_cast<unsigned char>(bytes[2]);
        bytes.remove_prefix(std::min(bytes.size(), low < 128 ? 2 + low : 3 + (low - 128) + (128 * high)));
    }
    return bytes.starts_with('\x12') ? pieces : 0;
}

} // namespace

std::optional<int> tokenCountOf(const std::filesystem::path& path, std::string_view firstBytes) {
    const std::string name = lowerCase(path.filename().string());
    const bool isObject = firstBytes.find('{') < 8;
    const auto holds = [&](std::string_view key) { return isObject && firstBytes.find(key) != std::string_view::npos; };
    std::int64_t count = 0;
    if (holds("\"added_tokens\"") || (isObject && (name.ends_with("vocab.json") || name == "encoder.json"))) {
        TokenCounter counter;
        count = Json::sax_parse(readTextFile(path, mostTokenizerBytes), &counter) ? counter.count() : 0;
    } else if (name.ends_with(".model")) {
        count = sentencePiecesIn(readFileStart(path, mostTokenizerBytes));
    } else if (!name.ends_with("tokenizer_config.json") && !name.ends_with("merges.txt")) {
        return std::nullopt;
    }
    if (count == 0) {
        refuse("", "{}: does not tell the size of the vocabulary. Give the whole tokenizer.json, or set model.vocab.",
               validUtf8(path.string()));
    }
    return static_cast<int>(count);
}

} // namespace bubblescope
