//! Blocks as HTML that takes its colours from the page, so that it suits light and dark themes alike.

use super::Block;
use super::table::Excerpt;
use crate::base::Result;
use crate::data::Table;

pub fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}

pub fn render(blocks: &[Block]) -> Result<String> {
    let parts = blocks.iter().map(render_one).collect::<Result<String>>()?;
    // The classes keep MathJax from typesetting whatever lies between two dollar signs in the data.
    Ok(format!("<div class=\"punnett tex2jax_ignore mathjax_ignore\">{parts}</div>"))
}

/// Jupyter looks for mathematics before MathJax sees the classes, but never inside `code`.
fn inert(text: &str) -> String {
    if text.contains(['$', '\\']) { format!("<code>{}</code>", escape(text)) } else { escape(text) }
}

fn render_one(block: &Block) -> Result<String> {
    const TABLE: &str = "<table style=\"margin:0.3em 0;font-variant-numeric:tabular-nums\">";
    Ok(match block {
        Block::Heading(text) => format!("<div><strong>{}</strong></div>", inert(text)),
        Block::Text(text) => format!("<pre style=\"margin:0.3em 0\">{}</pre>", escape(text)),
        Block::Prose(text) => super::page::prose(text, None)?,
        Block::Note(text) => {
            format!(
                "<div style=\"border-left:3px solid #e69f00;padding-left:0.6em;margin:0.4em 0\">{}</div>",
                inert(text)
            )
        }
        Block::Fields(fields) => {
            let row = |(name, value): &(String, String)| {
                format!("<tr>{}{}</tr>", cell("th", name, false), cell("td", value, false))
            };
            format!("{TABLE}<tbody>{}</tbody></table>", fields.iter().map(row).collect::<String>())
        }
        Block::Table(table) => format!("{TABLE}{}", table_body(table)),
        Block::Figure(figure) => {
            let png = figure.png()?;
            format!(
                "<img alt=\"{}\" width=\"{}\" src=\"data:image/png;base64,{}\">",
                escape(&figure.describe()),
                png.width,
                png.base64()
            )
        }
    })
}

fn cell(tag: &str, text: &str, numeric: bool) -> String {
    format!("<{tag} style=\"text-align:{}\">{}</{tag}>", if numeric { "right" } else { "left" }, inert(text))
}

fn table_body(table: &Table) -> String {
    let excerpt = Excerpt::new(table, false);
    let header: String = excerpt.columns.iter().map(|column| cell("th", &column.name, column.numeric)).collect();
    let row = |row: usize| {
        let cells: String =
            excerpt.columns.iter().map(|column| cell("td", &column.cells[row], column.numeric)).collect();
        format!("<tr>{cells}</tr>")
    };
    let body: String = (0..excerpt.height()).map(row).collect();
    let footer = excerpt.footer.as_ref().map_or(String::new(), |footer| format!("<div><small>{footer}</small></div>"));
    format!("<thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>{footer}")
}
