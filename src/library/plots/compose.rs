//! Reference lines, overlays, panels and files.

use std::path::PathBuf;

use super::style::{Frame, Style};
use crate::base::Result;
use crate::display::Figure;
use crate::display::chart::{Chart, Mark};
use crate::script::{Argument, Count, Numbers, Rest, Value, mismatch};

impl Argument for Figure {
    fn describe() -> String {
        "a plot".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        let figure =
            value.downcast::<Self>().ok_or_else(|| mismatch::<Self>(value).with_hint("make one with `plot(x)`"))?;
        Ok((*figure).clone())
    }
}

functions! {
    /// Horizontal reference lines, to add to a plot with `+`.
    /// > curve(|t| 12 * log10(2 * t) + 28 * log10(2 - 2 * t), 0.1, 0.5) + hline(0)
    fn hline(y: Numbers; style: Style) { guides(y.iter().map(|&y| Mark::Horizontal(y)), &style)? }

    /// Vertical reference lines, to add to a plot with `+`.
    /// > histogram(rnorm(200)) + vline([-1.96, 1.96], #{ color: "red" })
    fn vline(x: Numbers; style: Style) { guides(x.iter().map(|&x| Mark::Vertical(x)), &style)? }

    /// A straight reference line, to add to a plot with `+`.
    /// > scatter_plot([1, 2, 3], [1.2, 1.9, 3.1]) + abline(0, 1)
    fn abline(intercept: f64, slope: f64; style: Style) { guides([Mark::Sloped { intercept, slope }], &style)? }

    /// Words at a point, to add to a plot with `+`.
    /// > curve(dnorm, -4, 4) + text_at(2.5, 0.3, "null")
    fn text_at(x: f64, y: f64, text: String; style: Style) { guides([Mark::Text { x, y, text }], &style)? }

    /// Charts drawn over each other, as `a + b` does. It takes them one by one, or in an array.
    /// > overlay(map([1, 2, 4], |df| curve(|x| dchisq(x, df), 0.2, 8, #{ label: `${df} df` })))
    fn overlay(plots: Rest; frame: Frame) {
        let mut chart = Chart::default();
        for figure in figures(&plots.0)? {
            let Figure::Chart(above) = figure else { bail!("only charts can be drawn over each other"; "use `panels`") };
            chart = chart.overlaid(&above)?;
        }
        frame.apply(chart.into())?
    }

    /// Plots side by side, in rows of `columns`.
    /// > panels([histogram(runif(200)), histogram(rexp(200))])
    fn panels(plots: Rest; columns: Count = 2) {
        let figures = figures(&plots.0)?;
        Figure::Panels { columns: columns.0.clamp(1, figures.len()), figures }
    }

    /// Writes a plot to a .png or .svg file.
    /// > save_plot(plot(lod_counts(12, 28)), "lod.svg");
    fn save_plot(plot: Figure, path: PathBuf) { plot.save(&path)? }
}

fn guides(marks: impl IntoIterator<Item = Mark>, style: &Style) -> Result<Figure> {
    Ok(Chart { layers: marks.into_iter().map(|mark| style.layer(mark)).collect::<Result<_>>()?, ..Chart::default() }
        .into())
}

fn figures(plots: &[Value]) -> Result<Vec<Figure>> {
    let plots = if let [Value::Array(plots)] = plots { plots } else { plots };
    if plots.is_empty() {
        bail!("there are no plots");
    }
    plots.iter().map(Figure::cast).collect()
}
