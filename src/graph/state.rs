//! The state of a graph: one [`Channel`] for each key.

use std::{cell::OnceCell, rc::Rc};

use indexmap::IndexMap;

use super::channel::{Change, Channel, Reducer, SavedChannel};
use crate::{
    error::{Result, excerpt, quoted},
    json::{Json, Object, ToJson},
};

/// A `merge` key for what Waypost's own nodes keep in a thread. The app neither sees nor writes it.
pub const PRIVATE: &str = "__private__";
/// The key of a conversation, if it has the reducer of that name.
pub const MESSAGES: &str = "messages";

/// A state's declaration.
pub type Keys = IndexMap<String, Reducer>;

/// What function reducers made of some writes. Both members are objects, by key of the state.
#[derive(Clone, Default)]
pub struct Reduced {
    pub values: Option<Json>,
    /// In place of a value, where that is shorter: see [`delta`](super::delta).
    pub deltas: Option<Json>,
}

#[derive(Clone, Default)]
pub struct State {
    channels: Vec<Rc<Channel>>,
    json: OnceCell<Json>,
}

impl State {
    /// A subgraph's state, in which each key that `parent` has too begins with the same value.
    pub(super) fn inheriting(keys: &Keys, parent: &State) -> Self {
        let mut state = Self::default();
        state.add_channels(keys, parent);
        state
    }

    pub(super) fn save(&self) -> Vec<SavedChannel> {
        self.channels.iter().map(|channel| channel.save()).collect()
    }

    pub(super) fn restore(saved: Vec<SavedChannel>) -> Self {
        let channels = saved.into_iter().map(Channel::restore);
        Self {
            channels: channels.map(Rc::new).collect(),
            json: OnceCell::new(),
        }
    }

    /// About how many bytes it takes to save.
    pub(super) fn size(&self) -> usize {
        self.channels.iter().map(|channel| channel.size()).sum()
    }

    /// Adds the keys that it does not have yet.
    pub(super) fn declare(&mut self, keys: &Keys) {
        self.add_channels(keys, &Self::default());
    }

    fn add_channels(&mut self, keys: &Keys, parent: &State) {
        for (key, reducer) in keys {
            if self.channel(key).is_none() {
                self.channels.push(Rc::new(Channel::new(
                    key,
                    *reducer,
                    parent.channel(key).cloned(),
                )));
            }
        }
        self.json.take();
    }

    fn channel(&self, key: &str) -> Option<&Rc<Channel>> {
        self.channels.iter().find(|channel| channel.key == key)
    }

    pub(super) fn reducer(&self, key: &str) -> Option<Reducer> {
        self.channel(key).map(|channel| channel.reducer)
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.channel(key).is_some()
    }

    pub fn get(&self, key: &str) -> Option<Json> {
        self.channel(key)?.value(0)
    }

    /// The items of an `append` or `messages` key, without writing the list out.
    pub fn items(&self, key: &str) -> impl DoubleEndedIterator<Item = &Json> {
        self.channel(key)
            .into_iter()
            .flat_map(|channel| channel.entries().values(0))
    }

    /// How many items such a key has.
    pub fn count(&self, key: &str) -> usize {
        self.channel(key).map_or(0, |each| each.entries().count())
    }

    /// How many it has ever been given. Unlike the count, this never falls.
    pub fn count_ever(&self, key: &str) -> usize {
        self.channel(key)
            .map_or(0, |each| each.entries().count_ever())
    }

    pub(super) fn has_messages(&self) -> bool {
        self.reducer(MESSAGES) == Some(Reducer::Messages)
    }

    /// Drops all messages but the first `keep`.
    pub(super) fn keep_messages(&mut self, keep: usize) {
        let mut channels = self.channels.iter_mut();
        if let Some(channel) = channels.find(|channel| channel.key == MESSAGES) {
            Rc::make_mut(channel).apply(Change::Keep(keep));
        }
        self.json.take();
    }

    /// One member of a `merge` key, without writing the others out.
    pub fn member(&self, key: &str, name: &str) -> Option<Json> {
        self.channel(key)?.entries().get(name)
    }

    fn public(&self) -> impl Iterator<Item = &Rc<Channel>> {
        self.channels
            .iter()
            .filter(|channel| channel.key != PRIVATE)
    }

    pub fn json(&self) -> Json {
        let write = || {
            self.public()
                .fold(Object::new(), |all, channel| {
                    all.with(&channel.key, &channel.value(0))
                })
                .end()
        };
        self.json.get_or_init(write).clone()
    }

    pub(super) fn as_member(&self) -> Object {
        Object::new().with("state", self)
    }

    /// The `state` for a reader who keeps the one before. Of the lists named in `grown`, it has
    /// only the new items.
    pub(super) fn changes(&self, is_first: bool) -> Object {
        let (mut state, mut grown) = (Object::new(), Vec::new());
        for channel in self.public() {
            let told = channel.entries().tell_all();
            let first = if is_first || channel.reducer == Reducer::Merge {
                0
            } else {
                told
            };
            state.set(&channel.key, &channel.value(first));
            grown.extend((first > 0).then_some(&channel.key));
        }
        object! { "state": state, "grown": grown }
    }

    /// Refuses an update before it is recorded, so that applying a record cannot fail.
    pub(super) fn check(&self, update: &Json) -> Result<()> {
        let not_object = || {
            error!(
                InvalidUpdate,
                "an update must be an object, not {}",
                excerpt(update.text())
            )
        };
        update
            .object()
            .ok_or_else(not_object)?
            .entries()
            .iter()
            .try_for_each(|(key, value)| self.check_write(key, value))
    }

    pub(super) fn check_write(&self, key: &str, value: &Json) -> Result<()> {
        let Some(reducer) = self.reducer(key) else {
            let keys = quoted(self.public().map(|channel| channel.key.as_str()));
            return Err(error!(
                InvalidUpdate,
                "the state has no key \"{}\"; its keys are {keys}",
                excerpt(key)
            ));
        };
        reducer.refuses(value).map_or(Ok(()), |wanted| {
            let (name, given) = (reducer.name(), excerpt(value.text()));
            Err(error!(
                InvalidUpdate,
                "the {name} key \"{key}\" takes {wanted}, not {given}"
            ))
        })
    }

    /// Applies `writes` in order. Custom keys take what their reducers made instead, from
    /// `reduced`.
    pub(super) fn apply(&mut self, writes: &[(String, Json)], reduced: &Reduced) {
        let values = reduced
            .values
            .as_ref()
            .map(|values| values.fields().entries())
            .unwrap_or_default();
        let deltas = reduced
            .deltas
            .as_ref()
            .map(Json::fields)
            .unwrap_or_default();
        for channel in &mut self.channels {
            let is_custom = channel.reducer == Reducer::Custom;
            for (key, value) in if is_custom { &values } else { writes } {
                if *key == channel.key {
                    Rc::make_mut(channel).apply(Change::Write(value.clone()));
                }
            }
            if let Some(delta) = deltas.get(&channel.key).filter(|_| is_custom) {
                Rc::make_mut(channel).apply(Change::Delta(delta));
            }
        }
        self.json.take();
    }
}

impl ToJson for State {
    fn write_json(&self, out: &mut String) {
        self.json().write_json(out);
    }
}
