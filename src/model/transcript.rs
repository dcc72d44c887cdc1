//! The conversation of a model's last request, kept so that the next need write only what is new.

use std::{collections::HashSet, hash::Hasher, rc::Rc};

use fnv::FnvHasher;

use super::{
    message::{Message, Role},
    profile::Lesson,
    prompt::Prompt,
};
use crate::json::{Json, Object, ToJson, well_formed};

/// A [`Conversation`], and all that it was written from.
#[derive(Default)]
pub struct Transcript {
    system: Option<String>,
    tools: Vec<Json>,
    lesson: Lesson,
    pub messages: Vec<Rc<Message>>,
    /// The ids of its calls, as they were sent.
    pub call_ids: HashSet<String>,
    /// How many images were sent.
    pub images: u64,
    pub conversation: Conversation,
}

impl Transcript {
    /// One that has none of the prompt's messages yet.
    pub fn begin(prompt: &Prompt, lesson: &Lesson) -> Self {
        Self {
            system: prompt.system.map(String::from),
            tools: prompt.tools.to_vec(),
            lesson: lesson.clone(),
            ..Self::default()
        }
    }

    /// Whether `prompt` is the same but for a reply and what follows that. Any other message might
    /// have to join the last turn.
    pub fn is_continued_by(&self, prompt: &Prompt, lesson: &Lesson) -> bool {
        let next = prompt.messages.get(self.messages.len());
        let mut pairs = self.messages.iter().zip(prompt.messages);
        next.is_some_and(|next| next.role == Role::Assistant)
            && pairs.all(|(own, given)| Rc::ptr_eq(own, given))
            && self.system.as_deref() == prompt.system
            && self.tools == prompt.tools
            && self.lesson == *lesson
    }
}

/// A request's list of messages, in the form of its API.
#[derive(Default)]
pub struct Conversation {
    /// Their JSON, with commas between.
    items: String,
    hasher: Option<FnvHasher>,
}

impl Conversation {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn push(&mut self, item: Object) {
        let text = item.into_text();
        if let Some(hasher) = &mut self.hasher {
            hasher.write(text.as_bytes());
        }
        if !self.is_empty() {
            self.items.push(',');
        }
        self.items.push_str(&well_formed(text));
    }

    /// Begins a hash with what the request has besides its messages. Each later item is added.
    pub fn hash_from(&mut self, opening: &Object) {
        let mut hasher = FnvHasher::default();
        hasher.write(Json::of(opening).text().as_bytes());
        self.hasher = Some(hasher);
    }

    /// The hash of all so far, for a provider that binds its signatures to that.
    pub fn hash(&self) -> Option<String> {
        Some(self.hasher.as_ref()?.finish().to_string())
    }
}

impl Extend<Object> for Conversation {
    fn extend<T: IntoIterator<Item = Object>>(&mut self, items: T) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl ToJson for Conversation {
    fn write_json(&self, out: &mut String) {
        // With room for the end of the body, which would otherwise be moved once more.
        out.reserve(self.items.len() + "[]}".len());
        out.extend(["[", &self.items, "]"]);
    }
}
