//! The line editor: history, colours, completion and input over several lines.

use std::borrow::Cow;

use nu_ansi_term::{Color, Style};
use reedline::{
    ColumnarMenu, Completer, CompletionResult, EditCommand, Emacs, FileBackedHistory, Highlighter, KeyCode,
    KeyModifiers, MenuBuilder, PromptEditMode, PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu, StyledText,
    Suggestion, ValidationResult, Validator, default_emacs_keybindings,
};

use super::SESSION;
use crate::frontend::terminal;
use crate::script::syntax::lexer::{self, Class};

const REMEMBERED: usize = 5000;
const MENU: &str = "completions";

pub fn new() -> Reedline {
    let mut keys = default_emacs_keybindings();
    keys.add_binding(
        KeyModifiers::NONE,
        KeyCode::Tab,
        ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.into()), ReedlineEvent::MenuNext]),
    );
    keys.add_binding(KeyModifiers::ALT, KeyCode::Enter, ReedlineEvent::Edit(vec![EditCommand::InsertNewline]));
    let menu = ColumnarMenu::default().with_name(MENU).with_text_style(Style::new());
    let file = dirs::data_local_dir()
        .and_then(|folder| FileBackedHistory::with_file(REMEMBERED, folder.join("punnett/history")).ok());
    Reedline::create()
        .with_history(Box::new(file.unwrap_or_default()))
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
        .with_completer(Box::new(Helper))
        .with_highlighter(Box::new(Helper))
        .with_validator(Box::new(Helper))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_ansi_colors(terminal::wants_color())
        .use_bracketed_paste(true)
}

struct Helper;

impl Completer for Helper {
    fn complete(&mut self, line: &str, cursor: usize) -> CompletionResult {
        let found = SESSION.with(|session| session.complete(line, line.floor_char_boundary(cursor)));
        let span = reedline::Span::new(found.range.start, found.range.end);
        CompletionResult::fresh(
            found
                .choices
                .into_iter()
                .map(|choice| Suggestion { value: choice.text, span, ..Suggestion::default() })
                .collect::<Vec<_>>(),
        )
    }
}

impl Highlighter for Helper {
    fn highlight(&self, line: &str, _cursor: usize) -> StyledText {
        let style = |class| match class {
            Class::Plain => Style::new(),
            Class::Keyword => Color::Magenta.bold(),
            Class::Number => Color::Cyan.normal(),
            Class::Text => Color::Green.normal(),
            Class::Comment => Style::new().italic(),
            Class::Function => Style::new().bold(),
        };
        StyledText {
            buffer: lexer::classify(line).into_iter().map(|(text, class)| (style(class), text.to_owned())).collect(),
        }
    }
}

impl Validator for Helper {
    fn validate(&self, line: &str) -> ValidationResult {
        if lexer::is_unfinished(line) { ValidationResult::Incomplete } else { ValidationResult::Complete }
    }
}

pub struct Prompt;

impl reedline::Prompt for Prompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "punnett".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "> ".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "     ... ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!(" (search: {}) ", search.term).into()
    }
}
