#pragma once

#include <heap/core/config.hpp>

/// The numbers that choose an ansatz and an effort. They were found by experiment; none follows from theory.
namespace heap::detail::tuning {

/// What an `Accuracy` starts from, before the allowances below.
struct Level {
  Index points;
  Index points_for_one_feature;  // a function of one variable is pinned down by few
  int fit_iterations;
  double fit_tolerance;  // this and the next two as in `FitSettings`
  double least_fit_regularisation;
  double fit_softness;
  double step_tolerance;  // this and the next two as in `Effort`
  double regularisation;
  double relaxation;
};

inline constexpr Level draft{384, 128, 25, 1e-3, 1e-7, 5e-3, 5e-4, 1e-5, 0.02};
inline constexpr Level standard{1024, 512, 60, 3e-5, 1e-8, 2e-3, 3e-5, 1e-6, 0.01};
inline constexpr Level high{2048, 1024, 120, 3e-6, 1e-9, 5e-4, 1e-5, 1e-7, 0.004};

/// What a level's numbers are divided by where a case needs less damping. Those of several cases multiply.
struct Divisors {
  double least_fit_regularisation = 1;
  double fit_softness = 1;
  double step_tolerance = 1;
  double regularisation = 1;
};

/// A periodic domain has no thinly sampled tails to guard.
inline constexpr Divisors periodic{.fit_softness = 20, .regularisation = 10};
/// Nor has a box with a condition on every face.
inline constexpr Divisors closed_box{.least_fit_regularisation = 100, .fit_softness = 100, .regularisation = 10};
/// A single product is exact where it applies, and its few parameters are all well determined.
inline constexpr Divisors single_product{.step_tolerance = 30, .regularisation = 1e4};
/// A user's parameters have whatever units they were given, so damping would slow some far more than others.
inline constexpr Divisors arbitrary_parameters{
    .least_fit_regularisation = 100, .fit_softness = 20, .regularisation = 100};
/// Backward diffusion amplifies whatever detail it is allowed, so only heavy damping leaves a problem to solve.
inline constexpr double backward_regularisation = 1e-3;

// Points.
inline constexpr Index least_shared_points = 256;         // with fewer, a loop is shorter than a wait for a thread
inline constexpr Index product_points_per_parameter = 3;  // enough to determine a single product's
inline constexpr Index least_product_points = 256;        // fewer would save nothing
inline constexpr Index most_product_points = 8192;        // bounds the Gram matrix

// Faces.
inline constexpr double least_face_relaxation = 0.25;  // this and the next are multiples of the interior's
inline constexpr double most_face_relaxation = 5;
inline constexpr double interior_share = 0.75;           // of the points, since the faces' points join them
inline constexpr double interior_share_with_flux = 0.5;  // a flux adds more rows than a value
inline constexpr int many_features = 4;                  // with faces, fewer features take fewer points in proportion
inline constexpr double face_jolt = 3;  // loosens the step tolerance: new face points jolt a step beyond its own error
inline constexpr double face_jolt_with_many_features = 10;  // the same points cover those faces more thinly
inline constexpr double loosest_step_tolerance = 1e-3;      // the jolts excuse no more
inline constexpr int equality_iterations = 2;  // equalities need no search for binding rows, and are met in the mean

// Precision.
inline constexpr double least_float_size = 1e-9;  // the fourth powers of these two stay within the range of float
inline constexpr double most_float_size = 1e9;
inline constexpr double most_float_distance = 100;  // in length scales from 0; rounding then takes two of the digits

// The choice of an ansatz. Errors are those of the fit to the initial condition.
inline constexpr double good_fit = 0.03;             // ends the search, since each further candidate costs a fit
inline constexpr double good_fit_with_faces = 2e-3;  // a fit says little of the layers that faces will raise
inline constexpr int plain_dim_with_faces = 8;       // up to here the plain network follows such layers; pools do not
inline constexpr double good_own_fit = 1e-3;         // spares an own ansatz the second fit, through logarithms
inline constexpr double logarithmic_fit_regularisation = 1e-12;  // logarithms have no tails to guard
inline constexpr double logarithmic_fit_softness = 1e-7;         // and no kinks to round off
inline constexpr int few_periodic_axes = 4;                      // up to here a network can rival a product
inline constexpr double exact_product_fit = 1e-4;                // so there only an exact product is taken
inline constexpr double rough_product_fit = 0.05;                // on more axes a rough one is the better start
inline constexpr double product_residual = 1e-3;    // of the first rate of change; above it one product cannot follow
inline constexpr Index product_test_points = 1024;  // at least, lest the test be passed by overfitting
inline constexpr int least_sum_modes = 3;           // a sum of products needs room for the harmonics that will arise
inline constexpr int sum_parameters = 800;          // sets its rank, for a step about as dear as a network's
inline constexpr int least_sum_rank = 2;            // one has been found too few
inline constexpr int most_sum_rank = 8;             // bounds the cost on few axes

// The output's scale.
inline constexpr double least_scale_over_mean = 1e-2;  // a nearly constant start need not stay so
inline constexpr double scale_over_change = 0.5;       // u spans about two scales, where a source or a bound moves it

// Features. Spreads are standard deviations over the sample, and 1 unless named here.
inline constexpr double alike_axes = 0.25;            // in deviations; moments that close can share one scaling
inline constexpr double least_explained = 0.5;        // of g's squared gradient, or a pool is not worth leading with
inline constexpr double radial_softening = 0.25;      // of the mean squared radius; keeps the logarithm smooth
inline constexpr double led_coordinate_spread = 0.6;  // coordinates only correct the features that lead them
inline constexpr double leading_pool_spread = 2;      // it carries the kink of g, which needs resolution
inline constexpr double sharpest_pool = 8;            // in `PoolChoice::unit`s; a sharper one is as rough as a maximum
inline constexpr double softest_halved_pool = 0.75;   // likewise; below it three fixed pools take over
inline constexpr double same_pool = 0.05;             // likewise; a rate so near the leading one adds nothing
inline constexpr double least_pool_remainder = 1e-6;  // of the leading pool's spread; less is rounding
inline constexpr double small_pool_remainder = 0.3;   // likewise; less is too rough to be magnified in full

}  // namespace heap::detail::tuning
