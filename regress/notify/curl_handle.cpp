#include "regress/notify/curl_handle.h"

#include "core/error.h"
#include "core/process/environment.h"
#include "core/process/interrupt.h"

namespace pawl::notify {
namespace {

constexpr long kConnectSeconds = 15;

int check_interrupt(std::exception_ptr* interruption, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  try {
    throw_if_interrupted();
    return 0;
  } catch (const Interrupted&) {
    *interruption = std::current_exception();
    return 1;
  }
}

}  // namespace

CurlHandle::CurlHandle(const std::string& url, bool is_loopback, Seconds time_limit) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  handle_.reset(curl_easy_init());
  if (started != CURLE_OK || !handle_) throw EnvironmentError("libcurl could not start");
  set(CURLOPT_URL, url.c_str());
  if (is_loopback) set(CURLOPT_PROXY, "");
  // libcurl, unlike OpenSSL, reads neither of these variables itself.
  if (const auto file = environment_variable("SSL_CERT_FILE")) set(CURLOPT_CAINFO, file->c_str());
  if (const auto folder = environment_variable("SSL_CERT_DIR")) set(CURLOPT_CAPATH, folder->c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(time_limit.count() * 1000));
  set(CURLOPT_XFERINFOFUNCTION, check_interrupt);
  set(CURLOPT_XFERINFODATA, &interruption_);
  set(CURLOPT_NOPROGRESS, 0L);
}

void CurlHandle::set_list(CURLoption option, const std::vector<std::string>& lines) {
  curl_slist* list = nullptr;
  for (const std::string& line : lines) list = curl_slist_append(list, line.c_str());
  lists_.emplace_back(list);
  set(option, list);
}

CURLcode CurlHandle::perform() {
  const CURLcode code = curl_easy_perform(handle_.get());
  if (interruption_) std::rethrow_exception(interruption_);
  return code;
}

}  // namespace pawl::notify
