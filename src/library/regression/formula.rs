//! Model formulas such as "y ~ g * sex + log(age)", with R's meaning, and their design matrices.

use std::collections::BTreeSet;

use nalgebra::DMatrix;

use crate::base::{Error, Result, limits, words};
use crate::data::{NA, Table, Vector};
use crate::script::syntax::lexer;
use crate::script::{Argument, Function, Map, Runtime, Value};

const MOST_COLUMNS: usize = 2000;
const MOST_TERMS: usize = 4096;

/// The variables that are multiplied together, as positions in [`Formula::variables`]. The intercept has none.
type Term = BTreeSet<usize>;

#[derive(Clone, Debug)]
pub struct Formula {
    pub response: String,
    /// Column names, or expressions in them.
    variables: Vec<String>,
    terms: Vec<Term>,
    offsets: Vec<String>,
}

/// How each variable becomes columns: a factor's levels, or `None` for a number.
pub type Levels = Vec<Option<Vec<String>>>;

/// Splits at these operators, outside brackets and backticks. Each piece has the operator before it.
fn split<'a>(text: &'a str, operators: &[char]) -> Vec<(char, &'a str)> {
    let (mut pieces, mut start, mut operator, mut depth, mut quoted) = (Vec::new(), 0, operators[0], 0, false);
    for (at, letter) in text.char_indices() {
        match letter {
            '`' => quoted = !quoted,
            '(' | '[' if !quoted => depth += 1,
            ')' | ']' if !quoted => depth -= 1,
            _ if depth == 0 && !quoted && operators.contains(&letter) => {
                pieces.push((std::mem::replace(&mut operator, letter), text[start..at].trim()));
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces.push((operator, text[start..].trim()));
    pieces
}

/// What is inside `name(...)`, if that is all of the text.
fn argument_of<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let inside = text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')?;
    inside
        .chars()
        .try_fold(0u32, |depth, c| depth.checked_add_signed(i32::from(c == '(') - i32::from(c == ')')))
        .map(|_| inside.trim())
}

impl Formula {
    pub fn parse(text: &str, table: &Table) -> Result<Self> {
        let [(_, response), (_, right)] = split(text, &['~'])[..] else {
            bail!("a formula has one `~`"; "write it as \"y ~ x + z\"")
        };
        if response.is_empty() || text.matches('(').count() > 200 {
            bail!("the formula needs a response on the left, and at most 200 brackets");
        }
        let mut formula =
            Self { response: response.to_owned(), variables: Vec::new(), terms: Vec::new(), offsets: Vec::new() };
        formula.terms = formula.sum(right, vec![Term::new()], table)?;
        formula.terms.sort_by_key(BTreeSet::len);
        Ok(formula)
    }

    fn sum(&mut self, text: &str, mut terms: Vec<Term>, table: &Table) -> Result<Vec<Term>> {
        for (index, (sign, piece)) in split(text, &['+', '-']).into_iter().enumerate() {
            let (adds, changes) = match piece {
                "" if index == 0 && !text.is_empty() => continue,
                "0" | "1" => ((sign == '+') == (piece == "1"), vec![Term::new()]),
                _ if let Some(offset) = argument_of("offset", piece).filter(|_| sign == '+') => {
                    self.offsets.push(offset.to_owned());
                    continue;
                }
                _ => (sign == '+', self.product(piece, table)?),
            };
            for change in changes {
                match (adds, terms.contains(&change)) {
                    (true, false) => terms.push(change),
                    (false, _) => terms.retain(|term| *term != change),
                    _ => {}
                }
            }
        }
        Ok(terms)
    }

    fn product(&mut self, text: &str, table: &Table) -> Result<Vec<Term>> {
        let cross = |left: &[Term], right: &[Term]| match left.len() * right.len() {
            ..=MOST_TERMS => Ok(left.iter().flat_map(|a| right.iter().map(move |b| a | b)).collect::<Vec<Term>>()),
            _ => Err(error!("the formula has more than {MOST_TERMS} terms")),
        };
        let mut all: Vec<Term> = Vec::new();
        for (_, factor) in split(text, &['*']) {
            let own = split(factor, &[':'])
                .into_iter()
                .try_fold(vec![Term::new()], |so_far, (_, atom)| cross(&so_far, &self.atom(atom, table)?))?;
            all = [all.clone(), own.clone(), cross(&all, &own)?].concat();
        }
        Ok(all)
    }

    fn atom(&mut self, text: &str, table: &Table) -> Result<Vec<Term>> {
        let names: Vec<String> = match text {
            "" => bail!("a term is missing from the formula"),
            "." => table.names().filter(|name| !mentions(&self.response, name)).map(String::from).collect(),
            _ if let Some(inside) = argument_of("", text) => return self.sum(inside, Vec::new(), table),
            _ if table.find(text).is_none() && split(text, &['^', '/', '|']).len() > 1 => {
                bail!("`{text}` is not a term"; "put arithmetic inside `I`, as in `I(age^2)`; an interaction is `a:b` or `a*b`")
            }
            _ => vec![text.trim_matches('`').to_owned()],
        };
        let position = |name: String| {
            self.variables
                .iter()
                .position(|known| *known == name)
                .unwrap_or_else(|| (self.variables.push(name), self.variables.len() - 1).1)
        };
        Ok(names.into_iter().map(position).map(|variable| Term::from([variable])).collect())
    }

    pub fn has_intercept(&self) -> bool {
        self.terms.first().is_some_and(BTreeSet::is_empty)
    }

    /// The values of each variable, then the total offset. A variable that no term uses is left as zeros.
    pub fn evaluate(&self, runtime: &Runtime, table: &Table) -> Result<Vec<Vector>> {
        let mut offset = vec![0.0; table.height()];
        let value = |(i, text): (usize, &String)| {
            if self.terms.iter().any(|term| term.contains(&i)) {
                evaluate(runtime, table, text)
            } else {
                Ok(offset.clone().into())
            }
        };
        let mut columns = self.variables.iter().enumerate().map(value).collect::<Result<Vec<_>>>()?;
        for text in &self.offsets {
            offset
                .iter_mut()
                .zip(evaluate(runtime, table, text)?.numbers()?.iter())
                .for_each(|(total, part)| *total += part);
        }
        columns.push(offset.into());
        Ok(columns)
    }

    /// Text is a factor. Levels are in order of the alphabet, or of their numbers, but a `reference` comes first.
    pub fn levels(&self, columns: &[Vector], reference: &Map) -> Result<Levels> {
        let plain = |name: &'_ String| argument_of("factor", name).unwrap_or(name).to_owned();
        let mut all = Levels::new();
        for (name, column) in self.variables.iter().zip(columns) {
            all.push((matches!(column, Vector::Texts(_)) || plain(name) != *name).then(|| {
                let mut levels =
                    column.take(&column.groups().iter().map(|rows| rows[0]).collect::<Vec<_>>()).sorted(false).labels();
                if matches!(column, Vector::Texts(_)) {
                    levels.sort_by_key(|level| level.to_lowercase());
                }
                levels
            }));
            let numeric = |levels: &[String]| levels.iter().filter(|level| level.parse::<f64>().is_ok()).count();
            match all.last().and_then(Option::as_deref) {
                Some([only]) => bail!("`{name}` is always {only:?}, so its effect cannot be estimated"),
                Some(levels)
                    if plain(name) == *name && 2 * numeric(levels) > levels.len() && numeric(levels) < levels.len() =>
                {
                    return Err(column
                        .numbers()
                        .err()
                        .unwrap_or_else(|| error!("it mixes numbers and words"))
                        .within(format_args!("`{name}`")));
                }
                _ => {}
            }
        }
        for (name, level) in reference.iter() {
            let position = self.variables.iter().position(|known| plain(known) == name);
            let levels = position
                .and_then(|position| all[position].as_mut())
                .ok_or_else(|| error!("`{name}` is not a factor in the formula"))?;
            let level = level.to_text()?;
            let place = levels
                .iter()
                .position(|known| *known == level)
                .ok_or_else(|| Error::unknown("level", &level, &*levels))?;
            levels[..=place].rotate_right(1);
        }
        Ok(all)
    }

    /// The names and columns of the design. A factor leaves out its first level where the rest of its term is a term.
    pub fn design(&self, columns: &[Vector], levels: &Levels) -> Result<(Vec<String>, DMatrix<f64>)> {
        let height = columns[columns.len() - 1].len();
        let (mut names, mut values, mut has_level) = (Vec::new(), Vec::new(), self.has_intercept());
        for term in &self.terms {
            let mut parts = vec![(Vec::new(), vec![1.0; height])];
            for &variable in term {
                let rest = term - &Term::from([variable]);
                let drops_first = if rest.is_empty() {
                    levels[variable].is_some() && std::mem::replace(&mut has_level, true)
                } else {
                    self.terms.contains(&rest)
                };
                let count = parts.len() * levels[variable].as_ref().map_or(1, Vec::len);
                if names.len() + count > MOST_COLUMNS {
                    bail!("the model has more than {MOST_COLUMNS} coefficients"; "check whether `{}` is an id, or numbers read as text", self.variables[variable]);
                }
                limits::reserve::<[f64; 4]>(height * (names.len() + count))?;
                let own =
                    coded(&self.variables[variable], &columns[variable], levels[variable].as_deref(), drops_first)?;
                let times = |(name, own): &(String, Vec<f64>), (names, so_far): &(Vec<String>, Vec<f64>)| {
                    (
                        [&names[..], std::slice::from_ref(name)].concat(),
                        so_far.iter().zip(own).map(|(a, b)| a * b).collect(),
                    )
                };
                parts = own.iter().flat_map(|own| parts.iter().map(move |part| times(own, part))).collect();
            }
            for (name, column) in parts {
                names.push(if name.is_empty() { "intercept".to_owned() } else { name.join(":") });
                values.extend(column);
            }
        }
        Ok((names.clone(), DMatrix::from_vec(height, names.len(), values)))
    }
}

fn coded(name: &str, column: &Vector, levels: Option<&[String]>, drops_first: bool) -> Result<Vec<(String, Vec<f64>)>> {
    let Some(levels) = levels else { return Ok(vec![(name.to_owned(), column.numbers()?.to_vec())]) };
    let mut codes = vec![NA; column.len()];
    for rows in column.groups().into_iter().filter(|rows| !column.is_missing(rows[0])) {
        let label = column.get(rows[0]).to_string();
        let code = levels
            .iter()
            .position(|level| *level == label)
            .ok_or_else(|| Error::unknown("level", &label, levels).within(format_args!("`{name}`")))?;
        rows.into_iter().for_each(|row| codes[row] = code as f64);
    }
    let indicator = |(code, level): (usize, &String)| {
        (
            format!("{}{level}", argument_of("factor", name).unwrap_or(name)),
            codes.iter().map(|&own| if own.is_nan() { NA } else { f64::from(own == code as f64) }).collect(),
        )
    };
    Ok(levels.iter().enumerate().skip(drops_first.into()).map(indicator).collect())
}

pub fn mentions(expression: &str, name: &str) -> bool {
    expression.trim_matches('`').eq_ignore_ascii_case(name)
        || lexer::tokens(expression).iter().any(|token| token.text(expression).eq_ignore_ascii_case(name))
}

/// A column, or an expression in which the columns are variables.
pub fn evaluate(runtime: &Runtime, table: &Table, text: &str) -> Result<Vector> {
    let text = argument_of("factor", text).or(argument_of("I", text)).unwrap_or(text);
    if table.find(text.trim_matches('`')).is_some() || !text.contains(|c| "()+-*/^<>=!".contains(c)) {
        return table.column(text.trim_matches('`')).cloned();
    }
    let tokens = lexer::tokens(text);
    let is_column = |token: &&lexer::Token| {
        token.is_name(text) && !text[token.end..].starts_with('(') && table.find(token.text(text)).is_some()
    };
    let names: Vec<&str> =
        tokens.iter().filter(is_column).map(|token| token.text(text)).collect::<BTreeSet<_>>().into_iter().collect();
    let source = runtime.add_source("formula", &format!("|{}| {text}", names.join(", ")));
    let columns = names.iter().map(|name| Ok(table.column(name)?.clone().into())).collect::<Result<Vec<Value>>>()?;
    let values = runtime.call(&Function::cast(&runtime.run(&runtime.compile(source)?)?)?, &columns)?.to_vector()?;
    if values.len() != table.height() {
        bail!("`{text}` has {}, for {}", words::count(values.len(), "value"), words::count(table.height(), "row"));
    }
    Ok(values)
}
