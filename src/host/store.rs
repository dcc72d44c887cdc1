//! Storage: three methods over strings, so that it fits any database.

use super::Work;

pub trait Store {
    fn get(&self, key: &str) -> Work<'static, Option<String>>;

    /// Entries in byte order of their keys, strictly after `after`.
    fn list(&self, prefix: &str, after: Option<&str>, limit: Option<usize>) -> Work<'static, Vec<(String, String)>>;

    /// All or nothing; false if an expectation fails. A commit that gave an error may have been applied.
    fn commit(&self, change: Change) -> Work<'static, bool>;
}

#[derive(Clone, Default)]
pub struct Change {
    /// `None` expects the key to be absent.
    pub expect: Vec<(String, Option<String>)>,
    pub put: Vec<(String, String)>,
    pub delete: Vec<String>,
}
