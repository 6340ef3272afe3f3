//! Top-level variables and functions.
//!
//! Each name has one slot for the whole session, and code holds the slot itself. So a function always sees the
//! current value, whichever cell defined either of them, and a repeated `let` is simply an assignment.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::IndexMap;

use super::{Function, Runtime};
use crate::base::{Error, Result, words};
use crate::data::NA;
use crate::script::{Declaration, Value, syntax};

pub const CONSTANTS: [(&str, f64); 5] =
    [("NA", NA), ("NaN", f64::NAN), ("inf", f64::INFINITY), ("Inf", f64::INFINITY), ("PI", std::f64::consts::PI)];

/// A variable and a function may share a name, as in R: after `let mean = mean(x)`, `mean(y)` still works.
pub struct Global {
    pub name: String,
    pub value: RefCell<Option<Value>>,
    function: RefCell<Option<Function>>,
    pub builtin: Option<&'static Declaration>,
    pub constant: Cell<bool>,
    /// Set from the command line, so that the script's own `let` only gives a default.
    pub preset: Cell<bool>,
    /// Whether any code that has been compiled mentions it as a variable.
    pub is_declared: Cell<bool>,
}

#[derive(Default)]
pub struct Globals(RefCell<IndexMap<String, Rc<Global>>>);

/// Every variable and function as they were at one moment. Values copy on write, so it costs little.
#[derive(Clone)]
pub struct Snapshot(Vec<(Option<Value>, Option<Function>, bool)>);

impl Global {
    pub fn is_defined(&self) -> bool {
        self.value.borrow().is_some() || self.function.borrow().is_some()
    }

    /// Whether the name stands for a function other than the library's.
    #[inline]
    pub fn is_replaced(&self) -> bool {
        matches!(*self.value.borrow(), Some(Value::Function(_))) || self.function.borrow().is_some()
    }

    pub fn define(&self, value: Value, constant: bool) {
        if matches!(value, Value::Function(_)) {
            self.function.take();
        }
        self.value.replace(Some(value));
        self.constant.set(constant);
    }

    /// A top-level `let`, which is passed over once if the command line has given the value.
    pub fn declare<E>(&self, constant: bool, value: impl FnOnce() -> Result<Value, E>) -> Result<(), E> {
        if self.preset.take() {
            self.constant.set(constant);
        } else {
            self.define(value()?, constant);
        }
        Ok(())
    }

    pub fn define_function(&self, function: Function) {
        self.value.borrow_mut().take_if(|value| matches!(value, Value::Function(_)));
        self.function.replace(Some(function));
    }

    #[inline]
    pub fn callable(&self) -> Option<Function> {
        match &*self.value.borrow() {
            Some(Value::Function(function)) => Some(function.clone()),
            _ => self.function.borrow().clone().or(self.builtin.map(Function::Builtin)),
        }
    }

    #[inline]
    pub fn get(&self) -> Option<Value> {
        let constant = || {
            CONSTANTS
                .iter()
                .find(|(name, _)| self.name.rsplit("::").next() == Some(name))
                .map(|constant| constant.1.into())
        };
        self.value.borrow().clone().or_else(|| self.callable().map(Value::Function)).or_else(constant)
    }
}

impl Runtime {
    pub(super) fn global(&self, prefix: &str, name: &str) -> Rc<Global> {
        let slot = |full: &String| {
            let (value, function, constant, preset, is_declared) = Default::default();
            Rc::new(Global {
                name: full.clone(),
                value,
                function,
                builtin: self.builtin(name),
                constant,
                preset,
                is_declared,
            })
        };
        self.globals.0.borrow_mut().entry(format!("{prefix}{name}")).or_insert_with_key(slot).clone()
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        self.globals.0.borrow().get(name)?.value.borrow().clone()
    }

    pub fn define(&self, name: &str, value: Value) {
        self.global("", name).define(value, false);
    }

    /// A variable or function of the user's own.
    pub fn definition(&self, name: &str) -> Option<Value> {
        self.globals.0.borrow().get(name).filter(|global| global.is_defined())?.get()
    }

    pub fn snapshot(&self) -> Snapshot {
        let globals = self.globals.0.borrow();
        Snapshot(
            globals
                .values()
                .map(|global| (global.value.borrow().clone(), global.function.borrow().clone(), global.constant.get()))
                .collect(),
        )
    }

    pub fn restore(&self, snapshot: &Snapshot) {
        for (index, global) in self.globals.0.borrow().values().enumerate() {
            let (value, function, constant) = snapshot.0.get(index).cloned().unwrap_or_default();
            (_, _, _) =
                (global.value.replace(value), global.function.replace(function), global.constant.replace(constant));
        }
    }

    /// What the name means at the top level: a variable, a function or a constant.
    pub fn lookup(&self, name: &str) -> Option<Value> {
        self.global("", name).get()
    }

    /// Gives a variable its value ahead of the script, whose first `let` of it is then passed over.
    pub fn preset(&self, name: &str, value: Value) -> Result<()> {
        let globals = self.globals.0.borrow();
        let declared = || globals.values().filter(|global| global.is_declared.get());
        let unknown = || Error::unknown("variable", name, declared().map(|global| &global.name));
        let global = declared().find(|global| global.name == name).ok_or_else(unknown)?;
        global.define(value, false);
        global.preset.set(true);
        Ok(())
    }

    /// The user's variables and functions, by name.
    pub fn definitions(&self) -> Vec<(String, Value)> {
        let globals = self.globals.0.borrow();
        let defined = globals.values().filter(|global| global.is_defined());
        let mut all: Vec<_> = defined.filter_map(|global| Some((global.name.clone(), global.get()?))).collect();
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }

    #[cold]
    pub(super) fn unknown_name(&self, global: &Global, what: &str, locals: &[String]) -> Error {
        let name = &global.name;
        if let Some(value) = global.get() {
            return error!("`{name}` is {}, not a function", value.describe(); "to multiply, write `*`; to index, write `{name}[i]`");
        }
        let own: Vec<String> =
            self.definitions().into_iter().map(|definition| definition.0).chain(locals.iter().cloned()).collect();
        let builtins: Vec<&str> = self.builtins.keys().copied().chain(CONSTANTS.map(|constant| constant.0)).collect();
        let suggestion = |nearest: &str| format!("did you mean `{nearest}`?");
        let hint = match (words::nearest(name, &own), syntax::for_unknown_name(name), words::nearest(name, &builtins)) {
            (Some(nearest), None, _) => suggestion(nearest),
            (_, Some(advice), _) if what == "function" || name.len() > 1 => advice.to_owned(),
            (_, _, Some(nearest)) if what == "function" => suggestion(nearest),
            _ if what == "function" => "`help()` lists the functions".to_owned(),
            _ => format!("give it a value first, with `let {name} = ...;`"),
        };
        error!("unknown {what} `{name}`"; "{hint}")
    }
}
