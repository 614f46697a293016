// Defines the logs that the preloaded library writes for runner/measure/process_watch.cpp. A record is a
// letter, a text and a NUL.
#pragma once

namespace pawl::watch {

// This variable names the log of how the children of each process ended.
inline constexpr const char* kExitLog = "PAWL_WATCH_EXITS";
inline constexpr char kWaitStatus = 'W';  // The text is a wait status other than 0, in decimal.
inline constexpr char kSentKill = 'K';    // A process sent SIGKILL to another, on purpose.

// This variable names the log of the files that each process used. The text is a file's absolute path.
inline constexpr const char* kFileLog = "PAWL_WATCH_FILES";
inline constexpr char kRan = 'R';      // The file is a program or a shared library.
inline constexpr char kStarted = 'S';  // The file is a program, which may not load this library.
inline constexpr char kWritten = 'T';  // The file was emptied, to be written anew.
inline constexpr char kRead = 'O';

}  // namespace pawl::watch
