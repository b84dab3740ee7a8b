//! A host that plays conversations through an engine, and the messages to play.

use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokenranger::reduce::ToolOutput;
use tokenranger::{CallSite, Engine, Model, Part, RecallRequest, Result, Session, Settings, Turn};

pub const MINUTE: i64 = 60_000;
/// 2026-03-02, 09:00 UTC.
pub const START: i64 = 1_772_442_000_000;

pub struct Host {
    pub engine: Rc<Engine>,
    pub session: Session,
    pub history: Vec<Value>,
    /// The clock, the model and the other facts of each turn.
    pub turn: Turn,
    folder: Rc<TempDir>,
}

impl Host {
    pub fn new() -> Self {
        let folder = Rc::new(TempDir::new().unwrap());
        let model = Model {
            provider: "anthropic".into(),
            name: "claude-sonnet-4-6".into(),
            cache_retention: None,
        };
        Self {
            engine: Rc::new(Engine::new(folder.path().join("state"), Settings::default())),
            session: session("main"),
            history: Vec::new(),
            turn: Turn { now: START, model, can_recall: true, ..Turn::default() },
            folder,
        }
    }

    /// Another session of the same engine.
    pub fn beside(&self, name: &str) -> Self {
        let (engine, folder) = (Rc::clone(&self.engine), Rc::clone(&self.folder));
        Self {
            engine,
            session: session(name),
            history: Vec::new(),
            turn: self.turn.clone(),
            folder,
        }
    }

    pub fn state(&self) -> PathBuf {
        self.folder.path().join("state")
    }

    pub fn configure(&self, settings: Value) {
        self.engine.configure(Settings::from_json(&settings.to_string()).unwrap());
    }

    pub fn restart(&mut self) {
        self.engine = Rc::new(Engine::new(self.state(), Settings::default()));
    }

    /// Plays a turn, and gives what the model saw of the earlier ones.
    pub fn play(&mut self, turn: Vec<Value>) -> Vec<Value> {
        let view = self.view(&text_of(&turn[0]));
        self.finish(turn);
        view
    }

    pub fn finish(&mut self, mut turn: Vec<Value>) {
        for message in &mut turn {
            self.turn.now += 1_000;
            message["timestamp"] = self.turn.now.into();
        }
        let jsons: Vec<_> = turn.iter().map(Value::to_string).collect();
        self.engine.commit(&self.session, &jsons, &jsons, self.turn.now).unwrap();
        self.history.extend(turn);
    }

    pub fn view(&self, prompt: &str) -> Vec<Value> {
        self.try_view(prompt).unwrap()
    }

    pub fn try_view(&self, prompt: &str) -> Result<Vec<Value>> {
        let stamps: Vec<_> = self.history.iter().map(Value::to_string).collect();
        let unseen = self.engine.unseen(&self.session, &stamps, self.turn.now)?;
        let fresh = unseen.into_iter().map(|index| (index, stamps[index].clone())).collect();
        let turn = Turn { stamps, fresh, prompt: prompt.into(), ..self.turn.clone() };
        let apply =
            |view: Vec<Part>| view.into_iter().map(|part| part.into_json(&self.history)).collect();
        Ok(self
            .engine
            .assemble(&self.session, &turn)?
            .view
            .map_or_else(|| self.history.clone(), apply))
    }

    /// The digest after a pause that lets the cache expire.
    pub fn digest(&mut self, prompt: &str) -> String {
        self.turn.now += 120 * MINUTE;
        let first = text_of(&self.view(prompt)[0]);
        assert!(first.starts_with("<conversation-record>"), "not folded: {first}");
        first
    }

    pub fn try_reduce(&self, id: &str, text: &str) -> Result<Option<String>> {
        let output = ToolOutput {
            tool: "exec",
            arguments: &json!({ "command": "make" }),
            text,
            failed: true,
        };
        self.engine.reduce(
            &self.session,
            &output,
            &CallSite { id: id.into(), cwd: None, now: self.turn.now },
        )
    }

    /// Plays a turn in which a build prints `log`, and gives what the model was shown of it.
    pub fn build(&mut self, log: &str) -> String {
        self.view("Build it.");
        let id = format!("build{}", self.history.len());
        let shown = self.try_reduce(&id, log).unwrap().unwrap_or_else(|| log.into());
        let steps = vec![call(&id, "exec", json!({ "command": "make" })), result(&id, &shown)];
        self.finish(turn("Build it.", steps, "It fails."));
        shown
    }

    /// The answer, or the error's message.
    pub fn recall(&self, request: RecallRequest) -> String {
        self.engine
            .recall(&self.session, &request, self.turn.now)
            .unwrap_or_else(|error| error.to_string())
    }

    pub fn fetch(&self, reference: &str) -> String {
        self.recall(RecallRequest { reference: Some(reference.into()), ..RecallRequest::default() })
    }

    pub fn search(&self, query: &str) -> String {
        self.recall(RecallRequest { query: Some(query.into()), ..RecallRequest::default() })
    }
}

fn session(name: &str) -> Session {
    Session { id: name.into(), key: format!("agent:main:{name}"), incognito: false }
}

pub fn user(text: &str) -> Value {
    json!({ "role": "user", "content": text })
}

pub fn assistant(text: &str) -> Value {
    json!({ "role": "assistant", "content": [{ "type": "text", "text": text }] })
}

pub fn call(id: &str, name: &str, arguments: Value) -> Value {
    json!({ "role": "assistant", "content": [{ "type": "toolCall", "id": id, "name": name, "arguments": arguments }] })
}

pub fn result(id: &str, text: &str) -> Value {
    json!({ "role": "toolResult", "toolCallId": id, "content": [{ "type": "text", "text": text }] })
}

pub fn step(name: &str, arguments: Value, output: &str) -> Vec<Value> {
    vec![call("step", name, arguments), result("step", output)]
}

pub fn turn(prompt: &str, steps: Vec<Value>, answer: &str) -> Vec<Value> {
    [vec![user(prompt)], steps, vec![assistant(answer)]].concat()
}

pub fn chat(prompt: &str, answer: &str) -> Vec<Value> {
    turn(prompt, Vec::new(), answer)
}

/// A turn that reads about 3,000 tokens which no later step needs.
pub fn reading(part: usize) -> Vec<Value> {
    let text = lines(250, |line| format!("Line {line} of part {part} tells of nothing much."));
    let steps = step("read", json!({ "path": format!("notes/part{part}.txt") }), &text);
    turn(&format!("Please read part {part}."), steps, &format!("I have read part {part}."))
}

/// A build log in which `hidden` is one routine line among `length`.
pub fn noisy_log(length: usize, hidden: &str) -> String {
    let unit = |line| if line == length / 2 { hidden.to_owned() } else { format!("unit{line}") };
    lines(length, |line| format!("   Compiling {} v1.0.{line}", unit(line)))
        + "error: linking failed\n\n(Command exited with code 2)"
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

pub fn blocks(message: &Value) -> &[Value] {
    message["content"].as_array().map_or(&[], Vec::as_slice)
}

pub fn text_of(message: &Value) -> String {
    let texts = blocks(message).iter().filter_map(|block| block["text"].as_str());
    message["content"].as_str().into_iter().chain(texts).collect()
}

/// A recalled text without its heading.
pub fn body(answer: &str) -> &str {
    answer.split_once('\n').unwrap().1
}
