#pragma once

#include <heap/io/report/markup.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <utility>
#include <vector>

/// Line charts and maps as inline SVG.
namespace heap::detail::html {

struct Axis {
  std::string label;
  bool logarithmic = false;
  double lower = HUGE_VAL;  // as decades, if logarithmic
  double upper = -HUGE_VAL;

  bool can_show(double value) const { return std::abs(value) < 1e300 && (!logarithmic || value > 0); }

  void include(double value) {
    if (!can_show(value)) return;
    lower = std::min(lower, logarithmic ? std::floor(std::log10(value)) : value);
    upper = std::max(upper, logarithmic ? std::ceil(std::log10(value)) : value);
  }

  /// Gives an empty or flat range some extent.
  void open_up() {
    if (lower > upper) lower = upper = 0;
    const double least = logarithmic ? 1 : std::abs(upper) > 1e-290 ? 1e-3 * std::abs(upper) : 1;
    if (upper - lower >= least || (upper == 0 && lower < -1e-290)) return;
    if (!logarithmic) lower -= least / 2;
    upper = lower + (logarithmic ? least : 1.5 * least);
  }

  double share(double value) const { return ((logarithmic ? std::log10(value) : value) - lower) / (upper - lower); }

  /// At multiples of 1, 2 or 5 times a power of ten.
  std::vector<double> ticks() const {
    const double rough = std::max((upper - lower) / 7, logarithmic ? 1.0 : 0.0);
    const double power = std::pow(10.0, std::floor(std::log10(rough)));
    const double step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    std::vector<double> places;
    for (int k = 0; k < 8; ++k) {
      const double place = (std::ceil(lower / step - 1e-9) + k) * step;
      if (place <= upper + 1e-9 * step) places.push_back(logarithmic ? std::pow(10.0, place) : place);
    }
    return places;
  }
};

/// Even in lightness from dark blue to yellow, so that it reads in grey and with any colour vision.
inline std::string shade(double share) {
  constexpr std::array<std::array<double, 3>, 4> stops{{{38, 36, 104}, {36, 112, 152}, {66, 174, 126}, {240, 214, 68}}};
  const double place = std::clamp(share, 0.0, 1.0) * 3;
  const int below = std::min(static_cast<int>(place), 2);
  const auto mix = [&](int k) { return std::lround(std::lerp(stops[below][k], stops[below + 1][k], place - below)); };
  return concat("rgb(", mix(0), ',', mix(1), ',', mix(2), ')');
}

/// A frame with a title, two axes and a legend on the right.
class Figure {
 public:
  Figure(std::string title, Axis x, Axis y) : title_(std::move(title)), x_(std::move(x)), y_(std::move(y)) {
    x_.open_up();
    y_.open_up();
  }

  /// The line breaks at a point that the axes cannot show.
  void add_line(std::span<const double> x, std::span<const double> y, const std::string& colour, bool dots) {
    std::string path;
    std::string marks;
    bool joined = false;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const bool shown = x_.can_show(x[i]) && y_.can_show(y[i]);
      if (shown) {
        const std::string place = at(x_.share(x[i]), y_.share(y[i]));
        path += (joined ? 'L' : 'M') + place;
        if (dots) marks += 'M' + place + "h0.01";
      }
      joined = shown;
    }
    stroke(path, colour, "1.7");
    if (dots) stroke(marks, colour, "5");
  }

  /// Fills the frame with a square grid, given row by row from the bottom. Each cell is an index into `colours`.
  void add_cells(const std::vector<int>& cells, int side, const std::vector<std::string>& colours) {
    std::vector<std::string> paths(colours.size());
    for (int begin = 0, end = 1; begin < side * side; begin = end++) {
      while (end % side != 0 && cells[end] == cells[begin]) ++end;
      paths[cells[begin]] +=
          concat('M', begin % side, ' ', side - begin / side, 'h', end - begin, "v-1h", begin - end, 'z');
    }
    content_ += concat("<g shape-rendering=\"crispEdges\" transform=\"translate(", left, ' ', top, ") scale(",
                       number(1.0 * width / side, 6), ' ', number(1.0 * height / side, 6), ")\">");
    for (std::size_t k = 0; k < paths.size(); ++k) {
      if (!paths[k].empty()) content_ += concat("<path fill=\"", colours[k], "\" d=\"", paths[k], "\"/>");
    }
    content_ += "</g>\n";
  }

  void add_key(const std::string& colour, std::string_view label) {
    const int y = top + 16 * keys_++;
    content_ += concat("<rect x=\"", left + width + 10, "\" y=\"", y, R"(" width="12" height="12" fill=")", colour,
                       "\"/>", text(left + width + 26, y + 10, "start", label));
  }

  std::string svg() const {
    std::string grid;
    std::string labels;
    for (const double tick : x_.ticks()) {
      grid += concat('M', at(x_.share(tick), 1), 'v', height + 4);
      labels += text(left + width * x_.share(tick), top + height + 16, "middle", number(tick, 6));
    }
    for (const double tick : y_.ticks()) {
      grid += concat('M', at(1, y_.share(tick)), 'h', -width - 4);
      labels += text(left - 7, top + height * (1 - y_.share(tick)) + 4, "end", number(tick, 6));
    }
    return concat(
        R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" width="464" height="290" viewBox="0 0 464 290")",
        R"( font-family="sans-serif" font-size="11" fill="#1f2933">)", element("title", title_),
        R"(<path stroke="#dfe3e8" d=")", grid, "\"/>\n", content_, R"(<path fill="none" stroke="#7b8794" d="M)",
        at(0, 0), 'h', width, 'v', -height, 'h', -width, "z\"/>\n", labels,
        text(left + width / 2.0, top + height + 34, "middle", x_.label), "<g transform=\"rotate(-90)\">",
        text(-top - height / 2.0, 11, "middle", y_.label), R"(</g><g font-size="13" font-weight="bold">)",
        text(left, top - 10, "start", title_), "</g></svg>\n");
  }

 private:
  static constexpr int left = 68;
  static constexpr int top = 28;
  static constexpr int width = 296;
  static constexpr int height = 220;

  static std::string at(double across, double up) {
    return number(left + width * across) + ' ' + number(top + height * (1 - up));
  }

  static std::string text(double x, double y, const char* anchor, std::string_view words) {
    return concat("<text x=\"", number(x), "\" y=\"", number(y), "\" text-anchor=\"", anchor, "\">", escaped(words),
                  "</text>\n");
  }

  void stroke(const std::string& path, const std::string& colour, const char* thickness) {
    content_ += concat(R"(<path fill="none" stroke-linecap="round" stroke-linejoin="round" stroke=")", colour,
                       "\" stroke-width=\"", thickness, "\" d=\"", path, "\"/>\n");
  }

  std::string title_;
  Axis x_;
  Axis y_;
  std::string content_;
  int keys_ = 0;
};

struct Curve {
  std::string label;  // none leaves it out of the legend
  std::vector<double> x;
  std::vector<double> y;
};

/// The first curve is the lightest and the last the darkest. The axes grow to hold them all.
inline std::string line_chart(const std::string& title, Axis x, Axis y, const std::vector<Curve>& curves) {
  for (const Curve& curve : curves) {
    for (const double value : curve.x) x.include(value);
    for (const double value : curve.y) y.include(value);
  }
  y.open_up();
  const double margin = y.logarithmic ? 0 : 0.04 * (y.upper - y.lower);
  Figure figure(title, std::move(x), {y.label, y.logarithmic, y.lower - margin, y.upper + margin});
  for (std::size_t k = 0; k < curves.size(); ++k) {
    const double count = static_cast<double>(curves.size());
    const std::string colour = shade(0.9 * (count - 1 - static_cast<double>(k)) / std::max(count - 1, 1.5));
    figure.add_line(curves[k].x, curves[k].y, colour, curves[k].x.size() <= 32);
    if (!curves[k].label.empty()) figure.add_key(colour, curves[k].label);
  }
  return figure.svg();
}

/// Values on a square grid, in bands of colour. The legend gives the middle of each band.
inline std::string band_map(const std::string& title, Axis x, Axis y, const std::vector<double>& values, int side) {
  constexpr int bands = 13;
  Axis range;
  for (const double value : values) range.include(value);
  range.open_up();
  std::vector<int> cells;
  cells.reserve(values.size());
  for (const double value : values) {
    cells.push_back(static_cast<int>(std::clamp(range.share(value) * bands, 0.0, bands - 1.0)));
  }
  std::vector<std::string> colours(bands);
  Figure figure(title, std::move(x), std::move(y));
  for (int k = bands - 1; k >= 0; --k) {
    colours[k] = shade(k / (bands - 1.0));
    const double middle = std::lerp(range.lower, range.upper, (k + 0.5) / bands);
    figure.add_key(colours[k], number(std::abs(middle) < 1e-4 * (range.upper - range.lower) ? 0 : middle));
  }
  figure.add_cells(cells, side, colours);
  return figure.svg();
}

}  // namespace heap::detail::html
