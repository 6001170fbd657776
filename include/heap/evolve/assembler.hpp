#pragma once

#include <heap/evolve/instance.hpp>
#include <heap/evolve/resident_samplers.hpp>
#include <heap/qp/sampled_qp.hpp>

#include <limits>
#include <span>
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
};

template <Real T, Backend B>
class AssemblyAdjoint;

/// Turns the parameters of a batch of problems into their QPs. The problems share an ansatz, an equation's type and the
/// form of their constraints, and may differ in every coefficient.
template <Real T, Backend B>
class Assembler {
 public:
  Assembler(const Ansatz& ansatz, std::span<const Instance<B>> members, const AssemblySettings& settings)
      : settings_(checked(settings, members)),
        ansatz_(ansatz),
        stencils_(members[0].setting->constraints, *members[0].setting),
        qp_(ansatz.blocks(), std::ssize(members), settings.points, std::ssize(stencils_.slabs), stencils_.coefficients),
        fields_(qp_.bounds.shape()),
        clocks_(qp_.batch()),
        terms_(qp_.batch() * qp_.constraints()),
        equations_(qp_.batch() * std::ssize(members[0].equation)),
        slabs_(qp_.slabs()),
        host_clocks_(members.size()),
        host_fields_(fields_.size()),
        points_(ansatz.dim, settings.points),
        anchored_(points_),
        point_(ansatz.dim),
        samplers_(ansatz.dim, settings.points),
        members_(members.begin(), members.end()) {
    qp_.box = static_cast<T>(settings.box);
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
  void set_members(std::span<const Instance<B>> members) {
    require(members.size() == members_.size(), "members: expected ", members_.size(), ", got ", members.size());
    std::vector<std::byte> equations;
    std::vector<BoundTerms<T>> terms;
    for (const Instance<B>& member : members) {
      const Setting& setting = *member.setting;
      require(member.template launch<T>() == members_[0].template launch<T>() && setting.dim == ansatz_.ref().dim &&
                  setting.constraint_names() == members_[0].setting->constraint_names(),
              "the problems of a batch must share their equation, dimension and kinds of constraint");
      equations.insert(equations.end(), member.equation.begin(), member.equation.end());
      for (Index c = 0; c < qp_.constraints(); ++c) {
        const ConstraintData& constraint = setting.constraints[c];
        const double restoring = 1 / (settings_.relaxation * setting.horizon);
        terms.push_back({T(constraint.level * stencils_.units[c] * (constraint.on_rate ? 1 : restoring)),
                         T(constraint.on_rate ? constraint.growth : -restoring), T(constraint.curvature)});
        for (Index s = 0; s < qp_.slabs() && constraint.curvature != 0; ++s) {
          if (stencils_.coefficients[c * qp_.slabs() + s] != 0) host_slabs_[s].order = Order::laplacian;
        }
      }
    }
    samplers_.set_members(members);
    equations_.upload(equations);
    terms_.upload(terms);
    slabs_.upload(host_slabs_);
    members_ = std::vector<Instance<B>>(members.begin(), members.end());
  }

  const SampledQp<T, B>& qp() const { return qp_; }
  const Stencils& stencils() const { return stencils_; }

  /// Starts a step: chooses the points, and sets each member's time as a share of its horizon. It only uploads, so it
  /// does not wait for the device; call it outside a replayed step.
  void draw(std::uint64_t key, std::span<const double> progress) {
    require(progress.size() == members_.size() || progress.size() == 1, "progress: expected 1 or ", members_.size(),
            " values, got ", progress.size());
    bool has_fields = false;
    for (std::size_t m = 0; m < members_.size(); ++m) {
      const Setting& setting = *members_[m].setting;
      const double time = progress[progress.size() == 1 ? 0 : m] * setting.horizon;
      const std::uint64_t own_key = split_key(key, settings_.shared_points ? 0 : settings_.first_member + m);
      host_clocks_[m] = {samplers_.place(static_cast<Index>(m), setting, time, own_key), own_key, T(time),
                         T(setting.horizon)};
      has_fields |= read_fields(static_cast<Index>(m), setting.sampler(time), own_key);
    }
    samplers_.upload();
    clocks_.upload(host_clocks_);
    if (has_fields) fields_.view().upload(host_fields_);
  }

  void draw(std::uint64_t key, double progress) { draw(key, std::span(&progress, 1)); }

  /// The QPs of `theta` [batch, parameters] at the drawn points, `elapsed` shares of the horizon after the drawn time.
  const SampledQp<T, B>& assemble(ConstView<T, B> theta, double elapsed = 0, T* trace = nullptr) {
    require(theta.size() == qp_.batch() * qp_.parameters() && theta.is_contiguous(), "theta has the shape ",
            theta.shape(), ", expected ", Shape{qp_.batch(), qp_.parameters()});
    members_[0].template launch<T>()(arguments(theta, elapsed, trace), equations_.data());
    return qp_;
  }

 private:
  friend class AssemblyAdjoint<T, B>;

  AssemblyArguments<T> arguments(ConstView<T, B> theta, double elapsed, T* trace) {
    return {ansatz_.ref(),
            qp_.batch(),
            qp_.count,
            static_cast<int>(qp_.slabs()),
            static_cast<int>(qp_.constraints()),
            static_cast<T>(elapsed),
            theta.data(),
            clocks_.data(),
            slabs_.data(),
            edits_.data(),
            qp_.stencil.data(),
            terms_.data(),
            fields_.data(),
            qp_.jacobian.factors().data(),
            qp_.jacobian.ref().pitch,
            qp_.target.data(),
            qp_.bounds.data(),
            trace,
            samplers_.local_rows()};
  }

  static const AssemblySettings& checked(const AssemblySettings& settings, std::span<const Instance<B>> members) {
    require(!members.empty(), "there are no problems in the batch");
    require_between(static_cast<double>(settings.points), 1, 1 << 20, "points");
    require_positive(settings.relaxation, "relaxation");
    require(settings.box > 0, "box must be positive, got ", settings.box);
    return settings;
  }

  /// A constraint's field is the user's host function, so the host draws the kernel's points again to read it.
  bool read_fields(Index member, const Sampler<double>& sampler, std::uint64_t key) {
    const Setting& setting = *members_[member].setting;
    bool drawn = false;
    for (Index c = 0; c < qp_.constraints(); ++c) {
      const ConstraintData& constraint = setting.constraints[c];
      if (!constraint.field) continue;
      if (!drawn) sample_into(points_, sampler, key);
      drawn = true;
      anchored_ = points_;
      Stencils::move(anchored_, stencils_.anchors[c], sampler, key);
      const double factor = stencils_.units[c] / (settings_.relaxation * setting.horizon);
      T* row = host_fields_.data() + (member * qp_.constraints() + c) * qp_.slab_size();
      for (Index p = 0; p < qp_.count; ++p) {
        anchored_.get(p, point_);
        const double level = constraint.field(point_);
        require(std::isfinite(level), constraint.name, ": the bound is not finite at a point with x[0] = ", point_[0]);
        row[p] = static_cast<T>(level * factor);
      }
    }
    return drawn;
  }

  AssemblySettings settings_;
  ResidentAnsatz<T, B> ansatz_;
  Stencils stencils_;
  SampledQp<T, B> qp_;
  Tensor<T, B> fields_;
  Buffer<MemberClock<T>, B> clocks_;
  Buffer<BoundTerms<T>, B> terms_;
  Buffer<std::byte, B> equations_;
  Buffer<SlabPlan, B> slabs_;
  Buffer<PointEdit, B> edits_;
  std::vector<MemberClock<T>> host_clocks_;
  std::vector<SlabPlan> host_slabs_;
  std::vector<T> host_fields_;
  PointSet points_;
  PointSet anchored_;
  std::vector<double> point_;
  ResidentSamplers<T, B> samplers_;
  std::vector<Instance<B>> members_;
};

}  // namespace heap::detail
