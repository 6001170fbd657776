#pragma once

#include "common.hpp"

namespace heap::program {

/// What `solve` and `eval` share.
inline void add_query_options(CLI::App& command, QueryArguments& query) {
  const auto listed = [](CLI::Option* option) { return option->group("What to give"); };
  listed(
      command.add_option("--at", query.points, "Points, one on each line; by default the region's centre or the spots"))
      ->type_name("CSV");
  listed(command.add_option("--time", query.times,
                            "Times, with commas between them; by default the horizon. For an option, to maturity"))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("T");
  listed(command.add_flag("--field", query.field, "The field's own values, at once and without error bars"));
  command.add_option("--tolerance", query.tolerance, "The relative error to aim for");
  command.add_option("--seconds", query.seconds, "The time that may be spent on reaching it");
  listed(command.add_flag("--gradient", query.gradient, "Also the derivatives by x"));
  listed(command.add_flag("--hessian", query.hessian, "Also the matrix of second derivatives"));
  listed(command.add_flag("--rate", query.rate, "Also the derivative by t"));
  listed(command.add_flag("--greeks", query.greeks, "Also delta, gamma, theta, vega and rho"));
  listed(command.add_flag("--correlations", query.correlations, "Also the sensitivity to each correlation"))
      ->excludes("--field");
  listed(command.add_flag("--csv", query.csv, "Print a table even of values alone"))->excludes("--json");
  listed(command.add_option("--export", query.exports, "Write the results to a .csv or .json file"))
      ->allow_extra_args(false)
      ->type_name("FILE");
  listed(command.add_option("--report", query.report, "Write a page with pictures"))->type_name("HTML");
}

}  // namespace heap::program
