//! The requests that may come before the answer: can the data answer, which snapshots or lines, and which fields.

use tieout_core::Refusal;

use super::exchange::Exchange;
use super::opening::instructions;
use crate::client::Message;
use crate::context::Focus;
use crate::{ModelError, reply};

impl Exchange<'_> {
    pub fn classify(&mut self) -> Result<Option<Refusal>, ModelError> {
        let mut messages = vec![instructions(&["task.classify", "task.decline"])];
        messages.push(Message::user(self.data(self.left_after(&messages)).0));
        let said = self.ask(&messages, 0)?;
        Ok(reply::refusal(&said.text).filter(|_| !said.cut_off))
    }

    /// A stage whose reply names nothing that is there leaves the data as it was.
    pub fn narrow(&mut self) -> Result<(), ModelError> {
        self.focus = Focus::default();
        let (strategy, catalog) = (self.planner.strategy, self.question.catalog);
        if strategy.retrieves && catalog.histories.is_empty() {
            let (said, shown) = self.choose("task.retrieve_lines", true)?;
            let numbers = said.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<usize>().ok());
            self.focus.lines =
                numbers.filter_map(|number| number.checked_sub(1)).filter(|line| shown.contains(line)).collect();
        } else if strategy.retrieves {
            let (said, _) = self.choose("task.retrieve_snapshots", false)?;
            let dates = catalog.histories.iter().flat_map(|history| history.dates.iter().copied());
            self.focus.snapshots = dates.filter(|date| said.contains(&date.to_string())).collect();
            self.focus.snapshots.sort_unstable();
            self.focus.snapshots.dedup();
        }
        if strategy.extracts {
            let (said, _) = self.choose("task.extract", false)?;
            let phrase = |text: &str| format!(" {} ", tieout_lang::words(text).join(" "));
            let (said, names) =
                (phrase(&said), catalog.tables.iter().flat_map(|table| &table.columns).map(|column| &column.name));
            self.focus.fields = names.filter(|name| said.contains(&phrase(name))).cloned().collect();
        }
        Ok(())
    }

    /// The reply, and the passages that were shown. A list that was cut off names nothing.
    fn choose(&mut self, task: &str, numbered: bool) -> Result<(String, Vec<usize>), ModelError> {
        let mut messages = vec![instructions(&[task])];
        let reading = self.context.for_reading(self.left_after(&messages), &self.focus, numbered);
        messages.push(Message::user(reading.prompt));
        let said = self.ask(&messages, 0)?;
        Ok((if said.cut_off { String::new() } else { said.text }, reading.shown))
    }
}
