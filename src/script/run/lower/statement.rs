//! Statements keep their form, with nodes embedded where their expressions were.

use rhai::{ASTFlags, ASTNode, BinaryExpr, Expr, FlowControl, FnCallExpr, Ident, Position, Stmt, StmtBlock};

use super::Lowering;
use crate::base::Result;
use crate::script::run::bridge::{block_of, embed};
use crate::script::run::node::{Kind, Node, Purpose, Variable};
use crate::script::value::access::Change;
use crate::script::value::operators::Operator;

fn statement_of(node: Node) -> Stmt {
    Stmt::Expr(Box::new(embed(node, Purpose::Value)))
}

/// The place of an expression's first token, brackets aside.
fn start_of(expression: &Expr) -> Position {
    match expression {
        Expr::FnCall(call, position) => start_of_call(call, *position),
        Expr::Dot(link, ..) | Expr::Index(link, ..) => start_of(&link.lhs),
        Expr::And(operands, _) | Expr::Or(operands, _) | Expr::Coalesce(operands, _) => start_of(&operands[0]),
        other => other.position(),
    }
}

fn start_of_call(call: &FnCallExpr, position: Position) -> Position {
    call.args
        .iter()
        .take(if call.name == "contains" { 2 } else { 1 })
        .map(start_of)
        .filter(|start| !start.is_none())
        .fold(position, Position::min)
}

impl Lowering<'_> {
    /// Statements whose last gives a value. A lone expression needs no help from Rhai.
    pub(super) fn block_node(&mut self, statements: &[Stmt], position: Position) -> Result<Node> {
        if let [only] = statements
            && let Some(node) = self.simple_statement(only, true)?
        {
            return Ok(node);
        }
        let block = self.block(statements, true)?;
        Ok(self.node(position, Kind::Block(Expr::Stmt(Box::new(block)))))
    }

    /// `used` says whether anything receives the value of the last statement.
    fn block(&mut self, statements: &[Stmt], used: bool) -> Result<StmtBlock> {
        let in_scope = self.frame().locals.len();
        let lower = |(index, statement)| self.statement(statement, used && index + 1 == statements.len());
        let lowered = statements.iter().enumerate().map(lower).collect::<Result<Vec<_>>>()?;
        self.frame().locals.truncate(in_scope);
        Ok(block_of(lowered))
    }

    fn embedded(&mut self, expression: &Expr, purpose: Purpose) -> Result<Expr> {
        Ok(embed(self.expression(expression)?, purpose))
    }

    /// The node for a statement that is only an expression or an assignment.
    fn simple_statement(&mut self, statement: &Stmt, used: bool) -> Result<Option<Node>> {
        let (mut node, start) = match statement {
            Stmt::Expr(expression)
                if let Expr::Stmt(block) = &**expression
                    && !used
                    && !block.is_empty()
                    && !matches!(block.statements()[0], Stmt::Share(_)) =>
            {
                let block = self.block(block.statements(), false)?;
                return Ok(Some(self.node(statement.position(), Kind::Block(Expr::Stmt(Box::new(block))))));
            }
            Stmt::Expr(expression) => (self.expression(expression)?, start_of(expression)),
            Stmt::FnCall(call, position) => (self.call(call, *position)?, start_of_call(call, *position)),
            Stmt::Assignment(assignment) => {
                let (operator, BinaryExpr { lhs, rhs }) = &**assignment;
                let how = match operator.get_op_assignment_info() {
                    Some((.., symbol)) => Change::Update(self.operator(symbol, operator.position())?),
                    None => Change::Set,
                };
                let (place, value) = (self.expression(lhs)?, self.expression(rhs)?);
                return self.change(place, how, value, operator.position()).map(Some);
            }
            Stmt::Return(Some(value), flags, position) if flags.contains(ASTFlags::BREAK) => {
                let value = Box::new(self.expression(value)?);
                return Ok(Some(self.node(*position, Kind::Throw(value))));
            }
            _ => return Ok(None),
        };
        if self.map.continues_block(start) {
            let error = error!("this is read as a new statement after the block"; "put the whole `if` or `switch` in round brackets, or end it with `;` if this is meant");
            return Err(self.refuse(start, error));
        }
        if let Kind::Call { unused, .. } = &mut node.kind {
            *unused = !used || self.map.ends_with_semicolon(node.span);
        }
        Ok(Some(if used || matches!(node.kind, Kind::Change { .. }) {
            node
        } else {
            Node { span: node.span, kind: Kind::Discard(Box::new(node)) }
        }))
    }

    fn statement(&mut self, statement: &Stmt, used: bool) -> Result<Stmt> {
        if let Some(node) = self.simple_statement(statement, used)? {
            return Ok(statement_of(node));
        }
        let position = statement.position();
        Ok(match statement {
            Stmt::Var(declaration, flags, _) => {
                let (name, value, _) = &**declaration;
                self.check_accumulator(name, value)?;
                let value = self.embedded(value, Purpose::Value)?;
                self.declare(&name.name, flags.contains(ASTFlags::CONSTANT));
                Stmt::Var(Box::new((name.clone(), value, None)), ASTFlags::empty(), position)
            }
            Stmt::Block(block) => Stmt::Block(Box::new(self.block(block.statements(), used)?)),
            Stmt::If(flow, _) => {
                if let Some(Stmt::Var(declaration, ..)) = flow.body.statements().last() {
                    let error = error!(
                        "this `{}` ends with its block, where nothing uses it", declaration.0.name;
                        "remove `let` to change the one outside, or write `let {} = if .. {{ a }} else {{ b }};`", declaration.0.name
                    );
                    return Err(self.refuse(declaration.0.pos, error));
                }
                let expr = self.embedded(&flow.expr, Purpose::Condition)?;
                let (body, branch) =
                    (self.block(flow.body.statements(), used)?, self.block(flow.branch.statements(), used)?);
                Stmt::If(Box::new(FlowControl { expr, body, branch }), position)
            }
            Stmt::While(flow, _) => {
                Stmt::While(Box::new(self.repetition(statement, flow, Purpose::Condition, &[])?), position)
            }
            Stmt::Do(flow, flags, _) => {
                Stmt::Do(Box::new(self.repetition(statement, flow, Purpose::Condition, &[])?), *flags, position)
            }
            Stmt::For(parts, _) => {
                let (item, counter, flow) = &**parts;
                let names: Vec<&Ident> = counter.iter().chain([item]).collect();
                if let (Some(second), Expr::FnCall(call, _)) = (counter, &flow.expr)
                    && call.name == "zip"
                {
                    let error = error!("the second name of a `for` is the position, not the pair's second half"; "write `for pair in zip(a, b)`, or `zip(a, b, |x, y| ..)`");
                    return Err(self.refuse(second.pos, error));
                }
                Stmt::For(
                    Box::new((
                        item.clone(),
                        counter.clone(),
                        self.repetition(statement, flow, Purpose::Items { counted: counter.is_some() }, &names)?,
                    )),
                    position,
                )
            }
            Stmt::Switch(parts, _) => {
                let (subject, mut cases) = (self.embedded(&parts.0, Purpose::SwitchKey)?, parts.1.clone());
                for BinaryExpr { lhs: guard, rhs: arm } in &mut cases.expressions {
                    *guard = self.embedded(guard, Purpose::Condition)?;
                    *arm = Expr::Stmt(Box::new(self.block(&[Stmt::Expr(Box::new(arm.take()))], used)?));
                }
                Stmt::Switch(Box::new((subject, cases)), position)
            }
            Stmt::TryCatch(flow, _) => Stmt::TryCatch(Box::new(self.try_catch(flow, used)?), position),
            // Rhai would go back to the top without testing the condition.
            Stmt::BreakLoop(_, flags, _) if !flags.contains(ASTFlags::BREAK) && self.frame().is_in_do => {
                return Err(self.refuse(
                    position,
                    error!("`continue` cannot be used in a `do` loop"; "write it with `while` or `loop`"),
                ));
            }
            Stmt::BreakLoop(value, flags, _) => Stmt::BreakLoop(self.optional(value.as_deref())?, *flags, position),
            Stmt::Return(value, flags, _) => Stmt::Return(self.optional(value.as_deref())?, *flags, position),
            Stmt::Import(..) => return Err(self.refuse(position, error!("`import` is allowed only at the top level"))),
            _ => Stmt::Noop(position),
        })
    }

    fn optional(&mut self, value: Option<&Expr>) -> Result<Option<Box<Expr>>> {
        value.map(|value| self.embedded(value, Purpose::Value).map(Box::new)).transpose()
    }

    fn repetition(
        &mut self,
        whole: &Stmt,
        flow: &FlowControl,
        purpose: Purpose,
        variables: &[&Ident],
    ) -> Result<FlowControl> {
        let expr = match flow.expr {
            Expr::Unit(position) if purpose == Purpose::Condition => {
                self.embedded(&Expr::BoolConstant(true, position), purpose)?
            }
            _ => self.embedded(&flow.expr, purpose)?,
        };
        let in_scope = self.frame().locals.len();
        self.frame().loops += 1;
        variables.iter().for_each(|variable| self.declare(&variable.name, false));
        let was_in_do = std::mem::replace(&mut self.frame().is_in_do, matches!(whole, Stmt::Do(..)));
        let tick = statement_of(self.node(whole.position(), Kind::Tick));
        let body = block_of([tick].into_iter().chain(self.block(flow.body.statements(), false)?).collect());
        self.frame().is_in_do = was_in_do;
        self.frame().loops -= 1;
        self.check_copies(in_scope)?;
        self.frame().locals.truncate(in_scope);
        Ok(FlowControl { expr, body, branch: StmtBlock::NONE })
    }

    fn try_catch(&mut self, flow: &FlowControl, used: bool) -> Result<FlowControl> {
        let body = Stmt::Block(Box::new(self.block(flow.body.statements(), used)?));
        let body = block_of(vec![statement_of(self.node(flow.body.position(), Kind::Attempt)), body]);
        let Expr::Variable(variable, _, position) = &flow.expr else {
            return Ok(FlowControl {
                expr: flow.expr.clone(),
                body,
                branch: self.block(flow.branch.statements(), used)?,
            });
        };
        self.declare(&variable.1, false);
        let handler = Stmt::Block(Box::new(self.block(flow.branch.statements(), used)?));
        self.frame().locals.pop();
        let receive = statement_of(self.node(*position, Kind::Caught(variable.1.clone())));
        Ok(FlowControl { expr: flow.expr.clone(), body, branch: block_of(vec![receive, handler]) })
    }

    /// In a loop, `let total = total + x` makes a new `total` each time round, and the outer one never changes.
    fn check_accumulator(&mut self, name: &Ident, value: &Expr) -> Result<()> {
        let frame = self.frame();
        let declared_in = frame.locals.iter().rfind(|local| local.name == name.name).map_or(0, |local| local.loops);
        let mut is_other = |path: &[ASTNode]| !matches!(path.last(), Some(ASTNode::Expr(Expr::Variable(used, ..))) if used.1 == name.name);
        if declared_in < frame.loops && !value.walk(&mut Vec::new(), &mut is_other) {
            let error = error!(
                "this makes a new `{}` each time round the loop, and leaves the one outside unchanged", name.name;
                "remove `let` to update it, or choose another name"
            );
            return Err(self.refuse(name.pos, error));
        }
        Ok(())
    }

    pub(super) fn operator(&self, symbol: &str, position: Position) -> Result<Operator> {
        Operator::parse(symbol).ok_or_else(|| {
            self.refuse(position, error!("there is no operator `{symbol}`"; "multiply or divide by a power of 2"))
        })
    }

    /// An assignment to, or a push onto, a variable or a part of one.
    pub(super) fn change(&mut self, mut place: Node, how: Change, value: Node, position: Position) -> Result<Node> {
        let mut path = Vec::new();
        let variable = loop {
            place = match place.kind {
                Kind::Variable(variable) => break variable,
                Kind::Index { operands, .. } => {
                    let [base, index] = *operands;
                    path.push(index);
                    base
                }
                Kind::Property { base, name, .. } => {
                    path.push(Node { span: place.span, kind: Kind::Constant(name.into()) });
                    *base
                }
                _ => {
                    return Err(self.refuse(
                        position,
                        error!("only a variable, or a part of one, can be changed"; "`append` gives a longer copy"),
                    ));
                }
            };
        };
        path.reverse();
        let in_function = self.frames.iter().any(|frame| frame.is_named_function);
        match &variable {
            Variable::Local(name) if self.find_local(name).is_some_and(|local| local.constant) => {
                Err(self
                    .refuse(position, error!("`{name}` is a constant"; "declare it with `let` if it has to change")))
            }
            // In R and Python this would make a local variable.
            Variable::Global(global) if in_function && path.is_empty() && how == Change::Set => {
                let error = error!(
                    "`{}` is not a variable of this function", global.name;
                    "make a local one with `let`; to replace a top-level variable, return the new value or use a closure"
                );
                Err(self.refuse(position, error))
            }
            _ => {
                let frame = self.frame();
                if let Variable::Local(name) = &variable
                    && let Some(local) = frame.locals.iter_mut().rfind(|local| local.name == name)
                {
                    // Lowering the target, and the check above, each counted as a reading of it.
                    local.reads -= 2;
                    let is_in_place = !path.is_empty() || how == Change::Push;
                    let is_of_turn = local.loops == frame.loops;
                    let may_be_lost =
                        if is_in_place { is_of_turn || local.reads == 0 } else { is_of_turn && local.loops > 0 };
                    local.unread_change = may_be_lost.then_some(position);
                }
                Ok(self.node(position, Kind::Change { variable, path, how, value: Box::new(value) }))
            }
        }
    }
}
