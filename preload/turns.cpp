// A program preloads this library while it runs in turns. The library takes the time for which the program
// was stopped out of the clock, so that the program's own timers stay right.
#include "preload/turns.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "preload/next.h"

namespace {

constexpr std::int64_t kBillion = 1'000'000'000;

// This page stands in until the shared one is mapped, as an earlier library's constructor may read the clock.
pawl::turns::Page own_page;
pawl::turns::Page* page = &own_page;

void sign_in() { page->processes[page->process_count++ % page->processes.size()] = getpid(); }

[[gnu::constructor]] void start() {
  const char* file = std::getenv(pawl::turns::kPageFile);
  const int descriptor = file == nullptr ? -1 : open(file, O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return;
  void* shared = mmap(nullptr, sizeof own_page, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (shared == MAP_FAILED) return;
  page = static_cast<pawl::turns::Page*>(shared);
  sign_in();
  pthread_atfork(nullptr, nullptr, sign_in);
}

std::int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * kBillion + time.tv_nsec; }

timespec shifted(timespec time, std::int64_t nanoseconds) {
  // A deadline that means "never" must not overflow.
  if (time.tv_sec > INT32_MAX * std::int64_t{2}) return time;
  const std::int64_t sum = nanoseconds_of(time) + nanoseconds;
  return {sum / kBillion, sum % kBillion};
}

// The kernel knows only the real clock, on which the program's deadline lies later by the stopped time.
timespec real_deadline(const timespec* deadline) { return shifted(*deadline, page->stopped_nanoseconds); }

// Only the main thread's sleep counts, as a helper thread may sleep while the program works.
void note_sleep(std::int64_t nanoseconds) {
  if (gettid() == getpid()) page->slept_nanoseconds += nanoseconds;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) {
  if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    return PAWL_NEXT(clock_gettime)(clock, time);
  if (!page->has_read_clock.load(std::memory_order_relaxed)) page->has_read_clock = true;
  // The clock is read again if a turn ended between the two readings of `stopped_nanoseconds`.
  for (;;) {
    const std::int64_t stopped = page->stopped_nanoseconds;
    if (PAWL_NEXT(clock_gettime)(clock, time) != 0) return -1;
    if (stopped != page->stopped_nanoseconds) continue;
    *time = shifted(*time, -stopped);
    return 0;
  }
}

int gettimeofday(timeval* time, void* zone) {
  timespec exact{};
  if (PAWL_NEXT(gettimeofday)(time, zone) != 0 || clock_gettime(CLOCK_REALTIME, &exact) != 0) return -1;
  *time = {exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

int nanosleep(const timespec* length, timespec* left) {
  note_sleep(nanoseconds_of(*length));
  return PAWL_NEXT(nanosleep)(length, left);
}

int usleep(useconds_t length) {
  note_sleep(std::int64_t{length} * 1000);
  return PAWL_NEXT(usleep)(length);
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  timespec now{};
  const bool is_deadline = (flags & TIMER_ABSTIME) != 0 && clock_gettime(clock, &now) == 0;
  note_sleep(nanoseconds_of(*time) - nanoseconds_of(now));
  const timespec real = is_deadline ? real_deadline(time) : *time;
  return PAWL_NEXT(clock_nanosleep)(clock, flags, &real, left);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  // On x86-64, an older dlsym gives the function's version of 2002, whose condition has another layout.
  static void* current = nullptr;
  if (current == nullptr) current = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
  const timespec real = real_deadline(deadline);
  return (current != nullptr ? reinterpret_cast<decltype(&pthread_cond_timedwait)>(current)
                             : PAWL_NEXT(pthread_cond_timedwait))(condition, mutex, &real);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  const timespec real = real_deadline(deadline);
  return PAWL_NEXT(pthread_cond_clockwait)(condition, mutex, clock, &real);
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  const timespec real = real_deadline(deadline);
  return PAWL_NEXT(sem_timedwait)(semaphore, &real);
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  const timespec real = real_deadline(deadline);
  return PAWL_NEXT(sem_clockwait)(semaphore, clock, &real);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
