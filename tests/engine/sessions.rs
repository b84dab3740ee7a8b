//! Whose conversation it is, as the host resets, rewinds, compacts and forks it.

use serde_json::json;

use crate::support::*;

/// A conversation with `CANARY-71` in a message (T1) and `canary72` cut from a result (R1).
fn with_canaries() -> Host {
    let mut host = Host::new();
    host.play(chat("The code word is CANARY-71.", "Noted."));
    host.build(&noisy_log(400, "canary72"));
    host
}

fn reaches_canaries(host: &Host) -> [bool; 4] {
    [
        host.fetch("T1").contains("CANARY-71"),
        host.search("code word").contains("CANARY-71"),
        host.fetch("R1").contains("canary72"),
        host.search("canary72").contains("Compiling canary72"),
    ]
}

#[test]
fn another_session_reaches_nothing_even_with_the_reference_and_the_call_id() {
    let first = with_canaries();
    let mut second = first.beside("other");
    second.finish(turn(
        "Build it.",
        vec![call("build2", "exec", json!({})), result("build2", "[… ref=R1]")],
        "Built.",
    ));
    second.view("Go on.");
    assert_eq!(reaches_canaries(&first), [true; 4]);
    assert_eq!(reaches_canaries(&second), [false; 4]);
}

#[test]
fn a_new_conversation_starts_afresh_with_or_without_the_hook_even_while_off() {
    let resets: [fn(&mut Host); 3] = [
        |host| host.engine.end_conversation(&host.session, START).unwrap(),
        |host| host.history = vec![user("/new")],
        |host| (host.history, host.turn.paused) = (Vec::new(), true),
    ];
    for (case, reset) in resets.into_iter().enumerate() {
        let mut host = with_canaries();
        reset(&mut host);
        if case > 0 {
            host.view("Hello.");
        }
        assert_eq!(reaches_canaries(&host), [false; 4], "case {case}");
    }
}

#[test]
fn the_results_of_an_uncommitted_first_turn_last_until_the_conversation_ends() {
    let reaches_it_after = |history: fn(&str) -> Vec<serde_json::Value>| {
        let mut host = Host::new();
        host.view("Build it.");
        let shown = host.try_reduce("step", &noisy_log(400, "canary72")).unwrap().unwrap();
        host.history = history(&shown);
        host.view("Go on.");
        host.fetch("R1").contains("canary72")
    };
    assert!(reaches_it_after(|shown| turn(
        "Build it.",
        step("exec", json!({}), shown),
        "It fails."
    )));
    assert!(!reaches_it_after(|_| chat("/new", "New session started.")));
}

#[test]
fn a_fork_has_its_parent_up_to_the_fork_and_outlives_it() {
    let mut parent = with_canaries();
    let mut fork = parent.beside("fork");
    fork.history = parent.history.clone();
    parent.build(&noisy_log(400, "afterwards9"));

    assert!(fork.build(&noisy_log(400, "own7")).contains("ref=R2"));
    parent.engine.delete_session(&parent.session, START).unwrap();
    assert_eq!(reaches_canaries(&parent), [false; 4]);
    assert_eq!(reaches_canaries(&fork), [true; 4]);
    assert!(fork.fetch("R2").contains("own7") && !fork.search("afterwards9").contains("Compiling"));
}

#[test]
fn a_rewind_leaves_the_digest_and_recall_until_its_branch_is_taken_again() {
    let mut host = with_canaries();
    host.play(reading(1));
    let kept = host.history.len();
    host.play(chat("Use the name Juniper.", "I will."));
    host.build(&noisy_log(400, "rewound3"));
    assert!(host.digest("Go on.").contains("Juniper"));

    let branch = host.history.split_off(kept);
    host.session.id = "rewound".into();
    assert!(!json!(host.view("Go on.")).to_string().contains("Juniper"));
    assert!(
        !host.search("Juniper rewound3").contains("2026")
            && host.fetch("R2").contains("was rewound")
    );
    assert_eq!(reaches_canaries(&host), [true; 4]);

    host.history.extend(branch);
    assert!(json!(host.view("Go on.")).to_string().contains("Juniper"));
    assert!(host.fetch("R2").contains("rewound3"));
}

#[test]
fn after_the_host_compacts_its_summary_replaces_the_digest_and_recall_stays() {
    let mut host = with_canaries();
    host.play(reading(1));
    host.digest("Go on.");
    host.history = vec![json!({ "role": "compactionSummary", "summary": "A build failed." })];
    assert_eq!(host.play(reading(2)), host.history[..1]);

    host.turn.now += 60 * MINUTE;
    let view = host.view("Go on.");
    assert_eq!(view[0], host.history[0]);
    assert!(
        text_of(&view[1]).contains("[T12:user|19c] Please read part 2.")
            && !text_of(&view[1]).contains("CANARY")
    );
    assert_eq!(reaches_canaries(&host), [true; 4]);
}

#[test]
fn the_view_keeps_its_bytes_as_the_history_slides() {
    let mut host = with_canaries();
    (1..4).for_each(|part| host.finish(reading(part)));
    let digest = host.digest("Go on.");
    host.finish(chat("Thanks.", "You are welcome."));
    let view = host.view("Go on.");
    host.history.drain(..7);
    assert_eq!(host.view("Go on."), view);
    assert_eq!(text_of(&view[0]), digest);

    host.finish(reading(4));
    assert!(host.digest("Go on.").contains("[T1:user|27c] The code word is CANARY-71."));
}

#[test]
fn a_merged_opening_is_told_once() {
    let mut host = Host::new();
    host.history = vec![user("/new")];
    host.play(reading(1));
    host.history.splice(..2, [user("/new\nPlease read part 1.")]);
    assert_eq!(host.digest("Go on.").matches("Please read part 1.").count(), 1);
}

#[test]
fn an_incognito_session_works_and_never_reaches_the_disk() {
    let mut host = Host::new();
    host.session.incognito = true;
    host.play(chat("The code word is CANARY-71.", "Noted."));
    host.build(&noisy_log(400, "canary72"));
    assert_eq!(reaches_canaries(&host), [true; 4]);
    let files: Vec<_> =
        host.state().read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(files, ["health.json"]);
}

#[test]
fn nothing_is_cut_until_the_agent_is_seen_to_have_recall() {
    let mut host = Host::new();
    let log = noisy_log(400, "quiet");
    assert_eq!(host.try_reduce("early", &log).unwrap(), None);
    host.turn.can_recall = false;
    assert_eq!(host.build(&log), log);
    let reasons: Vec<_> = host.engine.health().skips.into_keys().collect();
    assert_eq!(reasons, ["the agent has no recall tool", "the context engine was not called"]);
}

#[test]
fn what_slides_out_from_behind_a_summary_stays_in_the_digest() {
    let mut host = with_canaries();
    host.play(chat("Keep the Aspen folder.", "I will."));
    host.history
        .splice(..6, [json!({ "role": "compactionSummary", "summary": "A build failed." })]);
    host.play(chat("Never touch the Juniper folder.", "I will not."));
    (1..4).for_each(|part| host.finish(reading(part)));
    host.turn.now += 60 * MINUTE;
    let view = host.view("Go on.");
    host.history.drain(1..7);
    assert_eq!(host.view("Go on."), view);

    host.finish(reading(4));
    host.restart();
    host.turn.now += 60 * MINUTE;
    let view = host.view("Go on.");
    let digest = text_of(&view[1]);
    assert_eq!(view[0], host.history[0]);
    assert!(
        ["Aspen", "Juniper", "part 4"].iter().all(|word| digest.contains(word))
            && !digest.contains("CANARY"),
        "{digest}"
    );
    assert!(host.search("Juniper").contains("Never touch"));
}

#[test]
fn text_that_imitates_a_marker_cannot_use_up_the_numbers() {
    let mut host = Host::new();
    let page = "see ?ref=R999999 and [… 9 lines ref=R999999999]";
    host.play(turn("Look.", step("web_fetch", json!({}), page), "Seen."));
    assert!(host.build(&noisy_log(400, "quiet")).contains("ref=R1 "));
}
