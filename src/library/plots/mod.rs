//! Charts of numbers, and `plot` for anything that has a picture of its own.

pub mod compose;
mod style;
pub mod surfaces;

use super::summaries::check_paired;
use super::vectors::{check_breaks, evenly, interval_of};
use crate::base::{Result, limits, words};
use crate::data::{Vector, summary};
use crate::display::chart::{Axis, Chart, Mark, round_step};
use crate::script::{Argument, Count, Function, Numbers, PlotRequest, Runtime, Value};
pub use style::{Frame, Style};

functions! {
    /// The natural picture of a result, a pedigree or a matrix; or `y` against `x` as points; or a vector against its
    /// positions. `kind` chooses among a result's pictures. For a pedigree, `labels` are columns to write under each
    /// person, and `shade` is a column or vector from 0 to 1. A plot appears wherever it is a statement of its own.
    /// > plot(lod_counts(12, 28));
    /// > plot([1, 2, 3], [2, 4, 7], #{ x_label: "dose", y_label: "response" });
    fn plot(x: Value, y: Option<Value>; kind: Option<String>, labels: Option<Value>, shade: Option<Value>, style: Style, frame: Frame) using runtime {
        let figure = match (&x, y) {
            (Value::Object(object), None) => style.restyle(object.figure(runtime, &PlotRequest { kind, labels, shade })?)?,
            (Value::Array(items), None) if let Ok(families) = super::pedigrees::Families::cast(&x) && !items.is_empty() => {
                families.draw(&PlotRequest { kind, labels, shade })?
            }
            _ if labels.is_some() || shade.is_some() => bail!("`labels` and `shade` are for pedigrees"; "a legend's entry is `label`"),
            (Value::Matrix(matrix), None) => surfaces::matrix_map(matrix).into(),
            (Value::Function(_), _) => bail!("a function needs a range"; "write `curve(f, from, to)`"),
            (Value::Map(_), None) => bars(&x, None, &style)?.into(),
            (_, y) => match kind.as_deref() {
                None | Some("points") => series(&x, y, &style, |x, y| Mark::Points { x: x.into(), y: y.into() })?.into(),
                Some("line") => series(&x, y, &style, Mark::line)?.into(),
                Some(other) => return Err(crate::base::Error::unknown("kind of plot", other, ["points", "line"])),
            },
        };
        frame.finish(runtime, figure)?
    }

    /// `y` against `x` as points. `group` has a value for each point, and gives each group a colour and a legend entry.
    /// > scatter_plot(rnorm(60), rnorm(60), #{ group: rep(["case", "control"], 30) })
    fn scatter_plot(x: Value, y: Option<Value>; style: Style, frame: Frame) using runtime {
        frame.finish(runtime, series(&x, y, &style, |x, y| Mark::Points { x: x.into(), y: y.into() })?.into())?
    }

    /// `y` against `x`, joined in the order given. `y` may be a map of several series.
    /// > let n = 1..=20;
    /// > line_plot(n, #{ slow: 0.9^n, fast: 0.5^n }, #{ log_y: true })
    fn line_plot(x: Value, y: Option<Value>; points: bool = false, style: Style, frame: Frame) using runtime {
        let mark = |x: Vec<f64>, y: Vec<f64>| Mark::Line { x: x.into(), y: y.into(), dotted: points };
        frame.finish(runtime, series(&x, y, &style, mark)?.into())?
    }

    /// A bar for each name. Takes names and heights, or one map. With `group`, bars of one name stand side by side.
    /// > bar_plot(#{ A: 725, AB: 72, B: 258, O: 1073 })
    fn bar_plot(names: Value, heights: Option<Numbers>; style: Style, frame: Frame) using runtime {
        frame.finish(runtime, bars(&names, heights, &style)?.into())?
    }

    /// Counts in bins. `bins` is about how many, or their edges. With `density`, which is the default for unequal bins, the area is 1.
    /// > histogram(rnorm(500), #{ density: true }) + curve(dnorm, -4, 4)
    fn histogram(x: Numbers; bins: Option<Numbers>, density: Option<bool>, style: Style, frame: Frame) using runtime {
        frame.finish(runtime, histogram(runtime, &x, bins, density, &style)?.into())?
    }

    /// A function of one number, from `from` to `to`.
    /// > curve(|p| 2 * p * (1 - p), 0, 1, #{ x_label: "p", y_label: "heterozygosity" })
    fn curve(f: Function, from: f64, to: f64; points: Count = 301, style: Style, frame: Frame) using runtime {
        limits::reserve::<[f64; 4]>(points.0)?;
        let x = match frame.log_x {
            Some(true) => evenly(from.ln(), to.ln(), points.0).into_iter().map(f64::exp).collect(),
            _ => evenly(from, to, points.0),
        };
        let y = x.iter().map(|&x| f64::cast(&runtime.call(&f, &[x.into()])?)).collect::<Result<Vec<_>>>()?;
        frame.apply(Chart::default().with(style.layer(Mark::line(x, y))?).into())?
    }

    /// Estimates with their intervals. `x` is numbers or names.
    /// > error_bars(["f", "c"], [0.75, 0.1], [0.41, 0.006], [0.95, 0.37])
    fn error_bars(x: Value, y: Numbers, lower: Numbers, upper: Numbers; style: Style, frame: Frame) using runtime {
        let (x, axis) = coordinates(&x)?;
        [&y, &lower, &upper].iter().try_for_each(|values| check_paired(x.len(), values.len()))?;
        let mut chart = Chart { x: axis, ..Chart::default() };
        let groups = style.groups(x.len())?;
        for (index, (label, rows)) in groups.iter().enumerate() {
            let shift = if chart.x.categories.is_some() { 0.15 * (index as f64 - (groups.len() - 1) as f64 / 2.0) } else { 0.0 };
            let [y, lower, upper] = [&y, &lower, &upper].map(|values| pick(values, rows).into());
            let x = rows.iter().map(|&row| x[row] + shift).collect::<Vec<_>>().into();
            chart.layers.push(style.named(Mark::ErrorBars { x, y, lower, upper }, label)?);
        }
        frame.finish(runtime, chart.into())?
    }
}

fn pick(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}

/// Numbers stand for themselves, and names for their places in order of first appearance.
fn coordinates(values: &Value) -> Result<(Numbers, Axis)> {
    match values.to_vector()? {
        names @ Vector::Texts(_) => Ok(categories(&names)),
        numbers => Ok((numbers.numbers()?, Axis::default())),
    }
}

fn categories(names: &Vector) -> (Numbers, Axis) {
    let (groups, mut places) = (names.groups(), vec![0.0; names.len()]);
    groups.iter().enumerate().for_each(|(place, rows)| rows.iter().for_each(|&row| places[row] = place as f64));
    let categories = Some(groups.iter().map(|rows| names.get(rows[0]).to_string()).collect());
    (places.into(), Axis { categories, ..Axis::default() })
}

fn series(x: &Value, y: Option<Value>, style: &Style, mark: impl Fn(Vec<f64>, Vec<f64>) -> Mark) -> Result<Chart> {
    let (given, y) = y.map_or((None, x.clone()), |y| (Some(x), y));
    let columns: Vec<(Option<String>, Value)> = match &y {
        Value::Map(map) => map.iter().map(|(name, values)| (Some(name.to_owned()), values.clone())).collect(),
        Value::Table(table) if given.is_some() => {
            table.columns().map(|(name, column)| (Some(name.to_owned()), column.clone().into())).collect()
        }
        _ => vec![(None, y)],
    };
    let mut chart = Chart::default();
    for (name, values) in columns {
        let (y, y_axis) = coordinates(&values)?;
        let (x, x_axis) = given.map_or_else(
            || Ok(((0..y.len()).map(|i| i as f64).collect::<Vec<_>>().into(), Axis::named("position"))),
            coordinates,
        )?;
        check_paired(x.len(), y.len())?;
        (chart.x, chart.y) = (x_axis, y_axis);
        for (group, rows) in style.groups(x.len())? {
            let label = [name.clone(), group].into_iter().flatten().reduce(|name, group| format!("{name}, {group}"));
            chart.layers.push(style.named(mark(pick(&x, &rows), pick(&y, &rows)), &label)?);
        }
    }
    Ok(chart)
}

fn bars(names: &Value, heights: Option<Numbers>, style: &Style) -> Result<Chart> {
    let (names, heights) = match (names, heights) {
        (Value::Map(map), None) => {
            (Vector::texts(map.keys()), Numbers::cast(&map.values().cloned().collect::<Vec<_>>().into())?)
        }
        (Value::Table(table), None) if let [(_, names), (_, heights)] = table.columns().collect::<Vec<_>>()[..] => {
            (names.clone(), heights.numbers()?)
        }
        (_, None) => (Vector::counts(0..names.len().unwrap_or(1)), Numbers::cast(names)?),
        (_, Some(heights)) => (names.to_vector()?, heights),
    };
    check_paired(names.len(), heights.len())?;
    let ((places, axis), groups) = (categories(&names), style.groups(names.len())?);
    let (mut chart, width) = (Chart { x: axis, ..Chart::default() }, 0.76 / groups.len() as f64);
    for (index, (label, rows)) in groups.iter().enumerate() {
        if names.take(rows).groups().len() < rows.len() {
            bail!("a name is repeated, so its bars would hide each other"; "count with `tally`, total with `summarise`, or give a `group`");
        }
        let left = |row: usize| places[row] - 0.38 + width * index as f64;
        chart.layers.push(style.named(
            Mark::Bars(rows.iter().map(|&row| [left(row), left(row) + width, heights[row]]).collect()),
            label,
        )?);
    }
    Ok(chart)
}

/// Round edges, about as many as Freedman and Diaconis suggest. Whole numbers sit in the middle of their bins.
fn round_edges(values: &[f64], wanted: Option<f64>) -> Vec<f64> {
    let [low, first, third, high] = summary::quantiles(values, &[0.0, 0.25, 0.75, 1.0])[..] else { unreachable!() };
    let n = values.len() as f64;
    let suggested = ((high - low) * n.cbrt() / (2.0 * (third - first))).min(50.0).max(n.log2() + 1.0);
    let step =
        if high > low { round_step((high - low) / wanted.unwrap_or(suggested).clamp(1.0, 10_000.0)) } else { 1.0 };
    let (step, shift) = if values.iter().all(|x| x.fract() == 0.0) { (step.max(1.0), 0.5) } else { (step, 0.0) };
    let (start, end) = (((low + shift) / step).floor(), ((high + shift) / step).ceil());
    let mut edges: Vec<f64> =
        (0..=(end - start).max(1.0) as usize).map(|i| (start + i as f64) * step - shift).collect();
    let last = edges.len() - 1;
    (edges[0], edges[last]) = (edges[0].min(low), edges[last].max(high));
    edges
}

pub fn histogram(
    runtime: &Runtime,
    values: &[f64],
    bins: Option<Numbers>,
    density: Option<bool>,
    style: &Style,
) -> Result<Chart> {
    let finite: Vec<f64> = values.iter().copied().filter(|x| x.is_finite()).collect();
    let edges = match bins.as_deref().map(Vec::as_slice) {
        _ if finite.is_empty() => bail!("there are no numbers to count"),
        None => round_edges(&finite, None),
        Some(&[count]) => round_edges(&finite, Some(count)),
        Some(edges) => edges.to_vec(),
    };
    check_breaks(&edges)?;
    // Counts in bins of unequal widths would make the wide ones look likely.
    let is_uneven = edges.windows(3).any(|edge| ((edge[2] - edge[1]) / (edge[1] - edge[0]) - 1.0).abs() > 1e-6);
    let density = density.unwrap_or(is_uneven);
    let (mut chart, mut outside) =
        (Chart { y: Axis::named(if density { "density" } else { "count" }), ..Chart::default() }, 0);
    for (label, rows) in style.groups(values.len())? {
        let mut counts = vec![0.0; edges.len() - 1];
        rows.iter()
            .for_each(|&row| interval_of(values[row], &edges).map_or_else(|| outside += 1, |bin| counts[bin] += 1.0));
        let total = rows.iter().filter(|&&row| values[row].is_finite()).count() as f64;
        let bar = |(ends, count): (&[f64], f64)| {
            [ends[0], ends[1], if density { count / total / (ends[1] - ends[0]) } else { count }]
        };
        chart.layers.push(style.named(Mark::Bars(edges.windows(2).zip(counts).map(bar).collect()), &label)?);
    }
    if outside > 0 {
        runtime.note(format!(
            "the histogram leaves out {}: missing, infinite or outside the bins",
            words::count(outside, "value")
        ));
    }
    Ok(chart)
}
