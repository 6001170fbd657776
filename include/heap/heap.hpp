#pragma once

#include <heap/ad/jet.hpp>
#include <heap/evolve/integral.hpp>
#include <heap/evolve/solve.hpp>
#include <heap/finance/price.hpp>
#include <heap/learn/solve.hpp>
#include <heap/learn/train.hpp>
#include <heap/pde/black_scholes.hpp>
#include <heap/pde/burgers.hpp>
#include <heap/pde/heat.hpp>
#include <heap/pde/lambda_equation.hpp>
#include <heap/pde/reaction_diffusion.hpp>
#include <heap/qp/sparse_qp.hpp>
