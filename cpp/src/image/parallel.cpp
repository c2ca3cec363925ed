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

/// Each worker starts on its own stretch of the tasks, where earlier stages left its cache warm, and then
/// helps with the others'.
class Job {
 public:
  Job(const std::function<void(Index)>& task, Index count, int workers) : task_(task), stretches_(workers) {
    for (int i = 0; i < workers; ++i)
      stretches_[i].next = count * i / workers, stretches_[i].end = count * (i + 1) / workers;
  }

  int workers() const { return static_cast<int>(stretches_.size()); }

  void work(int worker) {
    inside_task = true;
    try {
      for (int turn = 0; turn < workers(); ++turn) {
        Stretch& stretch = stretches_[(worker + turn) % workers()];
        for (Index i = stretch.next++; i < stretch.end && !failed_; i = stretch.next++) task_(i);
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
    inside_task = false;
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  struct alignas(64) Stretch {
    std::atomic<Index> next;
    Index end;
  };

  const std::function<void(Index)>& task_;
  std::vector<Stretch> stretches_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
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
    while (std::ssize(helpers_) + 1 < job.workers())
      helpers_.emplace_back(&Pool::serve, this, static_cast<int>(helpers_.size()) + 1);
    publish(&job, false);
    job.work(0);
    {
      const std::lock_guard lock(mutex_);
      job_ = nullptr;
    }
    spin_briefly([&] { return working_ == 0; });
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return working_ == 0; });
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

  void serve(int worker) {
    for (Index seen = 0;;) {
      spin_briefly([&] { return published_ != seen; });
      std::unique_lock lock(mutex_);
      started_.wait(lock, [&] { return published_ != seen; });
      seen = published_;
      if (closing_) return;
      Job* job = job_;
      if (!job || worker >= job->workers()) continue;
      ++working_;
      lock.unlock();
      job->work(worker);
      lock.lock();
      --working_;
      finished_.notify_one();
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable started_, finished_;
  std::atomic<Index> published_ = 0;
  std::atomic<int> working_ = 0;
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
  Job job(task, count, static_cast<int>(workers));
  pool->run(job);
  job.rethrow();
}

}  // namespace dimtarget
