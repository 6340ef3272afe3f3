//! The d, p, q and r functions, with R's names and argument order. Every argument may be a vector.

use smallvec::SmallVec;

use crate::base::{Result, limits, parallel};
use crate::numeric::autodiff::Operation;
use crate::numeric::distributions::{Aspect, Family};
use crate::script::value::operators::{Shape, spread};
use crate::script::value::traced;
use crate::script::{Argument, Count, Declaration, Numbers, Primitive, Runtime, Value};

macro_rules! families {
    ($($module:ident: $family:ident, $title:literal, [$d:ident $p:ident $q:ident $r:ident]
        ($($parameter:ident $(= $default:literal)?),+), $x:literal, $example:literal;)*) => {
        $(mod $module {
            use super::*;
            functions! {
                #[doc = concat!("The density or probability of `x` under the ", $title, ".")]
                #[doc = concat!(" > ", stringify!($d), "(", $x, ", ", $example, ")")]
                #[primitive(Primitive::Law(Family::$family, Aspect::Density { log: false }))]
                fn $d(x: Value, $($parameter: Value $(= $default)?),+; log: bool = false) {
                    evaluate(Family::$family, Aspect::Density { log }, &[x, $($parameter),+])?
                }

                #[doc = concat!("The probability of `q` or less under the ", $title, ".")]
                #[doc = "With `upper`, that of more than `q`."]
                #[doc = concat!(" > ", stringify!($p), "(", $x, ", ", $example, ", #{ upper: true })")]
                #[primitive(Primitive::Law(Family::$family, Aspect::Tail { upper: false, log: false }))]
                fn $p(q: Value, $($parameter: Value $(= $default)?),+; upper: bool = false, log: bool = false) {
                    evaluate(Family::$family, Aspect::Tail { upper, log }, &[q, $($parameter),+])?
                }

                #[doc = concat!("Quantiles of the ", $title, ".")]
                #[doc = "With `upper`, `p` is the area above; with `log`, it is given as its log."]
                #[doc = concat!(" > ", stringify!($q), "(0.95, ", $example, ")")]
                fn $q(p: Value, $($parameter: Value $(= $default)?),+; upper: bool = false, log: bool = false) {
                    evaluate(Family::$family, Aspect::Quantile { upper, log }, &[p, $($parameter),+])?
                }

                #[doc = concat!("A vector of `count` draws from the ", $title, ".")]
                #[doc = concat!(" > ", stringify!($r), "(5, ", $example, ")")]
                #[primitive(Primitive::Draw(Family::$family))]
                fn $r(count: Count, $($parameter: Value $(= $default)?),+) using runtime {
                    draw(runtime, Family::$family, count.0, &[$($parameter),+])?
                }
            }
        })*
        pub const FAMILIES: &[&[Declaration]] = &[$($module::FUNCTIONS),*];
    };
}

families! {
    normal: Normal, "normal distribution", [dnorm pnorm qnorm rnorm] (mean = 0, sd = 1), "1.96", "0, 1";
    chi_square: ChiSquare, "chi-square distribution", [dchisq pchisq qchisq rchisq] (df), "3.84", "1";
    student: StudentT, "t distribution", [dt pt qt rt] (df), "2.1", "18";
    fisher: F, "F distribution", [df pf qf rf] (df1, df2), "3.2", "2, 40";
    binomial: Binomial, "binomial distribution", [dbinom pbinom qbinom rbinom] (size, prob), "12", "40, 0.5";
    poisson: Poisson, "Poisson distribution", [dpois ppois qpois rpois] (lambda), "3", "1.5";
    beta: Beta, "beta distribution", [dbeta pbeta qbeta rbeta] (shape1, shape2), "0.5", "7, 3";
    gamma: Gamma, "gamma distribution, whose mean is `shape / rate`", [dgamma pgamma qgamma rgamma] (shape, rate = 1), "2", "3, 0.5";
    exponential: Exponential, "exponential distribution", [dexp pexp qexp rexp] (rate = 1), "2", "0.5";
    logistic: Logistic, "logistic distribution", [dlogis plogis qlogis rlogis] (location = 0, scale = 1), "0.4", "0, 1";
    uniform: Uniform, "uniform distribution", [dunif punif qunif runif] (min = 0, max = 1), "0.2", "0, 0.5";
    hypergeometric: Hypergeometric, "hypergeometric distribution: `k` draws from `m` marked and `n` unmarked", [dhyper phyper qhyper rhyper] (m, n, k), "3", "10, 20, 8";
}

/// The first argument is the point, and the others are the parameters.
fn evaluate(family: Family, aspect: Aspect, arguments: &[Value]) -> Result<Value> {
    if arguments.iter().any(traced::is_in) {
        return traced::apply(Operation::Law(family, aspect), &arguments.iter().collect::<SmallVec<[_; 4]>>());
    }
    let scalar = |value: &Value| value.as_number().filter(|_| !value.is_sequence());
    if let Some(row) = arguments.iter().map(scalar).collect::<Option<SmallVec<[f64; 4]>>>() {
        return aspect.at(family, &row).map(Value::Float);
    }
    let (shape, columns) = (Shape::common(arguments)?, columns(arguments)?);
    let values = if columns[1..].iter().all(|column| column.len() == 1 && !column[0].is_nan()) {
        let (law, points) = (family.with(&row(&columns[1..], 0))?, &columns[0][..]);
        parallel::tabulate(shape.size(), |i| aspect.of(&law, points[i]))
    } else {
        parallel::tabulate(shape.size(), |i| aspect.at(family, &row(&columns, i)))
    };
    shape.fill(values?.into())
}

fn columns(arguments: &[Value]) -> Result<SmallVec<[Numbers; 4]>> {
    arguments.iter().map(Numbers::cast).collect()
}

#[inline]
fn row(columns: &[Numbers], index: usize) -> SmallVec<[f64; 4]> {
    columns.iter().map(|column| spread(column, index)).collect()
}

fn draw(runtime: &Runtime, family: Family, count: usize, parameters: &[Value]) -> Result<Vec<f64>> {
    limits::reserve::<f64>(count)?;
    let (mut draws, stream) = (vec![0.0; count], &mut runtime.stream());
    if let Some(parameters) = parameters.iter().map(Value::as_number).collect::<Option<SmallVec<[f64; 4]>>>() {
        family.with(&parameters)?.draw(stream, &mut draws)?;
        return Ok(draws);
    }
    let columns = columns(parameters)?;
    if let Some(column) = columns.iter().find(|column| column.len() != 1 && column.len() != count) {
        bail!("a parameter has {} values, for {count} draws", column.len(); "give one value, or one for each draw; `rep` repeats");
    }
    let mut start = 0;
    while start < count {
        let differs = |&i: &usize| columns.iter().any(|column| column.len() > 1 && column[i] != column[start]);
        let end = (start + 1..count).find(differs).unwrap_or(count);
        family.with(&row(&columns, start))?.draw(stream, &mut draws[start..end])?;
        start = end;
    }
    Ok(draws)
}
