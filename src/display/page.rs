//! Whole HTML pages that need no network: Markdown with its mathematics as MathML, and its pictures embedded.

use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use pulldown_cmark::{Event, Options, Parser, Tag};
use pulldown_latex::config::DisplayMode;

use super::html::escape;
use crate::base::{Result, files};

/// Nothing on the page may run or fetch anything.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub fn document(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n{body}</body>\n</html>\n",
        escape(title),
        include_str!("page.css"),
    )
}

/// Markdown as HTML. HTML in it stays text. Pictures are looked for in `folder`, if there is one.
pub fn prose(markdown: &str, folder: Option<&Path>) -> Result<String> {
    let convert = |event| {
        Ok(match event {
            Event::InlineMath(tex) => Event::InlineHtml(mathematics(&tex, DisplayMode::Inline).into()),
            Event::DisplayMath(tex) => Event::InlineHtml(mathematics(&tex, DisplayMode::Block).into()),
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::Image { link_type, dest_url, title, id })
                if !dest_url.contains(':') || folder.is_none() =>
            {
                let source = folder.map(|folder| embedded(&folder.join(&*dest_url))).transpose()?.unwrap_or_default();
                Event::Start(Tag::Image { link_type, dest_url: source.into(), title, id })
            }
            Event::Start(Tag::Link { link_type, dest_url, title, id }) if !is_safe_link(&dest_url) => {
                Event::Start(Tag::Link { link_type, dest_url: "".into(), title, id })
            }
            other => other,
        })
    };
    let options =
        Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    let (events, mut html) =
        (Parser::new_ext(markdown, options).map(convert).collect::<Result<Vec<_>>>()?, String::new());
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    Ok(html)
}

fn is_safe_link(address: &str) -> bool {
    address.split_once(':').is_none_or(|(scheme, _)| matches!(scheme, "http" | "https" | "mailto"))
}

fn embedded(path: &Path) -> Result<String> {
    let kind = match files::extension(path).as_str() {
        "svg" => "svg+xml".to_owned(),
        "jpg" => "jpeg".to_owned(),
        kind @ ("png" | "jpeg" | "gif" | "webp") => kind.to_owned(),
        _ => bail!("cannot embed {} as a picture", path.display(); "use PNG, JPEG, GIF, WebP or SVG"),
    };
    let mut bytes = Vec::new();
    files::open(path)?.read_to_end(&mut bytes).map_err(|cause| error!("cannot read {}: {cause}", path.display()))?;
    Ok(format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes)))
}

/// TeX that cannot be read is shown as it was typed.
fn mathematics(tex: &str, display_mode: DisplayMode) -> String {
    let (storage, mut markup) = (pulldown_latex::Storage::new(), String::new());
    let events = pulldown_latex::Parser::new(tex, &storage).collect::<Result<Vec<_>, _>>();
    let config = pulldown_latex::RenderConfig { display_mode, ..Default::default() };
    match events.map(|events| {
        pulldown_latex::push_mathml(&mut markup, events.into_iter().map(Ok::<_, std::fmt::Error>), config)
    }) {
        Ok(Ok(())) => markup,
        _ => format!("<code class=\"unread\" title=\"this TeX could not be read\">{}</code>", escape(tex)),
    }
}
