//! Which images and files of a history a model is sent. Each of the others becomes a note.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::{
    part::{Part, PartKind},
    profile::Profile,
    turns::Turn,
};
use crate::error::excerpt;

/// What an image or a file is known by once a provider has refused it.
fn mark(part: &Part) -> String {
    let mut hasher = FnvHasher::default();
    hasher.write(part.text.as_bytes());
    hasher.finish().to_string()
}

/// Where the turns begin that the model has not answered yet.
pub fn first_unanswered(turns: &[Turn]) -> usize {
    let last_reply = turns
        .iter()
        .rposition(|turn| matches!(turn, Turn::Assistant { .. }));
    last_reply.map_or(0, |place| place + 1)
}

pub fn marks_in(turns: &[Turn]) -> Vec<String> {
    let mut parts = Vec::new();
    for turn in turns {
        match turn {
            Turn::User(own) | Turn::AfterResults(own) => parts.extend(own),
            Turn::Results(results) => parts.extend(results.iter().flat_map(|result| &result.media)),
            Turn::Assistant { .. } => {}
        }
    }
    parts
        .into_iter()
        .filter(|part| part.is_media())
        .map(mark)
        .collect()
}

/// What came of choosing.
pub struct Chosen {
    /// How many images are sent.
    pub images: u64,
    /// For the app, of what was left out before the model had seen it.
    pub warnings: Vec<String>,
}

/// Puts notes in place of what the provider would refuse.
pub fn leave_out_unwanted(turns: &mut [Turn], profile: &Profile, refused: &[String]) -> Chosen {
    let unanswered = first_unanswered(turns);
    let mut choice = Choice {
        profile,
        refused,
        room: profile.max_images.get(),
        warnings: Vec::new(),
    };
    for (place, turn) in turns.iter_mut().enumerate().rev() {
        let mut choose = |parts: &mut [Part]| {
            for part in parts.iter_mut().rev().filter(|part| part.is_media()) {
                choice.replace_if_unwanted(part, place >= unanswered);
            }
        };
        match turn {
            Turn::User(parts) => choose(parts),
            Turn::Results(results) => {
                for result in results.iter_mut().rev() {
                    choose(&mut result.media);
                    result.move_notes_to_text();
                }
            }
            _ => {}
        }
    }
    Chosen {
        images: profile.max_images.get() - choice.room,
        warnings: choice.warnings,
    }
}

/// Goes through a history's images and files, from the last to the first.
struct Choice<'a> {
    profile: &'a Profile,
    refused: &'a [String],
    /// How many more images may be sent.
    room: u64,
    warnings: Vec<String>,
}

impl Choice<'_> {
    fn replace_if_unwanted(&mut self, part: &mut Part, is_new: bool) {
        let is_image = part.kind == PartKind::Image;
        let mut warn = |warning: String| {
            if is_new && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        };
        let why = if !is_image && part.text.is_empty() {
            warn(format!(
                "got a note in place of a file of the type {}, which cannot be sent",
                excerpt(&part.name)
            ));
            ""
        } else if !is_image && !self.profile.pdfs {
            warn("got a note in place of a PDF, since it takes none (model.profile.pdfs)".into());
            ": this model takes no PDFs"
        } else if is_image && part.text.len() as u64 > self.profile.max_image_bytes.get() {
            warn("got a note in place of an image that is too large for it".into());
            ": it is too large for this model"
        } else if !self.refused.is_empty() && self.refused.contains(&mark(part)) {
            ": this model's provider refused it"
        } else if is_image && self.room == 0 {
            ": this model takes only the latest images"
        } else {
            self.room -= u64::from(is_image);
            return;
        };
        *part = Part::text(format!("[{} left out{why}]", part.name));
    }
}
