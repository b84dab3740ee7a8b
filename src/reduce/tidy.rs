//! Removes only what carries no information: terminal codes, redraws and exact repeats.

use super::lines::Line;
use super::plan::{MARKER_BYTES, Plan, Unit};

pub(super) fn plan(lines: &[Line]) -> Plan {
    let mut plan = Plan::default();
    let mut index = 0;
    for run in lines.chunk_by(|a, b| a.text == b.text) {
        let repeats = run.len() - 1;
        if repeats * (run[0].text.len() + 1) > MARKER_BYTES {
            plan.line(&run[0], 0);
            plan.omit_lines(Unit::Repeat, index + 1..index + run.len());
        } else {
            run.iter().for_each(|line| plan.line(line, 0));
        }
        index += run.len();
    }
    plan
}
