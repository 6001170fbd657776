#pragma once

#include <heap/ad/jet.hpp>
#include <heap/finance/price.hpp>
#include <heap/learn/solve.hpp>
#include <heap/learn/train.hpp>
#include <heap/pde/equation/lambda_equation.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>
#include <heap/qp/sparse_qp.hpp>
#include <heap/solution/solve.hpp>
