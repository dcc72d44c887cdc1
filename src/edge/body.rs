//! The JSON bodies that the API takes, each as a struct.
//!
//! They are read as a config is, so that a mistake is reported by its path (`body.to must be a
//! string`) and a misspelt key gets a suggestion.

use js_sys::{JSON, JsString};

use crate::{
    error::{Code, Error, Result},
    graph::{IfBusy, Invocation, Start},
    hub::Acceptance,
    json::{Json, Object},
    settings::Setting,
};

const MAX_NESTING: usize = 128;

pub trait Body: Sized {
    fn read(body: &Setting) -> Result<Self>;
}

/// An empty body reads as `{}`.
pub fn parse<T: Body>(text: &str) -> Result<T> {
    T::read(&Setting::new("body", Some(parse_json(text)?))).map_err(as_invalid_input)
}

fn parse_json(text: &str) -> Result<Json> {
    let text = Some(text.trim_start_matches('\u{feff}').trim())
        .filter(|text| !text.is_empty())
        .unwrap_or("{}");
    let json =
        Json::parse(text).map_err(|why| error!(InvalidInput, "the body is not JSON: {why}"))?;
    if json.nests_deeper_than(MAX_NESTING) {
        return Err(error!(
            InvalidInput,
            "the body nests deeper than {MAX_NESTING} levels"
        ));
    }
    Ok(json)
}

/// [`Setting`] reports every mistake as `invalid_config`, but one in a body is the caller's.
pub fn as_invalid_input(mut error: Error) -> Error {
    if error.code == Code::InvalidConfig {
        error.code = Code::InvalidInput;
    }
    error
}

/// A lone surrogate is refused. Replacing it would let two ids name the same thread.
fn thread_id(setting: &Setting) -> Result<Option<String>> {
    let id = setting.string()?;
    let exact = setting
        .json()
        .and_then(|json| JSON::parse(json.text()).ok());
    if exact.is_some_and(|exact| !JsString::from(exact).is_valid_utf16()) {
        return Err(setting.mistake("has a lone surrogate, and so is not Unicode text"));
    }
    Ok(id)
}

pub struct LoginBody {
    pub redirect_url: Option<String>,
}

impl Body for LoginBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("redirectUrl")?;
        Ok(Self {
            redirect_url: body.get("redirectUrl").string()?,
        })
    }
}

pub struct FinishLoginBody {
    /// The address that the provider sent the browser back to.
    pub url: String,
}

impl Body for FinishLoginBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("url")?;
        Ok(Self {
            url: body.get("url").text()?,
        })
    }
}

pub struct AcceptToolsBody {
    pub accepted: Option<Vec<Acceptance>>,
}

impl Body for AcceptToolsBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("changes")?;
        // It would read as no list, which accepts everything.
        if body.members().has_nulls() {
            return Err(body.get("changes").mistake("must be a list"));
        }
        Ok(Self {
            accepted: Acceptance::read_all(&body.get("changes"))?,
        })
    }
}

pub struct CallBody {
    pub arguments: Json,
    pub approved: bool,
}

impl Body for CallBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("arguments approved")?;
        Ok(Self {
            arguments: body
                .get("arguments")
                .json()
                .unwrap_or_else(|| Object::new().end()),
            approved: body.get("approved").flag()?,
        })
    }
}

pub struct ReadResourceBody {
    pub uri: String,
}

impl Body for ReadResourceBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("uri")?;
        Ok(Self {
            uri: body.get("uri").text()?,
        })
    }
}

pub struct GetPromptBody {
    pub arguments: Option<Json>,
}

impl Body for GetPromptBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("arguments")?;
        Ok(Self {
            arguments: body.get("arguments").json(),
        })
    }
}

pub struct ForkBody {
    /// The id of the new thread.
    pub to: Option<String>,
    /// The last step to copy.
    pub step: Option<u64>,
}

impl Body for ForkBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("step to")?;
        Ok(Self {
            to: thread_id(&body.get("to"))?,
            step: body.get("step").count()?,
        })
    }
}

pub struct RunBody {
    pub start: Start,
    pub if_busy: IfBusy,
    pub graph: Option<String>,
    /// Its `user` is who gives the answers, if not the caller.
    pub invocation: Invocation,
    /// The whole body, which an `Idempotency-Key` is tied to.
    pub json: Json,
}

/// As an agent reads its tools, in which a number for `run` would name a function of the app's.
fn caller_tools(tools: &Setting) -> Result<Option<Json>> {
    let read = |tool: &Setting| {
        tool.only("name description inputSchema run")?;
        Ok(tool.members().without(&["run"]).with("run", &"caller"))
    };
    let list = tools.list()?.iter().map(read).collect::<Result<Vec<_>>>()?;
    Ok(tools.is_set().then(|| Json::of(&list)))
}

impl Body for RunBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("input graph resume discardPending ifBusy context tools by chat rewind")?;
        let answers = body.get("resume");
        let start = match (body.get("input").is_set(), answers.is_set()) {
            (true, true) => return Err(body.mistake("has both `input` and `resume`")),
            (false, true) => Start::resume(&answers)?,
            (_, false) => Start::input(body)?,
        };
        Ok(Self {
            start,
            if_busy: IfBusy::read(&body.get("ifBusy"))?,
            graph: body.get("graph").string()?,
            invocation: Invocation {
                tools: caller_tools(&body.get("tools"))?,
                ..Invocation::read(body)?
            },
            json: body.required(body.json())?,
        })
    }
}

/// Any JSON. An empty body is `null`.
pub fn payload(text: &str) -> Result<Json> {
    match text.trim().is_empty() {
        true => Ok(Json::null()),
        false => parse_json(text),
    }
}

pub struct ScheduleBody {
    pub graph: Option<String>,
    pub context: Option<Json>,
    /// The whole body, from which the engine reads the rest.
    pub schedule: Setting,
}

impl Body for ScheduleBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("id cron timezone at input graph context")?;
        Ok(Self {
            graph: body.get("graph").string()?,
            context: body.get("context").json(),
            schedule: body.clone(),
        })
    }
}

pub struct TitleBody {
    pub title: String,
}

impl Body for TitleBody {
    fn read(body: &Setting) -> Result<Self> {
        body.only("title")?;
        Ok(Self {
            title: body.get("title").string()?.unwrap_or_default(),
        })
    }
}
