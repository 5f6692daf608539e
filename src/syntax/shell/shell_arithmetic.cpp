#include "syntax/shell/shell_arithmetic.h"

#include "base/limits.h"
#include "base/text.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace bubblescope {
namespace {

// Doubles hold every integer that a launch needs, and NaN carries a failure to the end.
constexpr double noResult = std::numeric_limits<double>::quiet_NaN();
constexpr double largestExact = 9e15;

struct BinaryOperator {
    std::string_view sign;
    int precedence;
    double (*apply)(double, double);
};

/// A sign stands before any that is its prefix.
constexpr auto binaryOperators = std::to_array<BinaryOperator>({
    {"**", 8, [](double left, double right) { return std::pow(left, right); }},
    {"*", 7, [](double left, double right) { return left * right; }},
    {"/", 7, [](double left, double right) { return right == 0 ? noResult : std::trunc(left / right); }},
    {"%", 7, [](double left, double right) { return std::fmod(left, right); }},
    {"+", 6, [](double left, double right) { return left + right; }},
    {"-", 6, [](double left, double right) { return left - right; }},
    {"<<", 5, [](double left, double right) { return left * std::exp2(right); }},
    {">>", 5, [](double left, double right) { return std::floor(left * std::exp2(-right)); }},
    {"<=", 4, [](double left, double right) { return left <= right ? 1.0 : 0.0; }},
    {">=", 4, [](double left, double right) { return left >= right ? 1.0 : 0.0; }},
    {"<", 4, [](double left, double right) { return left < right ? 1.0 : 0.0; }},
    {">", 4, [](double left, double right) { return left > right ? 1.0 : 0.0; }},
    {"==", 3, [](double left, double right) { return left == right ? 1.0 : 0.0; }},
    {"!=", 3, [](double left, double right) { return left != right ? 1.0 : 0.0; }},
    {"&&", 2, [](double left, double right) { return left != 0 && right != 0 ? 1.0 : 0.0; }},
    {"||", 1, [](double left, double right) { return left != 0 || right != 0 ? 1.0 : 0.0; }},
});

class ArithmeticReader {
public:
    explicit ArithmeticReader(const std::function<std::string(std::string_view)>& valueOf) : m_valueOf(valueOf) {}

    std::string resultOf(std::string_view expression) {
        const double value = whole(expression, 0);
        return m_marks.empty() && !std::isnan(value) ? std::to_string(static_cast<std::int64_t>(value))
                                                     : unknownResult(markedVariables(m_marks));
    }

private:
    static bool take(std::string_view& rest, std::string_view sign) {
        rest = trimmed(rest);
        const bool found = rest.starts_with(sign);
        rest.remove_prefix(found ? sign.size() : 0);
        return found;
    }

    static double exact(double value) {
        return std::abs(value) < largestExact && value == std::floor(value) ? value : noResult;
    }

    double whole(std::string_view text, int depth) {
        if (!markedVariables(text).empty()) {
            m_marks += text;
            return 1;
        }
        const double value = choice(text, depth);
        return trimmed(text).empty() ? value : noResult;
    }

    double choice(std::string_view& rest, int depth) {
        const double condition = binary(rest, 0, depth);
        if (std::isnan(condition) || !take(rest, "?")) {
            return condition;
        }
        const double ifTrue = choice(rest, depth + 1);
        const double ifFalse = take(rest, ":") ? choice(rest, depth + 1) : noResult;
        return condition != 0 ? ifTrue : ifFalse;
    }

    double binary(std::string_view& rest, int above, int depth) {
        double left = operand(rest, depth);
        while (!std::isnan(left)) {
            rest = trimmed(rest);
            const auto* next =
                std::ranges::find_if(binaryOperators, [&](const auto& each) { return rest.starts_with(each.sign); });
            if (next == binaryOperators.end() || next->precedence <= above) {
                break;
            }
            rest.remove_prefix(next->sign.size());
            const double right = binary(rest, next->precedence - (next->sign == "**" ? 1 : 0), depth + 1);
            left = std::isnan(right) ? noResult : exact(next->apply(left, right));
        }
        return left;
    }

    double operand(std::string_view& rest, int depth) {
        if (depth > limits::nesting) {
            return noResult;
        }
        if (take(rest, "(")) {
            const double value = choice(rest, depth + 1);
            return take(rest, ")") ? value : noResult;
        }
        if (take(rest, "-")) {
            return -operand(rest, depth + 1);
        }
        if (take(rest, "!")) {
            const double value = operand(rest, depth + 1);
            return std::isnan(value) ? value : static_cast<double>(value == 0);
        }
        if (take(rest, "+") || take(rest, "10#")) {
            return operand(rest, depth + 1);
        }
        const std::size_t nameLength = shellNameLength(rest);
        const std::string_view token =
            rest.substr(0, nameLength > 0 ? nameLength : rest.find_first_not_of("0123456789"));
        rest.remove_prefix(token.size());
        if (nameLength > 0) {
            return whole(m_valueOf(token), depth + 1);
        }
        const bool isOctal = token.size() > 2 && token[0] == '0';
        return isOctal ? noResult : exact(parseNumber(token).value_or(noResult));
    }

    const std::function<std::string(std::string_view)>& m_valueOf;
    std::string m_marks;
};

} // namespace

std::string shellArithmetic(std::string_view expression, const std::function<std::string(std::string_view)>& valueOf) {
    return ArithmeticReader(valueOf).resultOf(expression);
}

} // namespace bubblescope
