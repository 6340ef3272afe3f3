//! Expressions become nodes.

use rhai::{ASTFlags, BinaryExpr, Dynamic, Expr, FnCallExpr, FnPtr, Position, Stmt};

use super::Lowering;
use crate::base::Result;
use crate::numeric::arithmetic::Arithmetic;
use crate::script::Value;
use crate::script::run::node::{Callee, Kind, Node};
use crate::script::syntax::GROUP;
use crate::script::value::access::Change;
use crate::script::value::operators::Operator;

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> Result<Node> {
        let position = expression.position();
        let kind = match expression {
            Expr::Unit(_) => Kind::Constant(Value::Unit),
            Expr::BoolConstant(flag, _) => Kind::Constant((*flag).into()),
            Expr::IntegerConstant(n, _) => Kind::Constant((*n).into()),
            Expr::FloatConstant(x, _) => Kind::Constant((**x).into()),
            Expr::StringConstant(text, _) => Kind::Constant(text.as_str().into()),
            Expr::DynamicConstant(pointer, _) => self.closure(pointer, 0, position)?,
            Expr::InterpolatedString(parts, _) => Kind::Interpolation(self.all(parts.iter())?),
            Expr::Array(items, _) => Kind::Array(self.all(items.iter())?),
            Expr::Map(map, _) if map.0.len() == map.1.len() => {
                let keys = map.0.iter().map(|(key, _)| key.as_str().into()).collect();
                Kind::Map(keys, self.all(map.0.iter().map(|(_, value)| value))?)
            }
            Expr::Variable(variable, ..) => Kind::Variable(self.variable(&variable.2, &variable.1)),
            Expr::Stmt(block) => match block.statements() {
                // Rhai writes a closure that captures as `share(a, b); curry(function, a, b)`.
                [Stmt::Share(shared), Stmt::Expr(curry)]
                    if let Expr::FnCall(curry, _) = &**curry
                        && let Expr::DynamicConstant(pointer, _) = &curry.args[0] =>
                {
                    self.closure(pointer, shared.len(), position)?
                }
                statements => return self.block_node(statements, position),
            },
            Expr::FnCall(call, position) => return self.call(call, *position),
            Expr::Dot(link, ..) | Expr::Index(link, ..) => {
                let base = self.expression(&link.lhs)?;
                return self.chain(base, expression);
            }
            Expr::And(operands, _) => Kind::ShortCircuit { stop_at: false, operands: self.all(operands.iter())? },
            Expr::Or(operands, _) => Kind::ShortCircuit { stop_at: true, operands: self.all(operands.iter())? },
            Expr::Coalesce(operands, _) => {
                let mut operands = self.all(operands.iter())?;
                for operand in operands.iter_mut().rev().skip(1) {
                    if let Kind::Index { lenient, .. } | Kind::Property { lenient, .. } = &mut operand.kind {
                        *lenient = true;
                    }
                }
                Kind::Coalesce(operands)
            }
            _ => return Err(self.unsupported(position)),
        };
        Ok(self.node(position, kind))
    }

    fn unsupported(&self, position: Position) -> crate::base::Error {
        self.refuse(position, error!("this form of expression is not supported"))
    }

    fn all<'e>(&mut self, expressions: impl Iterator<Item = &'e Expr>) -> Result<Vec<Node>> {
        expressions.map(|expression| self.expression(expression)).collect()
    }

    fn closure(&mut self, pointer: &Dynamic, captured: usize, position: Position) -> Result<Kind> {
        let definition =
            pointer.read_lock::<FnPtr>().and_then(|pointer| self.definitions.get(pointer.fn_name()).copied());
        Ok(Kind::Closure(self.function(None, definition.ok_or_else(|| self.unsupported(position))?, captured)?))
    }

    /// A function call or an operator.
    pub(super) fn call(&mut self, call: &FnCallExpr, position: Position) -> Result<Node> {
        let is_operator = call.is_operator_call() || call.name == "div";
        let kind = match (call.name.as_str(), &call.args[..]) {
            (GROUP, [inner]) => return self.expression(inner),
            _ if !is_operator => {
                let arguments = self.all(call.args.iter())?;
                return self.named_call(call, arguments, false, position);
            }
            ("+", [operand]) => return self.expression(operand),
            ("-", [operand]) => Kind::Negate(Box::new(self.expression(operand)?)),
            ("!", [operand]) => Kind::Not(Box::new(self.expression(operand)?)),
            ("**", [base, exponent]) => return self.power(base, exponent, position),
            ("*", [Expr::Array(items, _), times])
                if items.len() == 1 && items[0].is_constant() && !matches!(times, Expr::Array(..)) =>
            {
                return Err(self.refuse(
                    position,
                    error!("`*` multiplies element by element, and does not repeat"; "write `rep(0, n)`"),
                ));
            }
            ("contains", [collection, item]) => {
                Kind::Binary(Operator::In, Box::new([self.expression(item)?, self.expression(collection)?]))
            }
            (symbol, [left, right]) => Kind::Binary(
                self.operator(symbol, position)?,
                Box::new([self.expression(left)?, self.expression(right)?]),
            ),
            _ => return Err(self.unsupported(position)),
        };
        Ok(self.node(position, kind))
    }

    /// Rhai binds a sign tighter than a power. Any brackets are calls of [`GROUP`] by now, so a sign that is directly
    /// on the base belongs outside.
    fn power(&mut self, base: &Expr, exponent: &Expr, position: Position) -> Result<Node> {
        match base {
            Expr::FnCall(sign, at) if sign.is_operator_call() && sign.args.len() == 1 && sign.name != "!" => {
                let power = self.power(&sign.args[0], exponent, position)?;
                Ok(if sign.name == "-" { self.node(*at, Kind::Negate(Box::new(power))) } else { power })
            }
            _ => {
                let operands = Box::new([self.expression(base)?, self.expression(exponent)?]);
                Ok(self.node(position, Kind::Binary(Operator::Arithmetic(Arithmetic::Power), operands)))
            }
        }
    }

    fn named_call(
        &mut self,
        call: &FnCallExpr,
        mut arguments: Vec<Node>,
        is_method: bool,
        position: Position,
    ) -> Result<Node> {
        let is_plain = call.namespace.is_empty();
        if is_plain
            && call.name == "push"
            && let [_, _] = arguments[..]
        {
            let (item, place) = (arguments.remove(1), arguments.remove(0));
            return self.change(place, Change::Push, item, position);
        }
        let callee = Callee {
            local: (is_plain && self.find_local(&call.name).is_some()).then(|| call.name.clone()),
            global: self.global(&call.namespace, &call.name),
            method: is_method.then(|| call.name.as_str().into()),
        };
        Ok(self.node(position, Kind::Call { callee, arguments, unused: false }))
    }

    /// Rhai nests `a.b[c].d` to the right. This applies each step to `base` in turn.
    fn chain(&mut self, mut base: Node, mut link: &Expr) -> Result<Node> {
        while let Expr::Dot(parts, flags, position) | Expr::Index(parts, flags, position) = link {
            let BinaryExpr { rhs, .. } = &**parts;
            let (step, next) = match rhs {
                Expr::Dot(next, ..) | Expr::Index(next, ..) if !flags.contains(ASTFlags::BREAK) => {
                    (&next.lhs, Some(rhs))
                }
                _ => (rhs, None),
            };
            let lenient = flags.contains(ASTFlags::NEGATED);
            base = match (link, step) {
                (Expr::Index(..), index) => {
                    let operands = Box::new([base, self.expression(index)?]);
                    self.node(*position, Kind::Index { operands, lenient })
                }
                (_, Expr::Property(property, at)) => {
                    self.node(*at, Kind::Property { base: Box::new(base), name: property.2.as_str().into(), lenient })
                }
                (_, Expr::MethodCall(call, at)) => {
                    let arguments = [base].into_iter().chain(self.all(call.args.iter())?).collect();
                    self.named_call(call, arguments, true, *at)?
                }
                _ => return Err(self.unsupported(*position)),
            };
            let Some(next) = next else { break };
            link = next;
        }
        Ok(base)
    }
}
