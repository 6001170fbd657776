#include <heap/learn/guide/guide_training_impl.hpp>
#include <heap/learn/solve_impl.hpp>
#include <heap/learn/train_impl.hpp>
#include <heap/learn/training/recipe_impl.hpp>

template heap::Model heap::train<heap::Cpu>(const Family&, const TrainOptions&);
template std::vector<heap::Solution> heap::solve<heap::Cpu>(const std::vector<Problem>&, const Model&,
                                                            const ModelSolveOptions&);
