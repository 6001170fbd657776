#pragma once

#include <heap/ansatz/network/weight_root.hpp>
#include <heap/ansatz/resident_ansatz.hpp>
#include <heap/evolve/assembly/constraint_fields.hpp>
#include <heap/evolve/assembly/resident_equations.hpp>
#include <heap/evolve/assembly/resident_samplers.hpp>
#include <heap/evolve/assembly/stages.hpp>
#include <heap/qp/jacobian/sampled_qp.hpp>

#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace heap::detail {

struct AssemblySettings {
  Index points = 1000;
  /// The time over which a violated bound on the state is restored, as a share of the horizon. It is not the step:
  /// tied to that, a fit error at a kink would force a velocity of 1/step. Keep it at a step or more.
  double relaxation = 0.02;
  double box = std::numeric_limits<double>::infinity();
  bool shared_points = false;  // all members draw the same numbers, so none depends on its place in the batch
  Index first_member = 0;      // the place of this batch in a larger one, whose points it then draws
  /// The relaxation of a boundary condition grows with the time from the first of these to the second: short at first,
  /// for an initial condition that disagrees with it, and then long enough not to shorten the steps. Zeros take
  /// `relaxation`.
  Interval face_relaxation{};
  Index group = 0;            // the members that are assembled at a time, a divisor of their number; 0 for all
  Index workers = 1;          // the groups that are in hand at once, each on a thread of its own
  bool keeps_points = false;  // for a draw that serves many assemblies: the first stores its points for the others
  double reach = 1;           // shortens the time for which the sample's points diffuse
};

/// Neighbouring members of a batch, and the worker that has them in hand.
struct MemberGroup {
  Index worker;
  Index first;
  Index count;

  template <class U, Backend B>
  View<U, B> of(const View<U, B>& batch) const {
    return batch.slice(0, first, count);
  }
};

template <Real T, Backend B>
class AssemblyAdjoint;

/// Turns the parameters of a batch of problems into their QPs. The problems share an ansatz, an equation's name and the
/// form of their constraints, and may differ in every coefficient.
template <Real T, Backend B>
class Assembler {
 public:
  HEAP_DIRECTS Assembler(const Ansatz& ansatz, std::span<const Problem> members, const AssemblySettings& settings)
      : settings_(checked(settings, members)),
        description_(ansatz),
        ansatz_(ansatz),
        stencils_(setting_of(members[0]).constraints, setting_of(members[0])),
        workspaces_(make_workspaces(group_of(settings, members))),
        fields_(qp().bounds.shape().with(0, std::ssize(members)), setting_of(members[0]), settings.points),
        clocks_(std::ssize(members)),
        terms_(std::ssize(members) * qp().constraints()),
        equations_(std::ssize(members)),
        slabs_(qp().slabs()),
        host_clocks_(members.size()),
        drawn_(members.size()),
        host_terms_(terms_.size()),
        points_(ansatz.dim, settings.points),
        samplers_(ansatz.dim, settings.points),
        members_(members.begin(), members.end()) {
    if (settings.keeps_points)
      kept_points_ = Buffer<T, B>(std::ssize(members) * ansatz.dim * pitch_for(settings.points));
    std::vector<PointEdit> edits;
    for (const auto& slab : stencils_.slabs) {
      host_slabs_.push_back({static_cast<int>(edits.size()), static_cast<int>(slab.size()), Order::factors});
      edits.insert(edits.end(), slab.begin(), slab.end());
    }
    host_slabs_[0].order = Order::diffusion;
    edits_ = Buffer<PointEdit, B>(std::span<const PointEdit>(edits));
    set_members(members);
  }

  /// Replaces the problems by as many others of the same form.
  void set_members(std::span<const Problem> members) {
    require(members.size() == members_.size(), "members: expected ", members_.size(), ", got ", members.size());
    for (const Problem& member : members) {
      const Setting& setting = setting_of(member);
      require_positive(setting.horizon, "horizon");
      require(setting.name() == setting_of(members_[0]).name() && setting.dim == ansatz_.ref().dim &&
                  setting.constraint_names() == setting_of(members_[0]).constraint_names(),
              "the problems of a batch must share their equation, dimension and kinds of constraint");
      require(setting.walls == setting_of(members_[0]).walls,
              "the problems of a batch or a family must have their boundary conditions on the same box");
      for (Index r = 0; r < qp().constraints(); ++r) {
        const ConstraintData& constraint = setting.constraints[stencils_.rows[r].constraint];
        for (Index s = 0; s < qp().slabs() && constraint.curvature() != 0; ++s) {
          if (stencils_.coefficients[r * qp().slabs() + s] != 0) host_slabs_[s].order = Order::laplacian;
        }
      }
    }
    samplers_.set_members(members);
    equations_.set_members(members, false);
    slabs_.upload(host_slabs_);
    members_ = std::vector<Problem>(members.begin(), members.end());
  }

  const SampledQp<T, B>& qp(Index worker = 0) const { return workspaces_[worker].qp; }
  /// Grows when new members need more, or a Laplacian, which takes other kernels. A recorded step has the old number in
  /// it.
  Index member_rows() const {
    return samplers_.local_rows() + equations_.rows() + (host_slabs_[0].order == Order::laplacian ? 1 : 0);
  }

  Index workers() const { return settings_.workers; }
  const Ansatz& ansatz() const { return description_; }
  const Stencils& stencils() const { return stencils_; }
  std::span<const Problem> members() const { return members_; }
  double relaxation() const { return settings_.relaxation; }
  View<T, B> target(Index member) { return workspaces_[0].qp.target[member]; }

  std::uint64_t key_of(Index member) const { return drawn_[member].key; }

  /// A member's residual points in this step, on the host. The next call overwrites them.
  const PointSet& points_of(Index member) {
    sample_into(points_, drawn_[member].sampler, drawn_[member].key);
    return points_;
  }

  /// Starts a step: chooses the points, and sets each member's time as a share of its horizon. It only uploads, so it
  /// does not wait for the device; call it outside a replayed step. `length` is the step's share of the horizon.
  void draw(std::uint64_t key, std::span<const double> progress, double length = 0) {
    require(progress.size() == members_.size() || progress.size() == 1, "progress: expected 1 or ", members_.size(),
            " values, got ", progress.size());
    points_are_kept_ = false;
    bool has_fields = false;
    for (std::size_t m = 0; m < members_.size(); ++m) {
      const Setting& setting = setting_of(members_[m]);
      const double time = progress[progress.size() == 1 ? 0 : m] * setting.horizon;
      const std::uint64_t own_key = split_key(key, settings_.shared_points ? 0 : settings_.first_member + m);
      drawn_[m] = {setting.sampler(time), own_key};
      drawn_[m].sampler.duration *= settings_.reach;
      host_clocks_[m] = {samplers_.place(static_cast<Index>(m), setting, drawn_[m].sampler, own_key), own_key, T(time),
                         T(setting.horizon)};
      set_terms(static_cast<Index>(m), time / setting.horizon);
      has_fields |= read_fields(static_cast<Index>(m), time / setting.horizon, length);
    }
    samplers_.upload();
    clocks_.upload(host_clocks_);
    terms_.upload(host_terms_);
    if (has_fields) fields_.upload();
  }

  void draw(std::uint64_t key, double progress, double length = 0) { draw(key, std::span(&progress, 1), length); }

  /// The QPs of `theta` [batch, parameters] at the drawn points, `elapsed` shares of the horizon after the drawn time.
  const SampledQp<T, B>& assemble(ConstView<T, B> theta, double elapsed = 0, T* trace = nullptr) {
    require(qp().batch() == std::ssize(members_), "assemble: the members come in groups");
    return assemble_group({0, 0, qp().batch()}, theta, elapsed, trace);
  }

  /// Calls visit(group) for each group of members, for those of different workers at once.
  template <class Visit>
  void for_each_group(const Visit& visit) const {
    const Index size = qp().batch();
    share_tasks(workers(), std::ssize(members_) / size, [&](Index worker, Index task) {
      visit(MemberGroup{worker, task * size, size});
    });
  }

  /// `assemble` for one group, whose QPs replace those of its worker's last. `theta` is the whole batch's.
  const SampledQp<T, B>& assemble_group(const MemberGroup& group, ConstView<T, B> theta, double elapsed = 0,
                                        T* trace = nullptr) {
    const Shape expected{std::ssize(members_), qp().parameters()};
    require(theta.size() == expected.size() && theta.is_contiguous(), "theta has the shape ", theta.shape(),
            ", expected ", expected);
    const View<const T, B> own = group.of(theta.reshaped(expected));
    Workspace& workspace = workspaces_[group.worker];
    AssemblyArguments<T> in = arguments(own, elapsed, trace, group.worker);
    in.clocks += group.first;
    in.equations += group.first;
    in.terms += group.first * qp().constraints();
    in.fields += group.first * qp().constraints() * qp().slab_size();
    if (workspace.stages(in, host_slabs_[0].order)) return workspace.qp;
    in.weight_root = weight_roots_of(in.ansatz, own, workspace.weight_root);
    if (settings_.keeps_points) {
      in.kept_points = kept_points_.data();
      in.points_are_kept = std::exchange(points_are_kept_, true);
    }
    B::template for_each_point<T>(in.batch, padded(in.count), in.scratch_rows(), AssemblyKernel<T>{in});
    return workspace.qp;
  }

 private:
  friend class AssemblyAdjoint<T, B>;

  /// What one worker writes.
  struct Workspace {
    SampledQp<T, B> qp;
    StagedAssembly<T, B> stages;
    Tensor<T, B> weight_root{};
  };

  std::vector<Workspace> make_workspaces(Index group) const {
    std::vector<Workspace> workspaces;
    for (Index worker = 0; worker < settings_.workers; ++worker) {
      SampledQp<T, B> qp{description_.blocks(), group, settings_.points, std::ssize(stencils_.slabs),
                         stencils_.coefficients};
      qp.box = static_cast<T>(settings_.box);
      workspaces.push_back({std::move(qp), StagedAssembly<T, B>(description_.blocks())});
    }
    return workspaces;
  }

  AssemblyArguments<T> arguments(ConstView<T, B> theta, double elapsed, T* trace, Index worker = 0) {
    SampledQp<T, B>& own = workspaces_[worker].qp;
    return {ansatz_.ref(),
            own.batch(),
            own.count,
            static_cast<int>(own.slabs()),
            static_cast<int>(own.constraints()),
            static_cast<T>(elapsed),
            theta.data(),
            clocks_.data(),
            equations_.data(),
            slabs_.data(),
            edits_.data(),
            own.stencil.data(),
            terms_.data(),
            fields_.at(elapsed),
            own.jacobian.factors().data(),
            own.jacobian.ref().pitch,
            own.target.data(),
            own.bounds.data(),
            trace,
            samplers_.local_rows(),
            equations_.rows()};
  }

  static const AssemblySettings& checked(const AssemblySettings& settings, std::span<const Problem> members) {
    require(!members.empty(), "there are no problems in the batch");
    require_between(static_cast<double>(settings.points), 1, 1 << 20, "points");
    require_positive(settings.relaxation, "relaxation");
    require(std::ssize(members) % group_of(settings, members) == 0, "group must divide the batch");
    require(!settings.keeps_points || settings.group == 0, "points are not kept for groups");
    require(settings.box > 0, "box must be positive, got ", settings.box);
    return settings;
  }

  static Index group_of(const AssemblySettings& settings, std::span<const Problem> members) {
    return settings.group > 0 ? settings.group : std::ssize(members);
  }

  double face_relaxation(double progress) const {
    const auto [first, last] = settings_.face_relaxation;
    return last > 0 ? std::clamp(progress / 4, first, last) : settings_.relaxation;
  }

  void set_terms(Index member, double progress) {
    const Setting& setting = setting_of(members_[member]);
    for (Index r = 0; r < qp().constraints(); ++r) {
      const auto [c, sign] = stencils_.rows[r];
      const ConstraintData& constraint = setting.constraints[c];
      const double restoring =
          1 / ((constraint.on_faces() ? face_relaxation(progress) : settings_.relaxation) * setting.horizon);
      host_terms_[member * qp().constraints() + r] = {
          T(sign * constraint.sign * constraint.level * stencils_.units[c] * (constraint.on_rate() ? 1 : restoring)),
          T(constraint.on_rate() ? constraint.growth() : -restoring), T(constraint.curvature())};
    }
  }

  /// A constraint's field is the user's host function, so the host draws the kernel's points again to read it.
  bool read_fields(Index member, double progress, double length) {
    const Setting& setting = setting_of(members_[member]);
    const auto has_field = [](const ConstraintData& constraint) { return static_cast<bool>(constraint.field); };
    if (std::none_of(setting.constraints.begin(), setting.constraints.end(), has_field)) return false;
    fields_.read(
        member, setting, stencils_, drawn_[member].sampler, drawn_[member].key, points_of(member),
        {progress, length > 0 ? length : settings_.relaxation, settings_.relaxation, face_relaxation(progress)});
    return true;
  }

  struct Drawn {
    Sampler<double> sampler;
    std::uint64_t key;
  };

  AssemblySettings settings_;
  Ansatz description_;
  ResidentAnsatz<T, B> ansatz_;
  Stencils stencils_;
  std::vector<Workspace> workspaces_;
  ConstraintFields<T, B> fields_;
  Buffer<MemberClock<T>, B> clocks_;
  Buffer<BoundTerms<T>, B> terms_;
  ResidentEquations<T, B> equations_;
  Buffer<SlabPlan, B> slabs_;
  Buffer<PointEdit, B> edits_;
  std::vector<MemberClock<T>> host_clocks_;
  std::vector<SlabPlan> host_slabs_;
  std::vector<Drawn> drawn_;
  std::vector<BoundTerms<T>> host_terms_;
  PointSet points_;
  Buffer<T, B> kept_points_;
  bool points_are_kept_ = false;
  ResidentSamplers<T, B> samplers_;
  std::vector<Problem> members_;
};

}  // namespace heap::detail
