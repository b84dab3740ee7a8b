//! The `light` strategy: the model picks sentences by their numbers.
//!
//! That takes a few tokens to say, and leaves the model no way to change a word.

use std::collections::BTreeSet;

use super::{Rejection, checks, finished_text};
use crate::fold::{Source, Summary};
use crate::inference::{Completion, Prompt};

/// The same for every turn, so that a back end can keep it read.
const INSTRUCTION: &str = "\
You choose the most important sentences of an assistant's reply, for a log. \
The sentences are numbered. Prefer results, decisions, failures, open work, and sentences with \
names, numbers or paths. Skip greetings, offers of help and general advice. \
Reply only with the numbers of the sentences, separated by commas.";

const MOST_SENTENCES: usize = 10;
/// Some models spend a token on each digit, comma and space.
const MAX_TOKENS: usize = 6 * MOST_SENTENCES;

pub(super) fn prompt(source: &Source) -> Prompt {
    let request = source.request.iter().map(|(_, text)| format!("The user asked: {text}\n\n"));
    let sentences = (1..).zip(source.sentences()).map(|(n, text)| format!("[{n}] {text}\n"));
    let turn: String = request.chain(sentences).collect();
    let input = format!(
        "{turn}\nWhich {} of these sentences matter most? Give only their numbers, on one line.",
        wanted(source)
    );
    Prompt { instruction: INSTRUCTION.into(), input, max_tokens: MAX_TOKENS }
}

pub(super) fn read(completion: &Completion, source: &Source) -> Result<Summary, Rejection> {
    let sentences: Vec<_> = source.sentences().collect();
    let numbers = numbers_in(finished_text(completion)?).ok_or(Rejection::Untraceable)?;
    if numbers.iter().any(|number| !(1..=sentences.len()).contains(number)) {
        return Err(Rejection::Untraceable);
    }
    let chosen: BTreeSet<_> = numbers.into_iter().take(MOST_SENTENCES).collect();
    let chosen: Vec<_> =
        chosen.into_iter().map(|number| sentences[number - 1].to_owned()).collect();
    checks::is_shorter(&chosen.join(" "), source)?;
    Ok(Summary::Sentences(chosen))
}

fn wanted(source: &Source) -> usize {
    (source.sentences().count() / 5).clamp(2, MOST_SENTENCES)
}

/// The list that `reply` is, after any label such as "Sentences:". Numbers in prose are no choice.
fn numbers_in(reply: &str) -> Option<Vec<usize>> {
    let list = reply.split_once([':', '：']).map_or(reply, |(_, list)| list);
    let items =
        list.split(|c: char| !c.is_alphanumeric()).filter(|item| !["", "and"].contains(item));
    items.map(|item| item.parse().ok()).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_however_it_is_punctuated() {
        for reply in
            ["2, 5, 11", "[2] [5] [11]", "Sentences: 2, 5 and 11.", "- 2\n- 5\n- 11", "2、5、11"]
        {
            assert_eq!(numbers_in(reply), Some(vec![2, 5, 11]), "{reply}");
        }
        for reply in ["It retries 3 times.", "None.", "…", "99999999999999999999999"] {
            assert_eq!(numbers_in(reply), None, "{reply}");
        }
    }
}
