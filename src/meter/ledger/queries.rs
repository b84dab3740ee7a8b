//! Sums the ledger's calls: all together, by session, by period and one by one.

use rusqlite::{Connection, Result, Row, params_from_iter, types::Value};

use super::{Bill, Call, Filter, InputTokens, Period, SessionTotals, Sources, Stats, Totals};

const SESSIONS_LISTED: usize = 50;
const CALLS_LISTED: usize = 120;
const MOST_PERIODS: i64 = 120;

/// The columns that `totals` reads, and the times of the first and the last call.
const SUMS: &str = "count(*) AS calls, count(*) - count(dollars) AS unpriced,
    min(at) AS first_at, max(at) AS last_at, sum(folds) AS folds, sum(reductions) AS reductions,
    sum(recalls) AS recalls, sum(output) AS output, sum(plain) AS plain, sum(read) AS read,
    sum(written) AS written, sum(weighted) AS weighted, sum(dollars) AS dollars,
    sum(without_plain) AS without_plain, sum(without_read) AS without_read,
    sum(without_written) AS without_written, sum(without_weighted) AS without_weighted,
    sum(without_dollars) AS without_dollars, sum(saved_folds) AS saved_folds,
    sum(saved_tool_output) AS saved_tool_output, sum(saved_workspace) AS saved_workspace,
    sum(saved_schemas) AS saved_schemas, sum(saved_overhead) AS saved_overhead,
    sum(saved_cut_anyway) AS saved_cut_anyway";

/// `None` if the filter lets no call through.
pub(super) fn stats(db: &Connection, filter: &Filter) -> Result<Option<Stats>> {
    let whole = sum(db, filter, "HAVING count(*) > 0", |row| {
        Ok((row.get::<_, i64>("first_at")?, row.get::<_, i64>("last_at")?, totals(row)?))
    })?;
    let Some(&(first, last, total)) = whole.first() else {
        return Ok(None);
    };

    let by_session = format!(
        "AND session NOT NULL GROUP BY session ORDER BY last_at DESC LIMIT {SESSIONS_LISTED}"
    );
    let sessions = sum(db, filter, &by_session, |row| {
        let (session, last_call_at) = (row.get("session")?, row.get("last_at")?);
        Ok(SessionTotals { session, last_call_at, totals: totals(row)? })
    })?;

    let length = (last - first) / MOST_PERIODS + 1;
    let by_period = format!("GROUP BY (at - {first}) / {length} ORDER BY last_at");
    let periods = sum(db, filter, &by_period, |row| {
        Ok(Period { last_call_at: row.get("last_at")?, totals: totals(row)? })
    })?;

    let by_call = format!("GROUP BY id ORDER BY id DESC LIMIT {CALLS_LISTED}");
    let mut latest_calls = sum(db, filter, &by_call, |row| {
        Ok(Call { at: row.get("last_at")?, model: row.get("model")?, totals: totals(row)? })
    })?;
    latest_calls.reverse();

    let filter = filter.clone();
    Ok(Some(Stats { filter, first_call_at: Some(first), total, sessions, periods, latest_calls }))
}

/// `grouping` is SQL of this module's own. What the user gave is only ever bound.
fn sum<T>(
    db: &Connection,
    filter: &Filter,
    grouping: &str,
    read: impl Fn(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    let of_session = if filter.session.is_some() { "AND session = ?" } else { "" };
    let sql =
        format!("SELECT session, model, {SUMS} FROM calls WHERE at >= ? {of_session} {grouping}");
    let since = Value::from(filter.since.unwrap_or(i64::MIN));
    let bound = std::iter::once(since).chain(filter.session.clone().map(Value::from));
    let mut query = db.prepare(&sql)?;
    let rows = query.query_map(params_from_iter(bound), read)?;
    rows.collect()
}

fn totals(row: &Row) -> Result<Totals> {
    let bill = |prefix: &str| -> Result<Bill> {
        let number = |name| row.get(&*format!("{prefix}{name}"));
        Ok(Bill {
            input: InputTokens {
                plain: number("plain")?,
                read: number("read")?,
                written: number("written")?,
            },
            weighted: number("weighted")?,
            dollars: row.get(&*format!("{prefix}dollars"))?,
        })
    };
    let totals = Totals {
        calls: row.get("calls")?,
        unpriced_calls: row.get("unpriced")?,
        folds: row.get("folds")?,
        reductions: row.get("reductions")?,
        recalls: row.get("recalls")?,
        output_tokens: row.get("output")?,
        reported: bill("")?,
        estimated_without: bill("without_")?,
        estimated_tokens_saved_by: Sources {
            folds: row.get("saved_folds")?,
            tool_output: row.get("saved_tool_output")?,
            workspace: row.get("saved_workspace")?,
            tool_schemas: row.get("saved_schemas")?,
            overhead: row.get("saved_overhead")?,
            cut_anyway: row.get("saved_cut_anyway")?,
        },
        ..Totals::default()
    };
    Ok(totals.derived())
}
