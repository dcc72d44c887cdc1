//! Seeded property tests of what the core makes of a server's bytes.

use std::{cell::RefCell, rc::Rc};

use fastrand::Rng;
use waypost::{
    agent::{Services, agent_graph},
    graph::{Run, RunOptions, Start},
    host::{Host, Request, Store},
    hub::CallRequest,
    json::{Fields, Json},
    mcp::CallOptions,
    object,
};

use crate::{
    host::{Reply, Sim, json, setting},
    server::{CONFIG, answer, message, ok, serve, text_result},
    store::SimStore,
};

fn chunked(bytes: &[u8], random: &mut Rng) -> Vec<Vec<u8>> {
    let (mut chunks, mut rest) = (Vec::new(), bytes);
    let longest = random.choice([1, 3, 20, 1000]).unwrap();
    while !rest.is_empty() {
        let (chunk, after) = rest.split_at(random.usize(..=longest.min(rest.len())));
        chunks.push(chunk.into());
        rest = after;
    }
    chunks
}

/// `messages` in one of the framings that the standard for server-sent events allows.
fn framed(messages: &[String], random: &mut Rng) -> String {
    let mut stream = random.choice(["", "\u{feff}"]).unwrap().to_owned();
    for message in messages {
        stream += random
            .choice([
                "",
                ": ping\n",
                "event: message\n",
                "id: 7\ndata:\n\n",
                "event: other\ndata: x\n\n",
            ])
            .unwrap();
        let field = random.choice(["data:", "data: "]).unwrap();
        let spread = if random.bool() {
            message.replace(",\"", &format!(",\n{field}\""))
        } else {
            message.clone()
        };
        stream.extend([field, &spread, "\n\n"]);
    }
    stream.replace('\n', random.choice(["\n", "\r\n", "\r"]).unwrap())
}

#[test]
fn no_framing_or_chunking_changes_what_is_read() {
    const TEXT: &str = "é世界🦀 \r\n data: \u{feff}";
    for seed in 0..2000 {
        let network = move |request: &Request, _| {
            serve(request, |_| {
                let (mut random, id) = (Rng::with_seed(seed), message(request).get("id"));
                let params = object! { "progressToken": id, "progress": 1, "message": TEXT };
                let progress = object! { "method": "notifications/progress", "params": params }
                    .end()
                    .line();
                let response = object! { "id": id, "result": text_result(TEXT) }
                    .end()
                    .line();
                if seed % 4 == 0 {
                    return ok(
                        "application/json",
                        chunked(format!("[{progress},{response}]").as_bytes(), &mut random),
                    );
                }
                ok(
                    "text/event-stream",
                    chunked(
                        framed(&[progress, response], &mut random).as_bytes(),
                        &mut random,
                    ),
                )
            })
        };
        let (sim, heard) = (
            Sim::new(seed, 0, Rc::new(network)),
            Rc::new(RefCell::new(Vec::new())),
        );
        let (hub, listener) = (sim.hub(CONFIG), heard.clone());
        let progress = Rc::new(move |progress: Json| {
            listener
                .borrow_mut()
                .extend(progress.fields().string("message"))
        });
        let options = CallOptions {
            progress: Some(progress),
            ..CallOptions::default()
        };
        let result = sim
            .run(async move {
                hub.call(
                    "db__write",
                    &json("{}"),
                    CallRequest {
                        options,
                        ..CallRequest::default()
                    },
                )
                .await
            })
            .unwrap();
        assert_eq!(
            result.unwrap().canonical(),
            text_result(TEXT).canonical(),
            "seed {seed}"
        );
        assert_eq!(heard.take(), [TEXT], "seed {seed}");
    }
}

const RESULTS: &[&str] = &[
    r#"{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}},"instructions":"é"}"#,
    r#"{"tools":[{"name":"read","inputSchema":{"properties":{"id":{"type":"string","x-mcp-header":"Id"}}}}],"nextCursor":"1","ttlMs":5}"#,
    r#"{"resultType":"input_required","inputRequests":{"a":{"method":"elicitation/create","params":{}}},"requestState":"s"}"#,
    r#"{"resultType":"task","taskId":"t","status":"working","pollIntervalMs":500000}"#,
    r#"{"status":"completed","result":{"content":[{"type":"text","text":"\ud83e"}],"structuredContent":{"n":1}}}"#,
    r#"0,"error":{"code":-32022,"message":"no","data":{"supported":["2025-11-25"]}}"#,
    r#"0,"method":"ping","params":{"progressToken":1}"#,
];
const COMPLETION: &str = r#"{"choices":[{"delta":{"content":"é","tool_calls":[{"index":0,"id":"a","function":{"name":"db__read","arguments":"{}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}"#;
const ODD_VALUES: &[&str] = &[
    "null",
    "[]",
    "{}",
    "-1",
    "1e999",
    "18446744073709551615",
    "\"\"",
    "\"\\ud800\"",
    "\"天\"",
    "true",
    "[null]",
];

/// Puts an odd value in the place of one that lies somewhere inside `value`.
fn with_odd_value(value: &Json, random: &mut Rng) -> Json {
    let (mut fields, mut items) = (value.fields().entries(), value.items().unwrap_or_default());
    if let Some((_, member)) = random.choice(&mut fields).filter(|_| random.u8(..8) > 0) {
        *member = with_odd_value(member, random);
        fields.into_iter().collect::<Fields>().without(&[]).end()
    } else if let Some(item) = random.choice(&mut items) {
        *item = with_odd_value(item, random);
        Json::of(&items)
    } else {
        json(random.choice(ODD_VALUES).unwrap())
    }
}

fn mangled(request: &Request, random: &mut Rng) -> Reply {
    let mut reply = match request.url.starts_with("http://model") {
        true => ok("application/json", vec![COMPLETION.into()]),
        false => serve(request, |_| answer(request, &text_result("fine"))),
    };
    if random.bool() {
        return reply;
    }
    let mut text = String::from_utf8(reply.chunks.concat()).unwrap();
    if text.is_empty() || random.bool() {
        let id = message(request).count("id").unwrap_or(0);
        text = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"result":{}}}"#,
            random.choice(RESULTS).unwrap()
        );
    }
    for _ in 0..random.u8(..3) {
        text = with_odd_value(&json(&text), random).line();
    }
    let (content_type, mut bytes) = match random.bool() {
        true => ("text/event-stream", framed(&[text], random).into_bytes()),
        false => ("application/json", text.into_bytes()),
    };
    let place = random.usize(..bytes.len());
    match random.u8(..10) {
        0 => bytes.truncate(place),
        1 => bytes[place] = random.u8(..),
        2 => random.fill(&mut bytes),
        3 => _ = bytes.splice(place..place, [b'['; 5000]),
        _ => {}
    }
    reply = ok(content_type, chunked(&bytes, random));
    reply.status = random
        .choice([200, 200, 200, 200, 200, 202, 307, 400, 401, 404, 429, 503])
        .unwrap();
    let odd_header = random
        .choice(["retry-after", "location", "mcp-session-id"])
        .unwrap();
    reply
        .headers
        .push((odd_header, random.choice(ODD_VALUES).unwrap().to_string()));
    reply
}

#[test]
fn no_bytes_from_a_server_or_a_model_panic_or_hang_the_core() {
    let (mut succeeded, mut failed) = (0, 0);
    for seed in 0..5000 {
        let random = RefCell::new(Rng::with_seed(seed));
        let sim = Sim::new(
            seed,
            1 << 40,
            Rc::new(move |request, _| mangled(request, &mut random.borrow_mut())),
        );
        let (hub, host): (_, Rc<dyn Host>) = (sim.hub(CONFIG), Rc::new(sim.clone()));
        let store: Rc<dyn Store> = Rc::new(SimStore(sim.clone(), Rc::default()));
        let setup = sim.setup(CONFIG, Default::default());
        let work = async move {
            let called = hub
                .call(
                    "db__read",
                    &json(r#"{ "id": "é" }"#),
                    CallRequest::default(),
                )
                .await;
            let options = setting(
                r#"{ "model": { "provider": "openai-compatible", "baseUrl": "http://model", "model": "m" } }"#,
            );
            let agent = agent_graph(
                &Services {
                    hub: hub.clone(),
                    setup: setup.clone(),
                },
                &Default::default(),
                &options,
            )
            .unwrap();
            let start = Start::Input {
                input: json("\"Go.\""),
                discard_pending: false,
            };
            let options = RunOptions {
                events: waypost::graph::event::Wanted::none(),
                ..RunOptions::default()
            };
            let ran = Run::open(&host, &store, &agent, start, options)
                .await
                .unwrap()
                .finish()
                .await;
            [called, ran, Ok(hub.status())]
        };
        for outcome in sim.run(work).unwrap() {
            *if outcome.is_ok() {
                &mut succeeded
            } else {
                &mut failed
            } += 1;
            let text = outcome.unwrap_or_else(|error| Json::of(&error)).line();
            assert!(Json::parse(text.as_str()).is_ok(), "seed {seed}: {text}");
        }
    }
    assert!(
        succeeded > 6000 && failed > 1000,
        "{succeeded} succeeded and {failed} failed"
    );
}
