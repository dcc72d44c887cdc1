//! What a model reads of its script.

use crate::{error::excerpt, graph::SentWrite, json::Json, model::Message};

pub enum Ending {
    Returned(Option<String>),
    Failed(String),
}

pub struct Report {
    pub ending: Ending,
    pub logs: Vec<String>,
    pub writes: Vec<SentWrite>,
}

impl Report {
    fn is_error(&self) -> bool {
        matches!(self.ending, Ending::Failed(_))
    }

    /// The logs come last, since a preview shows only the start.
    fn text(&self) -> String {
        let mut parts = Vec::new();
        match &self.ending {
            Ending::Returned(Some(value)) => parts.push(value.clone()),
            Ending::Returned(None) => parts.push("The script ran, and returned nothing.".into()),
            Ending::Failed(why) => {
                parts.push(format!("The script failed. {why}"));
                parts.push(self.account_of_writes());
            }
        }
        if !self.logs.is_empty() {
            parts.push(format!("Logged:\n{}", self.logs.join("\n")));
        }
        parts.join("\n\n")
    }

    pub fn as_result(&self) -> Json {
        let content = [object! { "type": "text", "text": self.text() }];
        object! { "content": content, "isError": self.is_error().then_some(true) }.end()
    }

    fn account_of_writes(&self) -> String {
        if self.writes.is_empty() {
            return "It had made no call that must not be repeated.".into();
        }
        let line = |SentWrite { about, outcome }: &SentWrite| {
            let outcome = match outcome {
                Some(Ok(result)) if !result.fields().flag("isError") => {
                    format!(
                        "took effect: {}",
                        excerpt(&Message::from_json(result).text())
                    )
                }
                Some(_) => "ended in an error".into(),
                None => "may or may not have taken effect".into(),
            };
            format!(
                "- {} {} {outcome}",
                about.tool,
                excerpt(about.arguments.text())
            )
        };
        let lines: Vec<_> = self.writes.iter().map(line).collect();
        format!(
            "It had already made the calls below ({} in all). Do not make them again.\n{}",
            lines.len(),
            lines.join("\n")
        )
    }
}
