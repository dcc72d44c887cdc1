//! The functions and bindings that an app gives an agent, beside its settings.

use std::rc::Rc;

use super::app::{AppContext, AppFunction};
use crate::{
    error::{Code, Result},
    host::{Handler, Sandbox, Work},
    hub::Setup,
    json::Json,
    model::SuppliedModels,
    settings::Setting,
};

/// Becomes an [`AppFunction`] once it is known which code its exceptions get.
pub type SuppliedFunction = Rc<dyn Fn(Json, AppContext, Code) -> Work<'static, Json>>;

/// What JSON cannot hold. Where the app gave one of these, the settings have its place in the list.
#[derive(Default)]
pub struct Supplied {
    /// The functions that take no `ctx`.
    pub handlers: Vec<Handler>,
    pub functions: Vec<SuppliedFunction>,
    pub models: SuppliedModels,
    pub sandboxes: Vec<Rc<dyn Sandbox>>,
    /// The graph will not run, so its models, whose keys and bindings may exist only elsewhere, are
    /// not looked at.
    pub only_checks: bool,
}

fn found<T: Clone>(list: &[T], setting: &Setting) -> Option<T> {
    list.get(setting.json()?.count()? as usize).cloned()
}

fn if_set<T>(setting: &Setting, found: Option<T>) -> Result<Option<T>> {
    match found {
        None if setting.is_set() => Err(setting.mistake("must be a function")),
        found => Ok(found),
    }
}

impl Supplied {
    pub(super) fn handler(&self, setting: &Setting) -> Result<Option<Handler>> {
        if_set(setting, found(&self.handlers, setting))
    }

    /// `None` if the setting is anything else.
    pub(super) fn function(&self, setting: &Setting, code: Code) -> Option<AppFunction> {
        let function = found(&self.functions, setting)?;
        Some(Rc::new(move |input, app| function(input, app, code)))
    }

    /// `true` stands for the hub's.
    pub(super) fn sandbox(
        &self,
        setting: &Setting,
        setup: &Setup,
    ) -> Result<Option<Rc<dyn Sandbox>>> {
        match (found(&self.sandboxes, setting), setting.switch()) {
            (Some(own), _) => Ok(Some(own)),
            (None, Some(true)) if !self.only_checks => setup.sandbox(setting).map(Some),
            (None, None) if setting.is_set() => Err(setting.mistake("must be true or false")),
            _ => Ok(None),
        }
    }

    pub(super) fn hook(&self, setting: &Setting) -> Result<Option<AppFunction>> {
        if_set(setting, self.function(setting, Code::HookFailed))
    }
}
