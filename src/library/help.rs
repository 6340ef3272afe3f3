//! Help and the reference, both made from the declarations.

use super::TOPICS;
use crate::base::{Error, Result};
use crate::display::{Block, text};
use crate::script::{Declaration, Function, Parameter, Runtime, Topic, Value};

functions! {
    /// Describes a function, or lists those of a topic or those whose description has a word. With no argument, lists
    /// them all.
    /// > help(pchisq);
    /// > help("Hardy-Weinberg");
    fn help(subject: Option<Value>) using runtime {
        let blocks = match subject {
            None => TOPICS.iter().flat_map(overview).collect(),
            Some(Value::Text(word)) => search(runtime, &word)?,
            Some(value) => describe(&value)?,
        };
        runtime.sink().show(&blocks)?
    }
}

pub fn declarations() -> impl Iterator<Item = &'static Declaration> {
    TOPICS.iter().flat_map(Topic::declarations)
}

/// What `help` and inspection say of a value.
pub fn describe(value: &Value) -> Result<Vec<Block>> {
    Ok(match value {
        Value::Function(Function::Builtin(declaration)) => page(declaration),
        Value::Function(function) => {
            vec![Block::Heading(function.signature()), Block::Text("Your own function.".into())]
        }
        Value::Object(object) => {
            vec![Block::Heading(value.describe()), Block::fields([("properties", object.names().join(", "))])]
        }
        _ => [Block::Heading(value.describe())].into_iter().chain(value.blocks()?).collect(),
    })
}

fn overview(topic: &Topic) -> [Block; 2] {
    let mut lines = vec![String::new()];
    for declaration in topic.declarations() {
        if lines.last().is_some_and(|line| line.len() + declaration.name.len() > 96) {
            lines.push(String::new());
        }
        lines.last_mut().into_iter().for_each(|line| line.extend(["  ", declaration.name]));
    }
    [Block::Heading(topic.name.to_owned()), Block::Text(lines.join("\n"))]
}

fn search(runtime: &Runtime, word: &str) -> Result<Vec<Block>> {
    if let Some(declaration) = runtime.builtin(word) {
        return Ok(page(declaration));
    }
    let lower = word.to_lowercase();
    let found: Vec<&Declaration> = match TOPICS.iter().find(|topic| topic.name.eq_ignore_ascii_case(word)) {
        Some(topic) => topic.declarations().collect(),
        None => {
            declarations().filter(|d| d.name.contains(&lower) || d.summary().to_lowercase().contains(&lower)).collect()
        }
    };
    if found.is_empty() {
        return Err(Error::unknown("function", word, declarations().map(|declaration| declaration.name)));
    }
    Ok(vec![Block::fields(found.iter().map(|declaration| (declaration.name, first_sentence(declaration))))])
}

pub fn first_sentence(declaration: &Declaration) -> String {
    let summary = declaration.summary().replace('\n', " ");
    summary.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
}

fn arguments(declaration: &Declaration) -> impl Iterator<Item = (String, String)> {
    let entry = |parameter: &Parameter, is_option: bool| {
        let name = if is_option { format!("#{{ {} }}", parameter.name) } else { parameter.name.to_owned() };
        let default = parameter.default.as_ref().map_or(String::new(), |default| format!("; default {default}"));
        (name, format!("{}{default}", parameter.kind))
    };
    let signature = declaration.signature();
    signature
        .parameters
        .iter()
        .map(move |p| entry(p, false))
        .chain(signature.options.iter().map(move |p| entry(p, true)))
}

fn page(declaration: &Declaration) -> Vec<Block> {
    let fields: Vec<_> = arguments(declaration).collect();
    let mut blocks = vec![Block::Heading(declaration.usage()), Block::Prose(declaration.summary())];
    blocks.extend((!fields.is_empty()).then_some(Block::Fields(fields)));
    blocks.extend([Block::Heading("Example".into()), Block::Text(declaration.example())]);
    blocks
}

/// The reference as Markdown: each page's file name and text.
pub fn reference() -> Vec<(String, String)> {
    const GENERATED: &str = "<!-- Generated from the declarations in src/library. See docs/contributing.md. -->";
    let file = |topic: &Topic| format!("{}.md", topic.name.to_lowercase().replace(' ', "-"));
    let entry = |declaration: &Declaration| {
        let mut text = format!("## {}\n\n`{}`\n\n{}\n\n", declaration.name, declaration.usage(), declaration.summary());
        text.extend(arguments(declaration).map(|(name, kind)| format!("- `{name}`: {}\n", text::printable(&kind))));
        format!("{}\n\n```rhai\n{}\n```\n", text.trim_end(), declaration.example())
    };
    let page = |topic: &Topic| {
        let entries: Vec<String> = topic.declarations().map(entry).collect();
        (file(topic), format!("{GENERATED}\n\n# {}\n\n{}", topic.name, entries.join("\n")))
    };
    let line = |topic: &Topic| {
        let names: Vec<String> = topic.declarations().map(|declaration| format!("`{}`", declaration.name)).collect();
        format!("- [{}]({}): {}\n", topic.name, file(topic), names.join(", "))
    };
    let index = format!("{GENERATED}\n\n# Function reference\n\n{}", TOPICS.iter().map(line).collect::<String>());
    TOPICS.iter().map(page).chain([("README.md".to_owned(), index)]).collect()
}
