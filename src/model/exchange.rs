//! Getting one message from one model: retrying a request, and mending one that was refused.

use super::{
    attempt::{Attempt, Exchange, Failed, Heard},
    failure::Failure,
    media,
    message::Message,
    profile::{Lesson, Lessons, remedies::REMEDIES},
    prompt::Prompt,
    reply::{Oddity, Reply},
    request::Written,
    transcript::Transcript,
    truncation,
    turns::turns,
};
use crate::{
    error::{Code, Error, Result, excerpt},
    host::backoff,
    json::Json,
};

const FIRST_BACKOFF_MS: u64 = 500;
const LONGEST_RETRY_AFTER_MS: u64 = 60_000;
const AFTER_FAILED_CALL: &str = "Your last tool call could not be read, and did not run. \
Make it again, with the exact name of a tool and arguments that fit its schema.";

pub struct Completion {
    /// As threads store it.
    pub message: Json,
    /// The name of the model that gave it.
    pub model: String,
    /// Its text may have been meant as a tool call, which was not made.
    pub has_unclear_call: bool,
}

/// The request as it stands after the refusals so far.
struct Draft {
    written: Written,
    lesson: Lesson,
    /// The places in [`REMEDIES`] of those that have been tried.
    tried: Vec<usize>,
    /// What to tell the app, if this request turns out to be accepted.
    warnings: Vec<String>,
}

impl Exchange<'_> {
    pub async fn run(&self, lessons: &mut Lessons) -> Result<Completion> {
        let lesson = lessons.about(&self.model.key);
        let mut draft = Draft {
            written: self.model.write(self.prompt, &lesson),
            lesson,
            tried: Vec::new(),
            warnings: Vec::new(),
        };
        let mut failures = 0;
        loop {
            let Failed { error, failure } = match Attempt::new(*self, &draft.written).send().await {
                Ok(reply) => return Ok(self.accept(reply, draft, lessons)),
                Err(failed) => failed,
            };
            let is_failed_call = failure
                .as_ref()
                .is_some_and(|failure| failure.is_failed_call());
            // Such a call nearly always follows reasoning, of which more does no harm.
            let may_be_heard = if is_failed_call {
                Heard::Reasoning
            } else {
                Heard::Nothing
            };
            if self.heard.get() > may_be_heard {
                return Err(error);
            }
            if is_failed_call {
                self.point_out_failed_call(&mut draft, &error);
            } else if failure.is_some_and(|failure| self.mend(&mut draft, &failure, &error)) {
                continue;
            }
            failures += 1;
            let wait = self.wait_before_retry(&error, failures).ok_or(error)?;
            self.model.host.sleep(wait).await;
        }
    }

    fn wait_before_retry(&self, error: &Error, failures: u64) -> Option<u64> {
        match error
            .retry_after
            .filter(|_| failures <= self.model.max_retries)?
        {
            0 => Some(backoff(&*self.model.host, FIRST_BACKOFF_MS, failures)),
            wait => (wait <= LONGEST_RETRY_AFTER_MS).then_some(wait),
        }
    }

    /// The same request would often get the same reply. The thread keeps neither that nor this.
    fn point_out_failed_call(&self, draft: &mut Draft, error: &Error) {
        let messages = [self.prompt.messages, &[Message::user(AFTER_FAILED_CALL)]].concat();
        let prompt = Prompt {
            messages: &messages,
            ..*self.prompt
        };
        draft.written = self.model.write(&prompt, &draft.lesson);
        draft.warnings.push(format!(
            "wrote a tool call that its provider could not read, and was asked again ({})",
            error.message
        ));
    }

    /// Whether a change was found that may get the request past `failure`.
    fn mend(&self, draft: &mut Draft, failure: &Failure, error: &Error) -> bool {
        let may_help = failure.may_concern_request() && error.code != Code::ContextExceeded;
        for (place, remedy) in REMEDIES.iter().enumerate().filter(|_| may_help) {
            let fits = remedy.words.iter().all(|phrases| failure.mentions(phrases));
            if fits
                && !draft.tried.contains(&place)
                && self.revise(draft, draft.lesson.with(remedy.profile))
            {
                draft.tried.push(place);
                draft.warnings.push(format!(
                    "refused a request, and took it in another form ({}). To send that at once, add {} to model.profile",
                    error.message, remedy.profile
                ));
                return true;
            }
        }
        failure.may_concern_images() && self.leave_out_media(draft, error)
    }

    /// The images and files that the model has yet to see are the likely cause, so they go first.
    fn leave_out_media(&self, draft: &mut Draft, error: &Error) -> bool {
        let recipient = self.model.recipient(&draft.written.profile);
        let turns = turns(&recipient, &mut Transcript::default(), self.prompt.messages);
        for suspects in [&turns[media::first_unanswered(&turns)..], &turns] {
            let mut marks = media::marks_in(suspects);
            marks.retain(|mark| !draft.lesson.refused_images.contains(mark));
            let mut lesson = draft.lesson.clone();
            lesson.refused_images.extend_from_slice(&marks);
            if !marks.is_empty() && self.revise(draft, lesson) {
                draft.warnings.push(format!(
                    "refused a request with images or files, and got notes in their place ({}). If it sees no images, set model.images to false",
                    error.message
                ));
                return true;
            }
        }
        false
    }

    /// Takes `lesson` on, unless it would leave the request as it is.
    fn revise(&self, draft: &mut Draft, lesson: Lesson) -> bool {
        let written = self.model.write(self.prompt, &lesson);
        let differs = written.body != draft.written.body;
        if differs {
            (draft.written, draft.lesson) = (written, lesson);
        }
        differs
    }

    fn accept(&self, mut reply: Reply, draft: Draft, lessons: &mut Lessons) -> Completion {
        let Draft {
            written,
            mut lesson,
            mut warnings,
            ..
        } = draft;
        reply.settle_calls();
        if reply.oddities.contains(&Oddity::OnlyClosingTag) {
            lesson = lesson.with(r#"{"thinkTags":"implied"}"#);
        }
        lessons.keep(lesson);
        warnings.extend(
            reply
                .oddities
                .iter()
                .filter_map(|oddity| oddity.warning())
                .map(String::from),
        );
        warnings.extend_from_slice(&written.warnings);
        warnings.extend(
            reply
                .warnings
                .iter()
                .map(|warning| format!("warns: {}", excerpt(warning))),
        );
        warnings.extend(truncation::warning(
            self.model,
            &written.profile,
            self.prompt,
            reply.usage,
        ));
        for warning in warnings {
            self.listener
                .warn(&format!("{} {warning}", self.model.title()));
        }
        Completion {
            model: self.model.name.clone(),
            has_unclear_call: reply.oddities.contains(&Oddity::UnclearCall),
            message: reply.into_message(&*self.model.host, self.model.id(), written.prefix_hash),
        }
    }
}
