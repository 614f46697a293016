#include "core/process/secrets.h"

#include <gtest/gtest.h>

namespace pawl {
namespace {

TEST(Secrets, AreKnownByTheirUsualNames) {
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN", "HF_TOKEN", "NPM_TOKEN", "AWS_SECRET_ACCESS_KEY",
                           "AWS_ACCESS_KEY_ID", "OPENAI_API_KEY", "WANDB_APIKEY", "PGPASSWORD", "MYSQL_PWD",
                           "DB_PASS", "SLACK_WEBHOOK_URL", "SENTRY_DSN", "GOOGLE_APPLICATION_CREDENTIALS",
                           "ACTIONS_RUNTIME_TOKEN", "INPUT_GITHUB-TOKEN", "PAWL_DATABASE_URL"})
    EXPECT_TRUE(is_secret(name, "Zx81-opaque")) << name;
  EXPECT_TRUE(is_secret("CACHE", "redis://:hunter22@cache"));
  EXPECT_TRUE(is_secret("STORE", "postgresql://ci:hunter22@db/pawl"));
}

TEST(Secrets, SettingsWithSimilarNamesAreNone) {
  for (const char* name : {"PWD", "OLDPWD", "PATH", "TOKENIZERS_PARALLELISM", "TOKENIZER_PATH", "LLVM_PASSES",
                           "KEYBOARD", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME"})
    EXPECT_FALSE(is_secret(name, "Zx81-opaque")) << name;
  EXPECT_FALSE(is_secret("MAX_TOKEN_COUNT", "4096"));
  EXPECT_FALSE(is_secret("USE_AUTH", "true"));
}

TEST(SecretMask, HidesValuesAndThePasswordsOfUrls) {
  const SecretMask mask({{"HF_TOKEN", "hf_Abc123456"},
                         {"DEPLOY_KEY", "first-Line-1\nsecond-Line-2"},
                         {"PIP_INDEX_URL", "https://ci:p%40ssw0rd@index.example/simple"}});
  EXPECT_EQ(mask.text("401 for hf_Abc123456, then second-Line-2"), "401 for ***, then ***");
  EXPECT_EQ(mask.text("denied: p@ssw0rd"), "denied: ***");
  EXPECT_EQ(mask.text("at redis://me:x@cache/0 and https://example.org/a@b"),
            "at redis://me:***@cache/0 and https://example.org/a@b");
}

TEST(SecretMask, HidesAValueThatIsCutOrEncoded) {
  const SecretMask mask({{"DB_PASSWORD", "Abc\"123@long/one"},
                         {"MODEL_URL", "https://hub.example/m?x=1&token=Query1234"},
                         {"INDEX", "https://ci:With/Slash@index.example/simple"}});
  EXPECT_EQ(mask.text("'Abc\"123@lo…' is no number"), "'***…' is no number");
  EXPECT_EQ(mask.text(R"(Abc\"123@long/one Abc%22123%40long%2Fone Query1234 With/Slash)"), "*** *** *** ***");
}

TEST(SecretMask, APasswordThatIsAPlainWordRenamesNoCase) {
  const SecretMask mask({{"PGPASSWORD", "postgres"}, {"HF_TOKEN", "hf_Abc123456"}});
  EXPECT_EQ(mask.id({"postgres/insert", {{"auth", "hf_Abc123456"}}}),
            (CaseId{"postgres/insert", {{"auth", "***"}}}));
}

}  // namespace
}  // namespace pawl
