//! What common programs print, judged from their arguments.

use super::intent::Intent;
use super::shell::Stage;

/// Programs that print a line or two at most, and so do not colour a command line's intent.
const QUIET: &[&str] = &[
    "[", "[[", "cd", "done", "echo", "export", "fi", "for", "mkdir", "popd", "printf", "pushd",
    "pwd", "read", "set", "sleep", "source", "test", "true", "wc", "which",
];
/// Programs with which an agent picks the part of an output that it wants.
const NARROWING: &[&str] =
    &["awk", "cut", "egrep", "fgrep", "grep", "head", "jq", "rg", "sed", "tail", "yq"];
/// Programs that pass on their input in the same form.
const PASSING: &[&str] =
    &["cat", "column", "expand", "fold", "less", "more", "nl", "sort", "tee", "tr", "uniq"];

/// What a pipeline prints, or `None` if that is next to nothing.
pub(super) fn intent_of(pipeline: &[Stage]) -> Option<Intent> {
    if pipeline.last()?.redirected {
        return None;
    }
    let mut stages = pipeline.iter().filter_map(Stage::program);
    let (program, arguments) = stages.next()?;
    if arguments.iter().any(|word| word.starts_with("$(cat "))
        && matches!(program, "echo" | "printf")
    {
        return Some(Intent::ReadFiles(vec![]));
    }
    if pipeline.len() == 1 && QUIET.contains(&program) {
        return None;
    }
    let mut intent = intent_of_program(program, arguments);
    for stage in &pipeline[1..] {
        let Some((program, arguments)) = stage.program() else { continue };
        let own = intent_of_program(program, arguments);
        let takes_paths = stage.words.first().is_some_and(|word| word == "xargs");
        let filters = NARROWING.contains(&program) || PASSING.contains(&program);
        let searches_file = own == Intent::Search && matches!(intent, Intent::ReadFiles(_));
        if takes_paths || searches_file || !filters {
            intent = own;
        }
    }
    Some(intent)
}

/// Whether the agent has itself picked what the pipeline prints.
pub(super) fn is_narrowed(pipeline: &[Stage]) -> bool {
    let is_filter = |stage: &Stage| {
        stage.words.first().is_some_and(|word| word != "xargs")
            && stage.program().is_some_and(|(program, _)| NARROWING.contains(&program))
    };
    let reads_part = |stage: &Stage| {
        let intent = stage.program().map(|(name, rest)| intent_of_program(name, rest));
        is_filter(stage) && matches!(intent, Some(Intent::ReadFiles(_)))
    };
    let asks_for_part = |word: &String| {
        let flag = word.split('=').next().unwrap_or_default();
        matches!(flag, "--tail" | "--jq" | "--max-count" | "--help")
    };
    pipeline.first().is_some_and(reads_part)
        || pipeline.iter().skip(1).any(is_filter)
        || pipeline.iter().flat_map(|stage| &stage.words).any(asks_for_part)
}

fn intent_of_program(program: &str, arguments: &[String]) -> Intent {
    let has = |word: &str| arguments.iter().any(|argument| argument == word);
    let files = |skip, valued_flags| {
        Intent::ReadFiles(operands(arguments, valued_flags).skip(skip).map(str::to_owned).collect())
    };
    match program {
        "cat" | "bat" | "batcat" | "less" | "more" | "tac" | "zcat" => files(0, &["-r", "-l"]),
        "bzcat" | "xzcat" | "zstdcat" | "type" | "fold" | "expand" | "pdftotext" => {
            files(0, &["-w", "-t", "-f", "-l"])
        }
        "base64" if has("-d") || has("--decode") => Intent::ReadFiles(vec![]),
        "unzip" if has("-p") => Intent::ReadFiles(vec![]),
        "tar" if arguments.first().is_some_and(|flags| flags.contains('O')) || has("-O") => {
            Intent::ReadFiles(vec![])
        }
        "perl" | "ruby" if has("-ne") || has("-pe") => files(1, &[]),
        "Get-Content" => files(0, &["-TotalCount", "-Tail"]),
        "head" | "tail" => files(0, &["-n", "-c"]),
        "nl" => files(0, &["-b", "-n", "-s", "-v", "-w"]),
        "sed" if arguments.iter().any(|argument| argument.starts_with("-i")) => Intent::Run,
        "sed" if has("-e") => files(0, &["-e"]),
        "sed" | "awk" | "jq" | "yq" => files(1, &["-F", "-v"]),
        "grep" | "egrep" | "fgrep" | "ag" | "ack" | "rg" if has("-l") || has("--files") => {
            Intent::List
        }
        "grep" | "egrep" | "fgrep" | "ag" | "ack" | "rg" => Intent::Search,
        "find" | "fd" if ["cat", "head", "sed"].into_iter().any(has) => Intent::ReadFiles(vec![]),
        "find" | "fd" if has("grep") || has("rg") => Intent::Search,
        "find" | "fd" | "ls" | "tree" | "du" => Intent::List,
        "diff" => Intent::Diff,
        "gh" if has("pr") && has("diff") => Intent::Diff,
        "gh" if arguments.iter().any(|word| word.contains("vnd.github.raw")) => {
            Intent::ReadFiles(vec![])
        }
        "git" => intent_of_git(arguments),
        _ if arguments.iter().any(|code| prints_file(code)) => Intent::ReadFiles(vec![]),
        _ => Intent::Run,
    }
}

/// Whether an inline script prints a file that it reads.
fn prints_file(code: &str) -> bool {
    let reads = [".read()", "read_text(", "readFileSync("].iter().any(|call| code.contains(call));
    reads && ["print(", "console.log(", "stdout.write("].iter().any(|call| code.contains(call))
}

fn intent_of_git(arguments: &[String]) -> Intent {
    let mut words = operands(arguments, &["-C", "-c", "-L"]);
    match words.next() {
        Some("show" | "cat-file") => {
            let path = |word: &str| Some(word.split_once(':')?.1.to_owned());
            let paths: Vec<_> = words.filter_map(path).collect();
            if paths.is_empty() { Intent::Diff } else { Intent::ReadFiles(paths) }
        }
        Some("blame") => Intent::ReadFiles(words.last().map(str::to_owned).into_iter().collect()),
        Some("diff") => Intent::Diff,
        Some("log" | "stash") if arguments.iter().any(|word| word == "-p" || word == "--patch") => {
            Intent::Diff
        }
        Some("grep") => Intent::Search,
        Some("ls-files" | "ls-tree") => Intent::List,
        _ => Intent::Run,
    }
}

/// The arguments that are neither flags nor the values of `valued_flags`.
fn operands<'a>(
    arguments: &'a [String],
    valued_flags: &'a [&str],
) -> impl Iterator<Item = &'a str> {
    let is_value = |at: usize| at > 0 && valued_flags.contains(&arguments[at - 1].as_str());
    arguments
        .iter()
        .enumerate()
        .filter(move |(at, word)| !word.starts_with(['-', '+']) && !is_value(*at))
        .map(|(_, word)| word.as_str())
}
