//! Reading a thread's log line by line, without holding all of it where the store allows that.

use super::{
    head::{self, damaged},
    line::{self, Unreadable},
    log::Log,
    recent,
    record::Record,
    thread::{Extent, Thread},
};
use crate::{
    error::{Code, Result, excerpt},
    host::Change,
};

/// At most 2 MB. A store that may be far away is asked for all segments at once instead.
const PAGE_SEGMENTS: u64 = 4;

/// Reads up to the head that its `Log` saw. A wrong checksum shows only when the last page is read.
pub struct Reader {
    log: Log,
    segments_read: u64,
    last_key: Option<String>,
    checksum: u64,
    /// The page in hand, and where its next line begins.
    text: String,
    offset: usize,
    /// The size of the lines that have been given.
    pub bytes: usize,
}

impl Reader {
    pub fn new(log: &Log) -> Self {
        let checksum = head::checksum(None, "");
        Self {
            log: log.clone(),
            segments_read: 0,
            last_key: None,
            checksum,
            text: String::new(),
            offset: 0,
            bytes: 0,
        }
    }

    /// Begins after `skipped`, whose text has this `checksum`.
    fn after(log: &Log, skipped: Extent, checksum: u64) -> Self {
        Self {
            segments_read: skipped.segments,
            last_key: Some(Change::segment_key(&log.prefix(), skipped.segments - 1)),
            checksum,
            bytes: skipped.bytes,
            ..Self::new(log)
        }
    }

    fn has_pages(&self) -> bool {
        self.segments_read < self.log.head.segments
    }

    async fn read_page(&mut self) -> Result<()> {
        let (log, total) = (&self.log, self.log.head.segments);
        let most = if log.store.is_exclusive() {
            PAGE_SEGMENTS
        } else {
            i32::MAX as u64
        };
        let count = (total - self.segments_read).min(most) as usize;
        let segments = log
            .store
            .list(&log.prefix(), self.last_key.as_deref(), Some(count))
            .await?;
        self.segments_read += segments.len() as u64;
        if segments.len() != count {
            let found = self.segments_read;
            return Err(damaged(
                &log.id,
                &format!("{found} of its {total} segments are in the store"),
            ));
        }
        self.text.drain(..self.offset);
        self.offset = 0;
        self.text
            .reserve(segments.iter().map(|(_, segment)| segment.len()).sum());
        for (key, segment) in segments {
            self.checksum = head::checksum(Some(self.checksum), &segment);
            self.text += &segment;
            self.last_key = Some(key);
        }
        if !self.has_pages() && self.checksum != log.head.checksum {
            return Err(damaged(&log.id, "its checksum is wrong"));
        }
        Ok(())
    }

    /// `None` at the end of the log.
    pub async fn next_line(&mut self) -> Result<Option<&str>> {
        let length = loop {
            let rest = &self.text[self.offset..];
            match rest.find('\n') {
                Some(end) => break end + 1,
                None if self.has_pages() => self.read_page().await?,
                None => break rest.len(),
            }
        };
        let line = &self.text[self.offset..][..length];
        self.offset += length;
        self.bytes += length;
        Ok((length > 0).then(|| line.strip_suffix('\n').unwrap_or(line)))
    }

    /// Applies the next record to `thread`, and gives it. `None` at the end of the log.
    pub async fn advance(&mut self, thread: &mut Thread) -> Result<Option<Record>> {
        let id = self.log.id.clone();
        self.next_line()
            .await?
            .map(|line| apply_line(&id, thread, line))
            .transpose()
    }

    /// Applies all the records that are left to `thread`.
    async fn finish(mut self, mut thread: Thread) -> Result<Thread> {
        while self.advance(&mut thread).await?.is_some() {
            // Two large threads may be more than there is memory for.
            if thread.bytes <= recent::MAX_BYTES && self.bytes > recent::MAX_BYTES {
                recent::forget_large();
            }
            thread.bytes = self.bytes;
        }
        Ok(thread)
    }

    /// The whole log, for a reader that has given no line yet.
    pub async fn into_text(mut self) -> Result<String> {
        while self.has_pages() {
            self.read_page().await?;
        }
        Ok(self.text)
    }
}

impl Log {
    /// The log up to the head. A run elsewhere may have appended more, which is left unread.
    pub async fn text(&self) -> Result<String> {
        Reader::new(self).into_text().await
    }

    pub async fn thread(&self) -> Result<Thread> {
        match self.thread_from_fold().await? {
            Some(thread) => Ok(thread),
            None => Reader::new(self).finish(Thread::default()).await,
        }
    }

    /// `None` if there is no saved [fold](super::fold), or the log does not go on from it.
    async fn thread_from_fold(&self) -> Result<Option<Thread>> {
        let Some((thread, checksum)) = self.saved_fold().await? else {
            return Ok(None);
        };
        let reader = Reader::after(self, thread.folded.get(), checksum);
        if !reader.has_pages() {
            return Ok((checksum == self.head.checksum).then_some(thread));
        }
        match reader.finish(thread).await {
            Err(error) if error.code == Code::ThreadDamaged => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Shows `look` the thread. Of a store that others can reach it is read afresh, so that damage
    /// shows.
    pub async fn with_thread<T>(&self, look: impl FnOnce(&Thread) -> T) -> Result<T> {
        if !self.store.is_exclusive() {
            return Ok(look(&self.thread().await?));
        }
        let thread = self.take_thread().await?;
        let seen = look(&thread);
        self.remember(thread);
        Ok(seen)
    }

    /// The thread, from memory if that has it.
    pub async fn take_thread(&self) -> Result<Thread> {
        match self.recall() {
            Some(thread) => Ok(thread),
            None => self.thread().await,
        }
    }
}

/// Folds the records of `text`, showing each with its line to `go_on`, until that says no.
pub fn fold(
    id: &str,
    text: &str,
    go_on: &mut dyn FnMut(&Thread, &Record, &str) -> bool,
) -> Result<Thread> {
    let mut thread = Thread::default();
    for line in text.split_terminator('\n') {
        let record = apply_line(id, &mut thread, line)?;
        if !go_on(&thread, &record, line) {
            break;
        }
    }
    Ok(thread)
}

fn apply_line(id: &str, thread: &mut Thread, text: &str) -> Result<Record> {
    let number = thread.length + 1;
    match line::read(text) {
        Ok(record) if thread.apply(&record).is_some() => Ok(record),
        Err(Unreadable::TooNew(newer)) => Err(head::too_new(id, newer)),
        Ok(_) | Err(Unreadable::Damaged) => Err(damaged(
            id,
            &format!("record {number} makes no sense: {}", excerpt(text)),
        )),
    }
}
