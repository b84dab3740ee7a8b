//! Reads the start of a period, as people write it.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::LedgerError;

/// The time, in milliseconds since the Unix epoch, that `text` names: a length of time before
/// `now` such as `7d`, or a date with or without a time, in UTC unless it says otherwise.
pub fn start_of_period(text: &str, now: i64) -> Result<i64, LedgerError> {
    let text = text.trim();
    let date: Result<Timestamp, jiff::Error> =
        text.parse().or_else(|_| Offset::UTC.to_timestamp(text.parse::<DateTime>()?));
    let start = date.ok().map(|date| date.as_millisecond());
    start
        .or_else(|| now.checked_sub(length_in_ms(text)?))
        .ok_or_else(|| LedgerError::Period(crate::text::clip(text, 40).to_string()))
}

/// The milliseconds in a length of time such as `90m` or `2 weeks`.
pub fn length_in_ms(text: &str) -> Option<i64> {
    let length =
        text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    length.abs().as_millis().try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_starts_at_a_date_or_a_length_of_time_ago() {
        const HOUR: i64 = 3_600_000;
        let start = |text| start_of_period(text, 1_000 * HOUR).ok().map(|at| at / HOUR);
        assert_eq!(start("12h"), Some(988));
        assert_eq!(start(" 2 weeks "), Some(664));
        assert_eq!(start("7d ago"), Some(832));
        assert_eq!(start("1970-01-03"), Some(48));
        assert_eq!(start("1970-01-03T10:00"), Some(58));
        assert_eq!(start("1970-01-03T10:00+02:00"), Some(56));
        for wrong in ["", "7", "lately", "2026-13-01", "1 month"] {
            assert_eq!(start(wrong), None, "{wrong}");
        }
    }
}
