#include "image/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "image/require.hpp"

namespace dimtarget {
namespace {

thread_local bool inside_task = false;

struct Job {
  const std::function<void(Index)>& task;
  Index count;
  int seats;  // helpers that may still join
  std::atomic<Index> next = 0;
  std::atomic<int> working = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  void work() {
    inside_task = true;
    try {
      for (Index i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) error = std::current_exception();
    }
    inside_task = false;
  }
};

// A frame's stages take tens of microseconds each, which is about the cost of waking a thread.
template <class Done>
void spin_briefly(const Done& done) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!done() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

/// The helper threads of one calling thread. The caller works too, and never waits for a helper to start.
class Pool {
 public:
  ~Pool() {
    publish(nullptr, true);
    for (auto& helper : helpers_) helper.join();
  }

  bool inherited() const { return process_ != getpid(); }

  void run(Job& job) {
    while (std::ssize(helpers_) < job.seats) helpers_.emplace_back([this] { serve(); });
    publish(&job, false);
    job.work();
    {
      const std::lock_guard lock(mutex_);
      job_ = nullptr;
    }
    spin_briefly([&] { return job.working == 0; });
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return job.working == 0; });
  }

 private:
  void publish(Job* job, bool closing) {
    {
      const std::lock_guard lock(mutex_);
      job_ = job;
      closing_ = closing;
      ++published_;
    }
    started_.notify_all();
  }

  void serve() {
    for (Index seen = 0;;) {
      spin_briefly([&] { return published_ != seen; });
      std::unique_lock lock(mutex_);
      started_.wait(lock, [&] { return published_ != seen; });
      seen = published_;
      if (closing_) return;
      Job* job = job_;
      if (!job || job->seats == 0) continue;
      --job->seats;
      ++job->working;
      lock.unlock();
      job->work();
      lock.lock();
      --job->working;
      finished_.notify_one();
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable started_, finished_;
  std::atomic<Index> published_ = 0;
  Job* job_ = nullptr;
  bool closing_ = false;
  std::vector<std::thread> helpers_;
};

// A forked child has the pool but not its threads, so it can neither use nor destroy it.
struct DestroyUnlessInherited {
  void operator()(Pool* pool) const {
    if (!pool->inherited()) delete pool;
  }
};

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::clamp<int>(std::thread::hardware_concurrency(), 1, kMaxThreads);
}

}  // namespace

int thread_count(Threads threads) {
  static const int cores = available_cores();
  const int count = threads.value_or(cores);
  require(count >= 1 && count <= kMaxThreads, "threads must be from 1 to ", kMaxThreads, ", not ", count);
  return count;
}

void parallel_for(Index count, Threads threads, const std::function<void(Index)>& task) {
  const Index workers = std::min<Index>(count, thread_count(threads));
  if (workers <= 1 || inside_task) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  thread_local std::unique_ptr<Pool, DestroyUnlessInherited> pool;
  if (!pool || pool->inherited()) pool.reset(new Pool);
  Job job{task, count, static_cast<int>(workers) - 1};
  pool->run(job);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace dimtarget
