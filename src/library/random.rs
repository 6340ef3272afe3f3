//! The seed, sampling and repetition.

use super::collections::length;
use crate::base::{Result, limits};
use crate::data::Vector;

use crate::numeric::random;
use crate::script::value::access::take;
use crate::script::{Count, Function, Numbers, Value};

functions! {
    /// Restarts the random stream. A seed gives the same draws on every platform and with any number of threads,
    /// though not the draws that R or NumPy would give.
    /// Each `stream` of a seed is independent of the others: give one to each replicate of a study that is split into jobs.
    /// > set_seed(8878);
    /// > set_seed(8878, #{ stream: 12 });
    fn set_seed(seed: i64; stream: Option<Count>) using runtime {
        *runtime.stream() = stream.map_or_else(|| random::seeded(seed as u64), |stream| random::numbered(seed as u64, stream.0 as u64))
    }

    /// Draws `size` elements or rows, or shuffles them all. A whole number `n` stands for the positions `0..n`.
    /// > sample(["A", "a"], 6, #{ replace: true, weights: [0.3, 0.7] })
    /// > sample(table(#{ id: 1..=4 }), #{ replace: true })
    #[returns_copy]
    fn sample(x: Value, size: Option<Count>; replace: bool = false, weights: Option<Numbers>) using runtime {
        let count = x.as_whole().filter(|_| !x.is_sequence()).map(|n| n.max(0) as usize);
        let population = count.map_or_else(|| length(&x), Ok)?;
        let (size, weights) = (size.map_or(population, |size| size.0), weights.as_deref().map(Vec::as_slice));
        let drawn = random::sample(&mut runtime.stream(), population, size, replace, weights)?;
        match &x {
            _ if count.is_some() => Vector::counts(drawn).into(),
            Value::Array(_) if let Ok(vector) = x.to_vector() => vector.take(&drawn).into(),
            _ => take(&x, &drawn)?,
        }
    }

    /// How `size` trials fall into classes with these probabilities, which are scaled to sum to 1.
    /// > multinomial(100, [0.25, 0.5, 0.25])
    fn multinomial(size: Count, probabilities: Numbers) using runtime {
        random::multinomial(&mut runtime.stream(), size.0 as f64, &probabilities)?
    }

    /// Calls `f` so many times. Single values come back as a vector, maps of them as a table, and anything else as an
    /// array. A function of one argument gets the count so far.
    /// > replicate(3, || mean(rbinom(50, 2, 0.3)) / 2)
    fn replicate(times: Count, f: Function) using runtime {
        limits::reserve::<Value>(times.0)?;
        let mut ticker = runtime.ticker("replicate", times.0);
        let call = |done: usize| {
            ticker.reach(done);
            limits::check()?;
            runtime.call(&f, &[done.into()][..usize::from(f.arity() == Some(1))])
        };
        gather((0..times.0).map(call).collect::<Result<_>>()?)
    }
}

/// A table of maps, a vector of single values, or else an array.
pub fn gather(results: Vec<Value>) -> Value {
    match results.first() {
        Some(Value::Map(_)) => super::tables::from_rows(&results).map_or_else(|_| results.into(), Value::from),
        _ => Value::collect(results),
    }
}
