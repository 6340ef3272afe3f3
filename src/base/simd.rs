//! The choice of instruction set, made at run time so that one executable runs everywhere.

/// Runs `work` compiled for the widest vectors that this processor has. That reaches only what is inlined into it, so
/// mark the closure and its helpers `#[inline(always)]`, and write hot loops with `for`, since `for_each` may not be.
///
/// The `FnOnce` bound matters: pulp calls any other closure through a shim, which is compiled for the oldest processor.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// In a loop whose body is already written in lanes, this stops the compiler from vectorising across the iterations
/// instead, which gathers each lane from another place and is several times slower.
#[inline(always)]
pub fn keep_lanes() {
    std::hint::black_box(());
}

/// Keeps vector loads from straddling two cache lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Aligned<T>(pub T);
