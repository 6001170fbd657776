#pragma once

#include <heap/learn/training/team.hpp>

namespace heap::program {

/// The processes that `mpirun` started, or else this one alone.
class Processes {
 public:
  explicit Processes(bool may_use_cards);
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;
  ~Processes();

  const Team& team() const { return team_; }
  bool leads() const { return team_.rank == 0; }

 private:
  Team team_;
};

}  // namespace heap::program
