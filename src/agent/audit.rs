//! `audit()`: the calls, questions and answers of a thread, read from its log.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{
    conversation::MESSAGES,
    question::{ApprovalQuestion, ToolQuestion},
    tools::real_call,
};
use crate::{
    error::{Code, Result, excerpt},
    graph::{Activity, CallSummary, Moment, OutcomeUnknownQuestion, Question, Threads},
    json::{Json, Object},
    model::{Message, ToolCall, text_of},
};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "AuditType"))]
pub enum EntryType {
    Call,
    Question,
    Answer,
}

/// How a call ended. It is `unknown` while the log has no word of that.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "AuditOutcome"))]
pub enum Outcome {
    Ok,
    Error,
    Refused,
    Unknown,
}

/// One thing that was called, asked or answered.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "AuditDetails"))]
pub struct Entry {
    r#type: EntryType,
    /// When it was stored, in milliseconds since 1970. The first release did not record that.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<u64>,
    /// Who gave an answer. Otherwise, whose run it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    arguments: Option<Json>,
    /// The model's call that it is, or that it serves.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    /// The interrupt's id and kind, for a question or an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    /// What `ctx.interrupt` asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<Json>,
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    place: Object,
    /// It was sent or handed to the caller, and is not known to be safe to repeat.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    is_write: bool,
    /// What a model was shown of its own write.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    result: Option<Json>,
}

impl Entry {
    fn new(r#type: EntryType, moment: &Moment) -> Self {
        Self {
            r#type,
            at: moment.time,
            user: moment.user().map(Into::into),
            tool: None,
            arguments: None,
            tool_call_id: None,
            outcome: None,
            id: None,
            kind: None,
            value: None,
            answer: None,
            place: moment.place(),
            is_write: false,
            result: None,
        }
    }

    /// The entry for a model to read, if it is a write.
    pub(super) fn as_write(&self) -> Option<String> {
        let (tool, arguments) = (self.tool.as_ref()?, self.arguments.as_ref()?);
        let result = self.result.as_ref().map(text_of);
        let result = result.map_or_else(String::new, |text| format!(" Result: {}", excerpt(&text)));
        let outcome = match self.outcome {
            _ if !self.is_write => return None,
            Some(Outcome::Ok) => "took effect",
            Some(Outcome::Error | Outcome::Refused) => "ended in an error",
            Some(Outcome::Unknown) | None => "may or may not have taken effect",
        };
        let arguments = excerpt(arguments.text());
        Some(format!("{tool} with {arguments} {outcome}.{result}"))
    }

    fn of_call(about: CallSummary, moment: &Moment) -> Self {
        Self {
            tool: Some(about.tool),
            arguments: Some(about.arguments),
            tool_call_id: about.tool_call_id,
            outcome: Some(Outcome::Unknown),
            ..Self::new(EntryType::Call, moment)
        }
    }

    fn of_question(r#type: EntryType, question: &Json, moment: &Moment) -> Self {
        let question = question.fields();
        Self {
            tool: question.string("tool"),
            arguments: question.get("arguments"),
            tool_call_id: question.string("toolCallId"),
            id: question.string("id"),
            kind: question.string("kind"),
            value: question.get("value"),
            ..Self::new(r#type, moment)
        }
    }
}

pub async fn audit(threads: &Threads, id: &str) -> Result<Json> {
    let mut audit = Audit::default();
    let past = threads.past(id).await?;
    past.each_activity(&mut |activity, moment| audit.add(activity, moment))?;
    let entries: Vec<_> = audit
        .entries
        .iter()
        .map(|entry| Object::of(entry).and(&entry.place))
        .collect();
    Ok(Json::of(&entries))
}

/// Its keys begin with the task, or the graph, that a thing belongs to.
#[derive(Default)]
pub(super) struct Audit {
    pub entries: Vec<Entry>,
    /// The place in `entries` of the last call, by effect and by tool.
    by_effect: HashMap<(String, String), usize>,
    by_tool: HashMap<(String, String), usize>,
    /// The effects whose next intent goes on with the same call.
    unfinished: HashSet<(String, String)>,
    open_questions: HashSet<String>,
    /// The tools whose calls a person has refused.
    refused: HashSet<(String, String)>,
    /// The tools whose calls the caller has answered.
    handed: HashSet<(String, String)>,
    /// The places of the calls whose outcomes a person was asked about.
    doubted: HashSet<usize>,
    /// The calls that a model has made, by id, until their results come.
    chosen: HashMap<(String, String), ToolCall>,
}

impl Audit {
    pub fn add(&mut self, activity: Activity, moment: &Moment) {
        match activity {
            Activity::Intent { key, about } => {
                if !self.unfinished.remove(&(moment.task(), key.into())) {
                    self.add_call(key, about.clone(), moment).is_write = true;
                }
            }
            Activity::Progress { key } => {
                let effect = (moment.task(), key.into());
                if self.by_effect.contains_key(&effect) {
                    self.unfinished.insert(effect);
                }
            }
            Activity::Result {
                key,
                about,
                outcome,
            } => self.add_result(key, about, outcome, moment),
            Activity::Question(question) => {
                let entry = Entry::of_question(EntryType::Question, question, moment);
                if self
                    .open_questions
                    .insert(entry.id.clone().unwrap_or_default())
                {
                    self.entries.push(entry);
                }
            }
            Activity::Answer {
                question,
                value,
                user,
            } => self.add_answer(question, value, user, moment),
            Activity::Update(update) => {
                for message in update.fields().items(MESSAGES) {
                    self.add_message(Message::from_json(&message), moment);
                }
            }
            Activity::Rewind { .. } => {}
        }
    }

    fn add_call(&mut self, key: &str, about: CallSummary, moment: &Moment) -> &mut Entry {
        self.by_effect
            .insert((moment.task(), key.into()), self.entries.len());
        self.by_tool
            .insert((moment.task(), about.tool.clone()), self.entries.len());
        self.entries.push(Entry::of_call(about, moment));
        let last = self.entries.len() - 1;
        &mut self.entries[last]
    }

    fn add_result(
        &mut self,
        key: &str,
        about: Option<&CallSummary>,
        outcome: &Result<Json>,
        moment: &Moment,
    ) {
        let effect = (moment.task(), key.to_owned());
        if let Some(about) = about.filter(|_| !self.by_effect.contains_key(&effect)) {
            self.add_call(key, about.clone(), moment);
        }
        if let Some(place) = self.by_effect.get(&effect) {
            self.entries[*place].outcome = Some(match outcome {
                Ok(result) if result.fields().flag("isError") => Outcome::Error,
                Ok(_) => Outcome::Ok,
                Err(error) if error.code == Code::ApprovalRefused => Outcome::Refused,
                Err(_) => Outcome::Error,
            });
        }
    }

    fn add_answer(&mut self, question: &Json, value: &Json, user: Option<&str>, moment: &Moment) {
        let entry = Entry {
            user: user.map(Into::into),
            answer: Some(value.clone()),
            ..Entry::of_question(EntryType::Answer, question, moment)
        };
        self.open_questions
            .remove(entry.id.as_deref().unwrap_or_default());
        let call = (moment.task(), entry.tool.clone().unwrap_or_default());
        match entry.kind.as_deref() {
            Some(ApprovalQuestion::KIND) if !value.fields().flag("approved") => {
                _ = self.refused.insert(call)
            }
            Some(ToolQuestion::KIND) => _ = self.handed.insert(call),
            // Whatever the model is then told, the log still has no word from the tool.
            Some(OutcomeUnknownQuestion::KIND) => self.doubted.extend(self.by_tool.get(&call)),
            _ => {}
        }
        self.entries.push(entry);
    }

    /// A model's call has its result in a message. Unless it is a write, that is its only record.
    fn add_message(&mut self, message: Message, moment: &Moment) {
        for call in &message.tool_calls {
            self.chosen
                .insert((moment.scope(), call.id.clone()), real_call(&call.mended()));
        }
        let Some(call) = message
            .answers()
            .and_then(|id| self.chosen.remove(&(moment.scope(), id)))
        else {
            return;
        };
        let key = (moment.task(), call.name.clone());
        let outcome = match message.is_error {
            _ if self.refused.contains(&key) => Outcome::Refused,
            true => Outcome::Error,
            false => Outcome::Ok,
        };
        let place = self.by_tool.get(&key).copied().unwrap_or_else(|| {
            let is_write = self.handed.contains(&key);
            let about = CallSummary {
                tool: call.name,
                arguments: message.edited_arguments.unwrap_or(call.arguments),
                tool_call_id: Some(call.id),
            };
            self.entries.push(Entry {
                is_write,
                ..Entry::of_call(about, moment)
            });
            self.entries.len() - 1
        });
        if !self.doubted.contains(&place) {
            let entry = &mut self.entries[place];
            entry.outcome = Some(outcome);
            entry.result = entry.is_write.then_some(message.content);
        }
    }
}
