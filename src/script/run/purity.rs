//! A recording is replayed without running the code, so the code must do nothing but compute. These checks stop or
//! divert each kind of side effect before it happens, and spoil the recording.

use std::cell::{RefCell, RefMut};

use foldhash::HashSet;
use rhai::Dynamic;

use super::Runtime;
use crate::base::Result;
use crate::numeric::autodiff::{is_recording, spoil};
use crate::numeric::random::Stream;
use crate::script::output::{Sink, Transcript};

#[derive(Default)]
pub struct Purity {
    muted: RefCell<Transcript>,
    spare_stream: RefCell<Option<Stream>>,
    /// The captured variables that were made during the recording, and so may change.
    own_captures: RefCell<HashSet<*const Dynamic>>,
}

fn address(shared: &Dynamic) -> *const Dynamic {
    shared.read_lock::<Dynamic>().map_or(std::ptr::null(), |inner| &raw const *inner)
}

pub fn refuse_outside_change() -> Result<()> {
    const REASON: &str = "it changes a variable outside itself";
    if is_recording() {
        spoil(REASON);
        bail!("{REASON}");
    }
    Ok(())
}

impl Runtime {
    pub fn sink(&self) -> RefMut<'_, dyn Sink> {
        if is_recording() {
            spoil("it prints");
            return self.purity.muted.borrow_mut();
        }
        self.channel.sink.borrow_mut()
    }

    pub fn stream(&self) -> RefMut<'_, Stream> {
        if is_recording() {
            spoil("it draws random numbers");
            return RefMut::map(self.purity.spare_stream.borrow_mut(), |spare| {
                spare.get_or_insert_with(|| self.stream.borrow().clone())
            });
        }
        self.stream.borrow_mut()
    }

    /// Forgets what an earlier recording left.
    pub fn begin_recording(&self) {
        drop((self.purity.muted.take(), self.purity.spare_stream.take(), self.purity.own_captures.take()));
    }

    /// Makes a local variable one that closures share.
    pub(super) fn share(&self, slot: &mut Dynamic) {
        if !slot.is_shared() {
            *slot = std::mem::take(slot).into_shared();
            self.purity.own_captures.borrow_mut().extend(is_recording().then(|| address(slot)));
        }
    }

    pub(super) fn permit_change(&self, slot: &Dynamic) -> Result<()> {
        if is_recording() && slot.is_shared() && !self.purity.own_captures.borrow().contains(&address(slot)) {
            refuse_outside_change()
        } else {
            Ok(())
        }
    }
}
