//! The ledger, against a provider that bills each conversation with and without the engine.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tokenranger::meter::estimate_tokens;
use tokenranger::meter::ledger::{Filter, HostPrompt, Pruning, Totals, Trim};
use tokenranger::{Engine, Settings, count_tokens};

use crate::support::*;

const SYSTEM_TOKENS: f64 = 9_000.0;
const RECALL_TOOL: &str = "tokenranger_recall: get cut or folded text back, by ref or by query.";
const PRICE: f64 = 3e-6;

/// Bills as Anthropic does, with a tokenizer that gives a fifth more than o200k.
#[derive(Default)]
struct Provider {
    cached: Vec<Value>,
    cached_tokens: f64,
    last_at: i64,
    dollars: f64,
}

impl Provider {
    fn bill(&mut self, request: &[Value], answer: &Value, now: i64) -> Value {
        let size = |message: &Value| 1.2 * count_tokens(&message["content"].to_string()) as f64;
        let request: Vec<_> =
            request.iter().map(|it| json!({ "content": it["content"] })).collect();
        if !request.starts_with(&self.cached) {
            (self.cached, self.cached_tokens) = Default::default();
        }
        let added: f64 = request[self.cached.len()..].iter().map(size).sum();
        let repeated = SYSTEM_TOKENS + self.cached_tokens;
        let read = if now - self.last_at < 5 * MINUTE { repeated } else { 0.0 };
        let (written, output) = (repeated + added - read, size(answer));
        self.cached_tokens += added;
        let cost = [0.1 * read, 1.25 * written, 5.0 * output].map(|tokens| PRICE * tokens);
        self.dollars += cost.iter().sum::<f64>();
        (self.cached, self.last_at) = (request, now);
        json!({
            "input": 0, "cacheRead": read, "cacheWrite": written, "output": output,
            "cost": { "cacheRead": cost[0], "cacheWrite": cost[1], "output": cost[2] },
        })
    }
}

/// One conversation, through the engine and without it.
struct Trial {
    host: Host,
    prompt: HostPrompt,
    with: Provider,
    without: Provider,
    unaided: Vec<Value>,
}

impl Trial {
    fn new() -> Self {
        Self::on(Host::new())
    }

    fn on(host: Host) -> Self {
        let prompt = HostPrompt {
            window: Some(1_000_000),
            system_chars: 30_000,
            recall_tool: RECALL_TOOL.into(),
            ..HostPrompt::default()
        };
        let (with, without) = Default::default();
        Self { host, prompt, with, without, unaided: Vec::new() }
    }

    fn play(&mut self, turn: Vec<Value>) {
        let sent = self.run(turn);
        self.host.engine.note_prompt(&self.host.session, self.prompt.clone());
        self.host.finish(sent);
    }

    /// Gives the turn's messages as they were sent, and does not commit them.
    fn run(&mut self, turn: Vec<Value>) -> Vec<Value> {
        let mut request = self.host.view(&text_of(&turn[0]));
        let (earlier, mut now, mut tool) = (request.len(), self.host.turn.now, Value::Null);
        for mut message in turn {
            now += 1_000;
            let is_answer = message["role"] == "assistant";
            if is_answer {
                tool = message["content"][0]["name"].clone();
            }
            if tool != "tokenranger_recall" {
                if is_answer {
                    self.without.bill(&self.unaided, &message, now);
                }
                self.unaided.push(message.clone());
            }
            if is_answer {
                message["usage"] = self.with.bill(&request, &message, now);
                message["model"] = self.host.turn.model.name.clone().into();
            } else if tool == "exec" {
                let log = text_of(&message);
                self.unaided.last_mut().unwrap()["content"][0]["text"] =
                    log[..log.len().min(64_000)].into();
                message = result("step", &self.host.try_reduce("step", &log).unwrap().unwrap());
            }
            request.push(message);
        }
        request.split_off(earlier)
    }

    fn total(&self) -> Totals {
        self.host.engine.stats(&Filter::default()).unwrap().total
    }

    /// The ledger's saving less the billed one, in points.
    fn error(&self) -> f64 {
        let billed = 1.0 - self.with.dollars / self.without.dollars;
        100.0 * (self.total().estimated_saving.dollar_share.unwrap() - billed)
    }
}

fn building(log: &str) -> Vec<Value> {
    turn("Build it.", step("exec", json!({ "command": "make" }), log), "It fails.")
}

fn recalling() -> Vec<Value> {
    let found = lines(150, |line| format!("Line {line} of part 1 tells of nothing much."));
    turn("Look back.", step("tokenranger_recall", json!({ "ref": "T3" }), &found), "Nothing.")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

    #[test]
    fn the_saving_is_within_three_points_of_the_bills(kinds in vec(0..12, 20..30)) {
        let mut trial = Trial::new();
        for (n, kind) in kinds.into_iter().enumerate() {
            match kind {
                0 => trial.host.turn.now += 30 * MINUTE,
                1 => trial.host.restart(),
                2 => trial.play(recalling()),
                3 | 4 => trial.play(building(&noisy_log(300 + 100 * n, "unit"))),
                5 => trial.play(chat("How is it going?", "Well.")),
                _ => trial.play(reading(n)),
            }
        }
        let paid = trial.total().reported.dollars.unwrap();
        prop_assert!((paid - trial.with.dollars).abs() < 1e-9);
        prop_assert!(trial.error().abs() < 3.0, "off by {} points", trial.error());
    }
}

#[test]
fn what_the_host_would_have_cut_from_a_result_is_no_saving() {
    let saved = |length, window| {
        let mut trial = Trial::new();
        trial.prompt.window = Some(window);
        trial.play(building(&noisy_log(length, "unit")));
        trial.total().estimated_tokens_saved_by.tool_output
    };
    let log = noisy_log(30_000, "unit");
    let per_char = estimate_tokens(&log) as f64 / log.len() as f64;
    for (window, cap) in [(200_000, 64_000.0), (128_000, 32_000.0), (64_000, 16_000.0)] {
        let share = saved(30_000, window) / (per_char * cap);
        assert!((0.5..1.0).contains(&share), "{share} of the cap at a window of {window}");
    }
}

#[test]
fn a_fold_on_the_last_turn_is_a_loss() {
    let mut trial = Trial::new();
    trial.host.configure(json!({ "budgets": { "history": 8_000 } }));
    for table in 1..=20 {
        let rules = lines(40, |line| format!("Never rename the column total_{line} of t{table}."));
        trial.play(chat(&rules, &"I will not. ".repeat(100)));
        if trial.total().folds > 0 {
            break;
        }
    }
    let total = trial.total();
    assert_eq!(total.folds, 1);
    assert!(total.estimated_saving.tokens > 0.0);
    assert!(trial.with.dollars > trial.without.dollars);
    assert!(total.estimated_saving.dollars.unwrap() < 0.0);
    assert!(total.to_string().starts_with("Lost about $"), "{total}");
}

#[test]
fn a_recall_is_charged_with_the_call_that_asked_for_it() {
    let mut trial = Trial::new();
    trial.play(chat("Hello.", "Hello."));
    trial.play(recalling());
    let total = trial.total();
    assert_eq!((total.calls, total.recalls), (3, 1));
    assert!(total.estimated_tokens_saved_by.overhead < -SYSTEM_TOKENS - 1_500.0);
    assert!(trial.error().abs() < 3.0, "{}", trial.error());
}

#[test]
fn the_hosts_own_compaction_and_pruning_bound_the_saving() {
    let sizes = |budget, pruning| {
        let mut trial = Trial::new();
        (trial.prompt.window, trial.prompt.pruning) = (Some(200_000), pruning);
        trial.host.turn.token_budget = budget;
        for part in 1..=30 {
            trial.host.turn.now += 10 * MINUTE;
            trial.play(reading(part));
        }
        let calls = trial.host.engine.stats(&Filter::default()).unwrap().latest_calls;
        calls.iter().map(|call| call.totals.estimated_without.input.total()).collect::<Vec<_>>()
    };
    let largest = |budget, pruning| sizes(budget, pruning).into_iter().fold(0.0, f64::max);
    let unbounded = largest(None, Pruning::Off);
    assert!(unbounded > 100_000.0);
    assert!(largest(Some(40_000), Pruning::Off) < 55_000.0);
    assert!(largest(None, Pruning::AtServer) < 61_000.0);
    let last = sizes(None, Pruning::AfterPause(5 * MINUTE)).pop().unwrap();
    assert!(last < 0.7 * unbounded, "{last} of {unbounded}");
}

#[test]
fn trims_count_on_every_call_of_their_turn_and_of_no_other() {
    let mut trial = Trial::new();
    let (engine, session) = (&trial.host.engine, &trial.host.session);
    let file = Trim { name: "AGENTS.md".into(), before: 900, after: 600 };
    engine.note_workspace(session, vec![file], Duration::ZERO);
    engine.note_tools(session, [5_000, 1_000], Duration::ZERO);
    trial.play(turn("Look.", step("read", json!({ "path": "a" }), "Empty."), "It is empty."));
    trial.play(chat("Thanks.", "You are welcome."));
    let saved = trial.total().estimated_tokens_saved_by;
    assert_eq!((saved.workspace, saved.tool_schemas), (600.0, 8_000.0));
}

#[test]
fn a_stopped_turn_is_booked_with_the_next_and_none_twice() {
    let mut trial = Trial::new();
    trial.play(reading(1));
    let stopped = trial.run(reading(2));
    trial.host.history.extend(stopped);
    trial.host.view("A retry.");
    trial.play(reading(3));
    let again: Vec<_> = trial.host.history[8..].iter().map(Value::to_string).collect();
    trial.host.engine.commit(&trial.host.session, &again, &again, trial.host.turn.now).unwrap();
    assert_eq!(trial.total().calls, 6);
}

#[test]
fn a_new_conversation_is_credited_with_nothing_of_the_last() {
    let mut trial = Trial::new();
    trial.play(building(&noisy_log(900, "unit")));
    trial.host.engine.end_conversation(&trial.host.session, trial.host.turn.now).unwrap();
    trial.host.history.clear();
    let since = Some(trial.host.turn.now + 1);
    trial.play(reading(1));
    let total = trial.host.engine.stats(&Filter { since, session: None }).unwrap().total;
    assert_eq!((total.calls, total.estimated_tokens_saved_by.tool_output), (2, 0.0));
}

#[test]
fn folding_keeps_the_history_in_its_budget() {
    let largest_view = |settings| {
        let mut host = Host::new();
        host.configure(settings);
        let size = |view: Vec<Value>| view.iter().map(|it| estimate_tokens(&text_of(it))).sum();
        (1..=20).map(|part| size(host.play(reading(part)))).fold(0, usize::max)
    };
    assert!(largest_view(json!({})) > 6_000);
    assert!(largest_view(json!({ "budgets": { "history": 4_000 } })) <= 4_000);
}

#[test]
fn the_ledger_holds_no_text_and_forgets_a_deleted_sessions_name() {
    let mut trial = Trial::new();
    trial.play(turn("CANARY-71", step("read", json!({ "path": "CANARY-71" }), "CANARY-71"), "Ok."));
    let holds = |trial: &Trial, text: &str| {
        let files = ["ledger.sqlite", "ledger.sqlite-wal"].map(|it| trial.host.state().join(it));
        files.iter().any(|it| String::from_utf8_lossy(&std::fs::read(it).unwrap()).contains(text))
    };
    assert!(holds(&trial, "agent:main:main") && !holds(&trial, "CANARY"));
    trial.host.engine.delete_session(&trial.host.session, START).unwrap();
    assert!(!holds(&trial, "agent:main:main"));
    assert_eq!(trial.total().calls, 2);
}

#[test]
fn incognito_sessions_and_rehearsals_leave_no_ledger() {
    let mut incognito = Trial::new();
    incognito.host.session.incognito = true;
    incognito.play(reading(1));
    assert!(!incognito.host.state().join("ledger.sqlite").exists());

    let mut host = Host::new();
    host.engine = Engine::rehearsing(host.state(), Settings::default()).into();
    let mut rehearsal = Trial::on(host);
    rehearsal.play(building(&noisy_log(900, "unit")));
    assert_eq!(rehearsal.host.engine.health().reductions, 1);
    assert!(!rehearsal.host.state().exists());
}

#[test]
fn a_damaged_ledger_is_set_aside_and_a_deleted_one_starts_anew() {
    let mut trial = Trial::new();
    let file = trial.host.state().join("ledger.sqlite");
    trial.play(reading(1));
    trial.host.restart();
    std::fs::write(&file, "not a database".repeat(100)).unwrap();
    let error = trial.host.engine.stats(&Filter::default()).unwrap_err().to_string();
    assert!(error.contains("ledger.sqlite is damaged"), "{error}");
    trial.play(reading(2));
    assert_eq!((trial.total().calls, trial.host.engine.health().faults), (2, 0));

    std::fs::remove_dir_all(trial.host.state()).unwrap();
    trial.play(chat("Still there?", "Yes."));
    assert_eq!(trial.total().calls, 1);
}

#[test]
fn each_original_can_be_set_beside_what_was_shown_of_it() {
    let mut host = Host::new();
    let log = noisy_log(900, "unit");
    host.view("Build it.");
    host.turn.now += 2_500;
    let shown = host.try_reduce("step", &log).unwrap().unwrap();
    host.turn.now -= 2_500;
    host.finish(building(&shown));
    (1..=3).for_each(|part| drop(host.play(reading(part))));
    host.digest("Go on.");
    let compare = |page, name| host.engine.comparisons(&host.session.key, page, name).unwrap();

    let reduced = compare(1, None).chosen.unwrap();
    assert_eq!((&*reduced.about.reference, &*reduced.about.title), ("R1", "exec make"));
    assert_eq!((&reduced.original, &reduced.compressed), (&log, &shown));
    assert!(reduced.kept_lines.contains(&900) && !reduced.kept_lines.contains(&450));

    let folded = compare(99, Some("T1"));
    assert_eq!(folded.page, folded.pages);
    assert!(folded.items.iter().all(|item| item.chars_after < item.chars_before));
    assert_eq!(folded.chosen.unwrap().compressed, "[T1:user|9c] Build it.");
    assert!(host.engine.comparisons("agent:main:other", 1, Some("R1")).unwrap().chosen.is_none());
}

#[test]
fn the_saving_on_a_result_is_the_hosts_cap_less_what_was_sent() {
    let mut host = Host::new();
    let log = noisy_log(30_000, "unit");
    host.view("Build it.");
    let shown = host.try_reduce("step", &log).unwrap().unwrap();
    let mut sent = building(&shown);
    // With one report only, the ledger's estimates are not scaled.
    sent[3]["usage"] = json!({ "input": 12_000 });
    let prompt = HostPrompt { window: Some(128_000), ..HostPrompt::default() };
    host.engine.note_prompt(&host.session, prompt);
    host.finish(sent);

    let capped = estimate_tokens(&log) * 32_000 / log.len();
    let saved = host.engine.stats(&Filter::default()).unwrap().total.estimated_tokens_saved_by;
    assert_eq!(saved.tool_output, (capped - estimate_tokens(&shown)) as f64);
}

#[test]
fn the_window_holds_one_calls_input_with_its_cached_part() {
    let mut host = Host::new();
    let look = |n| step("read", json!({ "path": format!("shelf{n}.txt") }), "Empty.");
    let mut sent = turn("Check the shelves.", (0..5).flat_map(look).collect(), "All are empty.");
    for answer in sent.iter_mut().filter(|message| message["role"] == "assistant") {
        answer["usage"] = json!({ "input": 500, "cacheRead": 28_000, "cacheWrite": 1_500 });
    }
    host.view("Check the shelves.");
    let prompt = HostPrompt { window: Some(100_000), ..HostPrompt::default() };
    host.engine.note_prompt(&host.session, prompt);
    host.finish(sent);

    assert_eq!(host.engine.stats(&Filter::default()).unwrap().total.calls, 6);
    let (_, window) = host.engine.usage(None).unwrap().unwrap();
    assert_eq!(window.total, 30_000);
    assert!(window.warnings.is_empty(), "{:?}", window.warnings);
}
