#include "syntax/plain_spaces.h"

#include "syntax/json/json_text.h"

namespace bubblescope {

void makeSpacesPlain(std::string& text) {
    std::string plain;
    std::string_view rest = text;
    for (auto at = rest.find(noBreakSpace); at != std::string_view::npos; at = rest.find(noBreakSpace)) {
        plain.append(rest.substr(0, at)) += ' ';
        rest.remove_prefix(at + noBreakSpace.size());
    }
    if (!plain.empty()) {
        text = std::move(plain.append(rest));
    }
}

} // namespace bubblescope
