//! Splits a shell command line into pipelines of words, far enough to tell what it prints.
//!
//! Nothing is expanded or run. Any text is accepted: what is not understood becomes a word.

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

/// Words that precede the program without changing what it prints.
const PREAMBLE: &[&str] = &[
    "!", "{", "}", "command", "do", "elif", "else", "env", "exec", "if", "nice", "nohup", "npx",
    "sudo", "then", "time", "timeout", "until", "while", "xargs",
];

/// One program with its arguments, unquoted and without redirections.
#[derive(Debug, Default)]
pub(super) struct Stage {
    pub words: Vec<String>,
    /// Standard output goes to a file.
    pub redirected: bool,
}

impl Stage {
    /// The program's name without its folder, and its arguments.
    pub fn program(&self) -> Option<(&str, &[String])> {
        let is_preamble = |word: &String| {
            PREAMBLE.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let names_user = |at: usize| matches!(&self.words[..at], [.., sudo, flag] if sudo == "sudo" && flag == "-u");
        let at =
            (0..self.words.len()).find(|&at| !is_preamble(&self.words[at]) && !names_user(at))?;
        Some((self.words[at].rsplit('/').next()?, &self.words[at + 1..]))
    }
}

/// The pipelines of `command`, in order.
pub(super) fn pipelines(command: &str) -> Vec<Vec<Stage>> {
    let mut parser = Parser::default();
    let mut chars = command.chars().peekable();
    while let Some(c) = chars.next() {
        parser.read(c, &mut chars);
    }
    parser.end_pipeline();
    parser.pipelines
}

/// What the word being read stands for.
#[derive(Default)]
enum Role {
    #[default]
    Argument,
    RedirectTarget,
    HeredocDelimiter,
}

#[derive(Default)]
struct Parser {
    pipelines: Vec<Vec<Stage>>,
    pipeline: Vec<Stage>,
    stage: Stage,
    word: String,
    role: Role,
    heredoc_delimiter: Option<String>,
}

type Input<'a> = Peekable<Chars<'a>>;

impl Parser {
    fn read(&mut self, c: char, rest: &mut Input) {
        match c {
            '\\' => self.word.extend(rest.next().filter(|&escaped| escaped != '\n')),
            '\'' => self.word.extend(rest.take_while(|&c| c != '\'')),
            '"' => self.read_double_quoted(rest),
            '$' if rest.peek() == Some(&'(') => self.read_substitution(rest),
            '#' if self.word.is_empty() => while rest.next_if(|&c| c != '\n').is_some() {},
            '>' => self.read_output_redirect(rest),
            '<' if rest.next_if_eq(&'<').is_some() => {
                self.end_word();
                let is_here_string = rest.next_if(|c| matches!(c, '<' | '-')) == Some('<');
                self.role =
                    if is_here_string { Role::RedirectTarget } else { Role::HeredocDelimiter };
            }
            '|' if rest.next_if_eq(&'|').is_none() => {
                rest.next_if_eq(&'&');
                self.end_stage();
            }
            '&' if rest.peek() == Some(&'>') => self.end_word(),
            '|' | '&' | ';' | '(' | ')' => self.end_pipeline(),
            // A line that ends in a pipe goes on.
            '\n' if self.word.is_empty() && self.stage.words.is_empty() => {}
            '\n' => {
                self.end_pipeline();
                self.skip_heredoc(rest);
            }
            ' ' | '\t' | '\r' | '<' => self.end_word(),
            _ => self.word.push(c),
        }
    }

    fn read_double_quoted(&mut self, rest: &mut Input) {
        while let Some(c) = rest.next().filter(|&c| c != '"') {
            let escaped = rest.next_if(|next| c == '\\' && matches!(next, '"' | '\\' | '$'));
            self.word.push(escaped.unwrap_or(c));
        }
    }

    fn read_substitution(&mut self, rest: &mut Input) {
        self.word.push('$');
        let mut depth = 0_usize;
        for c in rest {
            self.word.push(c);
            depth = depth + usize::from(c == '(') - usize::from(c == ')');
            if depth == 0 {
                break;
            }
        }
    }

    fn read_output_redirect(&mut self, rest: &mut Input) {
        let is_stderr = self.word == "2";
        if is_stderr || self.word == "1" {
            self.word.clear();
        }
        self.end_word();
        rest.next_if_eq(&'>');
        let to_descriptor = rest.next_if_eq(&'&').is_some();
        self.stage.redirected |= !is_stderr && !to_descriptor;
        self.role = Role::RedirectTarget;
    }

    fn skip_heredoc(&mut self, rest: &mut Input) {
        let Some(delimiter) = self.heredoc_delimiter.take() else { return };
        while rest.peek().is_some() {
            let line: String = rest.take_while(|&c| c != '\n').collect();
            if line.trim() == delimiter {
                break;
            }
        }
    }

    fn end_word(&mut self) {
        if self.word.is_empty() {
            return;
        }
        let word = mem::take(&mut self.word);
        match mem::take(&mut self.role) {
            Role::Argument => self.stage.words.push(word),
            Role::RedirectTarget => {}
            Role::HeredocDelimiter => self.heredoc_delimiter = Some(word),
        }
    }

    fn end_stage(&mut self) {
        self.end_word();
        let stage = mem::take(&mut self.stage);
        if !stage.words.is_empty() {
            self.pipeline.push(stage);
        }
    }

    fn end_pipeline(&mut self) {
        self.end_stage();
        if !self.pipeline.is_empty() {
            self.pipelines.push(mem::take(&mut self.pipeline));
        }
    }
}
