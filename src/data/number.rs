//! The missing value, and numbers as text.

/// A missing number: a NaN with a payload of its own, which arithmetic carries along.
pub const NA: f64 = f64::from_bits(0x7ff8_0000_0000_07a2);

/// Past this size a float no longer holds every whole number.
pub const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// Whether `x` is [`NA`], as opposed to a number or the NaN of an undefined result.
#[inline]
pub fn is_na(x: f64) -> bool {
    x.to_bits() << 1 == NA.to_bits() << 1
}

/// `x` as an integer, if it is exactly one.
#[inline]
pub fn whole(x: f64) -> Option<i64> {
    let n = x as i64;
    (n as f64 == x && x.abs() <= EXACT_INTEGERS).then_some(n)
}

fn special(x: f64) -> Option<String> {
    let name = match x {
        _ if is_na(x) => "NA",
        _ if x.is_nan() => "NaN",
        f64::INFINITY => "inf",
        f64::NEG_INFINITY => "-inf",
        _ => return None,
    };
    Some(name.to_owned())
}

/// The shortest text that reads back as exactly `x`.
pub fn exact(x: f64) -> String {
    with_exact(x, str::to_owned)
}

/// Lends out [`exact`]'s text, without allocating.
#[inline]
pub fn with_exact<T>(x: f64, take: impl FnOnce(&str) -> T) -> T {
    if x.abs() < EXACT_INTEGERS && x as i64 as f64 == x {
        take(itoa::Buffer::new().format(x as i64))
    } else if x.is_finite() {
        let mut buffer = ryu::Buffer::new();
        let text = buffer.format_finite(x);
        take(text.strip_suffix(".0").unwrap_or(text))
    } else {
        take(&special(x).unwrap_or_default())
    }
}

pub fn round_significant(x: f64, digits: usize) -> f64 {
    if x.is_finite() { format!("{x:.*e}", digits.clamp(1, 17) - 1).parse().unwrap_or(x) } else { x }
}

/// Rounds the exact binary value, and true ties to even, as R and Python do.
pub fn round_decimals(x: f64, decimals: i32) -> f64 {
    match decimals {
        _ if !x.is_finite() => x,
        0 => x.round_ties_even(),
        1.. => format!("{x:.*}", decimals.min(340) as usize).parse().unwrap_or(x),
        _ => {
            let unit = 10f64.powi(decimals.saturating_neg().min(308));
            (x / unit).round_ties_even() * unit
        }
    }
}

/// `x` to so many significant digits, never rounding away digits before the point.
pub fn significant(x: f64, digits: usize) -> String {
    if (10f64.powi(digits as i32)..1e15).contains(&x.abs()) {
        exact(x.round())
    } else {
        exact(round_significant(x, digits))
    }
}

/// As results and tables show a number.
pub fn brief(x: f64) -> String {
    significant(x, 6)
}

pub fn fixed(x: f64, decimals: usize) -> String {
    special(x).unwrap_or_else(|| format!("{:.decimals$}", round_decimals(x, decimals as i32) + 0.0))
}

pub fn scientific(x: f64, decimals: usize) -> String {
    special(x).unwrap_or_else(|| format!("{x:.decimals$e}"))
}
