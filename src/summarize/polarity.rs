//! Finds a summary that has lost a "not", so that a failure cannot read as a success.

use rustc_hash::FxHashSet;

use super::checks::root;
use crate::lingua::is_negation;
use crate::text::{is_filler, words};

/// How many content words a negation is taken to deny, within its clause.
const REACH: usize = 2;
const CLAUSE_ENDS: [char; 13] =
    ['.', ',', ';', ':', '!', '?', '\n', '。', '，', '、', '；', '！', '？'];

/// The roots of a text's content words.
#[derive(Default)]
struct Claims {
    affirmed: FxHashSet<String>,
    denied: FxHashSet<String>,
}

/// Whether `summary` states something that `source` only denies.
pub(super) fn affirms_a_denial(summary: &str, source: &str) -> bool {
    let (summary, source) = (Claims::of(summary), Claims::of(source));
    let mut affirmed = summary.affirmed.difference(&summary.denied);
    affirmed.any(|root| source.denied.contains(root) && !source.affirmed.contains(root))
}

impl Claims {
    fn of(text: &str) -> Self {
        let mut claims = Self::default();
        let text = text.to_lowercase().replace("n't", " not").replace("n’t", " not");
        for clause in text.replace("failed to", "not").split(CLAUSE_ENDS) {
            let mut reach = 0;
            for word in words(clause) {
                if is_negation(word) {
                    reach = REACH;
                } else if !is_filler(word) {
                    let side = if reach > 0 { &mut claims.denied } else { &mut claims.affirmed };
                    side.insert(root(word));
                    reach = reach.saturating_sub(1);
                }
            }
        }
        claims
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "I ran the migration. I didn't deploy the release, and the backup was \
                          not verified. The job failed to start.";

    #[test]
    fn a_lost_negation_is_found() {
        for summary in ["It deployed the release.", "It verified the backup.", "The job started."] {
            assert!(affirms_a_denial(summary, SOURCE), "{summary}");
        }
        for (verb, past) in [("pass", "passed"), ("work", "worked"), ("try", "tried")] {
            assert!(
                affirms_a_denial(&format!("It {past}."), &format!("It did not {verb}.")),
                "{verb}"
            );
        }
        assert!(affirms_a_denial("助手部署了版本。", "迁移完成了。我没有部署。"));
    }

    #[test]
    fn a_negation_that_is_kept_or_left_out_whole_is_no_fault() {
        for summary in ["It ran the migration.", "It never deployed, nor verified the backup."] {
            assert!(!affirms_a_denial(summary, SOURCE), "{summary}");
        }
    }
}
