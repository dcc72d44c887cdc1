//! Writing the request for one model, in the form that its profile asks for.

use super::{
    Model, media,
    merge::merged,
    native::ModelId,
    order::in_order,
    profile::{Lesson, Profile},
    prompt::Prompt,
    provider::RequestInput,
    transcript::Transcript,
    turns::{Recipient, turns},
};
use crate::json::Json;

/// A request, and what must be known of it when its answer comes.
pub struct Written {
    pub path: String,
    pub body: String,
    pub profile: Profile,
    /// See [`Conversation::hash`](super::transcript::Conversation::hash).
    pub prefix_hash: Option<String>,
    /// Of each image or file that the model has yet to see, and that was left out.
    pub warnings: Vec<String>,
}

impl Model {
    pub(super) fn write(&self, prompt: &Prompt, lesson: &Lesson) -> Written {
        let last = self.transcript.take();
        let continued = last.filter(|last| last.is_continued_by(prompt, lesson));
        let transcript = continued.unwrap_or_else(|| Transcript::begin(prompt, lesson));
        self.write_after(transcript, prompt, lesson)
    }

    fn write_after(&self, mut transcript: Transcript, prompt: &Prompt, lesson: &Lesson) -> Written {
        let profile = self.profile_with(lesson);
        let messages = &prompt.messages[transcript.messages.len()..];
        let mut turns = turns(&self.recipient(&profile), &mut transcript, messages);
        let chosen = media::leave_out_unwanted(&mut turns, &profile, &lesson.refused_images);
        transcript.images += chosen.images;
        // New images have pushed out some that are written already.
        if transcript.images > profile.max_images.get() {
            return self.write_after(Transcript::begin(prompt, lesson), prompt, lesson);
        }
        transcript.messages.extend_from_slice(messages);
        let turns = in_order(
            turns,
            &profile,
            prompt.system.filter(|_| !profile.system_role),
        );
        let max_length = profile.max_description_length.get() as usize;
        let tools: Vec<_> = prompt
            .tools
            .iter()
            .map(|tool| shortened(tool, max_length))
            .collect();
        let input = RequestInput {
            model: &self.name,
            profile: &profile,
            max_output_tokens: self.max_output_tokens,
            parameters: &self.parameters,
            prompt: &Prompt {
                system: prompt.system.filter(|_| profile.system_role),
                tools: &tools,
                output: prompt.output.filter(|_| profile.output_format),
                messages,
                tool_choice: prompt.tool_choice.filter(|_| !tools.is_empty()),
            },
            turns: &turns,
        };
        let written = (self.provider.write)(&input, &mut transcript.conversation);
        let mut optional = merged(&written.defaults.fields(), &self.parameters);
        for (key, choice) in written.tool_choice.fields().entries() {
            optional = optional.fields().without(&[&key]).with(&key, &choice);
        }
        let (key, conversation) = (written.conversation_key, &transcript.conversation);
        let others = written.body.and(&optional).well_formed();
        let (body, prefix_hash) = (others.with(key, conversation), conversation.hash());
        self.transcript.set(Some(transcript));
        Written {
            path: written.path,
            body: body.into_text(),
            profile,
            prefix_hash,
            warnings: if self.provider.uses_turns {
                chosen.warnings
            } else {
                Vec::new()
            },
        }
    }

    /// A lesson that this release cannot read is passed over, and will be learned again.
    fn profile_with(&self, lesson: &Lesson) -> Profile {
        let learned = Some(lesson.profile()).filter(|learned| !learned.is_empty());
        learned
            .and_then(|learned| self.layers.profile(&learned).ok())
            .unwrap_or_else(|| self.profile.clone())
    }

    pub(super) fn id(&self) -> ModelId<'_> {
        ModelId {
            provider: self.provider.name,
            name: &self.name,
        }
    }

    pub(super) fn recipient(&self, profile: &Profile) -> Recipient<'_> {
        Recipient {
            model: self.id(),
            sees_images: self.sees_images,
            call_ids: profile.call_ids,
        }
    }
}

/// The tool with a description of at most `max_length`, which providers count as JavaScript does.
fn shortened(tool: &Json, max_length: usize) -> Json {
    if tool.text().len() <= max_length {
        return tool.clone();
    }
    let fields = tool.fields();
    let description = fields.string("description").unwrap_or_default();
    if description.encode_utf16().count() <= max_length {
        return tool.clone();
    }
    let start = &description[..description.floor_char_boundary(max_length - 1)];
    fields
        .without(&["description"])
        .with("description", &format!("{start}…"))
        .end()
}
