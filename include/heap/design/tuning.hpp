#pragma once

#include <heap/core/config.hpp>

#include <cstddef>

/// The numbers that choose an ansatz and an effort. They were found by experiment; none follows from theory.
namespace heap::detail::tuning {

/// What an `Accuracy` starts from, before the allowances below.
struct Level {
  double tolerance;  // on the estimated error
  double work;       // that all passes may take together, in multiply-adds; two cores do some 2e10 a second
  double seconds;    // which bound them on a slow or busy machine
  Index formula_points;
  double formula_step_tolerance;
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

inline constexpr Level draft{1e-2, 3e10, 10, 256, 1e-3, 384, 128, 25, 1e-3, 1e-7, 5e-3, 5e-4, 1e-5, 0.02};
inline constexpr Level standard{1e-3, 2.5e11, 20, 512, 1e-4, 1024, 512, 60, 3e-5, 1e-8, 2e-3, 3e-5, 1e-6, 0.01};
inline constexpr Level high{1e-4, 2.5e12, 200, 1024, 2e-5, 2048, 1024, 120, 3e-6, 1e-9, 5e-4, 1e-5, 1e-7, 0.004};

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

// The damping of a formula ansatz.
inline constexpr int ridge_fall = 4;                    // the power of the number of free axes that it is divided by
inline constexpr double most_ridge_fall = 1e3;          // below that it only adds stiffness
inline constexpr double memory = 0.9;                   // nearer to 1, the damping no longer keeps a run stable
inline constexpr double memory_with_constraints = 0.7;  // where one binds, nothing diffuses the errors away
inline constexpr int obstacle_iterations = 6;        // of ADMM; the memory carries the binding rows from step to step
inline constexpr double most_regularisation = 1e-6;  // that a stiff run is eased to; more would cost accuracy
inline constexpr Index usual_steps = 250;            // few runs take more
inline constexpr double steps_to_double_damping = 25;

// The formula's own numbers alone. They are few and well determined, so their steps are cheap.
inline constexpr double lean_residual = 1e-2;  // of the first rate of change; above it they cannot follow
inline constexpr double lean_regularisation = 1e-11;
inline constexpr double lean_step_share = 0.1;   // of the step tolerance
inline constexpr double helpful_residual = 0.6;  // of that without them; dense forms and a quadratic are kept if so
inline constexpr int most_dense_axes = 64;       // beyond, the points could not determine a matrix
inline constexpr int first_width = 16;           // of the network beside the formula; wider ones were no better
inline constexpr int first_knots = 10;
inline constexpr double resolved_change = 0.25;  // of the scale; a smaller change has the steps held tighter

// Events.
inline constexpr std::size_t most_layers = 6;  // each is evaluated in every period; further events are fitted
inline constexpr std::size_t most_echoes = 2;
inline constexpr std::size_t few_periods = 12;  // with more, they share the effort of this many
inline constexpr int restart_iterations = 12;
inline constexpr int least_restart_iterations = 3;
inline constexpr double restart_regularisation = 1e-6;  // the fit at an event starts close
inline constexpr double stand_in_slope =
    0.3;  // of u's change; a kink that starts too narrow is far worse than too wide
inline constexpr double bracket_step_share = 0.3;  // of the step tolerance, as hindsight finds a field's rare flaws
inline constexpr double bracket_aim = 0.2;         // of the tolerance, for each half of a bracket between events
inline constexpr double budget_with_events = 1.6;  // on the work and the seconds of the answers

// Further passes.
inline constexpr int most_passes = 6;
inline constexpr double notable_source = 0.1;          // of the squared residual
inline constexpr double least_growth = 1.3;            // of the points; less is lost in the noise
inline constexpr double most_growth = 3;               // more could overshoot by far
inline constexpr Index most_rows = 4096;               // bounds the memory
inline constexpr double least_regularisation = 1e-13;  // near the rounding of the Gram matrix
inline constexpr double least_gain = 0.85;    // a pass that does not lower the estimate to this share is the last
inline constexpr Index restless_steps = 150;  // with more, a pass that misses its tolerance by far was unstable
inline constexpr double restless_excess = 5;
inline constexpr double poor_formula = 0.05;  // an error at which a fitted network may do better
inline constexpr int most_width = 48;

// Answers at points. These are shares of a level's work and seconds.
inline constexpr double work_for_answers = 0.8;
inline constexpr double work_for_closer_look = 0.3;       // on top of that
inline constexpr double seconds_with_answers = 1.3;       // for the field and the answers together
inline constexpr double least_seconds_for_answers = 0.2;  // of that, however long the field took
inline constexpr double greeks_over_price = 1.5;          // in work, the field's included
inline constexpr double few_assets = 3;                   // whose Greeks may take all the budget
inline constexpr double obstacle_aim = 0.9;               // of the tolerance, for a bar that reaches a bracket's ends
inline constexpr Index sketched_points = 3;               // with more, a better field soon pays
inline constexpr double sketch_excess = 2;  // of the first paths' bar over the tolerance; more paths seldom mend more

// Where the sample goes.
inline constexpr double notable_drift = 0.5;  // in the sample's lengths over the horizon; its own spread covers less
inline constexpr double notable_diffusivity = 2;  // likewise, as a factor
inline constexpr double narrow_reach = 0.25;      // of the region's width; if diffusion reaches less, kinks stay narrow

// Positive solutions.
inline constexpr double spanned_magnitudes = 1e-3;  // g's low values over its highest, for u to be taken in logarithms
inline constexpr double underflowing = 1e-60;       // a g that comes this low is zero only by underflow
inline constexpr double logarithmic_regularisation = 1e-8;  // at most, as the tails make up most of the trace
inline constexpr double rough_logarithmic_fit = 0.2;        // a callback that is fitted worse is left to a network
inline constexpr double cloud_blur = 0.8;                   // in the cloud's deviations, to cover its tails
inline constexpr double longest_cloud_step = 5;             // in the region's lengths; g then has no bulk

// Points.
inline constexpr Index least_shared_points = 256;         // with fewer, a loop is shorter than a wait for a thread
inline constexpr Index product_points_per_parameter = 3;  // enough to determine a single product's
inline constexpr Index dear_product_parameters = 800;     // with more, digits beyond the tolerance would take seconds
inline constexpr Index dear_product_points_per_parameter = 2;
inline constexpr Index least_product_points = 256;  // fewer would save nothing
inline constexpr Index most_product_points = 8192;  // bounds the Gram matrix

// Faces.
inline constexpr double least_face_relaxation = 0.25;  // this and the next are multiples of the interior's
inline constexpr double most_face_relaxation = 5;
inline constexpr double interior_share = 0.75;           // of the points, since the faces' points join them
inline constexpr double interior_share_with_flux = 0.5;  // a flux adds more rows than a value
inline constexpr int many_features = 4;                  // with faces, fewer features take fewer points in proportion
inline constexpr double face_jolt = 3;  // loosens the step tolerance: new face points jolt a step beyond its own error
inline constexpr double face_jolt_with_many_features = 10;  // the same points cover those faces more thinly
inline constexpr double loosest_step_tolerance = 1e-3;      // the jolts excuse no more
inline constexpr double face_jump = 0.01;   // of g; a face that differs by more raises a layer too thin for a network
inline constexpr double stalling_work = 3;  // of a level's; a pass that is headed for more chases a jump at the faces
inline constexpr double smooth_stalling_work = 20;  // where there can be no such jump, short first steps say less
inline constexpr int least_stalling_steps = 10;     // before that can be told
inline constexpr double rough_faces = 100;  // the factor on the level's damping and step tolerance that then calms it
inline constexpr double rough_face_points = 0.6;  // of the others, as paths give the last digits
inline constexpr int equality_iterations = 2;     // equalities need no search for binding rows, and are met in the mean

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

// The formula ansatz. Distances along a linear form are in its deviations, and those from a kink in its widths.
inline constexpr Index most_formula_values = 20'000;   // a step of a longer formula takes seconds
inline constexpr Index most_matrix_entries = 1 << 16;  // that are set free; further forms get a gain and an offset
inline constexpr std::size_t most_sites = 4;           // each costs the network two outputs
inline constexpr int most_featured_kinks = 8;          // and each of these two inputs or more
inline constexpr std::size_t most_intermediates = 16;  // of one sort; with more, none of them leads
inline constexpr double coordinates_share = 0.5;       // of the features' spread; they only correct those
inline constexpr double modulation = 2;                // moving a kink takes fewer parameters than adding to it
inline constexpr double near_widths = 3;               // the reach of the feature that resolves a kink
inline constexpr double far_widths = 8;                // and of the one that covers its tails
inline constexpr double least_width = 1e-4;            // at the horizon, in deviations across the kink
inline constexpr double spreads_in_a_gain = 10;        // of a price, at most; a usual price is fewer than that
inline constexpr double first_lift = 0.1;              // of a sum of squares, over the horizon and its mean
inline constexpr double pool_width = 0.5;              // of the deviation between two operands; 0.58 is exact at a tie
inline constexpr double knot_reach = 3;                // covers the sample
inline constexpr double knot_sharpness = 0.7;          // over the spacing; sharper steps ripple
inline constexpr int least_knots = 4;                  // fewer add nothing to the parabola
inline constexpr std::size_t most_knots = 1200;        // of all expansions; each is a row of the factors
inline constexpr int most_expanded_axes = 3;           // up to here the axes get expansions too
inline constexpr double least_positive = 1e-250;       // below it a positive u no longer counts
inline constexpr double full_weight_depth = 3;         // in log u, below the typical; deeper points count less

/// A pool's width over the first one's, and how much it favours the operands that diffuse fast.
struct Pool {
  double softness;
  double tilt;
};
inline constexpr Pool pools[] = {{1, 0}, {1, 1}, {0.5, 0}, {2, 0}, {2, 2}, {4, 0}};

}  // namespace heap::detail::tuning
