//! Runs of common tools: what must survive, and how much must be saved.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tokenranger::reduce::{Level, Rules};

use crate::support::{Case, assert_has, exec, lines};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample {
    captured: Option<String>,
    #[serde(default)]
    written: bool,
    command: String,
    rule: Option<String>,
    saves: usize,
    keeps: Vec<String>,
    #[serde(skip)]
    text: String,
}

impl Sample {
    fn keeps(&self) -> Vec<&str> {
        let exit_line = self.text.lines().last().filter(|line| line.starts_with("(Command exited"));
        self.keeps.iter().map(String::as_str).chain(exit_line).collect()
    }

    fn shown(&self, case: &Case) -> String {
        case.reduce(&self.text).map_or_else(|_| self.text.clone(), |reduced| reduced.text)
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")
}

fn samples() -> BTreeMap<String, Sample> {
    let read = |name: &str| fs::read_to_string(folder().join("samples").join(name)).unwrap();
    let mut samples: BTreeMap<String, Sample> = toml::from_str(&read("samples.toml")).unwrap();
    for (name, sample) in &mut samples {
        sample.text = read(&format!("{name}.log"));
    }
    samples
}

fn files(folder: PathBuf, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// The built-in rules' ids, and rules in which each is emptied.
fn without_rules() -> (Vec<String>, Rules) {
    let tables = |path| fs::read_to_string(path).unwrap().parse::<toml::Table>().unwrap();
    let ids: Vec<_> =
        files(folder(), "toml").into_iter().flat_map(tables).map(|(id, _)| id).collect();
    let overrides = tempfile::tempdir().unwrap();
    let empty_tables = lines(ids.len(), |at| format!("[{}]", ids[at]));
    fs::write(overrides.path().join("off.toml"), empty_tables).unwrap();
    (ids, Rules::load(&[overrides.path().into()]).unwrap())
}

#[test]
fn every_sample_is_listed_with_its_origin() {
    let samples = samples();
    assert_eq!(files(folder().join("samples"), "log").len(), samples.len());
    for (name, sample) in samples {
        assert_ne!(sample.captured.is_some(), sample.written, "{name}");
    }
}

#[test]
fn each_sample_keeps_its_lines_and_meets_its_floor() {
    for (name, sample) in samples() {
        let Ok(reduced) = exec(&sample.command).reduce(&sample.text) else {
            assert_eq!(sample.saves, 0, "{name} was not reduced");
            continue;
        };
        assert_has(&reduced.text, &sample.keeps());
        assert_eq!(reduced.rule, sample.rule, "{name}");
        let saved = 100 - 100 * reduced.text.len() / sample.text.len();
        assert!(sample.saves > 0 && saved >= sample.saves, "{name} saved {saved}%");
    }
}

#[test]
fn the_lines_survive_a_wrapper_a_tighter_level_and_the_loss_of_every_rule() {
    let (_, rules) = without_rules();
    for sample in samples().values() {
        let command = &sample.command;
        let no_rules = Case { rules: rules.clone(), ..exec(command) };
        for case in [exec("mise run ci"), exec(command).at(Level::Aggressive), no_rules] {
            assert_has(&sample.shown(&case), &sample.keeps());
        }
    }
}

#[test]
fn a_failure_is_found_among_the_output_of_every_passing_run() {
    let samples = samples();
    let passing = samples.iter().filter(|(name, _)| name.ends_with("-pass"));
    let before: String = passing.map(|(_, sample)| sample.text.as_str()).collect();
    for (name, sample) in samples.iter().filter(|(name, _)| name.ends_with("-fail")) {
        let log = format!("{before}{}", sample.text);
        let shown = exec("./ci.sh").shown(&log);
        let lost: Vec<_> =
            sample.keeps().into_iter().filter(|line| !shown.contains(line)).collect();
        assert!(lost.is_empty(), "{name} lost {lost:?}");
        assert!(shown.len() * 10 < log.len(), "{name} kept {} bytes", shown.len());
    }
}

#[test]
fn every_rule_beats_the_general_reducer_on_a_sample() {
    let (ids, _) = without_rules();
    let samples = samples();
    for id in ids {
        let overrides = tempfile::tempdir().unwrap();
        fs::write(overrides.path().join("off.toml"), format!("[{id}]")).unwrap();
        let rules = Rules::load(&[overrides.path().into()]).unwrap();
        let helps = |sample: &Sample| {
            let without = Case { rules: rules.clone(), ..exec(&sample.command) };
            sample.shown(&exec(&sample.command)).len() < sample.shown(&without).len()
        };
        assert!(samples.values().any(helps), "{id} saves nothing");
    }
}
