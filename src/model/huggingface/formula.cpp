#include "model/huggingface/formula.h"

#include "base/text.h"
#include "syntax/json/json_text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <stdexcept>

namespace bubblescope {
namespace {

Json numberValue(double value) {
    return std::isfinite(value) ? numberAsTyped(value) : Json();
}

/// A truth value counts as 0 or 1.
double numberIn(const Json& value) {
    return value.is_number() ? value.get<double>() : value.is_boolean() ? static_cast<double>(value.get<bool>()) : NAN;
}

Json itemOf(const Json& whole, const Json& place) {
    const double index = numberIn(place);
    const std::size_t size = whole.is_string()  ? whole.get_ref<const std::string&>().size()
                             : whole.is_array() ? whole.size()
                                                : 0;
    if (whole.is_object() && place.is_string()) {
        return whole.value(place.get<std::string>(), Json());
    }
    if (whole.is_object() && index >= 0) { // Its keys are numbers, perhaps with leading zeros.
        const auto items = whole.items();
        for (const auto& item : items) {
            if (parseNumber(item.key()) == index) {
                return item.value();
            }
        }
    }
    if (!(index >= 0 && index < static_cast<double>(size))) {
        return {};
    }
    const auto at = static_cast<std::size_t>(index);
    return whole.is_string() ? Json(whole.get_ref<const std::string&>().substr(at, 1)) : whole[at];
}

bool holds(const Json& whole, const Json& part) {
    if (whole.is_string() && part.is_string()) {
        return whole.get_ref<const std::string&>().find(part.get_ref<const std::string&>()) != std::string::npos;
    }
    return whole.is_array() && std::find(whole.begin(), whole.end(), part) != whole.end();
}

// NOLINTBEGIN(misc-no-recursion): the formulas are the product's own, and shallow.
class FormulaReader {
public:
    FormulaReader(std::string_view text, const std::function<Json(std::string_view)>& valueOf)
        : m_text(text), m_valueOf(valueOf) {}

    Json whole() {
        Json value = choice();
        expect("");
        return value;
    }

private:
    static bool isInName(char sign) {
        return std::isalnum(static_cast<unsigned char>(sign)) != 0 || sign == '_' || sign == '.';
    }

    bool take(std::string_view token) {
        m_text.remove_prefix(std::min(m_text.find_first_not_of(' '), m_text.size()));
        const bool goesOn =
            !token.empty() && isInName(token.back()) && m_text.size() > token.size() && isInName(m_text[token.size()]);
        const bool found = token.empty() ? m_text.empty() : m_text.starts_with(token) && !goesOn;
        m_text.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token) {
        if (!take(token)) {
            throw std::logic_error("a formula has an error before: " + std::string(m_text));
        }
    }

    Json choice() {
        Json value = either();
        if (!take("if")) {
            return value;
        }
        const bool test = isTruthy(either());
        expect("else");
        Json other = choice();
        return test ? value : other;
    }

    Json either() {
        Json value = both();
        while (take("or")) {
            Json other = both();
            value = isTruthy(value) ? value : other;
        }
        return value;
    }

    Json both() {
        Json value = negation();
        while (take("and")) {
            Json other = negation();
            value = isTruthy(value) ? other : value;
        }
        return value;
    }

    Json negation() { return take("not") ? Json(!isTruthy(negation())) : comparison(); }

    Json comparison() {
        Json left = fallback();
        if (take("in")) {
            return holds(fallback(), left);
        }
        if (take("==")) {
            return left == fallback();
        }
        if (take("!=")) {
            return left != fallback();
        }
        if (take(">=")) {
            return numberIn(left) >= numberIn(fallback());
        }
        if (take("<=")) {
            return numberIn(left) <= numberIn(fallback());
        }
        if (take(">")) {
            return numberIn(left) > numberIn(fallback());
        }
        return take("<") ? Json(numberIn(left) < numberIn(fallback())) : left;
    }

    Json fallback() {
        Json value = sum();
        while (take("??")) {
            Json other = sum();
            value = value.is_null() ? other : value;
        }
        return value;
    }

    Json sum() {
        Json value = product();
        for (bool adds = take("+"); adds || take("-"); adds = take("+")) {
            const Json other = product();
            value = value.is_string() && other.is_string()
                        ? Json(value.get<std::string>() + other.get<std::string>())
                        : numberValue(numberIn(value) + (adds ? 1 : -1) * numberIn(other));
        }
        return value;
    }

    Json product() {
        for (Json value = indexed();;) {
            const double left = numberIn(value);
            if (take("*")) {
                value = numberValue(left * numberIn(indexed()));
            } else if (take("//")) {
                value = numberValue(std::floor(left / numberIn(indexed())));
            } else if (take("/")) {
                value = numberValue(left / numberIn(indexed()));
            } else if (take("%")) {
                value = numberValue(std::fmod(left, numberIn(indexed())));
            } else {
                return value;
            }
        }
    }

    Json indexed() {
        Json value = atom();
        while (take("[")) {
            value = itemOf(value, choice());
            expect("]");
        }
        return value;
    }

    Json listUpTo(std::string_view end) {
        Json items = Json::array();
        while (!take(end)) {
            items.push_back(choice());
            take(",");
        }
        return items;
    }

    static Json called(std::string_view name, const Json& arguments) {
        const Json& first = arguments.at(0);
        if (name == "len") {
            return first.is_string()  ? Json(first.get_ref<const std::string&>().size())
                   : first.is_array() ? Json(first.size())
                                      : Json();
        }
        if (name == "ceil") {
            return numberValue(std::ceil(numberIn(first)));
        }
        return (numberIn(first) < numberIn(arguments.at(1))) == (name == "min") ? first : arguments.at(1);
    }

    Json atom() {
        if (take("(")) {
            Json value = choice();
            expect(")");
            return value;
        }
        if (take("[")) {
            return listUpTo("]");
        }
        const bool quoted = take("'");
        const std::string_view word =
            m_text.substr(0, quoted ? m_text.find('\'') : std::ranges::find_if_not(m_text, isInName) - m_text.begin());
        m_text.remove_prefix(word.size());
        if (quoted || word.empty()) {
            expect("'");
            return word;
        }
        if (std::isdigit(static_cast<unsigned char>(word.front())) != 0 || word == "true" || word == "false" ||
            word == "null") {
            return Json::parse(word);
        }
        return take("(") ? called(word, listUpTo(")")) : m_valueOf(word);
    }

    std::string_view m_text;
    const std::function<Json(std::string_view)>& m_valueOf;
};
// NOLINTEND(misc-no-recursion)

} // namespace

Json formulaValue(std::string_view formula, const std::function<Json(std::string_view)>& valueOf) {
    return FormulaReader(formula, valueOf).whole();
}

bool isTruthy(const Json& value) {
    return value.is_string()       ? !value.get_ref<const std::string&>().empty()
           : value.is_structured() ? !value.empty()
                                   : !value.is_null() && numberIn(value) != 0;
}

} // namespace bubblescope
