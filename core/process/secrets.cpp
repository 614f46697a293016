#include "core/process/secrets.h"

#include <algorithm>
#include <regex>

#include "core/process/environment.h"
#include "core/text/text.h"

namespace pawl {
namespace {

constexpr std::string_view kMask = "***";

struct TextRange {
  std::size_t start = 0;
  std::size_t size = 0;
};

// Finds the password of each URL. A long user's name with no password is a token.
std::vector<TextRange> url_passwords(std::string_view text) {
  constexpr std::size_t kShortestToken = 16;
  std::vector<TextRange> found;
  for (std::size_t start = text.find("://"); start != npos; start = text.find("://", start)) {
    start += 3;
    const std::string_view authority = text.substr(start, text.find_first_of("/ \t\r\n\"<>", start) - start);
    const std::size_t at = authority.rfind('@');
    if (at == npos) continue;
    const std::size_t colon = authority.find(':');
    if (colon < at) {
      found.push_back({start + colon + 1, at - colon - 1});
    } else if (at >= kShortestToken) {
      found.push_back({start, at});
    }
  }
  return found;
}

std::string without_url_passwords(std::string text) {
  const std::vector<TextRange> passwords = url_passwords(text);
  for (auto password = passwords.rbegin(); password != passwords.rend(); ++password)
    text.replace(password->start, password->size, kMask);
  return text;
}

// A variable's value may be a URL whose password was never encoded, or have one among its parameters.
std::vector<std::string> passwords_in(const std::string& value) {
  constexpr std::size_t kLongestValue = 2000;
  static const std::regex kInUrl("://[^/:@ ]*:([^ ]+)@");
  static const std::regex kParameter(
      "[?&; ](?:\\w*token|\\w*key|\\w*secret|password|pwd|sig|signature)=([^&; ]+)", std::regex::icase);
  std::vector<std::string> passwords;
  for (const TextRange& password : url_passwords(value))
    passwords.push_back(value.substr(password.start, password.size));
  if (value.size() > kLongestValue) return passwords;
  for (const std::regex* pattern : {&kInUrl, &kParameter}) {
    for (std::sregex_iterator match(value.begin(), value.end(), *pattern); match != std::sregex_iterator();
         ++match)
      passwords.push_back((*match)[1]);
  }
  return passwords;
}

// Spells the secret as a program may print it: plainly, inside a JSON text, and inside a URL with or without
// its slashes.
std::vector<std::string> encodings_of(const std::string& secret) {
  const std::string in_url = percent_encoded(secret);
  return {secret, replaced(replaced(secret, "\\", "\\\\"), "\"", "\\\""), in_url,
          replaced(in_url, "%2F", "/")};
}

// A message may quote only the start of a secret.
std::string without_cut(std::string text, const std::string& secret) {
  constexpr std::size_t kShortestStart = 8;
  constexpr std::string_view kCut = "…";
  for (std::size_t at = text.find(secret.substr(0, kShortestStart)); at != npos;
       at = text.find(secret.substr(0, kShortestStart), at + 1)) {
    const std::size_t size = text.find(kCut, at) - at;
    if (size < secret.size() && text.compare(at, size, secret, 0, size) == 0) text.replace(at, size, kMask);
  }
  return text;
}

// A number or a switch, as in MAX_TOKEN_COUNT=4096, is a setting whatever its variable is called.
bool is_setting(std::string_view value) {
  constexpr std::size_t kLongestNumber = 10;
  return (value.size() <= kLongestNumber && parse_number(value)) ||
         contains({"", "true", "false", "yes", "no", "on", "off"}, lower(value));
}

bool is_plain_word(std::string_view secret) {
  constexpr std::size_t kLongestWord = 16;
  return is_setting(secret) ||
         (secret.size() <= kLongestWord && secret.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-") == npos);
}

}  // namespace

bool is_secret(std::string_view name, std::string_view value) {
  // The globs are matched against the name with an underscore at each end, so that "*_pass_*" finds a word.
  static const std::vector<std::string> kAlways{"*secret*",     "*password*",   "*passwd*",   "*passphrase*",
                                                "_sshpass_",    "*dbpass_",     "*webhook*",  "?*_pwd_",
                                                "_pawl_*_url_", "_pgpassfile_", "_pgservice*"};
  static const std::vector<std::string> kUnlessSetting{
      "*token_*",       "*_key_",          "*_key_json_",
      "*_key_base64_",  "*_key_b64_",      "*_key_pem_",
      "*_api_keys_*",   "*apikey_*",       "*_api_key_*",
      "*_access_key_*", "*_private_key_*", "*privatekey_*",
      "*_pass_",        "*_pw_",           "*_pat_",
      "*_auth_",        "*_auth_config_",  "*authorization_*",
      "*_credential*",  "*_creds_*",       "*_dsn_",
      "*_jwt_*",        "*_cookie_",       "*_connection_string_",
      "*_sas_*",        "*_bearer_*"};
  static const std::vector<std::string> kValues{"postgres*://*:*@*",
                                                "mysql*://*:*@*",
                                                "mariadb*://*:*@*",
                                                "mongodb*://*:*@*",
                                                "redis*://*:*@*",
                                                "amqp*://*:*@*",
                                                "jdbc:*password=*",
                                                "*;Password=*",
                                                "*;Pwd=*",
                                                "postgres*://*password=*",
                                                "https://hooks.slack.com/*",
                                                "gh?_????????*",
                                                "github_pat_*",
                                                "smtp*://*@*",
                                                "*-----BEGIN*PRIVATE KEY*"};
  const std::string words = "_" + replaced(lower(name), "-", "_") + "_";
  if (words.ends_with("database_url_")) return name.starts_with("PAWL_") || value.find_first_of("@=") != npos;
  return any_glob_matches(kAlways, words) ||
         (any_glob_matches(kUnlessSetting, words) && !is_setting(value)) || any_glob_matches(kValues, value);
}

SecretMask::SecretMask(const TextMap& environment) {
  for (const auto& [name, value] : environment) {
    for (const std::string& password : passwords_in(value)) {
      add(password);
      add(percent_decoded(password));
    }
    // pawl names its own addresses in its messages, without their passwords.
    if (!is_secret(name, value) || name.ends_with("DATABASE_URL")) continue;
    // A program's output is cut into lines before it is quoted.
    for (const std::string& line : non_empty_lines(value)) add(trim(line));
  }
  std::sort(secrets_.begin(), secrets_.end(),
            [](const std::string& a, const std::string& b) { return a.size() > b.size(); });
}

void SecretMask::add(const std::string& secret) {
  // Anything shorter would be found in ordinary words and numbers.
  constexpr std::size_t kShortestSecret = 6;
  if (secret.size() < kShortestSecret) return;
  for (const std::string& form : encodings_of(secret)) add_once(secrets_, form);
}

const SecretMask& SecretMask::own() {
  static const SecretMask mask(whole_environment());
  return mask;
}

std::string SecretMask::text(std::string text) const {
  for (const std::string& secret : secrets_)
    text = without_cut(replaced(std::move(text), secret, kMask), secret);
  return without_url_passwords(std::move(text));
}

std::string SecretMask::name(std::string name) const {
  for (const std::string& secret : secrets_) {
    if (name.find(secret) != npos && !is_plain_word(secret)) name = replaced(std::move(name), secret, kMask);
  }
  return without_url_passwords(std::move(name));
}

CaseId SecretMask::id(const CaseId& id) const {
  CaseId shown{name(id.name), id.params, id.version};
  for (auto& [key, value] : shown.params) value = name(std::move(value));
  return shown;
}

void SecretMask::apply(Run& run) const {
  for (TextMap* map : {&run.toolchain, &run.hardware.details, &run.selection.params}) {
    for (auto& [key, value] : *map) value = name(std::move(value));
  }
  for (CaseResult& result : run.results) {
    result.id.name = name(std::move(result.id.name));
    for (auto& [key, value] : result.id.params) value = name(std::move(value));
    result.reason = text(std::move(result.reason));
  }
}

}  // namespace pawl
