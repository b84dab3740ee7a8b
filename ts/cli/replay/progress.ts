// Shows on standard error how far a command has come.

const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 5_000;
const CLEAR_LINE = "\r\x1b[K";

/** Keeps `describe()` in view while `work` runs: in place on a terminal, or else line by line. */
export async function withProgress(describe: () => string, work: () => Promise<unknown>) {
  const { stderr } = process;
  const show = () => stderr.write(stderr.isTTY ? CLEAR_LINE + describe() : `${describe()}\n`);
  const timer = setInterval(show, stderr.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
  try {
    await work();
  } finally {
    clearInterval(timer);
    stderr.write(stderr.isTTY ? CLEAR_LINE : `${describe()}\n`);
  }
}
