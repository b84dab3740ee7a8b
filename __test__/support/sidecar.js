// The real `tokenranger serve`, on a port that the system picks.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { ROOT, temporaryDir } from "./package.js";

/** With no `env`, it has a home of its own, and so finds no model. Rejects with what it printed. */
export async function startSidecar({ settings, env = {}, args = ["--port", "0"] } = {}) {
  const home = temporaryDir();
  const file = join(home, "settings.json");
  writeFileSync(file, typeof settings === "string" ? settings : JSON.stringify(settings ?? {}));
  const command = [join(ROOT, "dist", "cli", "bin.js"), "serve", "--json", "--settings", file];
  const child = spawn(process.execPath, [...command, ...args], { env: { HOME: home, ...env } });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const sidecar = new Sidecar(child);
  sidecar.exited.then(() => process.off("exit", kill));

  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), sidecar.exited]);
  if (typeof line !== "string") throw new Error(`exit ${line}: ${sidecar.log}`);
  sidecar.url = JSON.parse(line).url.replace("0.0.0.0", "127.0.0.1");
  return sidecar;
}

class Sidecar {
  url;
  log = "";

  constructor(child) {
    this.child = child;
    this.exited = once(child, "close");
    child.stderr.on("data", (chunk) => {
      this.log += chunk;
    });
  }

  /** A request whose body is still to be written, and the promise of its answer. */
  open(method, path, { headers, ...options } = {}) {
    const all = { "content-type": "application/json", ...headers };
    const outgoing = request(this.url + path, { method, headers: all, ...options });
    const answer = new Promise((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject);
    }).then(async (response) => {
      const body = await text(response);
      const { statusCode: status, headers } = response;
      const isJson = headers["content-type"] === "application/json";
      return { status, headers, text: body, json: isJson ? JSON.parse(body) : undefined };
    });
    return { outgoing, answer };
  }

  get(path, options) {
    const { outgoing, answer } = this.open("GET", path, options);
    outgoing.end();
    return answer;
  }

  /** A string or bytes are sent as they are, and anything else as JSON. */
  post(path, body, options) {
    const { outgoing, answer } = this.open("POST", path, options);
    outgoing.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    return answer;
  }

  /** Gives the exit status. */
  async stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return (await this.exited)[0];
  }
}

const SUBJECTS = ["importer", "scheduler", "billing service", "search index", "cache", "gateway"];
const FINDINGS = [
  "spends most of its time waiting for the database to answer",
  "reads its configuration again for every row that it handles",
  "keeps a connection open long after the last request has ended",
  "writes a warning whenever two workers claim the same job",
  "was moved to the new cluster during the spring migration",
  "grows by a few megabytes an hour under ordinary traffic",
  "retries a failed upload without waiting between attempts",
];
const ASIDES = ["As far as I can tell,", "In practice", "It also seems that", "On a closer look,"];

/** A report of about 105 bytes a sentence, which differs with `seed`. */
export function report(seed, sentences = 12) {
  const sentence = (_, index) => {
    const n = seed * 31 + index;
    const [aside, subject, finding] = [ASIDES, SUBJECTS, FINDINGS].map(
      (all) => all[n % all.length],
    );
    return `${aside} the ${subject} ${finding}, as run ${n} shows.`;
  };
  return Array.from({ length: sentences }, sentence).join(" ");
}

/** A chat in OpenAI's form, of about 1.4 KB a turn. */
export function chat(turns) {
  const turn = (_, n) => [
    { role: "user", content: `What did you find in part ${n}?` },
    { role: "assistant", content: report(n) },
  ];
  return [{ role: "system", content: "Be exact." }, ...Array.from({ length: turns }, turn).flat()];
}
