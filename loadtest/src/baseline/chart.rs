//! Cost against players, as a picture.

use std::{error::Error, path::Path};

use plotters::{coord::Shift, prelude::*};

use super::{Cost, Point};

/// A name, a colour, and which side of a point it shows.
type Series = (&'static str, RGBColor, fn(&Point) -> Cost);

const FONT: &str = "sans-serif";
/// Blue and orange, which stay apart for the colour-blind.
const SERIES: [Series; 2] = [
    ("Portent, the whole arena", RGBColor(0, 114, 178), |point| point.arena),
    ("An empty quinn server", RGBColor(213, 94, 0), |point| point.empty),
];

pub fn draw(points: &[Point], path: &Path) -> Result<(), Box<dyn Error>> {
    let picture = SVGBackend::new(path, (880, 340)).into_drawing_area();
    picture.fill(&WHITE)?;
    let (left, right) = picture.split_horizontally(440);
    panel(&left, "Server CPU, µs per player and tick", points, |cost| cost.cpu_us_per_player_tick)?;
    panel(&right, "Server memory, KB per player", points, |cost| cost.memory_kb_per_player)?;
    Ok(picture.present()?)
}

fn panel(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    title: &str,
    points: &[Point],
    figure: fn(Cost) -> f64,
) -> Result<(), Box<dyn Error>> {
    let most = points.iter().map(|point| point.players).max().unwrap_or(1);
    let highest = points.iter().flat_map(|point| [point.arena, point.empty]).map(figure).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 19))
        .margin(14)
        .x_label_area_size(42)
        .y_label_area_size(34)
        .build_cartesian_2d(0..most + most / 20, 0.0..highest * 1.1)?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        // With none, plotters never finishes a whole-number axis.
        .max_light_lines(1)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(6)
        .y_labels(8)
        .y_label_formatter(&|value| format!("{value:.0}"))
        .label_style((FONT, 15))
        .x_desc("Players")
        .draw()?;
    for (name, colour, side) in SERIES {
        let style = colour.filled().stroke_width(2);
        let line = LineSeries::new(points.iter().map(|point| (point.players, figure(side(point)))), style);
        let key = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style);
        chart.draw_series(line.point_size(3))?.label(name).legend(key);
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend.position(SeriesLabelPosition::LowerLeft).label_font((FONT, 15)).draw()?)
}
