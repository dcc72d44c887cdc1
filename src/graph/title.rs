//! The title that a thread has been given.
//!
//! It lies beside the log, since only a lease's holder may add to that, and a thread is often named
//! while its first reply is being written.

use super::{log::Log, threads::Threads};
use crate::{
    error::Result,
    host::{Change, Store, form},
};

pub(super) const TITLE_PREFIX: &str = "title/";
const MAX_TITLE_CHARS: usize = 200;

pub(super) fn title_key(id: &str) -> String {
    format!("{TITLE_PREFIX}{}", form::escape(id))
}

pub async fn given_title(store: &dyn Store, id: &str) -> Result<Option<String>> {
    store.get(&title_key(id)).await
}

/// With its white space made single spaces. `None` if that is all it has.
pub(super) fn checked(title: &str) -> Result<Option<String>> {
    if title.chars().nth(MAX_TITLE_CHARS).is_some() {
        return Err(error!(
            InvalidInput,
            "a title has at most {MAX_TITLE_CHARS} characters"
        ));
    }
    Ok(Some(on_one_line(title, MAX_TITLE_CHARS)).filter(|title| !title.is_empty()))
}

/// The start of `text`, with no line breaks or other control characters.
pub fn on_one_line(text: &str, most_chars: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words = words.filter(|word| !word.is_empty());
    let mut chars = words
        .flat_map(|word| [' '].into_iter().chain(word.chars()))
        .skip(1);
    let mut line: String = chars.by_ref().take(most_chars).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

impl Threads {
    /// An empty title brings back the one from the thread's first message.
    pub async fn set_title(&self, id: &str, title: &str) -> Result<()> {
        let title = checked(title)?;
        let store = async |title: Option<String>| {
            let mut change = Change::default();
            match title {
                Some(title) => change.put.push((title_key(id), title)),
                None => change.delete.push(title_key(id)),
            }
            self.store.commit(change).await
        };
        Log::open(&self.store, id).await?.require()?;
        store(title).await?;
        // Expecting the head would lose every race against a busy run. So if the thread has been
        // deleted meanwhile, the title is taken back.
        if !Log::locate(&self.store, id).await?.exists() {
            store(None).await?;
        }
        Ok(())
    }
}
