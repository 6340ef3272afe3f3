//! Blocks as plain text.

use unicode_width::UnicodeWidthStr;

use super::Block;
use super::table::Excerpt;
use crate::data::Table;

/// With `whole`, long tables are not cut short.
pub fn render(blocks: &[Block], whole: bool) -> String {
    let render_one = |block: &Block| match block {
        Block::Heading(text) | Block::Text(text) | Block::Prose(text) => text.clone(),
        Block::Note(text) => format!("note: {text}"),
        Block::Table(table) => render_table(table, whole),
        Block::Figure(figure) => format!("<{}>", figure.describe()),
        Block::Fields(fields) => {
            let width = fields.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
            fields
                .iter()
                .map(|(name, value)| format!("  {}  {value}", pad(name, width, false)))
                .collect::<Vec<_>>()
                .join("\n")
        }
    };
    blocks.iter().map(render_one).collect::<Vec<_>>().join("\n")
}

fn pad(text: &str, width: usize, right: bool) -> String {
    let space = " ".repeat(width.saturating_sub(text.width()));
    if right { format!("{space}{text}") } else { format!("{text}{space}") }
}

/// A line break or an escape code in the data would otherwise act on the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

fn render_table(table: &Table, whole: bool) -> String {
    let excerpt = Excerpt::new(table, whole);
    let mut lines = vec![String::new(); excerpt.height() + 1];
    for column in &excerpt.columns {
        let cells: Vec<String> = [&column.name].into_iter().chain(&column.cells).map(|cell| printable(cell)).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(&cells) {
            line.extend([&pad(cell, width, column.numeric), "  "]);
        }
    }
    lines.extend(excerpt.footer.map(|footer| format!("({footer})")));
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}
