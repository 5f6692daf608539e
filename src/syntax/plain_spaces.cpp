#include "syntax/plain_spaces.h"

#include "syntax/json/json_text.h"

namespace bubblescope {

std::string withPlainSpaces(std::string_view text) {
    std::string plain;
    for (auto at = text.find(noBreakSpace); at != std::string_view::npos; at = text.find(noBreakSpace)) {
        plain.append(text.substr(0, at)) += ' ';
        text.remove_prefix(at + noBreakSpace.size());
    }
    return plain.append(text);
}

} // namespace bubblescope
