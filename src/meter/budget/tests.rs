use serde_json::json;

use super::Component::{Digest, File, History, Results, SystemPrompt, ToolSchemas, Untracked};
use super::*;

fn monitor(window: usize, budgets: Value) -> Monitor {
    Monitor::new(Counter::default(), Some(window), serde_json::from_value(budgets).unwrap())
}

fn sizes(monitor: &Monitor) -> Vec<(Component, usize)> {
    monitor.report().components.into_iter().map(|usage| (usage.name, usage.tokens)).collect()
}

fn new_limits(monitor: &mut Monitor) -> Vec<String> {
    monitor.new_warnings().into_iter().map(|warning| warning.limit).collect()
}

#[test]
fn the_report_reads_as_a_table() {
    let mut monitor = monitor(50_000, json!({ "byName": { "file:AGENTS.md": 1_000 } }));
    monitor.track_count(SystemPrompt, 6_000);
    monitor.track_count(File("AGENTS.md".into()), 2_000);
    monitor.track_count(ToolSchemas, 4_000);
    monitor.mark(1);
    monitor.track_count(Results("exec".into()), 28_000);
    monitor.mark(2);
    let expected = "\
40,000 tokens, 80% of the window of 50,000 (estimated with o200k)
   28,000  70.0%  results:exec
    6,000  15.0%  systemPrompt
    6,000  15.0%  2 more
Latest totals: 12,000 → 40,000
Warning: The context window is 80% full: 40,000 of 50,000 tokens.
Warning: file:AGENTS.md has 2,000 tokens, over its budget of 1,000.
To trim: file:AGENTS.md is 5% of the prompt. Move what is seldom needed to a file that the agent reads on demand.
";
    assert_eq!(monitor.report().render(2), expected);
}

#[test]
fn the_window_warns_once_for_each_crossing() {
    let mut monitor = monitor(1_000, json!({}));
    let warns = [799, 800, 950, 500, 810].map(|tokens| {
        monitor.track_count(History, tokens);
        new_limits(&mut monitor) == ["window"]
    });
    assert_eq!(warns, [false, true, false, false, true]);
}

#[test]
fn the_historys_budget_covers_the_digest_and_the_results() {
    let mut monitor = monitor(100_000, json!({ "history": 250, "toolResults": 100 }));
    monitor.track_count(Digest, 100);
    monitor.track_count(Results("read".into()), 100);
    assert!(new_limits(&mut monitor).is_empty());
    monitor.track_count(History, 100);
    assert_eq!(new_limits(&mut monitor), ["history"]);
}

#[test]
fn a_stored_report_resumes_without_warning_again() {
    let mut first = monitor(1_000, json!({}));
    first.track_count(File("a:b.md".into()), 700);
    first.calibrate(840);
    first.mark(7);
    assert_eq!(new_limits(&mut first), ["window"]);

    let stored = serde_json::to_string(&first.report()).unwrap();
    let mut second = monitor(1_000, json!({}));
    second.resume(&serde_json::from_str(&stored).unwrap());
    assert_eq!(second.report(), first.report());
    assert!(new_limits(&mut second).is_empty());

    let mut other_model =
        Monitor::new(Counter::new("gpt-5", None).unwrap(), None, Budgets::default());
    other_model.resume(&first.report());
    assert_eq!(other_model.report().total, 700);
}

#[test]
fn calibration_tells_the_scale_from_a_part_that_is_not_tracked() {
    let mut monitor = monitor(200_000, json!({}));
    for counted in [2_000, 10_000, 4_000] {
        monitor.track_count(History, counted);
        monitor.calibrate(12_000 + counted * 5 / 4);
        assert_eq!(monitor.report().total, 12_000 + counted * 5 / 4);
    }
    monitor.calibrate(0);
    monitor.track_count(History, 20_000);
    assert_eq!(sizes(&monitor), [(History, 25_000), (Untracked, 12_000)]);
}

#[test]
fn the_models_own_counts_are_not_scaled() {
    let mut monitor = Monitor::new(Counter::new("gpt-4", None).unwrap(), None, Budgets::default());
    monitor.track_count(History, 1_000);
    monitor.calibrate(1_200);
    assert_eq!(sizes(&monitor), [(History, 1_000), (Untracked, 200)]);
    assert_eq!(monitor.report().encoding, "cl100k");
}

#[test]
fn results_are_charged_to_the_tool_that_was_called() {
    let call = |id, name| json!({ "type": "tool_use", "id": id, "name": name, "input": {} });
    let result = |id, words| json!({ "type": "tool_result", "tool_use_id": id, "content": "word ".repeat(words) });
    let mut monitor = monitor(10_000, json!({}));
    monitor.track_count(Results("gone".into()), 5_000);
    monitor.track_messages(&[
        json!({ "role": "system", "content": "Be brief." }),
        json!({ "role": "assistant", "content": [call("a", "read"), call("b", "exec")] }),
        json!({ "role": "user", "content": [result("a", 300), result("b", 100)] }),
    ]);
    let names: Vec<_> = sizes(&monitor).iter().map(|(name, _)| name.to_string()).collect();
    assert_eq!(names, ["results:read", "results:exec", "history", "systemPrompt"]);
    assert!((300..310).contains(&sizes(&monitor)[0].1));
}

#[test]
fn the_history_keeps_its_latest_points() {
    let mut monitor = monitor(1_000, json!({}));
    (0..500).for_each(|at| monitor.mark(at));
    let history = monitor.report().history;
    assert_eq!((history.len(), history[0].at), (HISTORY_POINTS, 300));
}
