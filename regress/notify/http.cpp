#include "regress/notify/http.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <algorithm>
#include <memory>

#include "core/error.h"
#include "core/text/text.h"
#include "regress/notify/curl_handle.h"

namespace pawl::notify {
namespace {

// The limit lets a page of 100 comments of 256 KiB each through.
constexpr std::size_t kLargestReplyMiB = 32;
constexpr int kMostRedirects = 5;
constexpr std::size_t kQuotedBytes = 300;

struct Transfer {
  HttpReply reply;
  std::string redirect;
  std::size_t received = 0;

  bool has_room_for(std::size_t bytes) { return (received += bytes) <= kLargestReplyMiB << 20U; }
};

std::size_t take_body(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  if (!transfer->has_room_for(size)) return 0;
  transfer->reply.body.append(data, size);
  return size;
}

std::size_t take_header(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  if (!transfer->has_room_for(size)) return 0;
  const std::string_view line(data, size);
  // A proxy's reply, or a 1xx, comes before the one that counts.
  if (line.starts_with("HTTP/")) transfer->reply.headers.clear();
  if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    std::string& value = transfer->reply.headers[lower(line.substr(0, colon))];
    value.append(value.empty() ? "" : ", ").append(trim(line.substr(colon + 1)));
  }
  return size;
}

std::vector<std::string> header_lines(const HttpRequest& request) {
  std::vector<std::string> lines = request.headers;
  if (!request.token.empty())
    lines.push_back("Authorization: Bearer " + checked_token(request.token, "the token"));
  if (!request.json.empty()) lines.emplace_back("Content-Type: application/json");
  // Without an empty Expect, libcurl holds a large body back for a go-ahead that many servers never give.
  lines.emplace_back("Expect:");
  return lines;
}

void throw_if_final(CURLcode code, const Origin& origin) {
  if (code == CURLE_WRITE_ERROR) {
    throw EnvironmentError(
        fmt::format("{} sent more than {} MiB in one reply; check the URL", origin.text(), kLargestReplyMiB));
  }
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    throw EnvironmentError(
        fmt::format("the certificate of {} is not trusted; add its issuer to the system's "
                    "certificates (the ca-certificates package)",
                    origin.text()));
  }
}

Transfer perform(const HttpRequest& request, const std::string& url, const Origin& origin) {
  Transfer transfer;
  CurlHandle curl(url, origin.is_loopback(), request.time_limit);
  curl.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl.set_list(CURLOPT_HTTPHEADER, header_lines(request));
  curl.set(CURLOPT_USERAGENT, "pawl/" PAWL_VERSION);
  if (!request.json.empty()) {
    curl.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.json.size()));
    curl.set(CURLOPT_POSTFIELDS, request.json.data());
  }
  curl.set(CURLOPT_WRITEFUNCTION, take_body);
  curl.set(CURLOPT_WRITEDATA, &transfer);
  curl.set(CURLOPT_HEADERFUNCTION, take_header);
  curl.set(CURLOPT_HEADERDATA, &transfer);

  const CURLcode code = curl.perform();
  throw_if_final(code, origin);
  if (code != CURLE_OK)
    return {.reply = {.failure = curl_easy_strerror(code),
                      .was_sent = curl.info<long>(CURLINFO_REQUEST_SIZE) > 0}};
  transfer.reply.status = curl.info<long>(CURLINFO_RESPONSE_CODE);
  const char* redirect = curl.info<const char*>(CURLINFO_REDIRECT_URL);
  // A 303 is not followed, as it points at the outcome of a request that has been carried out.
  if (redirect != nullptr && transfer.reply.status != 303) transfer.redirect = redirect;
  return transfer;
}

}  // namespace

std::string HttpReply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string HttpReply::describe() const { return status == 0 ? failure : fmt::format("status {}", status); }

std::optional<Origin> Origin::of(const std::string& url) {
  const std::unique_ptr<CURLU, Freed<curl_url_cleanup>> parsed(curl_url());
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, Freed<curl_free>> owned(text);
    return lower(text != nullptr ? text : "");
  };
  Origin origin{part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT)};
  if (origin.scheme != "http" && origin.scheme != "https") return std::nullopt;
  return origin;
}

std::string Origin::text() const {
  const bool usual_port = port == (scheme == "https" ? "443" : "80");
  return fmt::format("{}://{}{}", scheme, host, usual_port ? "" : ":" + port);
}

bool Origin::is_loopback() const {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET;
  return host == "localhost" || host.ends_with(".localhost") || host == "[::1]";
}

std::string checked_token(const std::string& token, const std::string& name) {
  std::string value = trim(token);
  const auto is_visible = [](char byte) { return byte > ' ' && byte <= '~'; };
  if (value.empty() || !std::all_of(value.begin(), value.end(), is_visible)) {
    throw InputError(
        name + " holds a blank, a line break or a character that is not ASCII; set it to the token alone");
  }
  return value;
}

std::string quotable(std::string words, const std::string& token) {
  constexpr std::string_view kMask = "***";
  std::size_t at = token.empty() ? std::string::npos : words.find(token);
  for (; at < kQuotedBytes; at = words.find(token, at + kMask.size())) words.replace(at, token.size(), kMask);
  return printable(shorten(words, kQuotedBytes));
}

HttpReply send_request(const HttpRequest& request) {
  const std::optional<Origin> origin = Origin::of(request.url);
  if (!origin) throw InputError("the URL is not valid; write it as https://HOST/PATH");
  std::string url = request.url;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    Transfer transfer = perform(request, url, *origin);
    if (transfer.redirect.empty()) return std::move(transfer.reply);
    url = transfer.redirect;
    if (const std::optional<Origin> next = Origin::of(url); next != origin) {
      throw EnvironmentError(
          fmt::format("{} redirects to {}, and pawl follows no redirect to another origin; "
                      "configure the final URL",
                      origin->text(), next ? next->text() : "a URL that is not http"));
    }
  }
  throw EnvironmentError(
      fmt::format("{} redirects more than {} times; check the URL", origin->text(), kMostRedirects));
}

std::optional<std::string> next_page_url(const std::string& link_header) {
  // A URL may hold commas and semicolons, but never an angle bracket.
  for (const std::string& link : split(link_header, '<')) {
    const std::size_t end = link.find('>');
    if (end == std::string::npos) continue;
    for (std::string parameter : split(lower(link.substr(end + 1)), ';')) {
      std::replace_if(
          parameter.begin(), parameter.end(),
          [](char byte) { return byte == '"' || byte == ',' || byte == '='; }, ' ');
      const std::vector<std::string> words = split(trim(parameter), ' ');
      if (words.front() == "rel" && contains(words, "next")) return link.substr(0, end);
    }
  }
  return std::nullopt;
}

}  // namespace pawl::notify
