#pragma once

#include <list>
#include <mutex>

namespace ptoc::runtime {

/// Objects that threads borrow one at a time. A new one is made only when all are in use.
template <typename T>
class Pool {
public:
  class Loan {
  public:
    /// `arguments` construct a new object, if one is needed.
    template <typename... Arguments>
    explicit Loan(Pool &pool, const Arguments &...arguments) : pool(pool) {
      if (const std::lock_guard lock(pool.mutex); !pool.idle.empty())
        held.splice(held.end(), pool.idle, pool.idle.begin());
      if (held.empty())
        held.emplace_back(arguments...);
    }
    Loan(const Loan &) = delete;
    Loan &operator=(const Loan &) = delete;
    ~Loan() {
      const std::lock_guard lock(pool.mutex);
      pool.idle.splice(pool.idle.begin(), held);
    }

    T &operator*() { return held.front(); }
    T *operator->() { return &held.front(); }

  private:
    Pool &pool;
    std::list<T> held;
  };

private:
  std::mutex mutex;
  std::list<T> idle;
};

} // namespace ptoc::runtime
