//! A script's function of the parameters, as a formula.

use std::rc::{Rc, Weak};

use super::shaped;
use crate::base::{Error, Result};
use crate::numeric::autodiff::{Tape, Var};
use crate::numeric::likelihood::{Block, Formula, Space};
use crate::script::value::traced;
use crate::script::{Argument, Function, Numbers, Runtime, Value};

/// A function that can be called after the library call that received it has returned.
#[derive(Clone)]
pub struct Callback {
    runtime: Weak<Runtime>,
    pub function: Function,
}

impl Callback {
    pub fn new(runtime: &Runtime, function: Function) -> Self {
        Self { runtime: runtime.downgrade(), function }
    }

    pub fn runtime(&self) -> Result<Rc<Runtime>> {
        self.runtime.upgrade().ok_or_else(|| error!("the session that defined this function has ended"))
    }

    pub fn call(&self, arguments: &[Value]) -> Result<Value> {
        self.runtime()?.call(&self.function, arguments)
    }
}

/// The parameters as a script sees them while they are recorded.
pub fn traced_point(blocks: &[Block], parameters: Var) -> Value {
    shaped(
        blocks,
        |i| traced::scalar(parameters.element(i)),
        |range| traced::vector(parameters.take(&range.collect::<Vec<_>>())),
    )
}

pub struct Scripted {
    callback: Callback,
    blocks: Vec<Block>,
}

impl Scripted {
    pub fn new(runtime: &Runtime, space: &Space, function: Function) -> Self {
        Self { callback: Callback::new(runtime, function), blocks: space.blocks.clone() }
    }

    fn numbers(&self, point: Value) -> Result<Value> {
        match self.callback.call(&[point])? {
            Value::Map(map) => Ok(map.values().cloned().collect::<Vec<_>>().into()),
            Value::Unit => {
                bail!("the function of the parameters gave nothing"; "end it with its value, not with a loop or an assignment")
            }
            other => Ok(other),
        }
    }
}

impl Formula for Scripted {
    fn record(&self, parameters: Var) -> Result<Var> {
        self.callback.runtime()?.begin_recording();
        traced::lift(&self.numbers(traced_point(&self.blocks, parameters))?)
    }

    fn interpret(&self, point: &[f64]) -> Option<Result<Vec<f64>>> {
        let terms = self.numbers(shaped(&self.blocks, |i| point[i].into(), |range| point[range].to_vec().into()));
        Some(terms.and_then(|terms| {
            Ok(Numbers::cast(&terms).map_err(|error| error.within("the function's result"))?.to_vec())
        }))
    }

    fn explain(&self, point: &[f64]) -> Option<Error> {
        traced::strictly(|| Tape::record(point, |parameters| self.record(parameters)))
            .err()
            .filter(|error| !error.spans().is_empty())
    }
}
