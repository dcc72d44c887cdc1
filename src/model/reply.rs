//! A model's reply as it is put together from a stream.

use super::{
    Model, ToolCall, Usage,
    part::{Kind, Part},
    turns::joined,
};
use crate::{
    host::random_id,
    json::{Fields, Json, Object},
};

#[derive(Default)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub usage: Option<Usage>,
    /// The provider has said that no more is to come.
    pub is_whole: bool,
    /// `length` or `refusal`, if the model did not get to end by itself.
    pub finish_reason: Option<&'static str>,
    /// Text and reasoning that the listener has yet to be given.
    pub unheard: Vec<(Kind, String)>,
}

impl Reply {
    /// The part of this kind at `index` in the stream, which is begun if there is none.
    pub fn part(&mut self, kind: Kind, index: Option<u64>) -> &mut Part {
        let place = self.parts.iter().rposition(|part| part.kind == kind && part.index == index);
        match place {
            Some(place) => &mut self.parts[place],
            None => self.begin(kind, index),
        }
    }

    pub fn begin(&mut self, kind: Kind, index: Option<u64>) -> &mut Part {
        self.parts.push(Part { kind, index, ..Part::default() });
        let last = self.parts.len() - 1;
        &mut self.parts[last]
    }

    pub fn write(&mut self, kind: Kind, index: Option<u64>, text: Option<String>) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.part(kind, index).text += &text;
            if kind != Kind::Call {
                self.unheard.push((kind, text));
            }
        }
    }

    /// Each count is the sum of some space-separated members of `usage`, or of an object in it (`object.member`).
    /// Streams repeat counts as they grow, and close with zeros, so the highest stands.
    pub fn count(&mut self, usage: &Fields, [input, output, cached]: [&str; 3]) {
        if usage.is_empty() {
            return;
        }
        let read =
            |path: &str| path.split_once('.').map_or_else(|| usage.count(path), |(a, b)| usage.fields(a).count(b));
        let raise = |count: &mut u64, paths: &str| {
            *count = paths.split(' ').filter_map(read).fold(0, u64::saturating_add).max(*count);
        };
        let total = self.usage.get_or_insert_default();
        raise(&mut total.input_tokens, input);
        raise(&mut total.output_tokens, output);
        raise(&mut total.cached_tokens, cached);
    }

    /// Text is stored once: `native` has only its lengths, and is left out if the provider wants nothing back.
    pub fn into_message(self, model: &Model, prefix: Option<&str>) -> Json {
        let (mut calls, mut layout) = (Vec::<ToolCall>::new(), Vec::new());
        for (place, part) in self.parts.iter().enumerate() {
            if part.kind == Kind::Call {
                let is_cut_off = self.finish_reason.is_some() && place + 1 == self.parts.len();
                let text = if matches!(part.text.trim(), "" | "null") && !is_cut_off { "{}" } else { &part.text };
                let arguments = Json::parse(text).ok().filter(Json::is_object).unwrap_or_else(|| Json::of(text));
                let is_usable = !part.id.is_empty() && !calls.iter().any(|other| other.id == part.id);
                let id = if is_usable { part.id.clone() } else { format!("call_{}", random_id(&*model.host)) };
                calls.push(ToolCall { id, name: part.name.clone(), arguments });
            }
            let bytes = matches!(part.kind, Kind::Text | Kind::Reasoning).then_some(part.text.len());
            layout.push(
                object! { "type": Kind::NAMED[part.kind as usize].0, "bytes": bytes, "with": part.kept().non_empty() },
            );
        }
        let native =
            self.parts.iter().any(|part| !part.with.is_empty() || !part.details.is_empty()).then(|| -> Object {
                object! { "provider": model.provider.name, "model": model.name, "prefix": prefix, "parts": layout }
            });
        let message = object! {
            "role": "assistant", "content": joined(&self.parts, Kind::Text),
            "reasoning": Some(joined(&self.parts, Kind::Reasoning)).filter(|text| !text.is_empty()),
            "toolCalls": super::any(calls), "finishReason": self.finish_reason, "usage": self.usage, "native": native,
        };
        message.end()
    }
}
