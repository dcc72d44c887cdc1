//! Writing the request for a plain function, which is given Waypost's own messages.

use super::{FUNCTION, METADATA};
use crate::{
    json::{Json, Object},
    model::{
        message::Message,
        native::{ModelId, Native},
        part::{Part, PartKind},
        prompt::described,
        provider::{ProviderRequest, RequestInput},
        transcript::Conversation,
        turns::original_parts,
    },
};

pub fn write(input: &RequestInput, conversation: &mut Conversation) -> ProviderRequest {
    let prompt = input.prompt;
    let model = ModelId {
        provider: FUNCTION.name,
        name: input.model,
    };
    for message in prompt.messages {
        conversation.push(message.as_shown().with("parts", &own_parts(message, model)));
    }
    let body = object! {
        "system": prompt.system,
        "tools": prompt.tools.iter().map(described).collect::<Vec<_>>(),
        "toolChoice": prompt.tool_choice.map(Json::encode),
        "outputSchema": prompt.output,
    };
    ProviderRequest {
        body,
        conversation_key: "messages",
        ..ProviderRequest::default()
    }
}

/// The parts of a message that this model wrote with metadata.
fn own_parts(message: &Message, model: ModelId) -> Option<Vec<Object>> {
    let native =
        Native::read(&message.native.as_ref()?.fields()).filter(|native| native.is_from(model))?;
    Some(original_parts(message, &native)?.iter().map(part).collect())
}

fn part(part: &Part) -> Object {
    let own = match part.kind {
        PartKind::Text | PartKind::Reasoning => object! { "text": part.text },
        PartKind::Call => object! { "id": part.id },
        _ => Object::new(),
    };
    object! { "type": Json::encode(&part.kind) }
        .and(&own)
        .with(METADATA, &part.extra.get(METADATA))
}
