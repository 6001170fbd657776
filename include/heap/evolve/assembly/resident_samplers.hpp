#pragma once

#include <heap/pde/problem.hpp>
#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace heap::detail {

/// Keeps in a backend's memory what the samplers of a batch point at: each member's constant drift and σ, and the
/// points that the host draws for it.
template <Real T, Backend B>
class ResidentSamplers {
 public:
  ResidentSamplers(int dim, Index count) : drawn_(dim, count) {}

  void set_members(std::span<const Problem> members) {
    host_tables_.clear();
    offsets_.clear();
    bool any_on_host = false;
    for (const Problem& member : members) {
      const Space& space = setting_of(member);
      offsets_.push_back(std::ssize(host_tables_));
      host_tables_.insert(host_tables_.end(), space.dynamics->table().begin(), space.dynamics->table().end());
      local_rows_ = std::max(local_rows_, space.metric.local_rows(space.dim));
      any_on_host |= space.sampler(0).host != nullptr;
    }
    if (tables_.size() < std::ssize(host_tables_)) tables_ = Buffer<T, B>(std::ssize(host_tables_));
    tables_.upload(host_tables_);
    host_points_.resize(any_on_host ? std::ssize(members) * drawn_.coordinates.size() : 0);
    if (points_.size() < std::ssize(host_points_)) points_ = Buffer<T, B>(std::ssize(host_points_));
  }

  int local_rows() const { return local_rows_; }

  /// What a kernel takes for a member's sampler. It is good once `upload` has been called.
  Sampler<T> place(Index member, const Space& space, const Sampler<double>& sampler, std::uint64_t key) {
    Sampler<T> placed = sampler.as<T>(space.dynamics->table().data(), tables_.data() + offsets_[member]);
    if (sampler.host == nullptr) return placed;
    sample_into(drawn_, sampler, key);
    const Index size = drawn_.coordinates.size();
    std::copy_n(drawn_.coordinates.data(), size, host_points_.begin() + member * size);
    placed.points = points_.data() + member * size;
    placed.pitch = drawn_.pitch();
    return placed;
  }

  void upload() { points_.upload(host_points_); }

 private:
  PointSet drawn_;
  std::vector<T> host_tables_;
  std::vector<T> host_points_;
  std::vector<Index> offsets_;
  Buffer<T, B> tables_;
  Buffer<T, B> points_;
  int local_rows_ = 0;
};

}  // namespace heap::detail
