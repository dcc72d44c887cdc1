//! The hub's part of the config, in the shapes that other clients give it.
//!
//! The `*_settings` files declare what can be written. [`Config`] holds what was written, and makes
//! a [`SharedServer`] of each server: `connection` says how to reach it, and `rules` what it may
//! be used for. `foreign` translates other clients' words, and `keys` decides what becomes of an
//! unknown key. Start reading at [`Config::read`].

mod connection;
mod foreign;
mod keys;
mod root_settings;
mod rules;
mod server_settings;
mod shared_settings;
#[cfg(feature = "worker")]
mod users_own;

use std::{cell::RefCell, rc::Rc};

use foreign::{Layout, Translator};
use indexmap::IndexMap;
use root_settings::RootConfig;
use serde::de::DeserializeOwned;
use server_settings::UsageSettings;

use super::{names, policy::Route, shared::SharedServer};
use crate::{
    error::{Error, Result, excerpt, quoted},
    host::{Folders, Host},
    settings::{Lazy, Positive, Setting, Variables, names_of},
};

const DEFAULT_MAX_USERS: u64 = 1000;

pub struct Config {
    /// The top of the config, without any servers that stood there.
    pub root: Setting,
    /// The same, by field.
    pub settings: RootConfig,
    pub variables: Variables,
    host: Rc<dyn Host>,
    translator: Translator,
    /// Disabled servers too, since a replica still follows its primary's policy.
    declared: RefCell<IndexMap<String, Setting>>,
    routes: Vec<Route>,
    warnings: RefCell<Vec<Error>>,
}

impl Config {
    pub fn read(whole: &Setting, variables: Variables, host: &Rc<dyn Host>) -> Result<Self> {
        let variables = match host.folders() {
            Some(Folders {
                current,
                home,
                separator,
            }) => variables.with_folders(current, home, &separator),
            None => variables,
        };
        let Layout {
            root,
            servers,
            variables,
            translator,
            is_another_programs,
            warnings,
        } = Layout::of(whole, variables)?;
        let settings = RootConfig::read(&root)?;
        let mut routes = Vec::new();
        for (name, items) in settings.own.routing.entries()? {
            routes.push(Route {
                name,
                items: items.strings()?,
            });
        }
        let config = Self {
            root,
            settings,
            variables,
            host: host.clone(),
            declared: RefCell::default(),
            routes,
            translator,
            warnings: RefCell::new(warnings),
        };
        match is_another_programs {
            true => keys::check_restrictions(&config.root, &RootConfig::keys())?,
            false => config.check_keys(&config.root, &RootConfig::keys())?,
        }
        for (name, server) in &servers {
            config.declare(name, &config.translated(name, server)?)?;
        }
        config.check_pinned_names()?;
        Ok(config)
    }

    fn translated(&self, name: &str, server: &Setting) -> Result<Setting> {
        let (server, warnings) = self.translator.server(name, server, &self.variables)?;
        warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(server)
    }

    fn declare(&self, name: &str, server: &Setting) -> Result<()> {
        if self.declaration(name).is_some() {
            return Err(server
                .mistake(&format!("is a second server named \"{name}\""))
                .hint("Rename or remove one."));
        }
        self.declared
            .borrow_mut()
            .insert(name.into(), server.clone());
        Ok(())
    }

    fn declaration(&self, name: &str) -> Option<Setting> {
        self.declared.borrow().get(name).cloned()
    }

    /// The servers that are not disabled.
    pub(super) fn shared_servers(&self) -> Result<Vec<Rc<SharedServer>>> {
        let mut enabled = Vec::new();
        for (name, server) in self.declared.borrow().iter() {
            enabled.extend(self.shared_server(name, server)?);
        }
        for Route { name, items } in &self.routes {
            for item in items
                .iter()
                .filter(|item| !item.contains('*') && self.declaration(item).is_none())
            {
                let prefixes = || enabled.iter().map(|shared| shared.policy.prefix.as_str());
                if !prefixes().any(|prefix| prefix == item || names::could_own(prefix, item)) {
                    let warning = self
                        .settings
                        .own
                        .routing
                        .get(name)
                        .mistake(&format!("lists \"{item}\", which is no server's"));
                    self.warn(warning.hint(&format!("The prefixes are {}.", quoted(prefixes()))));
                }
            }
        }
        Ok(enabled)
    }

    pub(super) fn add(&self, name: &str, server: &Setting) -> Result<Option<Rc<SharedServer>>> {
        let server = &self.translated(name, server)?;
        let shared = self.shared_server(name, server)?;
        self.declare(name, server).map(|()| shared)
    }

    pub(super) fn remove(&self, name: &str) -> Result<()> {
        self.declaration(name)
            .ok_or_else(|| self.unknown_server(name))?;
        let mut declared = self.declared.borrow_mut();
        for (replica, server) in declared.iter() {
            if server
                .decode_part::<UsageSettings>()?
                .replica_of
                .read()?
                .as_deref()
                == Some(name)
            {
                let error = error!(
                    InvalidInput,
                    "\"{replica}\" is a replica of \"{name}\", and follows its policy"
                );
                return Err(error.hint("Remove the replica first."));
            }
        }
        declared.shift_remove(name);
        Ok(())
    }

    pub(super) fn unknown_server(&self, name: &str) -> Error {
        let known = quoted(self.declared.borrow().keys().map(String::as_str));
        let problem = if self.declaration(name).is_some() {
            "is disabled"
        } else {
            "does not exist"
        };
        error!(
            UnknownServer,
            "the server \"{}\" {problem}; the servers are {known}",
            excerpt(name)
        )
    }

    /// How many users' views a hub keeps.
    pub(super) fn max_users(&self) -> Result<u64> {
        let users = self.settings.shared.limits.read_part()?.users.read()?;
        Ok(users.map_or(DEFAULT_MAX_USERS, Positive::get))
    }

    pub fn route(&self, name: &str) -> Result<&Route> {
        self.routes
            .iter()
            .find(|route| route.name == name)
            .ok_or_else(|| {
                let known = quoted(self.routes.iter().map(|route| route.name.as_str()));
                error!(
                    InvalidInput,
                    "there is no route \"{}\" in `routing`; the routes are {known}",
                    excerpt(name)
                )
            })
    }

    fn warn(&self, warning: Error) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings
            .iter()
            .any(|known| known.message == warning.message)
        {
            warnings.push(warning);
        }
    }

    pub(super) fn take_warnings(&self) -> Vec<Error> {
        self.warnings.take()
    }

    /// An unknown key is a warning, unless it seems to be meant as a restriction.
    fn check_keys(&self, setting: &Setting, known: &[&str]) -> Result<()> {
        keys::warnings(setting, known)?
            .into_iter()
            .for_each(|warning| self.warn(warning));
        Ok(())
    }

    /// Reads an object of settings, such as `timeouts`, in which an unknown key is a warning.
    /// `true` and `false` read as an empty object.
    fn group<T: DeserializeOwned>(&self, group: &Lazy<T>) -> Result<T> {
        self.check_keys(group, names_of::<T>())?;
        group.read_part()
    }
}
