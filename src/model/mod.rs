//! Messages, and the model APIs that they are sent to. Knows nothing of MCP or graphs.
//!
//! A caller gives [`Models`] a [`Prompt`] of [`Message`]s, and gets the next message. Start reading
//! at [`complete`], which goes through these steps:
//!
//! 1. [`request`] writes the request. [`turns`] puts the history in an order that every provider
//!    accepts, and [`media`] and [`order`] apply what the model's [`profile`] asks besides. The
//!    [`transcript`] of the request before spares most of that work.
//! 2. A [`Provider`] gives that an API's form. Each has a folder: [`anthropic`], [`responses`]
//!    (OpenAI), [`gemini`], [`chat_completions`] and the app's own [`function`].
//! 3. [`attempt`] sends it, and has the provider read each event into a [`reply`] of [`part`]s.
//!    [`text`] takes reasoning and calls out of the reply's text.
//! 4. If the provider reports a [`failure`], [`exchange`] may mend the request or retry it, or it
//!    goes to the next model.
//! 5. The reply becomes a message, whose [`native`] member has what the provider wants back.

mod anthropic;
mod attempt;
mod chat_completions;
mod complete;
mod config;
mod content;
mod details;
mod endpoint;
mod exchange;
mod failure;
mod function;
mod gemini;
mod lists;
mod media;
mod mend;
mod merge;
mod message;
mod models;
mod native;
mod order;
mod part;
mod preset;
mod profile;
mod prompt;
mod provider;
mod reply;
mod request;
mod responses;
mod schema;
mod text;
mod transcript;
mod truncation;
mod turns;

use std::{cell::Cell, rc::Rc};

pub use config::SuppliedModels;
pub use content::is_media;
pub use endpoint::{ModelFunction, Pieces};
pub use exchange::Completion;
pub use message::{FinishReason, Message, Role, ToolCall, Usage, text_of};
pub use models::Models;
pub use profile::Lessons;
pub use prompt::{Listener, Prompt, TextKind, ToolChoice, described};
pub use schema::portable;

use self::{
    endpoint::Endpoint,
    preset::ProviderName,
    profile::{Layers, Profile},
    provider::Provider,
    transcript::Transcript,
};
use crate::{host::Host, json::Fields, settings::Secrets};

/// One model of the config: where it is, and how to ask it.
struct Model {
    host: Rc<dyn Host>,
    provider: &'static Provider,
    /// The config's `provider`, unless that is a function.
    provider_name: Option<ProviderName>,
    endpoint: Endpoint,
    name: String,
    /// What a thread's [`Lessons`] know it by.
    key: String,
    layers: Layers,
    /// As it is before any lesson.
    profile: Profile,
    max_tools: u64,
    context_tokens: Option<u64>,
    has_warned_of_context: Cell<bool>,
    /// The longest silence, before the first byte or between two.
    timeout_ms: u64,
    max_retries: u64,
    max_output_tokens: Option<u64>,
    sees_images: bool,
    /// More members for the request's body, such as `thinking`.
    parameters: Fields,
    secrets: Rc<Secrets>,
    /// Of its last request.
    transcript: Cell<Option<Transcript>>,
}
