//! Large results: stored whole, shown as a preview, and read or passed on by a handle.

use std::cell::Cell;

use super::{
    Supplied,
    conversation::MESSAGES,
    options::Agent,
    settings::{LargeResultRule, LargeResultSettings},
    template, tools,
};
use crate::{
    error::{Result, excerpt},
    graph::State,
    host::{Handler, random_id},
    json::{Fields, Json, Object},
    model::{Message, ToolCall, is_media, text_of},
    settings::{Positive, Setting},
};

const DEFAULT_MAX_BYTES: u64 = 32_000;
const PREVIEW_BYTES: usize = 2000;
const HANDLE_PREFIX: &str = "result_";
const HANDLE_DIGITS: usize = 10;
/// What handles may add to the arguments of one call.
const MAX_FILLED_BYTES: usize = 32 << 20;

#[derive(Clone)]
struct Rule {
    max_bytes: usize,
    trim: Option<Handler>,
}

pub struct Large {
    pub is_on: bool,
    default: Rule,
    /// By full name.
    tools: Vec<(String, Rule)>,
}

impl Large {
    pub fn read(setting: &Setting, supplied: &Supplied) -> Result<Self> {
        let all: LargeResultSettings = match setting.switch() {
            Some(_) => Setting::new("", None).decode()?,
            None => setting.decode()?,
        };
        let max_bytes = all.max_bytes.map_or(DEFAULT_MAX_BYTES, Positive::get);
        let default = Rule {
            max_bytes: max_bytes as usize,
            trim: supplied.handler(&all.trim)?,
        };
        let mut tools = Vec::new();
        for (name, own) in all.tools.entries()? {
            let own: LargeResultRule = own.decode()?;
            let trim = supplied
                .handler(&own.trim)?
                .or_else(|| default.trim.clone());
            tools.push((
                name,
                Rule {
                    max_bytes: own.max_bytes.map_or(max_bytes, Positive::get) as usize,
                    trim,
                },
            ));
        }
        Ok(Self {
            is_on: setting.switch() != Some(false),
            default,
            tools,
        })
    }

    fn rule(&self, tool: &str) -> &Rule {
        self.tools
            .iter()
            .find(|rule| rule.0 == tool)
            .map_or(&self.default, |rule| &rule.1)
    }

    pub fn page_bytes(&self) -> usize {
        self.default.max_bytes
    }

    /// The result's text, if it is too much to show.
    pub fn excess(&self, tool: &str, content: &Json) -> Option<String> {
        let limit = self.rule(tool).max_bytes;
        let may_exceed = self.is_on && tool != tools::READ_RESULT && content.text().len() > limit;
        may_exceed
            .then(|| text_of(content))
            .filter(|text| text.len() > limit)
    }
}

impl Agent {
    /// What the app's function makes of a large result. The call has run, so a failure here must
    /// not undo it.
    pub(super) async fn trim(&self, call: &ToolCall, text: &str) -> Option<String> {
        let trim = self.large.rule(&call.name).trim.as_ref()?;
        let trimmed = trim(
            object! { "tool": call.name, "arguments": call.arguments },
            Json::of(text),
        )
        .await;
        let warn = |error: crate::error::Error| {
            self.setup
                .warn(&format!("`trim` is passed over: {}", error.message))
        };
        trimmed
            .map_err(warn)
            .ok()
            .filter(|trimmed| !trimmed.is_null())
            .map(|trimmed| trimmed.plain())
    }

    /// The `handle` and `preview` of a tool's message.
    pub(super) fn preview(
        &self,
        tool: &str,
        content: &Json,
        text: &str,
        trimmed: Option<String>,
    ) -> Object {
        let handle = format!(
            "{HANDLE_PREFIX}{}",
            &random_id(&*self.setup.host)[..HANDLE_DIGITS]
        );
        let start =
            &text[..text.floor_char_boundary(self.large.rule(tool).max_bytes.min(PREVIEW_BYTES))];
        let note = format!(
            "{}\n\n[This is a preview of {} bytes with the handle {handle}. Read more with {}. To pass all of it to a \
             tool, write \"{{{{{handle}}}}}\" in an argument, or \"{{{{{handle}.json}}}}\" to pass it as JSON.]",
            trimmed.as_deref().unwrap_or(start),
            text.len(),
            tools::READ_RESULT,
        );
        let mut blocks = content.items().unwrap_or_default();
        blocks.retain(is_media);
        blocks.insert(0, object! { "type": "text", "text": note }.end());
        object! { "handle": handle, "preview": blocks }
    }
}

pub fn whole(state: &State, handle: &str) -> Result<String> {
    let mut messages = state.items(MESSAGES).rev().map(Message::from_json);
    let found = messages.find(|message| message.handle.as_deref() == Some(handle));
    found.map(|message| message.text()).ok_or_else(|| {
        error!(
            InvalidArguments,
            "there is no result \"{}\"",
            excerpt(handle)
        )
    })
}

/// `arguments` with results in place of their `{{handles}}`. Other text in braces is left as it is.
pub fn fill_in(state: &State, arguments: &Json) -> Result<Json> {
    if !arguments.text().contains(HANDLE_PREFIX)
        || arguments.nests_deeper_than(template::MAX_NESTING)
    {
        return Ok(arguments.clone());
    }
    let room = Cell::new(MAX_FILLED_BYTES);
    template::render(arguments, &|path| {
        let handle = path.split('.').next().unwrap_or_default();
        let digits = handle.strip_prefix(HANDLE_PREFIX).unwrap_or_default();
        if digits.len() != HANDLE_DIGITS || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let text = whole(state, handle)?;
        let too_much = || {
            error!(
                LimitExceeded,
                "the handles stand for more than {MAX_FILLED_BYTES} bytes"
            )
        };
        room.set(room.get().checked_sub(text.len()).ok_or_else(too_much)?);
        template::descend(Some(Json::of(&text)), path).map(Some)
    })
}

pub fn page(state: &State, request: &Fields, page_bytes: usize) -> Result<String> {
    let text = whole(state, &request.string("handle").unwrap_or_default())?;
    let bytes = |key| {
        request
            .count(key)
            .map(|count| count.min(text.len() as u64) as usize)
    };
    let mut start = text.floor_char_boundary(bytes("offset").unwrap_or(0));
    let length = bytes("length").unwrap_or(page_bytes).min(page_bytes);
    if let Some(sought) = request.string("find") {
        let Some(found) = text[start..].find(&sought) else {
            return Ok(format!("[Not found after offset {start}.]"));
        };
        start = text.floor_char_boundary(start + found.saturating_sub((length / 4).min(200)));
    }
    let end = text.ceil_char_boundary(start + length.max(1));
    let more = if end < text.len() {
        format!("Go on from offset {end}.")
    } else {
        "This is the end.".into()
    };
    Ok(format!(
        "{}\n\n[Bytes {start} to {end} of {}. {more}]",
        &text[start..end],
        text.len()
    ))
}
