//! Functions of numbers. Each works on a number, and element by element on a vector, array or matrix.

use crate::base::{Result, parallel};
use crate::data::number;
use crate::numeric::arithmetic::{Arithmetic, Elementary};
use crate::numeric::special;
use crate::script::value::operators::{Shape, arithmetic, elementary, map_numbers};
use crate::script::value::traced;
use crate::script::{Count, Primitive, Value};

macro_rules! elementary {
    ($($(#[doc = $doc:literal])+ $name:ident => $function:ident;)*) => {
        mod one_argument {
            use super::*;
            functions! { $($(#[doc = $doc])+ #[primitive(Primitive::Elementary(Elementary::$function))] fn $name(x: Value) { elementary(Elementary::$function, &x)? })* }
        }
        pub use one_argument::FUNCTIONS as ELEMENTARY;
    };
}

elementary! {
    /// The absolute value.
    /// > abs([-2, 3])
    abs => Abs;
    /// -1, 0 or 1.
    /// > sign(-0.3)
    sign => Sign;
    /// Rounds down.
    /// > floor(-2.5)
    floor => Floor;
    /// Rounds up.
    /// > ceiling(2.1)
    ceiling => Ceil;
    /// The same as `ceiling`.
    /// > ceil(2.1)
    ceil => Ceil;
    /// Rounds towards zero.
    /// > trunc(-2.5)
    trunc => Trunc;
    /// The square root.
    /// > sqrt(1073 / 2128)
    sqrt => Sqrt;
    /// The exponential function.
    /// > exp(1)
    exp => Exp;
    /// `exp(x) - 1`, accurate near zero.
    /// > expm1(1e-20)
    expm1 => Expm1;
    /// The natural logarithm, as `log`.
    /// > ln(10)
    ln => Ln;
    /// `log(1 + x)`, accurate near zero.
    /// > log1p(1e-20)
    log1p => Ln1p;
    /// The logarithm to base 10, as in a LOD score.
    /// > log10(1000)
    log10 => Log10;
    /// The logarithm to base 2.
    /// > log2(8)
    log2 => Log2;
    /// The sine of an angle in radians.
    /// > sin(PI / 2)
    sin => Sin;
    /// The cosine of an angle in radians.
    /// > cos(0)
    cos => Cos;
    /// The tangent of an angle in radians.
    /// > tan(PI / 4)
    tan => Tan;
    /// The inverse sine.
    /// > asin(sqrt(0.3))
    asin => Asin;
    /// The inverse cosine.
    /// > acos(0)
    acos => Acos;
    /// The inverse tangent.
    /// > atan(1)
    atan => Atan;
    /// The hyperbolic tangent.
    /// > tanh(0.5)
    tanh => Tanh;
    /// The inverse hyperbolic tangent: Fisher's z.
    /// > atanh(0.5)
    atanh => Atanh;
    /// The gamma function.
    /// > gamma(5)
    gamma => Gamma;
    /// The log of the absolute value of the gamma function.
    /// > lgamma(1000)
    lgamma => LnGamma;
    /// `1 / (1 + exp(-x))`, the inverse of `logit`.
    /// > logistic(0)
    logistic => Logistic;
    /// The log odds, `log(x / (1 - x))`.
    /// > logit(0.75)
    logit => Logit;
}

functions! {
    /// The natural logarithm, or that to another base.
    /// > [log(100), log(100, 10)]
    #[primitive(Primitive::Elementary(Elementary::Ln))]
    fn log(x: Value, base: Option<Value>) {
        match base.as_ref().filter(|base| !traced::is_in(base)).map(Value::as_number) {
            Some(Some(10.0)) => elementary(Elementary::Log10, &x)?,
            Some(Some(2.0)) => elementary(Elementary::Log2, &x)?,
            _ => {
                let ln = elementary(Elementary::Ln, &x)?;
                base.map_or(Ok(ln.clone()), |base| arithmetic(Arithmetic::Divide, &ln, &elementary(Elementary::Ln, &base)?))?
            }
        }
    }

    /// Rounds to so many decimal places. An exact tie goes to the even digit, as in R and Python.
    /// > round([2.5, 3.14159], 2)
    fn round(x: Value, digits: i64 = 0) {
        match x {
            Value::Int(_) if digits >= 0 => x,
            _ => map_numbers(&x, |x| number::round_decimals(x, digits.clamp(-400, 400) as i32))?,
        }
    }

    /// Rounds to so many significant digits.
    /// > signif(0.005148931, 3)
    fn signif(x: Value, digits: Count = 6) { map_numbers(&x, |x| number::round_significant(x, digits.0.clamp(1, 17)))? }

    /// The product of the whole numbers from 1 to `n`.
    /// > factorial(5)
    fn factorial(n: Value) { elementary(Elementary::Gamma, &arithmetic(Arithmetic::Add, &n, &1.into())?)? }

    /// The log of the factorial.
    /// > lfactorial(1000)
    fn lfactorial(n: Value) { elementary(Elementary::LnGamma, &arithmetic(Arithmetic::Add, &n, &1.into())?)? }

    /// The number of ways to choose `k` out of `n`.
    /// > choose(40, 12)
    fn choose(n: Value, k: Value) { pairwise(&n, &k, special::choose)? }

    /// The log of `choose`.
    /// > lchoose(4000, 1200)
    fn lchoose(n: Value, k: Value) {
        if !traced::is_in(&n) && !traced::is_in(&k) {
            return pairwise(&n, &k, special::ln_choose);
        }
        let plus_one = |x: &Value| arithmetic(Arithmetic::Add, x, &1.into());
        let (rest, total) = (arithmetic(Arithmetic::Subtract, &n, &k)?, elementary(Elementary::Ln, &plus_one(&n)?)?);
        elementary(Elementary::Negate, &arithmetic(Arithmetic::Add, &ln_beta(&plus_one(&k)?, &plus_one(&rest)?)?, &total)?)?
    }

    /// The log of the beta function.
    /// > lbeta(7, 3)
    fn lbeta(a: Value, b: Value) { ln_beta(&a, &b)? }

    /// The larger of each pair of elements.
    /// > pmax([-1, 0.5, 2], 0)
    fn pmax(a: Value, b: Value) { arithmetic(Arithmetic::Larger, &a, &b)? }

    /// The smaller of each pair of elements.
    /// > pmin([0.2, 0.7], 0.5)
    fn pmin(a: Value, b: Value) { arithmetic(Arithmetic::Smaller, &a, &b)? }

    /// Moves each value into the range from `low` to `high`.
    /// > clamp([-0.1, 0.4, 1.2], 0, 1)
    fn clamp(x: Value, low: Value, high: Value) {
        arithmetic(Arithmetic::Smaller, &arithmetic(Arithmetic::Larger, &x, &low)?, &high)?
    }
}

fn ln_beta(a: &Value, b: &Value) -> Result<Value> {
    if !traced::is_in(a) && !traced::is_in(b) {
        return pairwise(a, b, special::ln_beta);
    }
    let ln_gamma = |x: &Value| elementary(Elementary::LnGamma, x);
    arithmetic(
        Arithmetic::Subtract,
        &arithmetic(Arithmetic::Add, &ln_gamma(a)?, &ln_gamma(b)?)?,
        &ln_gamma(&arithmetic(Arithmetic::Add, a, b)?)?,
    )
}

fn pairwise(a: &Value, b: &Value, f: fn(f64, f64) -> f64) -> Result<Value> {
    let shape = Shape::common([a, b])?;
    let (x, y) = (a.to_vector()?.numbers()?, b.to_vector()?.numbers()?);
    shape.fill(
        parallel::zip_with(&x, &y, shape.size(), |x, y| if x.is_nan() || y.is_nan() { x + y } else { f(x, y) })?.into(),
    )
}
