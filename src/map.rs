//! A map from strings that keeps the order of insertion.
//!
//! All of its instances share one hash table type, where each `HashMap<String, V>` would add its own to the download.

use std::collections::HashMap;

use crate::json::{Object, ToJson};

#[derive(Clone, Default)]
struct Places(HashMap<String, usize>);

impl Places {
    fn find(&self, key: &str) -> Option<usize> {
        self.0.get(key).copied()
    }

    fn in_order(&self) -> Vec<&str> {
        let mut keys = vec![""; self.0.len()];
        self.0.iter().for_each(|(key, place)| keys[*place] = key);
        keys
    }

    fn find_or_add(&mut self, key: &str) -> usize {
        let next = self.0.len();
        *self.0.entry(key.into()).or_insert(next)
    }
}

#[derive(Clone)]
pub struct Map<V> {
    places: Places,
    values: Vec<V>,
}

pub type Set = Map<()>;

impl<V> Default for Map<V> {
    fn default() -> Self {
        Self { places: Places::default(), values: Vec::new() }
    }
}

impl<V> Map<V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        self.values.get(self.places.find(key)?)
    }

    /// Whether the key is new.
    pub fn insert(&mut self, key: &str, value: V) -> bool {
        let known = self.values.get_mut(self.places.find_or_add(key));
        let is_new = known.is_none();
        match known {
            Some(known) => *known = value,
            None => self.values.push(value),
        }
        is_new
    }

    pub fn or_default(&mut self, key: &str) -> &mut V
    where
        V: Default,
    {
        let place = self.places.find_or_add(key);
        if place == self.values.len() {
            self.values.push(V::default());
        }
        &mut self.values[place]
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &V)> {
        self.places.in_order().into_iter().zip(&self.values)
    }

    pub fn values(&self) -> &[V] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.values
    }
}

impl<V: ToJson> ToJson for Map<V> {
    fn write_json(&self, out: &mut String) {
        self.entries().fold(Object::new(), |all, (key, value)| all.with(key, value)).write_json(out);
    }
}
