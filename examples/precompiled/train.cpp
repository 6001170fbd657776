#include <heap/learn/train.hpp>

namespace heap::detail {

template Model train_family(const InstanceFamily<Cpu>&, const TrainOptions&);

}  // namespace heap::detail
