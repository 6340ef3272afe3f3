//! Lowers Rhai's tree. Statements stay Rhai's; the expressions in them become nodes.

mod expression;
mod statement;

use std::rc::Rc;

use foldhash::HashMap;
use rhai::{ASTFlags, Expr, ImmutableString, Position, ScriptFuncDef, ScriptFuncPayload, Stmt};

use super::function::Code;
use super::globals::Global;
use super::node::{Kind, Node, Variable};
use super::{Function, Runtime};
use crate::base::{Error, ErrorKind, Result, Span};
use crate::script::syntax::{FUNCTION_SUFFIX, Parsed, SourceMap};

pub enum Item {
    Statement(Node),
    Function(Rc<Global>, Function),
    Import { path: String, prefix: String },
}

struct Local {
    name: ImmutableString,
    constant: bool,
    /// How many loops of its function are around its declaration.
    loops: usize,
    reads: isize,
    is_captured: bool,
    /// Where it was last changed in place, if nothing has read it since.
    unread_change: Option<Position>,
}

/// The top level, or a function that is being lowered.
#[derive(Default)]
struct Frame {
    locals: Vec<Local>,
    captures: Vec<ImmutableString>,
    loops: usize,
    /// Whether the innermost of them is a `do`.
    is_in_do: bool,
    is_named_function: bool,
}

pub struct Lowering<'a> {
    runtime: &'a Runtime,
    statements: &'a [Stmt],
    map: &'a SourceMap<'a>,
    definitions: HashMap<&'a str, &'a ScriptFuncDef>,
    prefix: &'a str,
    frames: Vec<Frame>,
}

impl<'a> Lowering<'a> {
    pub fn new(runtime: &'a Runtime, Parsed { ast, map }: &'a Parsed<'a>, prefix: &'a str) -> Self {
        let definitions = ast.iter_fn_def().map(|definition| (definition.name.as_str(), &**definition)).collect();
        Self { runtime, statements: ast.statements(), map, definitions, prefix, frames: vec![Frame::default()] }
    }

    /// Statements and function definitions, in the order written.
    pub fn program(mut self) -> Result<Vec<(Span, Item)>> {
        let mut items = Vec::new();
        for statement in
            self.statements.iter().filter(|statement| !matches!(statement, Stmt::Noop(_) | Stmt::Export(..)))
        {
            items.push((self.map.span(statement.position()), self.top_level(statement)?));
        }
        let named = self.definitions.iter().filter_map(|(name, definition)| {
            let (name, token) = name.rsplit_once(FUNCTION_SUFFIX)?;
            Some((token.parse::<usize>().ok()?, name, *definition))
        });
        let mut named: Vec<_> = named.collect();
        named.sort_by_key(|function| function.0);
        let mut merged = Vec::new();
        let mut statements = items.into_iter().peekable();
        for (token, name, definition) in named {
            let span = self.map.token_span(token);
            merged.extend(std::iter::from_fn(|| statements.next_if(|statement| statement.0.start < span.start)));
            let function = Function::closure(self.function(Some(name), definition, 0)?, Vec::new());
            merged.push((span, Item::Function(self.runtime.global(self.prefix, name), function)));
        }
        merged.extend(statements);
        Ok(merged)
    }

    fn top_level(&mut self, statement: &Stmt) -> Result<Item> {
        Ok(match statement {
            Stmt::Var(declaration, flags, _) => {
                let (name, value, _) = &**declaration;
                let (global, value) = (self.runtime.global(self.prefix, &name.name), Box::new(self.expression(value)?));
                global.is_declared.set(true);
                Item::Statement(
                    self.node(name.pos, Kind::Define { global, value, constant: flags.contains(ASTFlags::CONSTANT) }),
                )
            }
            Stmt::Import(import, position) => match &**import {
                (Expr::StringConstant(path, _), alias) if alias.name.is_empty() => {
                    Item::Import { path: path.to_string(), prefix: self.prefix.to_owned() }
                }
                (Expr::StringConstant(path, _), alias) => {
                    Item::Import { path: path.to_string(), prefix: format!("{}{}::", self.prefix, alias.name) }
                }
                _ => return Err(self.refuse(*position, error!("`import` needs a file's name in quotes"))),
            },
            _ => Item::Statement(self.block_node(std::slice::from_ref(statement), statement.position())?),
        })
    }

    /// Rhai puts what it thinks a closure captures before the parameters. Those `captured` are passed over.
    fn function(&mut self, name: Option<&str>, definition: &ScriptFuncDef, captured: usize) -> Result<Rc<Code>> {
        let ScriptFuncPayload::Statements(body) = &definition.body;
        let parameters = definition.params[captured..].to_vec();
        self.frames.push(Frame { is_named_function: name.is_some(), ..Frame::default() });
        parameters.iter().for_each(|parameter| self.declare(parameter, false));
        let body = self.block_node(body.statements(), body.position())?;
        self.check_copies(0)?;
        let captures = self.frames.pop().map(|frame| frame.captures).unwrap_or_default();
        Ok(Rc::new(Code { name: name.map(String::from), parameters, captures, body, compiled: Default::default() }))
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the top level is a frame")
    }

    fn declare(&mut self, name: &ImmutableString, constant: bool) {
        let frame = self.frame();
        frame.locals.push(Local {
            name: name.clone(),
            constant,
            loops: frame.loops,
            reads: 0,
            is_captured: false,
            unread_change: None,
        });
    }

    /// The innermost local of this name, which each closure in between then captures.
    fn find_local(&mut self, name: &ImmutableString) -> Option<&Local> {
        let owner = self.frames.iter().rposition(|frame| frame.locals.iter().any(|local| local.name == name))?;
        for frame in self.frames[owner + 1..].iter_mut().filter(|frame| !frame.captures.contains(name)) {
            frame.captures.push(name.clone());
        }
        let is_captured = owner + 1 < self.frames.len();
        let local = self.frames[owner].locals.iter_mut().rfind(|local| local.name == name)?;
        (local.reads, local.unread_change, local.is_captured) =
            (local.reads + 1, None, local.is_captured || is_captured);
        Some(local)
    }

    /// An argument or a loop's item is a copy. In Python, changing it would change the original.
    fn check_copies(&mut self, from: usize) -> Result<()> {
        let lost = self.frame().locals[from..]
            .iter()
            .filter(|local| !local.is_captured)
            .find_map(|local| Some((local.name.clone(), local.unread_change?)));
        lost.map_or(Ok(()), |(name, position)| {
        Err(self.refuse(position, error!("`{name}` is a copy, and nothing reads it after this change"; "return it, assign into the original by position, or use `map` or `derive`")))
    })
    }

    fn global(&self, namespace: &rhai::Namespace, name: &str) -> Rc<Global> {
        let modules =
            namespace.path.iter().filter(|module| module.name != "global").map(|module| format!("{}::", module.name));
        self.runtime.global(&[self.prefix.to_owned()].into_iter().chain(modules).collect::<String>(), name)
    }

    fn variable(&mut self, namespace: &rhai::Namespace, name: &ImmutableString) -> Variable {
        if namespace.is_empty() && self.find_local(name).is_some() {
            return Variable::Local(name.clone());
        }
        let global = self.global(namespace, name);
        global.is_declared.set(true);
        Variable::Global(global)
    }

    fn node(&self, position: Position, kind: Kind) -> Node {
        Node { span: self.map.span(position), kind }
    }

    fn refuse(&self, position: Position, error: Error) -> Error {
        error.with_kind(ErrorKind::Syntax).at(self.map.span(position))
    }
}
