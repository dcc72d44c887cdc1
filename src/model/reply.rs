//! A model's reply as it is put together from a stream, and the message that it becomes.

use serde::Serialize;

use super::{
    details::joined_details,
    message::{FinishReason, ToolCall, Usage},
    native::{ModelId, Native},
    part::{Part, PartKind, joined},
    prompt::{Listener, TextKind},
};
use crate::{
    host::{Host, random_id},
    json::Json,
};

/// A reply with more parts is refused. Readers take one more than this from a list, and no more,
/// so that the refusal comes before much work is done.
pub const MAX_PARTS: usize = 1000;

#[derive(Default)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub usage: Option<Usage>,
    /// The provider has said that no more is to come.
    pub is_whole: bool,
    pub finish_reason: Option<FinishReason>,
    /// Text that the listener has yet to be given.
    pub unheard: Vec<(TextKind, String)>,
    /// The text that its calls were read from, if they came so.
    pub calls_as_text: Option<String>,
    pub oddities: Vec<Oddity>,
    /// What the model's own adapter has to say of the request.
    pub warnings: Vec<String>,
}

/// A way in which a reply was not what its API promises.
#[derive(Clone, Copy, PartialEq)]
pub enum Oddity {
    RepeatedCall,
    CumulativeArguments,
    CallAsText,
    UnclearCall,
    OnlyClosingTag,
}

impl Oddity {
    /// It follows the model's name. `None` if the caller has more to say.
    pub fn warning(self) -> Option<&'static str> {
        Some(match self {
            Self::RepeatedCall => "had a tool call repeated in its stream, which is made once",
            Self::CumulativeArguments => {
                "had a tool call's arguments streamed more than once, and the last are used"
            }
            Self::CallAsText => "wrote a tool call as text, which is taken as a call",
            Self::OnlyClosingTag => {
                "ended its reasoning with a </think> that it had not opened, so that was streamed as the answer. \
                 To have it held back, add {\"thinkTags\":\"implied\"} to model.profile"
            }
            Self::UnclearCall => return None,
        })
    }
}

/// A reply as threads store it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase", tag = "role", rename = "assistant")]
struct AssistantMessage {
    content: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    reasoning: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls_as_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finish_reason: Option<FinishReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    native: Option<Native>,
}

impl Reply {
    /// The part of this kind at `index` in the stream, which is begun if there is none.
    pub fn part(&mut self, kind: PartKind, index: Option<u64>) -> &mut Part {
        let place = self
            .parts
            .iter()
            .rposition(|part| part.kind == kind && part.index == index);
        match place {
            Some(place) => &mut self.parts[place],
            None => self.begin(kind, index),
        }
    }

    pub fn begin(&mut self, kind: PartKind, index: Option<u64>) -> &mut Part {
        self.parts.push(Part {
            kind,
            index,
            ..Part::default()
        });
        let last = self.parts.len() - 1;
        &mut self.parts[last]
    }

    /// Adds to a part's text, or to a call's arguments. No part is begun for an empty text.
    pub fn append(&mut self, kind: PartKind, index: Option<u64>, text: String) {
        if text.is_empty() {
            return;
        }
        self.part(kind, index).text += &text;
        match kind {
            PartKind::Text => self.unheard.push((TextKind::Answer, text)),
            PartKind::Reasoning => self.unheard.push((TextKind::Reasoning, text)),
            _ => {}
        }
    }

    /// Gives `listener` what has been added to the calls whose ids and names are known.
    pub fn tell_calls(&mut self, listener: &dyn Listener) {
        let is_known = |part: &&mut Part| {
            part.kind == PartKind::Call && !part.id.is_empty() && !part.name.is_empty()
        };
        for part in self.parts.iter_mut().filter(is_known) {
            if let Some(text) = part
                .text
                .get(part.stream.heard..)
                .filter(|text| !text.is_empty())
            {
                listener.hear_call(&part.id, &part.name, text);
                part.stream.heard = part.text.len();
            }
        }
    }

    /// Streams repeat their counts as they grow, and some close with zeros, so the highest stands.
    pub fn update_usage(&mut self, reported: Option<Usage>) {
        let Some(reported) = reported else { return };
        let usage = self.usage.get_or_insert_default();
        usage.input_tokens = usage.input_tokens.max(reported.input_tokens);
        usage.output_tokens = usage.output_tokens.max(reported.output_tokens);
        usage.cached_tokens = usage.cached_tokens.max(reported.cached_tokens);
    }

    /// A later event that gives no reason does not undo an earlier one's.
    pub fn update_finish_reason(&mut self, reported: Option<FinishReason>) {
        self.finish_reason = reported.or(self.finish_reason);
    }

    pub fn add_oddity(&mut self, oddity: Oddity) {
        if !self.oddities.contains(&oddity) {
            self.oddities.push(oddity);
        }
    }

    /// Puts these in place of all its text. What a provider signed the text with goes too.
    pub fn replace_text(&mut self, reasoning: String, answer: &str) {
        let is_text = |part: &Part| part.kind == PartKind::Text;
        let place = self.parts.iter().position(is_text).unwrap_or(0);
        self.parts.retain(|part| !is_text(part));
        let reasoning = Part {
            kind: PartKind::Reasoning,
            ..Part::text(reasoning.trim())
        };
        for part in [Part::text(answer), reasoning] {
            if !part.text.is_empty() {
                self.parts.insert(place, part);
            }
        }
    }

    /// Settles each call's arguments, and keeps one of the calls that are the same even in their
    /// ids. Call this once the stream has ended.
    pub fn settle_calls(&mut self) {
        for mut part in std::mem::take(&mut self.parts) {
            if part.streamed_text().len() < part.text.len() {
                if part.text[..part.stream.last_start].trim() != "{}" {
                    self.add_oddity(Oddity::CumulativeArguments);
                }
                part.text = part.streamed_text().into();
            }
            match self
                .parts
                .iter()
                .position(|earlier| is_same_call(earlier, &part))
            {
                Some(place) => {
                    self.parts[place].text = part.text;
                    self.add_oddity(Oddity::RepeatedCall);
                }
                None => self.parts.push(part),
            }
        }
    }

    pub fn into_message(
        mut self,
        host: &dyn Host,
        model: ModelId,
        prefix_hash: Option<String>,
    ) -> Json {
        for part in &mut self.parts {
            part.details = joined_details(&part.details);
        }
        Json::encode(&AssistantMessage {
            content: joined(&self.parts, PartKind::Text),
            reasoning: joined(&self.parts, PartKind::Reasoning),
            tool_calls: self.tool_calls(host),
            calls_as_text: self.calls_as_text,
            finish_reason: self.finish_reason,
            usage: self.usage,
            native: Native::of(&self.parts, model, prefix_hash),
        })
    }

    /// A result finds its call by the id, so a missing or repeated one is replaced.
    fn tool_calls(&self, host: &dyn Host) -> Vec<ToolCall> {
        let mut calls: Vec<ToolCall> = Vec::new();
        for (place, part) in self
            .parts
            .iter()
            .enumerate()
            .filter(|(_, part)| part.kind == PartKind::Call)
        {
            let is_cut_off = self.finish_reason.is_some() && place + 1 == self.parts.len();
            let is_usable = !part.id.is_empty() && !calls.iter().any(|other| other.id == part.id);
            let id = if is_usable {
                part.id.clone()
            } else {
                format!("call_{}", random_id(host))
            };
            calls.push(ToolCall {
                id,
                name: part.name.clone(),
                arguments: arguments_of(&part.text, is_cut_off),
            });
        }
        calls
    }
}

/// A call that was begun with no arguments, and then begun again, is one call too.
fn is_same_call(earlier: &Part, later: &Part) -> bool {
    let arguments = |call: &Part| arguments_of(&call.text, false).canonical();
    later.kind == PartKind::Call
        && !later.id.is_empty()
        && (&earlier.id, &earlier.name) == (&later.id, &later.name)
        && (earlier.text.is_empty() && earlier.index == later.index
            || arguments(earlier) == arguments(later))
}

/// No text means no arguments, unless the reply was cut off before the model could write them.
fn arguments_of(text: &str, is_cut_off: bool) -> Json {
    let text = if matches!(text.trim(), "" | "null") && !is_cut_off {
        "{}"
    } else {
        text
    };
    Json::parse(text)
        .ok()
        .filter(Json::is_object)
        .unwrap_or_else(|| Json::of(text))
}
