#include "groups/batch.hpp"

#include <map>

#include "groups/checks.hpp"
#include "groups/kernels.hpp"
#include "image/parallel.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

constexpr Index kObjectsPerRun = 1024;

}  // namespace

Batch::Batch(const Evidence& evidence, const Prior& prior, const Grouping& grouping) : evidence_(evidence) {
  check(evidence);
  prior_.shares = checked_prior(prior.shares, evidence);
  for (const auto& [size, shares] : prior.by_size) {
    require(size >= 0, "a group's size cannot be negative, as ", size, " is");
    prior_.by_size[size] = checked_shares(shares, classes(), "the prior for size " + std::to_string(size));
  }

  const Index count = evidence.log_likelihood.rows();
  require(grouping.count >= 0 && grouping.count <= kMaxElements, "there cannot be ", grouping.count,
          " groups");
  const bool together = grouping.group.shape().empty() && grouping.count == 1;
  if (!together) check_indices(grouping.group, count, grouping.count, "group");
  const auto group_of = [&](Index t) { return together ? 0 : grouping.group[t]; };
  starts_.resize(grouping.count + 1);
  for (Index t = 0; t < count; ++t) ++starts_[group_of(t)];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(count);
  for (Index t = count - 1; t >= 0; --t) members_[--starts_[group_of(t)]] = t;
}

ConstRow Batch::prior(Index size) const {
  const auto found = prior_.by_size.find(size);
  return found == prior_.by_size.end() ? prior_.shares : found->second;
}

Group Batch::buffers(Index size) const {
  const Shape shape{size, classes()};
  return {size, prior(size), Array<double>(shape), Array<double>(shape), std::vector<double>(size)};
}

void Batch::load(Index id, Group& group) const {
  group.id = id;
  group.members = std::span(members_).subspan(starts_[id], group.size);
  for (Index t = 0; t < group.size; ++t)
    group.log_scale[t] = scale_logs(log_likelihood(group, t), group.prior, row_of(group.likelihood, t));
  if (const auto lost = std::ranges::find(group.log_scale, -kInfinity); lost != group.log_scale.end())
    require(false, "object ", group.members[lost - group.log_scale.begin()],
            " is impossible under every class that the prior allows");
  group_kernels().exp(group.likelihood.data(), group.likelihood.size());
  for (Index t = 0; t < group.size; ++t)
    weigh(row_of(group.likelihood, t), group.prior, row_of(group.alone, t));
}

Group Batch::only_group() const {
  Group group = buffers(size(0));
  load(0, group);
  return group;
}

void Batch::for_each(Threads threads, const std::function<Worker(Index)>& make_worker) const {
  std::map<Index, std::vector<Index>, std::greater<>> by_size;  // the longest jobs start first
  for (Index id = 0; id < groups(); ++id)
    if (size(id) > 0) by_size[size(id)].push_back(id);
  std::vector<std::span<const Index>> runs;
  for (const auto& [size, ids] : by_size) {
    const Index length = std::max<Index>(1, kObjectsPerRun / size);
    for (Index first = 0; first < std::ssize(ids); first += length)
      runs.emplace_back(&ids[first], std::min(length, std::ssize(ids) - first));
  }
  parallel_for(std::ssize(runs), threads, [&](Index r) {
    Group group = buffers(size(runs[r].front()));
    const Worker work = make_worker(group.size);
    for (const Index id : runs[r]) {
      load(id, group);
      work(group);
    }
  });
}

}  // namespace dimtarget::groups
