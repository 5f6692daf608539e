#include "syntax/json/json_text.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "syntax/files.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

namespace bubblescope {
namespace {

/// The length of the string or comment that the text starts with, else 1.
std::size_t opaqueLength(std::string_view text) {
    if (text.starts_with("//")) {
        return std::min(text.find('\n'), text.size());
    }
    if (text.starts_with("/*")) {
        return std::min(text.find("*/", 2), text.size() - 2) + 2;
    }
    std::size_t length = 1;
    if (text[0] == '"') {
        while (length < text.size() && text[length] != '"') {
            length += text[length] == '\\' ? 2 : 1;
        }
        ++length;
    }
    return std::min(length, text.size());
}

/// Mends, outside strings and comments, what people's JSON holds and the parser does not take.
std::string asStrictJson(std::string_view text) {
    constexpr auto mends = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"-Infinity", "\"-Infinity\""}, {"Infinity", "\"Infinity\""}, {"NaN", "\"NaN\""}, {noBreakSpace, " "}});
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const auto* mend = std::ranges::find_if(mends, [&](const auto& each) { return text.starts_with(each.first); });
        const std::size_t length = mend == mends.end() ? opaqueLength(text) : mend->first.size();
        result.append(mend == mends.end() ? text.substr(0, length) : mend->second);
        text.remove_prefix(length);
    }
    return result;
}

class JsonEvents : public Json::json_sax_t {
public:
    explicit JsonEvents(std::string text) : m_stream(std::move(text)), m_builder([this] { return line(); }) {}

    ParsedText parse() {
        Json::sax_parse(m_stream, this, Json::input_format_t::json, true, true);
        return m_builder.finish();
    }

    bool null() override { return add(nullptr); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(number_integer_t value) override { return add(value); }
    bool number_unsigned(number_unsigned_t value) override { return add(value); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
    bool string(string_t& value) override { return add(std::move(value)); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(true); }
    bool start_array(std::size_t /*size*/) override { return open(false); }
    bool end_object() override { return add(m_builder.close()); }
    bool end_array() override { return add(m_builder.close()); }

    bool key(string_t& name) override {
        m_builder.key(std::move(name));
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& token, const Json::exception& error) override {
        constexpr int numberOverflow = 406;
        if (error.id == numberOverflow) {
            refuse(m_builder.path(), "line {}: {} is too large to be a finite number.", line(), excerpt(token));
        }
        std::string_view cause = error.what();
        if (const auto dash = cause.find(" - "); dash != std::string_view::npos) {
            cause.remove_prefix(dash + 3);
        }
        cause = cause.substr(0, cause.find("; last read"));
        constexpr std::string_view lineEnd = "<U+000A>";
        const std::size_t lastLine = token.rfind(lineEnd);
        const std::string near = token.substr(lastLine == std::string::npos ? 0 : lastLine + lineEnd.size());
        refuse("", "line {}: malformed JSON near '{}': {}. {}", line(), validUtf8(excerpt(trimmed(near))), cause,
               cause.find("UTF-8") == std::string_view::npos ? "Check the commas, double quotes and brackets there."
                                                             : "Save the file with the encoding UTF-8.");
    }

private:
    bool add(Json value) {
        m_builder.add(std::move(value));
        return true;
    }

    bool open(bool isMapping) {
        m_builder.open(isMapping);
        return true;
    }

    /// The line of the last character read.
    int line() {
        const std::streamoff position = m_stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
        const std::string_view before = m_stream.view().substr(0, std::max<std::streamoff>(position - 1, 0));
        return 1 + static_cast<int>(std::ranges::count(before, '\n'));
    }

    std::istringstream m_stream;
    DocumentBuilder m_builder;
};

std::string compactJson(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void appendReadable(const Json& json, int depth, std::string& text) {
    if (!json.is_structured() || json.empty()) {
        text += compactJson(json);
        return;
    }
    const bool oneLine = json.is_array() && std::all_of(json.begin(), json.end(), std::mem_fn(&Json::is_number));
    const auto lineBreak = [&](std::size_t level) { return oneLine ? "" : '\n' + std::string(2 * level, ' '); };
    text += json.is_array() ? '[' : '{';
    for (auto item = json.begin(); item != json.end(); ++item) {
        if (item != json.begin()) {
            text += oneLine ? ", " : ",";
        }
        text += lineBreak(depth + 1);
        if (json.is_object()) {
            text += compactJson(item.key()) + ": ";
        }
        appendReadable(*item, depth + 1, text);
    }
    text += lineBreak(depth) + (json.is_array() ? ']' : '}');
}

} // namespace

ParsedText parseJsonDocument(std::string_view text) {
    return JsonEvents(asStrictJson(text)).parse();
}

Json parseJson(std::string_view text) {
    ParsedText document = parseJsonDocument(text);
    document.refuseRepeatedKeys();
    return std::move(document.root);
}

Json readJsonFile(const std::filesystem::path& path) {
    const std::string text = readTextFile(path);
    try {
        return parseJson(text);
    } catch (const Refusal& refusal) {
        refuse("", "{}: {}", path.string(), refusal.what());
    }
}

Json numberAsTyped(double value) {
    return value == std::floor(value) && std::abs(value) < 0x1p53 ? Json(static_cast<std::int64_t>(value))
                                                                  : Json(value);
}

std::string readableJson(const Json& json) {
    std::string text;
    appendReadable(json, 0, text);
    return text + '\n';
}

} // namespace bubblescope
