//! The crossing between our nodes and values, and Rhai's statements and `Dynamic`s.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use rhai::{Caches, CustomExpr, Dynamic, Engine, EvalAltResult, EvalContext, Expr, Position, Scope, Stmt, StmtBlock};

use super::Runtime;
use super::compiled::Compiled;
use super::node::{Node, Purpose};
use crate::base::{Error, Result, limits};
use crate::data::number;
use crate::script::value::operators::truth;
use crate::script::{Value, syntax};

/// The custom syntax under which nodes sit in Rhai's tree. No script can spell it.
const NODE: &str = "$node";

/// An error, or a `return`, `break` or `continue` on its way to the statement that it leaves.
pub type Escape = Box<EvalAltResult>;

pub enum Completion {
    Value(Value),
    Return(Value),
}

#[derive(Clone)]
pub struct Embedded(pub Rc<Node>, pub Purpose);

impl Embedded {
    pub fn of(expression: &Expr) -> Self {
        let Expr::Custom(custom, _) = expression else { unreachable!("lowering embeds every expression") };
        custom.state.clone_cast()
    }
}

pub fn block_of(statements: Vec<Stmt>) -> StmtBlock {
    StmtBlock::new(statements, Position::NONE, Position::NONE)
}

/// What a `for` loop goes through.
#[derive(Clone)]
struct Items(Rc<RefCell<dyn Iterator<Item = Dynamic>>>);

impl Iterator for Items {
    type Item = Dynamic;

    fn next(&mut self) -> Option<Dynamic> {
        self.0.borrow_mut().next()
    }
}

/// An engine with none of Rhai's library.
pub fn engine(runtime: Weak<Runtime>) -> Engine {
    let mut engine = Engine::new_raw();
    syntax::configure(&mut engine);
    engine.register_iterator::<Items>();
    engine.register_custom_syntax_with_state_raw(
        NODE,
        |_, _, _| Ok(None),
        false,
        move |context, _, state| {
            let runtime = runtime.upgrade().expect("the runtime owns the engine");
            let embedded = state.read_lock::<Embedded>().expect("only `embed` makes this syntax");
            let Embedded(node, purpose) = &*embedded;
            let value = runtime.evaluate(node, context)?;
            runtime.convert(value, *purpose).map_err(|error| error.at(node.span).into())
        },
    );
    engine
}

pub fn embed(node: Node, purpose: Purpose) -> Expr {
    let (inputs, tokens) = (Default::default(), [NODE.into()].into_iter().collect());
    let state = Dynamic::from(Embedded(Rc::new(node), purpose));
    Expr::Custom(
        Box::new(CustomExpr { inputs, tokens, state, scope_may_be_changed: false, self_terminated: false }),
        Position::NONE,
    )
}

#[inline]
pub fn to_dynamic(value: Value) -> Dynamic {
    match value {
        Value::Unit => Dynamic::UNIT,
        Value::Bool(flag) => flag.into(),
        Value::Int(n) => n.into(),
        Value::Float(x) => x.into(),
        other => Dynamic::from(other),
    }
}

#[inline]
pub fn to_value(dynamic: &Dynamic) -> Value {
    if let Ok(x) = dynamic.as_float() {
        Value::Float(x)
    } else if let Ok(n) = dynamic.as_int() {
        Value::Int(n)
    } else if let Some(value) = dynamic.read_lock::<Value>() {
        value.clone()
    } else {
        dynamic.as_bool().map_or(Value::Unit, Value::Bool)
    }
}

/// Looks at a variable's value without a copy.
#[inline(never)]
pub fn look<T>(dynamic: &Dynamic, look: impl FnOnce(&Value) -> T) -> T {
    match dynamic.read_lock::<Value>() {
        Some(value) => look(&value),
        None => look(&to_value(dynamic)),
    }
}

/// Changes a local variable where it lies, so that an array with one owner is not copied.
pub fn update(slot: &mut Dynamic, change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
    let mut slot = slot.write_lock::<Dynamic>().expect("no lock is held while a script runs");
    let mut value = to_value(&slot);
    *slot = Dynamic::UNIT;
    let outcome = change(&mut value);
    *slot = to_dynamic(value);
    outcome
}

impl From<Error> for Escape {
    #[cold]
    fn from(error: Error) -> Self {
        let wrap = if error.is_catchable() { EvalAltResult::ErrorRuntime } else { EvalAltResult::ErrorTerminated };
        Box::new(wrap(Dynamic::from(error), Position::NONE))
    }
}

pub fn to_error(escape: EvalAltResult) -> Error {
    match escape {
        EvalAltResult::ErrorRuntime(error, _) | EvalAltResult::ErrorTerminated(error, _) => {
            error.try_cast().unwrap_or_else(|| error!("`throw` was given nothing to throw"))
        }
        other => Error::new(other.to_string()),
    }
}

/// Rhai hashes a `switch` value in its own types.
fn switch_key(value: &Value) -> Dynamic {
    match value {
        Value::Float(x) => number::whole(*x).map_or((*x).into(), Dynamic::from),
        Value::Text(text) => text.to_string().into(),
        Value::Traced(_) => value.as_number().map_or(Dynamic::UNIT, Dynamic::from),
        Value::Vector(vector) if vector.len() == 1 => switch_key(&value.item(0)),
        Value::Array(_) | Value::Vector(_) => {
            value.items().into_iter().flatten().map(|item| scalar_key(&item)).collect()
        }
        Value::Map(map) => map.iter().map(|(key, item)| (key.into(), scalar_key(item))).collect::<rhai::Map>().into(),
        other => to_dynamic(other.clone()),
    }
}

fn scalar_key(value: &Value) -> Dynamic {
    if value.as_cell().is_some() { switch_key(value) } else { to_dynamic(value.clone()) }
}

impl Runtime {
    fn convert(&self, value: Value, purpose: Purpose) -> Result<Dynamic> {
        Ok(match purpose {
            Purpose::Value => to_dynamic(value),
            Purpose::Condition => truth(&value)?.into(),
            Purpose::SwitchKey => switch_key(&value),
            Purpose::Items { counted } => {
                Dynamic::from(Items(Rc::new(RefCell::new(self.loop_items(&value, counted)?.map(to_dynamic)))))
            }
        })
    }

    pub(super) fn loop_items(&self, value: &Value, counted: bool) -> Result<impl Iterator<Item = Value> + use<>> {
        if counted && matches!(value, Value::Map(_)) {
            bail!("the second name of a `for` is the position, not the map's value"; "write `for key in m {{ let value = m[key]; .. }}`")
        }
        let items = value.visit()?;
        let mut ticker = self.ticker("for", items.len());
        Ok(items.enumerate().map(move |(done, item)| {
            ticker.reach(done);
            item
        }))
    }

    pub(super) fn run_statement(&self, node: &Node) -> Result<Completion> {
        limits::check()?;
        if self.is_compiling.get() {
            Compiled::new(node, Vec::new(), 0).run(self)
        } else {
            self.interpret(&mut Scope::new(), node)
        }
    }

    pub(super) fn evaluate_in(&self, scope: &mut Scope, node: &Node) -> Result<Value, Escape> {
        let (mut state, mut caches) = (self.engine.new_global_runtime_state(), Caches::new());
        self.evaluate(node, &mut EvalContext::new(&self.engine, &mut state, &mut caches, scope, None))
    }

    pub(super) fn interpret(&self, scope: &mut Scope, node: &Node) -> Result<Completion> {
        match self.evaluate_in(scope, node).map_err(|escape| *escape) {
            Ok(value) => Ok(Completion::Value(value)),
            Err(EvalAltResult::Return(value, _)) => Ok(Completion::Return(to_value(&value))),
            Err(other) => Err(to_error(other)),
        }
    }
}
