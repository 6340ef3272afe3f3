//! Evaluates a node, left to right, in the scope of the Rhai statement that holds it.

use rhai::{Dynamic, EvalContext, Expression};
use smallvec::SmallVec;

use super::Runtime;
use super::bridge::{self, Escape};
use super::function::Function;
use super::globals::Global;
use super::node::{Callee, Kind, Node, Variable};
use crate::base::{Error, ErrorKind, Result, Span, limits};
use crate::data::Label;
use crate::numeric::arithmetic::Elementary;
use crate::numeric::autodiff;
use crate::script::value::access::{self, Change};
use crate::script::value::operators::{self, truth};
use crate::script::{Map, Value};

pub(super) type Values = SmallVec<[Value; 4]>;

fn local(context: &EvalContext, name: &str) -> Value {
    context.scope().get(name).map_or(Value::Unit, bridge::to_value)
}

fn local_names(context: &EvalContext) -> Vec<String> {
    context.scope().iter_raw().map(|(name, ..)| name.to_owned()).collect()
}

impl Runtime {
    pub(super) fn evaluate(&self, node: &Node, context: &mut EvalContext) -> Result<Value, Escape> {
        let outcome = match &node.kind {
            Kind::Constant(value) => return Ok(value.clone()),
            Kind::Variable(Variable::Local(name)) => return Ok(local(context, name)),
            Kind::Variable(Variable::Global(global)) => {
                global.get().ok_or_else(|| self.unknown_name(global, "variable", &local_names(context)))
            }
            Kind::Block(block) => {
                return Ok(bridge::to_value(&context.eval_expression_tree(&Expression::from(block))?));
            }
            Kind::Negate(operand) => operators::elementary(Elementary::Negate, &self.evaluate(operand, context)?),
            Kind::Not(operand) => operators::not(&self.evaluate(operand, context)?),
            Kind::Binary(operator, operands) => {
                operator.apply(&self.evaluate(&operands[0], context)?, &self.evaluate(&operands[1], context)?)
            }
            Kind::Index { operands, lenient } => self.index(operands, *lenient, context)?,
            Kind::Property { base, name, lenient } => read_property(&self.evaluate(base, context)?, name, *lenient),
            Kind::Call { callee, arguments, unused } => {
                let arguments = self.evaluate_all(arguments, context)?;
                self.call_named(callee, &arguments, *unused, node.span, context)
            }
            Kind::Change { variable, path, how, value } => {
                let (value, path) = (self.evaluate(value, context)?, self.evaluate_all(path, context)?);
                match variable {
                    Variable::Global(global) => self.change_global(global, &path, *how, value),
                    Variable::Local(name) => {
                        let slot = context.scope_mut().get_mut(name).expect("lowering found it in scope");
                        self.change_local(slot, &path, *how, value)
                    }
                }
                .map(Value::from)
            }
            Kind::Tick => limits::check().map(Value::from),
            _ => self.evaluate_rarer(node, context)?,
        };
        outcome.map_err(|error| error.at(node.span).into())
    }

    /// Kept apart so that the frame of [`Runtime::evaluate`], of which a deep recursion has many, stays small.
    #[inline(never)]
    fn evaluate_rarer(&self, node: &Node, context: &mut EvalContext) -> Result<Result<Value>, Escape> {
        Ok(Ok(match &node.kind {
            Kind::ShortCircuit { stop_at, operands } => {
                for operand in operands {
                    if truth(&self.evaluate(operand, context)?).map_err(|error| error.at(operand.span))? == *stop_at {
                        return Ok(Ok(Value::Bool(*stop_at)));
                    }
                }
                Value::Bool(!stop_at)
            }
            Kind::Coalesce(operands) => {
                let mut value = Value::Unit;
                for operand in operands {
                    if is_nothing(&value) {
                        value = self.evaluate(operand, context)?;
                    }
                }
                value
            }
            Kind::Array(items) => self.evaluate_all(items, context)?.into_vec().into(),
            Kind::Map(keys, values) => Map::zip(keys.iter().cloned(), self.evaluate_all(values, context)?).into(),
            Kind::Interpolation(parts) => return Ok(interpolate(&self.evaluate_all(parts, context)?)),
            Kind::Closure(code) => {
                let share = |name: &rhai::ImmutableString| {
                    let slot = context.scope_mut().get_mut(name).expect("lowering found it in scope");
                    self.share(slot);
                    slot.clone()
                };
                Function::closure(code.clone(), code.captures.iter().map(share).collect()).into()
            }
            Kind::Define { global, value, constant } => {
                global.declare(*constant, || self.evaluate(value, context))?.into()
            }
            Kind::Discard(statement) => return Ok(self.discard(&self.evaluate(statement, context)?).map(Value::from)),
            Kind::Throw(value) => return Ok(Err(self.throw(self.evaluate(value, context)?))),
            Kind::Attempt => {
                autodiff::spoil("it uses `try`");
                Value::Unit
            }
            Kind::Caught(name) => {
                let slot = context.scope_mut().get_mut(name).expect("`catch` has just declared it");
                *slot = std::mem::take(slot)
                    .try_cast::<Error>()
                    .map_or(Dynamic::UNIT, |error| bridge::to_dynamic(self.caught(&error)));
                Value::Unit
            }
            _ => unreachable!("`evaluate` handles the other kinds"),
        }))
    }

    pub(super) fn throw(&self, value: Value) -> Error {
        let error = value.to_text().map_or_else(|error| error, |text| Error::new(text).with_kind(ErrorKind::Thrown));
        self.thrown.replace(value);
        error
    }

    /// What was thrown, or else a map with the error's message and hint.
    pub(super) fn caught(&self, error: &Error) -> Value {
        match error.kind() {
            ErrorKind::Thrown => self.thrown.borrow().clone(),
            _ => Map::zip(["message", "hint"], [error.message(), error.hint().unwrap_or_default()]).into(),
        }
    }

    fn evaluate_all(&self, nodes: &[Node], context: &mut EvalContext) -> Result<Values, Escape> {
        let mut values = Values::with_capacity(nodes.len());
        for node in nodes {
            values.push(self.evaluate(node, context)?);
        }
        Ok(values)
    }

    fn index(
        &self,
        [base, index]: &[Node; 2],
        lenient: bool,
        context: &mut EvalContext,
    ) -> Result<Result<Value>, Escape> {
        let row = match &base.kind {
            Kind::Index { operands, lenient: false } => {
                Row::new(self.evaluate(&operands[0], context)?, self.evaluate(&operands[1], context)?, base.span)?
            }
            _ => Row::Made(self.evaluate(base, context)?),
        };
        Ok(row.index(&self.evaluate(index, context)?, lenient))
    }

    fn call_named(
        &self,
        callee: &Callee,
        arguments: &[Value],
        unused: bool,
        span: Span,
        context: &EvalContext,
    ) -> Result<Value> {
        let local = callee.local.as_ref().map(|name| local(context, name));
        self.call_site(callee, local, arguments, unused, span)
            .unwrap_or_else(|| Err(self.unknown_name(&callee.global, "function", &local_names(context))))
    }

    /// `None` if nothing has the name.
    #[inline]
    pub(super) fn call_site(
        &self,
        callee: &Callee,
        local: Option<Value>,
        arguments: &[Value],
        unused: bool,
        span: Span,
    ) -> Option<Result<Value>> {
        let (function, arguments) = match (&callee.method, arguments, local) {
            (Some(name), [Value::Map(map), rest @ ..], _) if let Some(Value::Function(function)) = map.find(name) => {
                (function.clone(), rest)
            }
            (_, _, Some(Value::Function(function))) => (function, arguments),
            (_, _, local) => match (callee.global.callable(), local) {
                (Some(function), _) => (function, arguments),
                (None, local) => {
                    return local.map(|value| {
                        Err(error!("this is {}, not a function", value.describe(); "to multiply, write `*`"))
                    });
                }
            },
        };
        if unused
            && let Function::Builtin(declaration) = function
            && declaration.returns_copy
        {
            let other = if declaration.name == "append" { "write `x.push(..)`" } else { "remove the `;` to see it" };
            return Some(Err(error!(
                "`{}` gives a new value and leaves its argument alone, so this statement does nothing", declaration.name;
                "keep the result, as in `x = x.{}(..);`, or {other}", declaration.name
            )));
        }
        Some(self.call(&function, arguments).map_err(|error| error.called_from(span)))
    }

    pub(super) fn change_local(&self, slot: &mut Dynamic, path: &[Value], how: Change, value: Value) -> Result<()> {
        self.permit_change(slot)?;
        bridge::update(slot, |target| access::change(target, path, how, value))
    }

    pub(super) fn change_global(&self, global: &Global, path: &[Value], how: Change, value: Value) -> Result<()> {
        super::purity::refuse_outside_change()?;
        let name = &global.name;
        if global.constant.get() {
            bail!("`{name}` is a constant"; "declare it with `let` if it has to change");
        }
        if let Some(target) = global.value.borrow_mut().as_mut() {
            return access::change(target, path, how, value);
        }
        if path.is_empty() && how == Change::Set {
            bail!("there is no variable `{name}` to assign to"; "make it with `let {name} = ...;`");
        }
        Err(error!("unknown variable `{name}`"; "give it a value first, with `let {name} = ...;`"))
    }
}

/// The `x[i]` of `x[i][j]`. A matrix's row is not built for the sake of one element.
pub(super) enum Row {
    Made(Value),
    OfMatrix(Value, Value, Span),
}

impl Row {
    #[inline]
    pub fn new(outer: Value, first: Value, span: Span) -> Result<Self> {
        if matches!(outer, Value::Matrix(_)) {
            return Ok(Self::OfMatrix(outer, first, span));
        }
        read_index(&outer, &first, false).map(Self::Made).map_err(|error| error.at(span))
    }

    #[inline]
    pub fn index(&self, second: &Value, lenient: bool) -> Result<Value> {
        match self {
            Self::Made(row) => read_index(row, second, lenient),
            Self::OfMatrix(matrix, first, span) => access::index_twice(matrix, first, second).unwrap_or_else(|| {
                access::index(&access::index(matrix, first).map_err(|error| error.at(*span))?, second)
            }),
        }
    }
}

/// Whether `??` goes on to its next operand.
#[inline]
pub(super) fn is_nothing(value: &Value) -> bool {
    matches!(value, Value::Unit) || value.is_na()
}

#[inline]
pub(super) fn read_index(value: &Value, index: &Value, lenient: bool) -> Result<Value> {
    match (value, index) {
        (Value::Map(map), _) if let Some(found) = access::with_key(index, |key| map.find(key)) => Ok(found.clone()),
        _ if lenient && access::is_absent(value, index) => Ok(Value::Unit),
        _ => access::index(value, index),
    }
}

#[inline]
pub(super) fn read_property(value: &Value, name: &Label, lenient: bool) -> Result<Value> {
    if lenient && access::is_absent(value, &name.clone().into()) {
        Ok(Value::Unit)
    } else {
        access::property(value, name)
    }
}

pub(super) fn interpolate(parts: &[Value]) -> Result<Value> {
    let parts = parts.iter().map(Value::to_text).collect::<Result<Vec<_>>>()?;
    limits::reserve::<[u8; 2]>(parts.iter().map(String::len).sum())?;
    Ok(parts.concat().into())
}
