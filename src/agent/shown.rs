//! A thread's messages in the order and the form that a model is shown them.

use std::{cell::OnceCell, rc::Rc};

use super::conversation::MESSAGES;
use crate::{
    graph::State,
    json::Json,
    model::{Message, Role},
};

/// A stored message, which is read when it is first shown.
pub struct Entry {
    pub stored: Json,
    shown: OnceCell<Rc<Message>>,
}

impl Entry {
    pub fn shown(&self) -> Rc<Message> {
        let read = || Rc::new(as_shown(&self.stored));
        self.shown.get_or_init(read).clone()
    }

    fn is_result(&self) -> bool {
        Role::read(&self.stored.fields()) == Role::Tool
    }

    fn has_calls(&self) -> bool {
        self.stored.fields().has("toolCalls")
    }
}

fn as_shown(stored: &Json) -> Message {
    let mut message = Message::from_json(stored);
    message.content = message.preview.clone().unwrap_or(message.content);
    if let Some(arguments) = &message.edited_arguments {
        let text =
            format!("[A person changed the arguments of this call, on purpose, to {arguments}.]");
        let note = object! { "type": "text", "text": text }.end();
        let as_block = || vec![object! { "type": "text", "text": message.content }.end()];
        message.content =
            Json::of(&[message.content.items().unwrap_or_else(as_block), vec![note]].concat());
    }
    message
}

/// The messages with each result straight after its call, even where an edit of the state has come
/// between them. An agent keeps them from one round to the next, and so reads each once.
#[derive(Default)]
pub struct OrderedMessages {
    as_stored: Vec<Json>,
    entries: Vec<Rc<Entry>>,
    follows_calls: bool,
}

impl OrderedMessages {
    pub fn of(&mut self, state: &State) -> Vec<Rc<Entry>> {
        let mut pairs = self.as_stored.iter().zip(state.items(MESSAGES));
        let has_only_grown = self.as_stored.len() <= state.count(MESSAGES)
            && pairs.all(|(known, stored)| known == stored);
        if !has_only_grown {
            *self = Self::default();
        }
        for stored in state.items(MESSAGES).skip(self.as_stored.len()) {
            self.add(stored);
        }
        self.entries.clone()
    }

    fn add(&mut self, stored: &Json) {
        let entry = Entry {
            stored: stored.clone(),
            shown: OnceCell::new(),
        };
        let mut place = None;
        if !entry.is_result() {
            self.follows_calls = entry.has_calls();
        } else if !self.follows_calls {
            let id = stored.fields().string("toolCallId");
            place = id.and_then(|id| self.place_for_result(&id));
        }
        self.entries
            .insert(place.unwrap_or(self.entries.len()), Rc::new(entry));
        self.as_stored.push(stored.clone());
    }

    /// After the last message that has calls, if the call `id` is among them, and after the results
    /// that it has so far.
    fn place_for_result(&self, id: &str) -> Option<usize> {
        let asked_at = self.entries.iter().rposition(|entry| entry.has_calls())?;
        let asker = self.entries[asked_at].shown();
        asker.tool_calls.iter().find(|call| call.id == id)?;
        let results = self.entries[asked_at + 1..]
            .iter()
            .take_while(|entry| entry.is_result());
        Some(asked_at + 1 + results.count())
    }
}
