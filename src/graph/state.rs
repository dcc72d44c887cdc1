//! The state of a graph: one value per key, and the rule by which writes join it.

use std::cell::{Cell, OnceCell};

use crate::{
    error::{Result, excerpt, quoted},
    json::{Fields, Json, Object, ToJson, exact_sum},
    map::Map,
};

/// A `merge` key for what Waypost's own nodes keep in a thread. The app neither sees nor writes it.
pub const PRIVATE: &str = "__private__";

#[derive(Clone, Copy, PartialEq)]
pub enum Reducer {
    Replace,
    Append,
    Sum,
    Merge,
    Messages,
    /// The app's own function. What it made is recorded, so the log can be read without it.
    Custom,
}

/// A state's declaration.
pub type Keys = Vec<(String, Reducer)>;

typescript!(BuiltInReducer, Reducer::NAMED[..Reducer::Custom as usize].iter().map(|named| named.0));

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
    fn refuses(self, value: &Json) -> Option<&'static str> {
        let is_message = |item: &Json| {
            let fields = item.fields();
            fields.string("role").is_some() || fields.flag("remove") && fields.has("id")
        };
        match self {
            Self::Sum if value.number().is_none_or(f64::is_infinite) => Some("a number"),
            Self::Merge if !value.is_object() => Some("an object"),
            Self::Messages if !one_or_many(value).iter().all(is_message) => Some("messages, each with a `role`"),
            _ => None,
        }
    }
}

fn one_or_many(value: &Json) -> Vec<Json> {
    value.items().unwrap_or_else(|| vec![value.clone()])
}

/// Entries in the order they first came, of which those with a name can be replaced or removed.
#[derive(Clone, Default)]
struct Entries {
    slots: Vec<Option<(Option<String>, Json)>>,
    places: Map<Option<usize>>,
    /// How many slots a reader was last given, or 0 if one of those has changed since.
    told: Cell<usize>,
}

impl Entries {
    fn put(&mut self, name: Option<String>, value: Json) {
        let end = self.slots.len();
        let place = name.as_ref().map_or(end, |name| *self.places.or_default(name).get_or_insert(end));
        if place == end {
            self.slots.push(None);
        } else {
            self.told.set(0);
        }
        self.slots[place] = Some((name, value));
    }

    fn remove(&mut self, name: &str) {
        if let Some(place) = self.places.or_default(name).take() {
            self.slots[place] = None;
            self.told.set(0);
        }
    }

    fn values(&self, first: usize) -> impl DoubleEndedIterator<Item = &Json> {
        self.slots[first..].iter().flatten().map(|(_, value)| value)
    }
}

#[derive(Clone)]
struct Channel {
    key: String,
    reducer: Reducer,
    single: Option<Json>,
    entries: Entries,
}

impl Channel {
    fn write(&mut self, value: &Json) {
        match self.reducer {
            Reducer::Replace | Reducer::Custom => self.single = Some(value.clone()),
            Reducer::Sum => {
                self.single = Some(self.single.as_ref().map_or_else(|| value.clone(), |sum| add(sum, value)))
            }
            Reducer::Append => one_or_many(value).into_iter().for_each(|item| self.entries.put(None, item)),
            Reducer::Merge => {
                value.fields().entries().into_iter().for_each(|(key, item)| self.entries.put(Some(key), item))
            }
            Reducer::Messages => {
                for message in one_or_many(value) {
                    let fields = message.fields();
                    match fields.get("id").map(|id| id.plain()) {
                        Some(id) if fields.flag("remove") => self.entries.remove(&id),
                        id => self.entries.put(id, message),
                    }
                }
            }
        }
    }

    /// Of a list, only the items from the slot `first` on.
    fn value(&self, first: usize) -> Option<Json> {
        match self.reducer {
            Reducer::Replace | Reducer::Custom => self.single.clone(),
            Reducer::Sum => self.single.clone().or_else(|| Some(Json::of(&0))),
            Reducer::Append | Reducer::Messages => Some(Json::of(&self.entries.values(first).collect::<Vec<_>>())),
            Reducer::Merge => {
                let members = self.entries.slots.iter().flatten();
                Some(
                    members
                        .fold(Object::new(), |all, (key, value)| all.with(key.as_deref().unwrap_or(""), value))
                        .end(),
                )
            }
        }
    }
}

/// Exact for integers, which may be beyond 2^53.
fn add(a: &Json, b: &Json) -> Json {
    let rounded = || (a.number().unwrap_or(0.0) + b.number().unwrap_or(0.0)).clamp(f64::MIN, f64::MAX);
    exact_sum(a, b).unwrap_or_else(|| Json::of(&rounded()))
}

#[derive(Clone, Default)]
pub struct State {
    channels: Vec<Channel>,
    json: OnceCell<Json>,
}

impl State {
    /// Adds the keys that it does not have yet.
    pub(super) fn declare(&mut self, keys: &Keys) {
        for (key, reducer) in keys {
            if self.reducer(key).is_none() {
                self.channels.push(Channel {
                    key: key.clone(),
                    reducer: *reducer,
                    single: None,
                    entries: Entries::default(),
                });
            }
        }
        self.json.take();
    }

    fn channel(&self, key: &str) -> Option<&Channel> {
        self.channels.iter().find(|channel| channel.key == key)
    }

    pub(super) fn reducer(&self, key: &str) -> Option<Reducer> {
        self.channel(key).map(|channel| channel.reducer)
    }

    pub fn get(&self, key: &str) -> Option<Json> {
        self.channel(key)?.value(0)
    }

    /// The items of an `append` or `messages` key, without writing the list out.
    pub fn items(&self, key: &str) -> impl DoubleEndedIterator<Item = &Json> {
        self.channel(key).into_iter().flat_map(|channel| channel.entries.values(0))
    }

    /// One member of a `merge` key, without writing the others out.
    pub fn member(&self, key: &str, name: &str) -> Option<Json> {
        let entries = &self.channel(key)?.entries;
        Some(entries.slots.get((*entries.places.get(name)?)?)?.as_ref()?.1.clone())
    }

    fn public(&self) -> impl Iterator<Item = &Channel> {
        self.channels.iter().filter(|channel| channel.key != PRIVATE)
    }

    pub fn json(&self) -> Json {
        let write =
            || self.public().fold(Object::new(), |all, channel| all.with(&channel.key, &channel.value(0))).end();
        self.json.get_or_init(write).clone()
    }

    /// The `state` for a reader who keeps the one before. Of the lists named in `grown`, it has only the new items.
    pub(super) fn changes(&self, is_first: bool) -> Object {
        let (mut state, mut grown) = (Object::new(), Vec::new());
        for channel in self.public() {
            let told = channel.entries.told.replace(channel.entries.slots.len());
            let first = if is_first || channel.reducer == Reducer::Merge { 0 } else { told };
            state.set(&channel.key, &channel.value(first));
            grown.extend((first > 0).then_some(&channel.key));
        }
        object! { "state": state, "grown": grown }
    }

    /// Refuses an update before it is recorded, so that applying a record cannot fail.
    pub(super) fn check(&self, update: &Json) -> Result<()> {
        let not_object = || error!(InvalidUpdate, "an update must be an object, not {}", excerpt(update.text()));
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
            return Err(error!(InvalidUpdate, "the state has no key \"{}\"; its keys are {keys}", excerpt(key)));
        };
        reducer.refuses(value).map_or(Ok(()), |wanted| {
            let (name, given) = (reducer.name(), excerpt(value.text()));
            Err(error!(InvalidUpdate, "the {name} key \"{key}\" takes {wanted}, not {given}"))
        })
    }

    /// Applies `writes` in order. Custom keys take what their reducers made instead, from `reduced`.
    pub(super) fn apply(&mut self, writes: &[(String, Json)], reduced: &Fields) {
        let reduced = reduced.entries();
        for channel in &mut self.channels {
            let source = if channel.reducer == Reducer::Custom { &reduced } else { writes };
            for (key, value) in source {
                if *key == channel.key {
                    channel.write(value);
                }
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
