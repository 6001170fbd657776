#pragma once

#include <heap/reference/closed_forms.hpp>
#include <heap/reference/deep_bsde.hpp>
#include <heap/reference/feynman_kac.hpp>
#include <heap/reference/finite_differences.hpp>
#include <heap/reference/least_asset.hpp>
