#include "core/process/system_defaults.h"

#include <openssl/crypto.h>
#include <openssl/x509.h>
#include <unistd.h>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

#include "core/process/environment.h"

namespace pawl {
namespace {

void default_to_first_present(const char* variable, std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    if (!environment_variable(variable) && access(path, R_OK) == 0) setenv(variable, path, 1);
  }
}

}  // namespace

void use_system_defaults() {
  const std::string_view own_folder = X509_get_default_cert_area();
  if (own_folder.starts_with("/usr/") || own_folder.starts_with("/etc/")) return;
  // On this machine that folder may be anyone's, so nothing in it is read.
  if (!environment_variable("OPENSSL_CONF")) OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  default_to_first_present("SSL_CERT_FILE",
                           {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                            "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"});
  default_to_first_present("SSL_CERT_DIR", {"/etc/ssl/certs"});
  default_to_first_present("PGHOST", {"/var/run/postgresql"});
}

}  // namespace pawl
