//! A `switch` without guards. Rhai says which arm a value takes, and the answer is kept.

use std::cell::RefCell;

use rhai::{Expr, Position, Scope, Stmt, SwitchCasesCollection};

use super::frame::Frame;
use super::out::Out;
use super::{Compiler, Operand, step};
use crate::base::Span;
use crate::script::Value;
use crate::script::run::bridge::{self, Embedded};
use crate::script::run::node::{Kind, Node, Purpose, Variable};

const SUBJECT: &str = "subject";
const REMEMBERED: usize = 32;

struct Chooser {
    /// The same `switch`, with each arm's number in its place.
    numbered: Node,
    known: RefCell<Vec<(Value, Option<usize>)>>,
}

impl Chooser {
    fn new(cases: &SwitchCasesCollection) -> Self {
        let (mut cases, node) = (cases.clone(), |kind| Node { span: Span::default(), kind });
        for (number, case) in cases.expressions.iter_mut().enumerate() {
            case.rhs = Expr::IntegerConstant(number as i64, Position::NONE);
        }
        let subject = bridge::embed(node(Kind::Variable(Variable::Local(SUBJECT.into()))), Purpose::SwitchKey);
        let switch = Stmt::Switch(Box::new((subject, cases)), Position::NONE);
        Self {
            numbered: node(Kind::Block(Expr::Stmt(Box::new(bridge::block_of(vec![switch]))))),
            known: RefCell::default(),
        }
    }

    fn arm(&self, subject: &Value, frame: &mut Frame) -> Result<Option<usize>, Out> {
        let is_subject = |known: &Value| match (known, subject) {
            (Value::Text(a), Value::Text(b)) => a == b,
            _ => Out::small(known).zip(Out::small(subject)).is_some_and(|(a, b)| (a.tag, a.bits) == (b.tag, b.bits)),
        };
        if let Some((_, arm)) = self.known.borrow().iter().find(|(known, _)| is_subject(known)) {
            return Ok(*arm);
        }
        let mut scope = Scope::new();
        scope.push_dynamic(SUBJECT, bridge::to_dynamic(subject.clone()));
        let chosen = frame.runtime.evaluate_in(&mut scope, &self.numbered);
        let arm = chosen.map_err(|escape| frame.fail(bridge::to_error(*escape)))?.as_whole().map(|n| n as usize);
        if is_subject(subject) && self.known.borrow().len() < REMEMBERED {
            self.known.borrow_mut().push((subject.clone(), arm));
        }
        Ok(arm)
    }
}

pub fn has_guards(cases: &SwitchCasesCollection) -> bool {
    cases.expressions.iter().any(|case| !matches!(Embedded::of(&case.lhs).0.kind, Kind::Constant(Value::Bool(true))))
}

impl Compiler {
    pub(super) fn switch(&mut self, (subject, cases): &(Expr, SwitchCasesCollection)) -> Operand {
        let (subject, chooser) = (self.embedded(subject), Chooser::new(cases));
        let arms: Vec<Operand> = cases.expressions.iter().map(|case| self.embedded(&case.rhs)).collect();
        step(move |frame| {
            let subject = subject.value(frame)?;
            Ok(chooser.arm(&subject, frame)?.map_or(Out::UNIT, |arm| arms[arm].run(frame)))
        })
    }
}
