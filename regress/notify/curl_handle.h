// This file wraps the part of libcurl that HTTP and SMTP share.
#pragma once

#include <curl/curl.h>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "core/text/clock.h"

namespace pawl::notify {

template <auto Free>
struct Freed {
  void operator()(auto* pointer) const { Free(pointer); }
};

// A CurlHandle makes one transfer, which has a time limit and which Ctrl-C stops.
class CurlHandle {
 public:
  // No proxy is used for a server that `is_loopback`. Throws EnvironmentError.
  CurlHandle(const std::string& url, bool is_loopback, Seconds time_limit);
  CurlHandle(const CurlHandle&) = delete;
  CurlHandle& operator=(const CurlHandle&) = delete;

  void set(CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); }
  void set_list(CURLoption option, const std::vector<std::string>& lines);

  template <typename Value>
  [[nodiscard]] Value info(CURLINFO which) const {
    Value value{};
    curl_easy_getinfo(handle_.get(), which, &value);
    return value;
  }

  // Throws Interrupted.
  [[nodiscard]] CURLcode perform();

 private:
  std::exception_ptr interruption_;  // An exception must not pass through libcurl.
  std::vector<std::unique_ptr<curl_slist, Freed<curl_slist_free_all>>> lists_;
  std::unique_ptr<CURL, Freed<curl_easy_cleanup>> handle_;
};

}  // namespace pawl::notify
