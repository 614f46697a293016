// A verdict as JSON: what `--format json` prints and `pawl comment` reads.
#pragma once

#include <functional>
#include <string>

#include "core/text/json.h"
#include "regress/judge/verdict.h"

namespace pawl::report {

// `extend` may add members to each row's object.
using ExtendRow = std::function<void(const judge::Row&, nlohmann::ordered_json&)>;
[[nodiscard]] std::string verdict_file_text(const judge::Verdict& verdict, const ExtendRow& extend = {});

// The file may come from a fork's job, so every field is checked. Throws InputError.
[[nodiscard]] judge::Verdict read_verdict_file(const JsonValue& document);

}  // namespace pawl::report
