//! The archive's limits, its files, and what happens when it fails.

use std::fs;

use serde_json::json;
use tokenranger::Health;

use crate::support::*;

const DAY: i64 = 24 * 60 * MINUTE;

fn bytes_on_disk(host: &Host) -> Vec<u8> {
    host.state()
        .read_dir()
        .unwrap()
        .flat_map(|file| fs::read(file.unwrap().path()).unwrap())
        .collect()
}

#[test]
fn the_cap_takes_ended_conversations_first_then_the_idlest() {
    let first = Host::new();
    first.configure(json!({ "archiveMaxMb": 5 }));
    let megabyte = noisy_log(31_000, "quiet");
    let mut hosts: Vec<_> =
        (0..20).map(|number| first.beside(&format!("session{number}"))).collect();
    for (number, host) in (0..).zip(&mut hosts) {
        host.turn.now += number * MINUTE;
        host.build(&megabyte);
        if (1..10).contains(&number) {
            host.engine.end_conversation(&host.session, START).unwrap();
        }
        if number == 9 {
            assert!(first.beside("session0").fetch("R1").contains("Compiling unit1 "));
        }
    }
    assert!(first.state().join("archive.sqlite").metadata().unwrap().len() <= 5 << 20);
    assert!(hosts[19].fetch("R1").contains("Compiling unit1 "));
    assert!(hosts[0].fetch("R1").starts_with("R1 has expired"));
}

#[test]
fn an_expired_conversation_goes_on_under_its_old_numbers() {
    let mut old = Host::new();
    old.build(&noisy_log(400, "quiet"));
    old.play(reading(1));
    let mut new = old.beside("new");
    new.turn.now += 89 * DAY;
    new.play(chat("Hello.", "Hello."));
    assert_eq!(body(&old.fetch("T1")), "Build it.");
    new.turn.now += 2 * DAY;
    new.play(chat("Hello again.", "Hello."));
    assert!(old.fetch("T1").starts_with("T1 has expired"));

    assert!(old.digest("Go on.").contains("[T5:user|19c] Please read part 1."));
    assert_eq!(body(&old.fetch("T1")), "Build it.");
    assert!(old.build(&noisy_log(400, "quiet")).contains("ref=R2"));
    assert!(old.fetch("R1").starts_with("R1 has expired"));
}

#[test]
fn a_deleted_session_leaves_no_trace_of_any_of_its_conversations() {
    let has_trace = |host: &Host| memchr::memmem::find(&bytes_on_disk(host), b"canary72").is_some();
    let mut host = Host::new();
    host.build(&noisy_log(400, "canary72"));
    host.history.clear();
    host.play(chat("Hello.", "Hello."));
    assert!(has_trace(&host));
    host.engine.delete_session(&host.session, START).unwrap();
    assert!(!has_trace(&host));
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_files() {
    use std::os::unix::fs::PermissionsExt;
    let mut host = Host::new();
    host.build(&noisy_log(400, "quiet"));
    let modes = host
        .state()
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600; 7]);
}

fn set_aside(host: &Host) -> Vec<u8> {
    let cause = Health::read(&host.state()).unwrap().last_fault.unwrap().cause;
    let path = cause.split_once("is now ").unwrap().1.split_once(" and a new one").unwrap().0;
    fs::read(path).unwrap()
}

#[test]
fn a_file_that_is_no_archive_is_set_aside_whole() {
    let mut host = Host::new();
    let damage = "not a database ".repeat(100);
    fs::create_dir(host.state()).unwrap();
    fs::write(host.state().join("archive.sqlite"), &damage).unwrap();
    assert!(host.engine.check_archive().unwrap_err().to_string().contains("is damaged"));
    assert!(host.try_view("Hello.").is_err());
    assert_eq!(host.try_reduce("call", &noisy_log(400, "quiet")).unwrap(), None);
    assert_eq!(set_aside(&host), damage.as_bytes());

    assert!(host.build(&noisy_log(400, "quiet")).contains("ref=R1"));
}

#[test]
fn damage_deep_in_the_archive_sets_it_aside_and_the_conversation_goes_on() {
    let mut host = Host::new();
    host.build(&noisy_log(400, "quiet"));
    host.play(reading(1));
    host.restart();
    let path = host.state().join("archive.sqlite");
    let mut bytes = fs::read(&path).unwrap();
    bytes[3 * 4096..].fill(0xA5);
    fs::write(&path, &bytes).unwrap();

    assert!(host.try_view("Go on.").is_err());
    assert!(set_aside(&host) == bytes, "the damaged file has changed");
    assert!(host.digest("Go on.").contains("Please read part 1."));
    assert_eq!(body(&host.fetch("T1")), "Build it.");
}

#[cfg(unix)]
#[test]
fn after_the_archive_is_deleted_no_reference_is_given_twice_or_lost() {
    let mut host = Host::new();
    let mut other = host.beside("other");
    assert!(host.build(&noisy_log(400, "first")).contains("ref=R1"));
    host.play(reading(1));
    fs::remove_dir_all(host.state()).unwrap();

    other.play(chat("A secret.", "Noted."));
    assert!(host.try_reduce("call", &noisy_log(400, "second")).is_err());
    assert!(host.build(&noisy_log(400, "third")).contains("ref=R2"));
    host.restart();
    assert!(host.fetch("R2").contains("Compiling third "));
    assert!(!host.fetch("R1").contains("Compiling"));
    assert_eq!(body(&host.fetch("T1")), "Build it.");
}

#[test]
fn an_archive_from_a_newer_version_is_refused_and_left_as_it_is() {
    let mut host = Host::new();
    let (path, _) = host.engine.check_archive().unwrap();
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    host.restart();
    let before = fs::read(&path).unwrap();
    let error = host.try_view("Hello.").unwrap_err().to_string();
    assert!(error.contains("has format 99, which is newer"), "{error}");
    assert!(fs::read(&path).unwrap() == before, "the newer file has changed");
}

#[test]
fn the_archive_with_its_log_fits_the_cap_after_every_turn() {
    let first = Host::new();
    first.configure(json!({ "archiveMaxMb": 5 }));
    let megabyte = noisy_log(31_000, "quiet");
    let size = |name: &str| first.state().join(name).metadata().map_or(0, |file| file.len());
    for number in 0..8 {
        let mut host = first.beside(&format!("session{number}"));
        host.turn.now += number * MINUTE;
        host.build(&megabyte);
        let used = size("archive.sqlite") + size("archive.sqlite-wal");
        assert!(used <= 5 << 20, "{used} bytes after session {number}");
    }
}

#[test]
fn short_messages_give_their_room_back_so_the_cap_takes_only_the_idlest() {
    let first = Host::new();
    first.configure(json!({ "archiveMaxMb": 1 }));
    let hosts = Vec::from_iter((0..8).map(|number| {
        let mut host = first.beside(&format!("session{number}"));
        host.turn.now += number * 10 * MINUTE;
        host.finish(
            (0..50).flat_map(|_| chat(&"Why? ".repeat(300), &"So. ".repeat(400))).collect(),
        );
        host
    }));
    let is_kept = Vec::from_iter(hosts.iter().map(|host| host.fetch("T1").contains("Why?")));
    assert!(is_kept.is_sorted() && !is_kept[0] && is_kept[5], "{is_kept:?}");
    assert!(hosts[0].engine.check_archive().unwrap().1 <= 1 << 20);
}
