//! A history in the order that every provider accepts, whatever edits, aborts and other providers
//! have left of it.
//!
//! A turn depends only on the messages up to it, so a request begins with the very bytes of the one
//! before, which is what providers cache by.

use std::{collections::HashSet, rc::Rc};

use super::{
    content::parts_of,
    lists::non_empty,
    message::{Message, Role, ToolCall},
    native::{ModelId, Native},
    part::{Part, PartKind},
    profile::CallIds,
    transcript::Transcript,
};
use crate::{
    digest::digest,
    json::{Json, well_formed},
};

const MAX_ID_BYTES: usize = 40;
const MAX_NAME_BYTES: usize = 64;
const ONLY_FILES: &str = "(file)";

/// What must be known of a model to put a history in order for it.
pub struct Recipient<'a> {
    pub model: ModelId<'a>,
    pub sees_images: bool,
    pub call_ids: CallIds,
}

pub enum Turn {
    User(Vec<Part>),
    Assistant {
        parts: Vec<Part>,
        /// See [`Native::prefix_hash`].
        prefix_hash: Option<String>,
    },
    /// One for each call of the turn before, in the order of the calls.
    Results(Vec<CallResult>),
    /// Parts of the user's that go in one message with the results before them, if the API can.
    AfterResults(Vec<Part>),
}

pub struct CallResult {
    pub call: Part,
    pub text: String,
    /// Its images and files.
    pub media: Vec<Part>,
    pub is_error: bool,
}

/// The turns of `messages`, which follow those of `earlier`.
pub fn turns(
    recipient: &Recipient,
    earlier: &mut Transcript,
    messages: &[Rc<Message>],
) -> Vec<Turn> {
    let mut history = History {
        recipient,
        turns: Vec::new(),
        follows_user: !earlier.conversation.is_empty(),
        call_ids: &mut earlier.call_ids,
    };
    // An exchange is an assistant's message and all that follows it, up to the next.
    for exchange in messages.chunk_by(|_, next| next.role != Role::Assistant) {
        let mut rest: Vec<_> = exchange.iter().map(Rc::as_ref).collect();
        if exchange[0].role == Role::Assistant {
            history.add_assistant(rest.remove(0), &mut rest);
        }
        // A result whose call is gone can only go as the user's text.
        for message in rest {
            history.add_user(message);
        }
    }
    history.ensure_user_spoke();
    history.turns
}

struct History<'a> {
    recipient: &'a Recipient<'a>,
    turns: Vec<Turn>,
    /// There are turns before these. A request always ends with the user's, or with results.
    follows_user: bool,
    call_ids: &'a mut HashSet<String>,
}

impl History<'_> {
    fn add_user(&mut self, message: &Message) {
        let mut parts = parts_of(&message.content, self.recipient.sees_images);
        parts.retain(|part| part.is_media() || !is_blank(&part.text));
        self.turns.push(Turn::User(
            non_empty(parts).unwrap_or_else(|| vec![Part::text("(empty)")]),
        ));
    }

    /// Providers refuse a reply, or a request for one, that follows nothing or another reply.
    fn ensure_user_spoke(&mut self) {
        let is_users = |turn: &Turn| !matches!(turn, Turn::Assistant { .. });
        if !self.turns.last().map_or(self.follows_user, is_users) {
            self.turns.push(Turn::User(vec![Part::text("Go on.")]));
        }
    }

    /// Adds the results of its calls too, which it takes out of `following`.
    fn add_assistant(&mut self, message: &Message, following: &mut Vec<&Message>) {
        self.ensure_user_spoke();
        let native = message
            .native
            .as_ref()
            .and_then(|native| Native::read(&native.fields()));
        let own = native.filter(|native| native.is_from(self.recipient.model));
        let restored = own
            .as_ref()
            .and_then(|native| original_parts(message, native));
        let prefix_hash = own
            .filter(|_| restored.is_some())
            .and_then(|native| native.prefix_hash);
        let mut parts = restored.unwrap_or_else(|| plain_parts(message));
        let mut results = Vec::new();
        for call in parts.iter_mut().filter(|part| part.kind == PartKind::Call) {
            let place = following
                .iter()
                .position(|message| message.tool_call_id.as_ref() == Some(&call.id));
            let result = place.map(|place| following.remove(place));
            self.mend_call(call);
            results.push(CallResult::new(call, result, self.recipient.sees_images));
        }
        // A reply that is all reasoning, or nothing, is refused when it comes back.
        let has_text = parts
            .iter()
            .any(|part| part.kind == PartKind::Text && !is_blank(&part.text));
        if results.is_empty() && !has_text {
            parts = vec![Part::text("(no answer)")];
        }
        self.turns.push(Turn::Assistant { parts, prefix_hash });
        self.turns.extend(non_empty(results).map(Turn::Results));
    }

    /// One provider's ids, or a name that a model made up, may be what another refuses.
    fn mend_call(&mut self, call: &mut Part) {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let is_new = !self.call_ids.contains(&call.id);
        // A call with extra members is this very model's, so the length of its id is acceptable.
        let is_short = (1..=MAX_ID_BYTES).contains(&call.id.len()) || !call.extra.is_empty();
        let is_accepted = match self.recipient.call_ids {
            CallIds::Any => is_short,
            CallIds::Plain => is_short && is_new && call.id.chars().all(is_plain),
            CallIds::Nine => {
                is_new && call.id.len() == 9 && call.id.chars().all(|c| c.is_ascii_alphanumeric())
            }
        };
        if !is_accepted {
            let hash = digest(&[&call.id, &self.call_ids.len().to_string()], 12);
            call.id = match self.recipient.call_ids {
                CallIds::Nine => hash[..9].into(),
                _ => format!("call_{hash}"),
            };
        }
        self.call_ids.insert(call.id.clone());
        call.name = call
            .name
            .chars()
            .take(MAX_NAME_BYTES)
            .map(|c| if is_plain(c) { c } else { '_' })
            .collect();
        if call.name.is_empty() {
            call.name.push('_');
        }
    }
}

pub fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn call_part(written: &ToolCall) -> Part {
    let call = written.mended();
    // Servers parse earlier arguments, and refuse the whole request over one that is not an object.
    let arguments = if call.arguments.is_object() {
        call.arguments.text()
    } else {
        "{}"
    };
    Part {
        kind: PartKind::Call,
        id: call.id,
        name: call.name,
        ..Part::text(well_formed(arguments.into()))
    }
}

/// The text and the calls alone, which any model can be sent.
fn plain_parts(message: &Message) -> Vec<Part> {
    let text = Some(message.text())
        .filter(|text| !text.is_empty())
        .map(Part::text);
    text.into_iter()
        .chain(message.tool_calls.iter().map(call_part))
        .collect()
}

/// The parts as the model wrote them. `None` if the message has been edited and no longer fits.
pub fn original_parts(message: &Message, native: &Native) -> Option<Vec<Part>> {
    let text = message.content.string()?;
    let reasoning = message
        .reasoning
        .as_ref()
        .and_then(Json::string)
        .unwrap_or_default();
    let (mut text, mut reasoning) = (text.as_str(), reasoning.as_str());
    let mut calls = message.tool_calls.iter();
    let mut parts = Vec::new();
    for stored in &native.parts {
        let part = match stored.kind {
            PartKind::Text => Part::text(take_bytes(&mut text, stored.bytes?)?),
            PartKind::Reasoning => Part::text(take_bytes(&mut reasoning, stored.bytes?)?),
            PartKind::Call => call_part(calls.next()?),
            PartKind::Opaque | PartKind::Image | PartKind::File => Part::default(),
        };
        let extra = stored.extra.as_ref().map(Json::fields).unwrap_or_default();
        parts.push(Part {
            kind: stored.kind,
            extra,
            ..part
        });
    }
    (text.is_empty() && reasoning.is_empty() && calls.next().is_none()).then_some(parts)
}

fn take_bytes<'a>(text: &mut &'a str, bytes: usize) -> Option<&'a str> {
    let (taken, rest) = text.split_at_checked(bytes)?;
    *text = rest;
    Some(taken)
}

impl CallResult {
    fn new(call: &Part, result: Option<&Message>, sees_images: bool) -> Self {
        let call = Part {
            text: String::new(),
            ..call.clone()
        };
        let Some(result) = result else {
            return Self {
                call,
                text: "This call has no result.".into(),
                media: Vec::new(),
                is_error: true,
            };
        };
        let (mut text, mut media) = (String::new(), Vec::new());
        for part in parts_of(&result.content, sees_images) {
            match part.is_media() {
                true => media.push(part),
                false if text.is_empty() => text = part.text,
                false => text.extend(["\n", &part.text]),
            }
        }
        if is_blank(&text) {
            text = match media.iter().any(|part| part.kind == PartKind::File) {
                true => ONLY_FILES,
                false if media.is_empty() => "(empty)",
                false => "(image)",
            }
            .into();
        }
        Self {
            call,
            text,
            media,
            is_error: result.is_error,
        }
    }

    /// For when notes have taken the place of some of its `media`.
    pub fn move_notes_to_text(&mut self) {
        for note in self.media.extract_if(.., |part| !part.is_media()) {
            match self.text == ONLY_FILES {
                true => self.text = note.text,
                false => self.text.extend(["\n", &note.text]),
            }
        }
    }

    /// For providers whose results have no flag for a failure.
    pub fn flagged_text(&self) -> String {
        [
            if self.is_error && !self.text.starts_with("Error") {
                "Error: "
            } else {
                ""
            },
            &self.text,
        ]
        .concat()
    }
}
