#pragma once

#include <memory>
#include <string>
#include <utility>

namespace dimtarget {

/// A predictor or threshold that keeps what it learns in its options. One made from `options()` carries on
/// where this one is, which is how they are saved. One thread at a time may use it; others take a `clone`.
template <class Interface, class Derived, class Settings>
class Resumable : public Interface {
 public:
  using Options = Settings;

  const Options& options() const { return options_; }
  std::unique_ptr<Interface> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
  std::string learnt() const override;
  void relearn(std::string_view learnt) override;

 private:
  friend Derived;
  explicit Resumable(Options options) : options_(std::move(options)) {}

  Options options_;
};

}  // namespace dimtarget
