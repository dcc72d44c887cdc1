//! What a run is given beside its input. It is recorded, so a resume needs none of it.

use super::definition::Graph;
use crate::{error::Result, json::Json, settings::Setting};

/// Each node and each hook is given a copy of the context.
const MAX_CONTEXT_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
pub struct Invocation {
    /// An object of the app's own.
    pub context: Option<Json>,
    /// Tools that the caller answers. The engine only keeps them.
    pub tools: Option<Json>,
    /// Who began the run. Of a resume, only this is used: it names who gave the answers.
    pub user: Option<String>,
    /// The run is a turn of a chat, whose user may stop it and speak again. See
    /// [`chat`](super::chat).
    pub is_chat: bool,
    /// The id or the place of a message. The input takes its place, and that of all after it.
    pub rewind: Option<Json>,
}

impl Invocation {
    /// From the members of a run's request.
    pub fn read(request: &Setting) -> Result<Self> {
        Ok(Self {
            context: request.get("context").json(),
            tools: request.get("tools").json(),
            user: request.get("by").string()?,
            is_chat: request.get("chat").flag()?,
            rewind: request.get("rewind").json(),
        })
    }

    pub(super) fn check(&self, graph: &Graph) -> Result<()> {
        self.check_context()?;
        match (&self.tools, &graph.check_tools) {
            (Some(tools), Some(check)) => check(tools, self.is_chat),
            // A chat client offers its tools to whatever graph it talks to.
            (Some(_), None) if self.is_chat => Ok(()),
            (Some(_), None) => Err(error!(InvalidInput, "only an agent's run takes `tools`")),
            (None, _) => Ok(()),
        }
    }

    fn check_context(&self) -> Result<()> {
        match &self.context {
            Some(context) if !context.is_object() => {
                Err(error!(InvalidInput, "the context must be an object"))
            }
            Some(context) if context.text().len() > MAX_CONTEXT_BYTES => Err(error!(
                LimitExceeded,
                "the context has more than {MAX_CONTEXT_BYTES} bytes"
            )),
            _ => Ok(()),
        }
    }
}
