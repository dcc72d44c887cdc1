//! Storage: three methods over strings, so that it fits any database.

use super::Work;

pub trait Store {
    /// The same for all handles of one store, and for no other. With none, every log is read
    /// afresh.
    fn id(&self) -> Option<usize> {
        None
    }

    /// Whether only this process reaches the store, which is near at hand. Then what it remembers
    /// of a thread is as good as the store itself, and a log is read in pages.
    fn is_exclusive(&self) -> bool {
        false
    }

    /// The user whose part of a larger store this is.
    fn owner(&self) -> Option<&str> {
        None
    }

    fn get(&self, key: &str) -> Work<'static, Option<String>>;

    /// Entries in byte order of their keys, strictly after `after`.
    fn list(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: Option<usize>,
    ) -> Work<'static, Vec<(String, String)>>;

    /// All or nothing; false if an expectation fails. A commit that gave an error may have been
    /// applied.
    fn commit(&self, change: Change) -> Work<'static, bool>;
}

/// Under 1 MB even in a store that keeps text as UTF-16.
const SEGMENT_BYTES: usize = 480_000;

impl Change {
    pub(crate) fn segment_key(prefix: &str, number: u64) -> String {
        format!("{prefix}{number:010}")
    }

    /// Puts `text` in segments under `prefix`, numbered from `first`. Gives the number after the
    /// last.
    pub(crate) fn put_segments(&mut self, prefix: &str, first: u64, text: &str) -> u64 {
        let (mut next, mut rest) = (first, text);
        while !rest.is_empty() {
            let (segment, after) = rest.split_at(rest.floor_char_boundary(SEGMENT_BYTES));
            self.put
                .push((Self::segment_key(prefix, next), segment.into()));
            (next, rest) = (next + 1, after);
        }
        next
    }
}

#[derive(Clone, Default)]
pub struct Change {
    /// `None` expects the key to be absent.
    pub expect: Vec<(String, Option<String>)>,
    pub put: Vec<(String, String)>,
    pub delete: Vec<String>,
}
