//! Statistical genetics as a small scripting language.
//!
//! The layers are listed from the bottom up, and each imports only from those before it. Up to [`formats`] they know
//! nothing of scripts or pictures, and can be used as an ordinary Rust library.

#[macro_use]
pub mod base;

pub mod data;

pub mod numeric;

pub mod genetics;

pub mod formats;

pub mod display;

#[macro_use]
pub mod script;

pub mod library;

pub mod session;

pub mod homework;

pub mod frontend;
