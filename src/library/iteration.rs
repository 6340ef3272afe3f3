//! What every iterative fit shows: its trace, and pictures of how it converged.

use std::rc::Rc;

use crate::base::{Error, Result};
use crate::data::{NA, Table, Vector, number};
use crate::display::Figure;
use crate::display::chart::{Axis, Chart, Mark};
use crate::numeric::optimize::{Run, Settings, Step, largest_change};
use crate::script::{Count, Map, Positive, Record};

options! {
    /// EM stops once no parameter changes by `tol` in an iteration.
    pub struct Stopping { tol: Positive = 1e-10, max_iterations: Count = 100_000, accelerate: bool = false }
}

impl Stopping {
    pub fn settings(&self) -> Settings {
        Settings { tolerance: self.tol.0, max_iterations: self.max_iterations.0 }
    }
}

pub struct Trace {
    pub names: Vec<String>,
    /// The start, then the point after each iteration.
    pub steps: Vec<Step>,
}

/// Why the end of this run is not an estimate, if it is not.
pub fn unconverged(run: &Run) -> Option<Error> {
    (!run.converged).then(|| {
        error!(
            "EM had not converged after {} iterations, so there is no estimate", run.iterations();
            "raise `max_iterations`, or read the steps so far from `.trace`"
        )
    })
}

impl Trace {
    fn column(&self, f: impl Fn(&Step) -> f64) -> Vec<f64> {
        self.steps.iter().map(f).collect()
    }

    fn iterations(&self) -> Vec<f64> {
        (0..self.steps.len()).map(|i| i as f64).collect()
    }

    /// A row for each iteration. A parameter that shares its name with another column gets `_` after it.
    pub fn table(&self) -> Result<Table> {
        let after_start = |values: Vec<f64>| Vector::from(values[1..].to_vec());
        let heading = |name: &String| {
            if ["iteration", "loglik", "change"].contains(&name.as_str()) { format!("{name}_") } else { name.clone() }
        };
        let mut columns = vec![("iteration".to_owned(), after_start(self.iterations()))];
        columns.extend(
            self.names
                .iter()
                .enumerate()
                .map(|(i, name)| (heading(name), after_start(self.column(|step| step.parameters[i])))),
        );
        columns.push(("loglik".to_owned(), after_start(self.column(|step| step.ln_likelihood))));
        let changes = self.steps.windows(2).map(|pair| largest_change(&pair[0].parameters, &pair[1].parameters));
        columns.push(("change".to_owned(), changes.collect()));
        Table::new(columns)
    }

    pub fn parameters(&self) -> Chart {
        let series = |(i, name): (usize, &String)| {
            Mark::path(self.iterations(), self.column(|step| step.parameters[i])).labelled(name)
        };
        Chart {
            layers: self.names.iter().enumerate().map(series).collect(),
            ..Chart::new("Estimates", "iteration", "value")
        }
    }

    /// How far each step's log-likelihood is below `top`, until rounding hides that.
    pub fn gap(&self, top: f64) -> Mark {
        let gaps = self.column(|step| top - step.ln_likelihood);
        let visible = |gap: &f64| gap.is_finite() && *gap > 4.0 * f64::EPSILON * top.abs();
        let (x, y) = self.iterations().into_iter().zip(gaps).filter(|(_, gap)| visible(gap)).unzip();
        Mark::path(x, y)
    }

    pub fn top(&self) -> f64 {
        self.steps.iter().map(|step| step.ln_likelihood).fold(NA, f64::max)
    }

    pub fn gap_frame() -> Chart {
        let frame = Chart::new("Convergence", "iteration", "");
        Chart { y: Axis { log: true, ..Axis::named("gap in log-likelihood") }, ..frame }
    }

    /// Adds the properties `start`, `iterations` and `trace`, and the pictures.
    pub fn attach(self, record: Record) -> Result<Record> {
        let trace = Rc::new(self);
        let record = record
            .field("start", Map::zip(trace.names.iter().map(String::as_str), trace.steps[0].parameters.iter().copied()))
            .field("iterations", trace.steps.len() - 1)
            .field("trace", trace.table()?);
        let gap = |trace: &Self| Figure::from(Self::gap_frame().with(trace.gap(trace.top())));
        let [both, only_gap, only_parameters] = [trace.clone(), trace.clone(), trace];
        Ok(record
            .picture("convergence", move |_| {
                Ok(Figure::Panels { figures: vec![both.parameters().into(), gap(&both)], columns: 2 })
            })
            .picture("gap", move |_| Ok(gap(&only_gap)))
            .picture("trace", move |_| Ok(only_parameters.parameters().into())))
    }
}

/// "0.163324 to 0.466309"
pub fn span([low, high]: [f64; 2]) -> String {
    format!("{} to {}", number::brief(low), number::brief(high))
}
