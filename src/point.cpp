#include <heap/ansatz/point.hpp>

namespace heap::detail {

template PointJet<Packet<float>> evaluate_point(const AnsatzRef<float>&, const PointTask<Packet<float>>&);
template PointJet<Packet<double>> evaluate_point(const AnsatzRef<double>&, const PointTask<Packet<double>>&);

}  // namespace heap::detail
