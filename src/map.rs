//! A map from strings that keeps the order of insertion.
//!
//! Nothing is ever removed from one, which makes its table a small part of what `HashMap` would add to the download.

use std::hash::Hasher;

use fnv::FnvHasher;

use crate::json::{Object, ToJson};

const EMPTY: usize = usize::MAX;

#[derive(Clone, Default)]
struct Places {
    keys: Vec<String>,
    /// Places in `keys`, by open addressing. At most half full.
    table: Vec<usize>,
}

impl Places {
    /// The slot that has the key, or would. The table must not be empty.
    fn slot(&self, key: &str) -> usize {
        let mut hasher = FnvHasher::default();
        hasher.write(key.as_bytes());
        let mut slot = (hasher.finish() ^ hasher.finish() >> 32) as usize % self.table.len();
        while self.keys.get(self.table[slot]).is_some_and(|other| other != key) {
            slot = (slot + 1) % self.table.len();
        }
        slot
    }

    fn find(&self, key: &str) -> Option<usize> {
        self.table.first().map(|_| self.table[self.slot(key)]).filter(|place| *place != EMPTY)
    }

    fn find_or_add(&mut self, key: &str) -> usize {
        if self.keys.len() * 2 >= self.table.len() {
            self.table = vec![EMPTY; self.keys.len() * 4 + 7];
            for place in 0..self.keys.len() {
                let slot = self.slot(&self.keys[place]);
                self.table[slot] = place;
            }
        }
        let slot = self.slot(key);
        if self.table[slot] == EMPTY {
            self.table[slot] = self.keys.len();
            self.keys.push(key.into());
        }
        self.table[slot]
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
        self.places.keys.iter().map(String::as_str).zip(&self.values)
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

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_a_list_of_pairs() {
        let (mut random, mut map) = (fastrand::Rng::with_seed(1), super::Map::default());
        let mut pairs: Vec<(String, u64)> = Vec::new();
        for value in 0..5000 {
            let key = random.u16(..2000).to_string();
            let place = pairs.iter().position(|(known, _)| *known == key);
            assert_eq!(map.get(&key), place.map(|place| &pairs[place].1));
            assert_eq!(map.insert(&key, value), place.is_none());
            match place {
                Some(place) => pairs[place].1 = value,
                None => pairs.push((key, value)),
            }
        }
        assert!(map.entries().eq(pairs.iter().map(|(key, value)| (key.as_str(), value))));
    }
}
