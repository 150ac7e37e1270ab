#pragma once

#include <atomic>
#include <thread>
#include <utility>

namespace ptoc::runtime {

/// Objects that threads borrow one at a time. A new one is made only when all are in use.
/// It takes no lock, since one that another thread holds at a `fork` would stay held in the child.
template <typename T>
class Pool {
  struct Slot {
    template <typename... Arguments>
    explicit Slot(const Arguments &...arguments) : object(arguments...) {}

    T object;
    std::atomic<bool> isLent = true;
    Slot *next = nullptr;
  };

public:
  Pool() = default;
  Pool(const Pool &) = delete;
  Pool &operator=(const Pool &) = delete;
  ~Pool() {
    for (Slot *slot = first; slot;)
      delete std::exchange(slot, slot->next);
  }

  class Loan {
  public:
    /// `arguments` construct a new object, if one is needed.
    template <typename... Arguments>
    explicit Loan(Pool &pool, const Arguments &...arguments) : slot(pool.first) {
      while (slot && slot->isLent.exchange(true))
        slot = slot->next;
      if (slot)
        return;
      slot = new Slot(arguments...);
      while (!pool.first.compare_exchange_weak(slot->next, slot)) {
      }
    }
    explicit Loan(Slot &taken) : slot(&taken) {}
    Loan(const Loan &) = delete;
    Loan &operator=(const Loan &) = delete;
    ~Loan() { slot->isLent = false; }

    T &operator*() { return slot->object; }
    T *operator->() { return &slot->object; }

  private:
    Slot *slot;
  };

  /// Borrows each object in turn, waiting for those that are in use.
  void forEach(auto &&visit) {
    for (Slot *slot = first; slot; slot = slot->next) {
      while (slot->isLent.exchange(true))
        std::this_thread::yield();
      Loan loan(*slot);
      visit(*loan);
    }
  }

private:
  std::atomic<Slot *> first = nullptr;
};

} // namespace ptoc::runtime
