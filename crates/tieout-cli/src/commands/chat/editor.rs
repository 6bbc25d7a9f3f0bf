//! The chat's line editor: history, and completion of commands, columns and values.

use std::collections::BTreeSet;
use std::io;

use reedline::{
    ColumnarMenu, Completer, CompletionResult, DefaultPrompt, DefaultPromptSegment, Emacs, FileBackedHistory, KeyCode,
    KeyModifiers, MenuBuilder, Reedline, ReedlineEvent, ReedlineMenu, Signal, Span, Suggestion,
    default_emacs_keybindings,
};
use tieout::Sources;

use super::COMMANDS;

const MENU: &str = "completions";
const HISTORY_LINES: usize = 1_000;
const MOST_VALUES: usize = 5_000;
const LONGEST_VALUE: usize = 80;
const MOST_SUGGESTIONS: usize = 60;

pub struct Editor {
    editor: Reedline,
    prompt: DefaultPrompt,
}

impl Editor {
    pub fn new(sources: &Sources, keeps_history: bool) -> Editor {
        let mut keys = default_emacs_keybindings();
        let open_or_next = vec![ReedlineEvent::Menu(MENU.into()), ReedlineEvent::MenuNext];
        keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, ReedlineEvent::UntilFound(open_or_next));
        let mut editor = Reedline::create()
            .with_completer(Box::new(Vocabulary::of(sources)))
            .with_menu(ReedlineMenu::EngineCompleter(Box::new(ColumnarMenu::default().with_name(MENU))))
            .with_quick_completions(true)
            .with_edit_mode(Box::new(Emacs::new(keys)));
        // Where the file cannot be written, history lasts for the session.
        let file = dirs::data_local_dir().filter(|_| keeps_history).map(|folder| folder.join("tieout").join("history"));
        if let Some(history) = file.and_then(|file| FileBackedHistory::with_file(HISTORY_LINES, file).ok()) {
            editor = editor.with_history(Box::new(history));
        }
        Editor { editor, prompt: DefaultPrompt::new(DefaultPromptSegment::Empty, DefaultPromptSegment::Empty) }
    }

    /// `None` at the end of input. Ctrl-C gives an empty line.
    pub fn read_line(&mut self) -> io::Result<Option<String>> {
        // Saved now, in case the terminal is closed. A history that cannot be saved is no reason to stop.
        let _ = self.editor.sync_history();
        Ok(match self.editor.read_line(&self.prompt)? {
            Signal::Success(line) => Some(line),
            Signal::CtrlD => None,
            _ => Some(String::new()),
        })
    }
}

/// Each name in lower case, and as it is written.
struct Vocabulary(BTreeSet<(String, String)>);

impl Vocabulary {
    fn of(sources: &Sources) -> Vocabulary {
        let tables = &tieout::internal::catalog(sources).tables;
        let columns = || tables.iter().flat_map(|table| &table.columns);
        let values = columns().flat_map(|column| column.profile.values.iter().take(MOST_VALUES));
        let names = (COMMANDS.iter().map(|(name, _)| *name))
            .chain(tables.iter().map(|table| table.name.as_str()))
            .chain(columns().map(|column| column.name.as_str()))
            .chain(values.filter_map(|(value, _)| value.as_text()).filter(|text| text.len() <= LONGEST_VALUE));
        Vocabulary(names.map(crate::render::harmless).map(|name| (name.to_lowercase(), name)).collect())
    }

    /// The names that continue the longest run of last words that any name continues, and where that run starts.
    fn continuing(&self, typed: &str) -> Option<(usize, Vec<&str>)> {
        let starts = std::iter::once(0).chain(typed.match_indices([' ', '(', '\'', '"']).map(|(at, _)| at + 1));
        starts.filter(|start| *start < typed.len()).find_map(|start| {
            let prefix = typed[start..].to_lowercase();
            let names =
                self.0.range((prefix.clone(), String::new())..).take_while(|(name, _)| name.starts_with(&prefix));
            let names: Vec<&str> = names.take(MOST_SUGGESTIONS).map(|(_, name)| name.as_str()).collect();
            (!names.is_empty()).then_some((start, names))
        })
    }
}

impl Completer for Vocabulary {
    fn complete(&mut self, line: &str, position: usize) -> CompletionResult {
        let (start, names) = line.get(..position).and_then(|typed| self.continuing(typed)).unwrap_or_default();
        let suggestion =
            |name: &str| Suggestion { value: name.into(), span: Span::new(start, position), ..Suggestion::default() };
        CompletionResult::fresh(names.into_iter().map(suggestion).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_names_of_several_words_in_any_case() {
        let names = ["United States", "Units Sold", "Sales"];
        let vocabulary = Vocabulary(names.iter().map(|name| (name.to_lowercase(), name.to_string())).collect());
        assert_eq!(vocabulary.continuing("total uni"), Some((6, vec!["United States", "Units Sold"])));
        assert_eq!(vocabulary.continuing("sales in united s"), Some((9, vec!["United States"])));
        assert_eq!(vocabulary.continuing("profit"), None);
    }
}
