//! Derivatives of log densities and log tail areas. The values themselves come from [`Distribution`], so terms that
//! depend on no argument that can vary are left out here.

use super::jet::Jet;
use crate::numeric::arithmetic::Elementary;
use crate::numeric::distributions::{Distribution, Family};
use crate::numeric::special::{ln_logistic, logistic};

const MOST_TERMS: usize = 100_000;

fn ln_beta(a: Jet, b: Jet) -> Jet {
    a.ln_gamma() + b.ln_gamma() - (a + b).ln_gamma()
}

fn ln_sigmoid(z: Jet) -> Jet {
    z.chain(ln_logistic(z.value), [logistic(-z.value), -logistic(z.value) * logistic(-z.value)])
}

fn ln_gamma_density(x: Jet, shape: Jet, rate: Jet) -> Jet {
    shape * rate.ln() - shape.ln_gamma() + (shape - 1.0).times_ln(x) - rate * x
}

pub fn ln_density(family: Family, [x, a, b]: [Jet; 3]) -> Jet {
    match family {
        Family::Normal => (x - a) * (x - a) / (b * b) * -0.5 - b.ln(),
        Family::ChiSquare => ln_gamma_density(x, a * 0.5, 0.5.into()),
        Family::Gamma => ln_gamma_density(x, a, b),
        Family::Exponential => a.ln() - a * x,
        Family::StudentT => {
            (a + 1.0) * (x * x / a).apply(Elementary::Ln1p) * -0.5 - a.ln() * 0.5 - ln_beta(a * 0.5, 0.5.into())
        }
        Family::F => {
            let odds = a * x / b;
            a * odds.ln() * 0.5 - (a + b) * odds.apply(Elementary::Ln1p) * 0.5 - x.ln() - ln_beta(a * 0.5, b * 0.5)
        }
        Family::Binomial => x.times_ln(b) + (a - x).times_ln(-b + 1.0),
        Family::Poisson => x.times_ln(a) - a,
        Family::Beta => (a - 1.0).times_ln(x) + (b - 1.0).times_ln(-x + 1.0) - ln_beta(a, b),
        Family::Logistic => ln_sigmoid((x - a) / b) + ln_sigmoid((a - x) / b) - b.ln(),
        Family::Uniform => -(b - a).ln(),
        Family::Hypergeometric => Jet::default(),
    }
}

/// The log of the area below `x`, or above it, where that is neither 0 nor 1.
pub fn ln_tail(family: Family, [x, a, b]: [Jet; 3], upper: bool) -> Jet {
    let count = Jet::from((x.value + 1e-9).floor());
    match family {
        Family::Normal => fixed_tail(Distribution::STANDARD_NORMAL, (x - a) / b, -((x - a) / b).value, upper),
        Family::Logistic => ln_sigmoid(if upper { a - x } else { x - a } / b),
        Family::Uniform => (if upper { b - x } else { x - a } / (b - a)).ln(),
        Family::ChiSquare => gamma_tail(a * 0.5, x * 0.5, upper),
        Family::Gamma => gamma_tail(a, x * b, upper),
        Family::Exponential => gamma_tail(1.0.into(), x * a, upper),
        Family::Poisson => gamma_tail(count + 1.0, a, !upper),
        Family::Beta => beta_tail(a, b, x, upper),
        Family::Binomial => beta_tail(count + 1.0, a - count, b, !upper),
        Family::F => beta_tail(a * 0.5, b * 0.5, a * x / (a * x + b), upper),
        // Near the middle the area is 1/2 plus the integral of the density, whose series needs only two terms.
        Family::StudentT if x.value.abs() < 1e-4 => {
            let peak = (a.ln() * -0.5 - ln_beta(a * 0.5, 0.5.into())).apply(Elementary::Exp);
            (peak * (x - x * x * x * (a + 1.0) / (a * 6.0)) * if upper { -1.0 } else { 1.0 } + 0.5).ln()
        }
        Family::StudentT => {
            let beyond = beta_tail(0.5.into(), a * 0.5, x * x / (x * x + a), true) - std::f64::consts::LN_2;
            side(beyond, upper == (x.value > 0.0))
        }
        Family::Hypergeometric => Jet::default(),
    }
}

/// The given log area if it is the one `wanted`, and otherwise that of the other side.
fn side(ln: Jet, wanted: bool) -> Jet {
    if wanted { ln } else { (-ln.apply(Elementary::Expm1)).ln() }
}

/// For a distribution that does not vary. `score` is the slope of its log density at `x`.
fn fixed_tail(law: Distribution, x: Jet, score: f64, upper: bool) -> Jet {
    let ln = law.tails(x.value).ln(upper);
    let slope = (law.ln_density(x.value) - ln).exp() * if upper { -1.0 } else { 1.0 };
    x.chain(ln, [slope, slope * (score - slope)])
}

/// `1 / (first + a(1) / (b(1) + a(2) / (b(2) + ...)))` by Lentz's method, until its derivatives have settled too.
fn fraction(first: Jet, term: impl Fn(f64) -> [Jet; 2]) -> Jet {
    let (mut total, mut c, mut d) = (first, first, Jet::default());
    for n in 1..MOST_TERMS {
        let [a, b] = term(n as f64);
        (c, d) = (b + a / c, Jet::from(1.0) / (b + a * d));
        total = total * c * d;
        if (c * d - 1.0).size() < 1e-14 && n % 2 == 0 {
            break;
        }
    }
    Jet::from(1.0) / total
}

fn gamma_tail(shape: Jet, x: Jet, upper: bool) -> Jet {
    if shape.is_constant() {
        return fixed_tail(
            Distribution::Gamma { shape: shape.value, rate: 1.0 },
            x,
            (shape.value - 1.0) / x.value - 1.0,
            upper,
        );
    }
    let front = shape * x.ln() - x - shape.ln_gamma();
    if x.value > shape.value + 1.0 {
        return side(front + fraction(x + 1.0 - shape, |n| [(shape - n) * n, x + (2.0 * n + 1.0) - shape]).ln(), upper);
    }
    let mut term = Jet::from(1.0) / shape;
    let mut total = term;
    for n in 1..MOST_TERMS {
        term = term * x / (shape + n as f64);
        total = total + term;
        if term.size() < 1e-16 * total.value {
            break;
        }
    }
    side(front + total.ln(), !upper)
}

fn beta_tail(a: Jet, b: Jet, x: Jet, upper: bool) -> Jet {
    if a.is_constant() && b.is_constant() {
        let score = (a.value - 1.0) / x.value - (b.value - 1.0) / (1.0 - x.value);
        return fixed_tail(Distribution::Beta { a: a.value, b: b.value }, x, score, upper);
    }
    let (a, b, x, upper) =
        if x.value * (a.value + b.value + 2.0) > a.value + 1.0 { (b, a, -x + 1.0, !upper) } else { (a, b, x, upper) };
    let term = |n: f64| {
        let m = (n / 2.0).floor();
        let numerator = if n % 2.0 == 0.0 { (b - m) * m } else { -(a + m) * (a + b + m) };
        [numerator * x / ((a + (n - 1.0)) * (a + n)), 1.0.into()]
    };
    side(a * x.ln() + b * (-x + 1.0).ln() - a.ln() - ln_beta(a, b) + fraction(1.0.into(), term).ln(), !upper)
}
