//! What each model API must supply: a way to write a request, and a way to read the reply.

use super::{
    failure::Failure, profile::Profile, prompt::Prompt, reply::Reply, transcript::Conversation,
    turns::Turn,
};
use crate::json::{Fields, Object};

pub struct Provider {
    /// The name of the API. Threads store it.
    pub name: &'static str,
    /// False if it is given the messages as they are, so that nothing is mended or left out.
    pub uses_turns: bool,
    /// Providers cache a prompt by its bytes, so the order of the members that this writes matters.
    /// It adds the input's messages to the conversation, which may have earlier ones.
    pub write: fn(&RequestInput, &mut Conversation) -> ProviderRequest,
    /// Takes an event of the stream, or a whole reply from a server that does not stream.
    pub read: fn(&mut Reply, &Fields) -> Result<(), Failure>,
}

/// All that a request is written from.
pub struct RequestInput<'a> {
    pub model: &'a str,
    pub profile: &'a Profile,
    pub max_output_tokens: Option<u64>,
    /// The config's `parameters`. They are merged into [`ProviderRequest::defaults`] afterwards.
    pub parameters: &'a Fields,
    /// With only the messages that the conversation lacks.
    pub prompt: &'a Prompt<'a>,
    /// The prompt's messages, in an order that the provider accepts.
    pub turns: &'a [Turn],
}

#[derive(Default)]
pub struct ProviderRequest {
    pub path: String,
    /// Without the conversation.
    pub body: Object,
    /// The member of the body that the conversation becomes.
    pub conversation_key: &'static str,
    /// Members of the body that the config's `parameters` may add to, replace or remove.
    pub defaults: Object,
    /// The member that says which tool must be called. It holds whatever the `parameters` say.
    pub tool_choice: Object,
}
