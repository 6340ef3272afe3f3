//! Recording: what is done to a [`Var`] is computed at once, and added to this thread's tape.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use nalgebra::DMatrix;

use super::Operation;
use super::tape::{Slot, Step, Tape};
use crate::base::Result;
use crate::numeric::arithmetic::{Arithmetic, Comparison};

/// A number or a vector in the computation that is being recorded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Var {
    Constant(f64),
    Stored {
        slot: Slot,
        /// Whether it depends on the inputs.
        varies: bool,
        /// The recording that it belongs to. In any other it is NaN, and spoils that one.
        generation: u16,
    },
}

#[derive(Default)]
struct Recorder {
    tape: Tape,
    /// A step that is repeated is recorded once.
    known: HashMap<Step, Slot>,
    constants: HashMap<u64, Slot>,
    /// By address, which each keeps alive.
    data: HashMap<*const Vec<f64>, (Arc<Vec<f64>>, Slot)>,
}

thread_local! {
    static RECORDER: RefCell<Recorder> = RefCell::default();
    static RECORDING: Cell<bool> = const { Cell::new(false) };
    static GENERATION: Cell<u16> = const { Cell::new(0) };
    static SPOILED: Cell<Option<&'static str>> = const { Cell::new(None) };
}

#[inline]
pub fn is_recording() -> bool {
    RECORDING.get()
}

/// Marks the recording, if there is one, as missing something that the computation did.
pub fn spoil(reason: &'static str) {
    SPOILED.set(SPOILED.get().or(Some(reason)));
}

/// Ends the recording even if the computation panics.
struct Finish;

impl Drop for Finish {
    fn drop(&mut self) {
        RECORDING.set(false);
        RECORDER.take();
    }
}

impl Tape {
    /// Records `compute`, which gets the inputs as a vector and gives the terms. If the recording was spoiled, the
    /// error's message is the reason.
    pub fn record(inputs: &[f64], compute: impl FnOnce(Var) -> Result<Var>) -> Result<Self> {
        if RECORDING.replace(true) {
            spoil("it evaluates another model");
            bail!("one likelihood cannot be recorded inside another");
        }
        let _finish = Finish;
        GENERATION.set(GENERATION.get().wrapping_add(1));
        SPOILED.set(None);
        // The spare value stands in for the arguments that an operation does not have.
        let tape = Self { inputs: inputs.len(), values: [inputs, &[0.0]].concat(), ..Self::default() };
        RECORDER.set(Recorder { tape, ..Recorder::default() });
        let output = compute(Var::stored(Slot::new(0, inputs.len()), true))
            .map(|terms| RECORDER.with_borrow_mut(|recorder| recorder.slot(terms)));
        match (output, SPOILED.take()) {
            (Err(error), _) if !error.is_catchable() => Err(error),
            (_, Some(reason)) => bail!("{reason}"),
            (output, None) => Ok(Self { output: output?, ..RECORDER.take().tape }),
        }
    }
}

impl Recorder {
    fn store(&mut self, values: &[f64]) -> Slot {
        self.tape.values.extend(values);
        Slot::new(self.tape.values.len() - values.len(), values.len())
    }

    fn slot(&mut self, var: Var) -> Slot {
        match var {
            Var::Stored { slot, generation, .. }
                if generation == GENERATION.get() && slot.range().end <= self.tape.values.len() =>
            {
                slot
            }
            Var::Stored { slot, .. } => {
                spoil("it uses a parameter that was kept from an earlier call");
                self.store(&vec![f64::NAN; slot.length as usize])
            }
            Var::Constant(x) => self.constants.get(&x.to_bits()).copied().unwrap_or_else(|| {
                let slot = self.store(&[x]);
                *self.constants.entry(x.to_bits()).or_insert(slot)
            }),
        }
    }

    fn push(&mut self, step: Step, length: usize, varies: bool) -> Var {
        let slot = *self.known.entry(step).or_insert_with(|| self.tape.push(step, length));
        if !varies && length == 1 {
            Var::Constant(self.tape.values[slot.start as usize])
        } else {
            Var::stored(slot, varies)
        }
    }
}

impl Var {
    fn stored(slot: Slot, varies: bool) -> Self {
        Self::Stored { slot, varies, generation: GENERATION.get() }
    }

    pub fn data(values: &Arc<Vec<f64>>) -> Self {
        if let [only] = values[..] {
            return Self::Constant(only);
        }
        RECORDER.with_borrow_mut(|recorder| {
            let slot =
                recorder.data.get(&Arc::as_ptr(values)).map(|known| known.1).unwrap_or_else(|| recorder.store(values));
            recorder.data.insert(Arc::as_ptr(values), (values.clone(), slot));
            Self::stored(slot, false)
        })
    }

    pub fn length(self) -> usize {
        if let Self::Stored { slot, .. } = self { slot.length as usize } else { 1 }
    }

    pub fn varies(self) -> bool {
        matches!(self, Self::Stored { varies: true, .. })
    }

    /// An element's value at the point of the recording. The tape knows nothing of what is done with it.
    pub fn peek(self, element: usize) -> f64 {
        if let Self::Constant(x) = self {
            return x;
        }
        RECORDER.with_borrow_mut(|recorder| {
            let place = recorder.slot(self).place(element);
            recorder.tape.values[place]
        })
    }

    pub fn element(self, index: usize) -> Self {
        match self {
            Self::Stored { slot, varies: true, generation } => {
                Self::Stored { slot: Slot::new(slot.place(index), 1), varies: true, generation }
            }
            _ => Self::Constant(self.peek(index)),
        }
    }

    pub fn elements(self) -> Vec<Self> {
        (0..self.length()).map(|index| self.element(index)).collect()
    }

    /// The parts end to end.
    pub fn join(parts: &[Self]) -> Self {
        RECORDER.with_borrow_mut(|recorder| {
            let places: Vec<u32> =
                parts.iter().flat_map(|&part| recorder.slot(part).range()).map(|place| place as u32).collect();
            Self::stored(recorder.tape.gather(&places), parts.iter().any(|part| part.varies()))
        })
    }

    pub fn take(self, positions: &[usize]) -> Self {
        RECORDER.with_borrow_mut(|recorder| {
            let slot = recorder.slot(self);
            Self::stored(
                recorder
                    .tape
                    .gather(&positions.iter().map(|&position| slot.place(position) as u32).collect::<Vec<_>>()),
                self.varies(),
            )
        })
    }

    /// The arguments have one length, or a length of 1.
    pub fn apply(operation: Operation, arguments: &[Self]) -> Self {
        use {Arithmetic::*, Operation::Binary, Var::Constant};
        match (operation, arguments) {
            (Binary(operation), &[Constant(a), Constant(b)]) => return Constant(operation.apply(a, b)),
            (Binary(Add | Subtract), &[x, Constant(0.0)]) | (Binary(Add), &[Constant(0.0), x]) => return x,
            (Binary(Multiply | Divide), &[x, Constant(1.0)]) | (Binary(Multiply), &[Constant(1.0), x]) => return x,
            _ => {}
        }
        let length = arguments.iter().map(|argument| argument.length()).find(|&length| length != 1).unwrap_or(1);
        match (operation, arguments) {
            // Adding -0 changes nothing, not even the sign of a zero.
            (Binary(Multiply), &[a, b]) if length == 1 => return Constant(-0.0).fused(a, b),
            (Binary(Add), &[a, b]) if length == 1 => return a.fused(b, Constant(1.0)),
            _ => {}
        }
        RECORDER.with_borrow_mut(|recorder| {
            let spare = Slot::new(recorder.tape.inputs, 1);
            let varying = [0, 1, 2].map(|i| arguments.get(i).is_some_and(|argument| argument.varies()));
            let arguments = [0, 1, 2].map(|i| arguments.get(i).map_or(spare, |&argument| recorder.slot(argument)));
            recorder.push(Step::Each { operation, arguments, varying }, length, varying.contains(&true))
        })
    }

    /// This plus `a` times `b`, where each is one number.
    pub(super) fn plus_product(self, a: Self, b: Self) -> Self {
        match (self, a, b) {
            (Self::Constant(0.0), ..) | (_, Self::Constant(_), Self::Constant(_)) => self + a * b,
            (_, Self::Constant(0.0), _) | (_, _, Self::Constant(0.0)) => self,
            _ => self.fused(a, b),
        }
    }

    fn fused(self, a: Self, b: Self) -> Self {
        RECORDER.with_borrow_mut(|recorder| {
            let places = [self, a, b].map(|part| recorder.slot(part).start);
            recorder.push(Step::AddProduct(places), 1, self.varies() || a.varies() || b.varies())
        })
    }

    fn reduce(self, length: usize, step: impl FnOnce(&mut Tape, Slot) -> Step) -> Self {
        RECORDER.with_borrow_mut(|recorder| {
            let slot = recorder.slot(self);
            let step = step(&mut recorder.tape, slot);
            recorder.push(step, length, self.varies())
        })
    }

    pub fn sum(self) -> Self {
        if self.length() == 1 { self } else { self.reduce(1, |_, slot| Step::Sum(slot)) }
    }

    /// The largest element, or `otherwise` if that is 0 or infinite. It is for a scale or shift that later cancels, and
    /// has no derivative.
    pub fn peak(self, otherwise: u8) -> Self {
        self.reduce(1, |_, of| Step::Peak { of, otherwise })
    }

    /// `matrix` times this vector.
    pub fn transformed(self, matrix: Arc<DMatrix<f64>>) -> Self {
        self.reduce(matrix.nrows(), |tape, vector| {
            tape.matrices.push(matrix);
            Step::Product(tape.matrices.len() as u32 - 1, vector)
        })
    }

    /// The outcome for each element, or `None` for NaN. The tape holds only where they stay the same.
    pub fn compare(self, comparison: Comparison, other: Self) -> Vec<Option<bool>> {
        let outcomes = Self::apply(Operation::Compare(comparison), &[self, other]);
        RECORDER.with_borrow_mut(|recorder| {
            let places = recorder.slot(outcomes).range();
            let Tape { guards, values, .. } = &mut recorder.tape;
            guards.extend(places.clone().map(|place| (place as u32, values[place])));
            values[places].iter().map(|&outcome| (!outcome.is_nan()).then_some(outcome == 1.0)).collect()
        })
    }
}
