#include <fcntl.h>
#include <gtest/gtest.h>

#include "core/process/environment.h"
#include "core/process/process.h"
#include "core/process/secrets.h"
#include "tests/input_errors.h"

namespace pawl {
namespace {

TEST(Process, CapturesBothStreamsAndTheStatus) {
  const Output output = capture(shell_command("head -c 300000 /dev/zero; echo no >&2; exit 3", {}));
  EXPECT_EQ(output.out.size(), 300000);
  EXPECT_EQ(output.err, "no\n");
  EXPECT_EQ(output.exit.describe(), "exited with status 3");
}

TEST(Process, NamesTheSignal) {
  EXPECT_THAT(capture(shell_command("kill -SEGV $$", {})).exit.describe(), testing::HasSubstr("SIGSEGV"));
}

TEST(Process, StopsAtTheLimit) {
  EXPECT_TRUE(capture(shell_command("sleep 600", {}), Seconds(0.05)).exit.timed_out);
}

TEST(Process, DoesNotWaitForABackgroundChild) {
  const Output output = capture(shell_command("sleep 600 & echo done", {}), Seconds(100));
  EXPECT_TRUE(output.exit.ok());
  EXPECT_EQ(output.out, "done\n");
}

TEST(Process, AMissingProgramIsTheEnvironmentsFault) {
  EXPECT_THROW(static_cast<void>(capture({.arguments = {"/no/such/program"}})), EnvironmentError);
}

TEST(Process, InheritsNoOtherDescriptor) {
  const FileDescriptor leaky(open("/dev/null", O_RDONLY));
  EXPECT_FALSE(capture(shell_command("test -e /proc/$$/fd/" + std::to_string(leaky.get()), {})).exit.ok());
}

TEST(Environment, TellsSecretsFromSettings) {
  for (const char* name : {"GITHUB_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_URL", "PAWL_DATABASE_URL",
                           "PAWL_HUD_URL", "SLACK_WEBHOOK_URL", "PGPASSWORD"}) {
    EXPECT_TRUE(is_secret(name, "x")) << name;
  }
  EXPECT_TRUE(is_secret("DB", "postgresql://user:word@host/db"));
  for (const char* name : {"PATH", "MAX_TOKENS", "TOKENIZERS_PARALLELISM", "GITHUB_SHA"})
    EXPECT_FALSE(is_secret(name, "x")) << name;
}

}  // namespace
}  // namespace pawl
