//! One key of a graph's state: its value, and the [`Reducer`] by which writes join it.

use std::{
    cell::{Cell, OnceCell},
    collections::HashMap,
    rc::Rc,
};

use serde::{Deserialize, Serialize};

use super::delta::Document;
use crate::json::{Fields, Json, Object, exact_sum, keeping_null};

/// How far back a tool's message looks for its call. A reply has at most 1,000 calls.
const MAX_MESSAGES_TO_CALL: usize = 2000;

/// How writes join a key's value.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "BuiltInReducer"))]
pub enum Reducer {
    Replace,
    Append,
    Sum,
    Merge,
    Messages,
    /// The app's own function. What it made is recorded, so the log can be read without it.
    #[cfg_attr(test, ts(skip))]
    Custom,
}

impl Reducer {
    pub const NAMED: [(&str, Self); 6] = [
        ("replace", Self::Replace),
        ("append", Self::Append),
        ("sum", Self::Sum),
        ("merge", Self::Merge),
        ("messages", Self::Messages),
        ("custom", Self::Custom),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// What a write must be, if `value` is not that.
    pub(super) fn refuses(self, value: &Json) -> Option<&'static str> {
        let is_message = |item: &Json| {
            let fields = item.fields();
            fields.string("role").is_some() || fields.flag("remove") && fields.has("id")
        };
        match self {
            Self::Sum if value.number().is_none_or(f64::is_infinite) => Some("a number"),
            Self::Merge if !value.is_object() => Some("an object"),
            Self::Messages if !one_or_many(value).iter().all(is_message) => {
                Some("messages, each with a `role`")
            }
            _ => None,
        }
    }
}

pub(super) fn one_or_many(value: &Json) -> Vec<Json> {
    value.items().unwrap_or_else(|| vec![value.clone()])
}

/// Exact for integers, which may be beyond 2^53.
fn add(a: &Json, b: &Json) -> Json {
    let rounded =
        || (a.number().unwrap_or(0.0) + b.number().unwrap_or(0.0)).clamp(f64::MIN, f64::MAX);
    exact_sum(a, b).unwrap_or_else(|| Json::of(&rounded()))
}

/// Entries in the order they first came, of which those with a name can be replaced or removed.
#[derive(Clone, Default)]
pub(super) struct Entries {
    /// `None` where one has been removed.
    slots: Vec<Option<Slot>>,
    places: HashMap<String, usize>,
    removed: usize,
    /// How many had been removed before the thread's saved fold. They have no slots.
    forgotten: usize,
    /// How many slots a reader was last given, or 0 if one of those has changed since.
    told: Cell<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Slot {
    name: Option<String>,
    value: Json,
}

impl Entries {
    fn put(&mut self, name: Option<String>, value: Json) {
        let end = self.slots.len();
        let place = name
            .as_ref()
            .map_or(end, |name| *self.places.entry(name.clone()).or_insert(end));
        if place == end {
            self.slots.push(None);
        } else {
            self.told.set(0);
        }
        self.slots[place] = Some(Slot { name, value });
    }

    fn remove(&mut self, name: &str) {
        if let Some(place) = self.places.remove(name) {
            self.slots[place] = None;
            self.removed += 1;
            self.told.set(0);
        }
    }

    fn keep_first(&mut self, keep: usize) {
        let dropped = self.count().saturating_sub(keep);
        let newest_first = self.slots.iter_mut().rev().filter_map(Option::take);
        for name in newest_first.take(dropped).filter_map(|slot| slot.name) {
            self.places.remove(&name);
        }
        self.removed += dropped;
        self.told.set(0);
    }

    pub fn count(&self) -> usize {
        self.slots.len() - self.removed
    }

    pub fn count_ever(&self) -> usize {
        self.slots.len() + self.forgotten
    }

    fn put_message(&mut self, message: Json) {
        let fields = message.fields();
        if let Some(arguments) = fields.get("editedArguments") {
            self.edit_call(&fields.string("toolCallId").unwrap_or_default(), &arguments);
        }
        match fields.get("id").map(|id| id.plain()) {
            Some(id) if fields.flag("remove") => self.remove(&id),
            id => self.put(id, message),
        }
    }

    /// Makes the latest call with this id show the arguments that it ran with.
    fn edit_call(&mut self, id: &str, arguments: &Json) {
        for Slot { value: message, .. } in self
            .slots
            .iter_mut()
            .rev()
            .take(MAX_MESSAGES_TO_CALL)
            .flatten()
        {
            let fields = message.fields();
            let mut calls = fields.items("toolCalls");
            if let Some(call) = calls.iter_mut().find(|call| call.fields().is("id", id)) {
                *call = with_member(&call.fields(), "arguments", arguments);
                *message = with_member(&fields, "toolCalls", &Json::of(&calls));
                self.told.set(0);
                return;
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<Json> {
        Some(self.slots[*self.places.get(name)?].as_ref()?.value.clone())
    }

    pub fn values(&self, first: usize) -> impl DoubleEndedIterator<Item = &Json> {
        self.slots[first..].iter().flatten().map(|slot| &slot.value)
    }

    /// Gives how many slots the reader had, and notes that it now has all.
    pub fn tell_all(&self) -> usize {
        self.told.replace(self.slots.len())
    }
}

fn with_member(object: &Fields, key: &str, value: &Json) -> Json {
    object.without(&[key]).with(key, value).end()
}

#[derive(Clone)]
pub(super) enum Change {
    /// Joins the value by the key's reducer.
    Write(Json),
    /// A [delta](super::delta) to the value of a function reducer's key.
    Delta(Json),
    /// Drops all items of a list but so many at its start.
    Keep(usize),
}

#[derive(Clone, Default)]
struct Content {
    single: Option<Document>,
    entries: Entries,
}

impl Content {
    fn apply(&mut self, reducer: Reducer, change: &Change) {
        let value = match change {
            Change::Write(value) => value,
            Change::Keep(keep) => return self.entries.keep_first(*keep),
            Change::Delta(delta) => {
                return self
                    .single
                    .iter_mut()
                    .for_each(|document| document.apply(delta));
            }
        };
        match reducer {
            Reducer::Replace | Reducer::Custom => {
                self.single = Some(Document::Whole(value.clone()))
            }
            Reducer::Sum => {
                let sum = self
                    .single
                    .as_ref()
                    .map_or_else(|| value.clone(), |sum| add(&sum.json(), value));
                self.single = Some(Document::Whole(sum));
            }
            Reducer::Append => one_or_many(value)
                .into_iter()
                .for_each(|item| self.entries.put(None, item)),
            Reducer::Merge => value
                .fields()
                .entries()
                .into_iter()
                .for_each(|(key, item)| self.entries.put(Some(key), item)),
            Reducer::Messages => one_or_many(value)
                .into_iter()
                .for_each(|message| self.entries.put_message(message)),
        }
    }
}

/// A subgraph's key begins as its parent's. Copying that for each turn of a long log would take
/// quadratic time, and nobody reads the state of a subgraph that has ended. So the copy is made,
/// and changed, only when it is first read.
#[derive(Clone)]
pub(super) struct Channel {
    pub key: String,
    pub reducer: Reducer,
    content: OnceCell<Content>,
    parent: Option<Rc<Channel>>,
    /// Those that came before `content` was made.
    early_changes: Vec<Change>,
}

/// A channel in a [fold](super::fold).
#[derive(Serialize, Deserialize)]
pub(super) struct SavedChannel {
    key: String,
    reducer: Reducer,
    #[serde(
        default,
        deserialize_with = "keeping_null",
        skip_serializing_if = "Option::is_none"
    )]
    value: Option<Json>,
    entries: Vec<Slot>,
    removed: usize,
}

impl Channel {
    pub fn new(key: &str, reducer: Reducer, parent: Option<Rc<Channel>>) -> Self {
        let content = if parent.is_some() {
            OnceCell::new()
        } else {
            Content::default().into()
        };
        Self {
            key: key.into(),
            reducer,
            content,
            parent,
            early_changes: Vec::new(),
        }
    }

    pub fn apply(&mut self, change: Change) {
        match self.content.get_mut() {
            Some(content) => content.apply(self.reducer, &change),
            None => self.early_changes.push(change),
        }
    }

    fn content(&self) -> &Content {
        self.content.get_or_init(|| {
            let mut content = self.inherited();
            self.early_changes
                .iter()
                .for_each(|change| content.apply(self.reducer, change));
            content
        })
    }

    fn inherited(&self) -> Content {
        let mut content = Content::default();
        match &self.parent {
            Some(parent) if parent.reducer == self.reducer => content = parent.content().clone(),
            Some(parent) => parent
                .value(0)
                .into_iter()
                .for_each(|value| content.apply(self.reducer, &Change::Write(value))),
            None => {}
        }
        content
    }

    pub fn save(&self) -> SavedChannel {
        let Content { single, entries } = self.content();
        SavedChannel {
            key: self.key.clone(),
            reducer: self.reducer,
            value: single.as_ref().map(Document::json),
            entries: entries.slots.iter().flatten().cloned().collect(),
            removed: entries.removed + entries.forgotten,
        }
    }

    pub fn restore(saved: SavedChannel) -> Self {
        let mut content = Content {
            single: saved.value.map(Document::Whole),
            entries: Entries::default(),
        };
        content.entries.forgotten = saved.removed;
        for Slot { name, value } in saved.entries {
            content.entries.put(name, value);
        }
        Self {
            content: content.into(),
            ..Self::new(&saved.key, saved.reducer, None)
        }
    }

    /// The bytes of its values, without writing a list out.
    pub fn size(&self) -> usize {
        let Content { single, entries } = self.content();
        let single = single.as_ref().map(Document::json);
        let values = entries.values(0).chain(&single);
        values.map(|value| value.text().len()).sum()
    }

    pub fn entries(&self) -> &Entries {
        &self.content().entries
    }

    /// Of a list, only the items from the slot `first` on.
    pub fn value(&self, first: usize) -> Option<Json> {
        let Content { single, entries } = self.content();
        let single = single.as_ref().map(Document::json);
        match self.reducer {
            Reducer::Replace | Reducer::Custom => single,
            Reducer::Sum => single.or_else(|| Some(Json::of(&0))),
            Reducer::Append | Reducer::Messages => {
                Some(Json::of(&entries.values(first).collect::<Vec<_>>()))
            }
            Reducer::Merge => {
                let mut members = Object::new();
                for Slot { name, value } in entries.slots.iter().flatten() {
                    members.set(name.as_deref().unwrap_or_default(), value);
                }
                Some(members.end())
            }
        }
    }
}
