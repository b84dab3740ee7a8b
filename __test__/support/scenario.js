// Plays conversations through real OpenClaw, and shows what the model was sent.

import assert from "node:assert/strict";
import { Gateway, until } from "./gateway.js";
import { pack } from "./package.js";
import { startProvider } from "./provider.js";

export const exec = (command) => ({ name: "exec", args: { command } });
export const read = (path) => ({ name: "read", args: { path } });
export const recall = (args) => ({ name: "tokenranger_recall", args });

export class Scenario {
  /** Every request that the provider has received. */
  requests = [];
  gateway;
  provider;
  #script = [];
  #sideScripts = new Map();

  /** Installs the packed plugin into a new OpenClaw, which is stopped when the test ends. */
  static async install(t, options) {
    const scenario = await Scenario.bare(t, options);
    await scenario.gateway.openclaw(
      "plugins",
      "install",
      options.source ?? pack(),
      "--force",
      "--accept-capabilities",
    );
    return scenario;
  }

  /** A new OpenClaw without the plugin. */
  static async bare(t, { models = ["claude-sonnet-4-6"], contextWindow = 200_000, files }) {
    const scenario = new Scenario();
    const provider = await startProvider((request) => scenario.#answer(request));
    const gateway = await Gateway.create({
      providerUrl: provider.url,
      models,
      contextWindow,
      files,
    });
    Object.assign(scenario, { gateway, provider });
    t.after(async () => {
      await gateway.stop();
      provider.close();
    });
    return scenario;
  }

  #answer(request) {
    this.requests.push(request);
    // The host's own requests, for titles, summaries and notes, must not use up the script.
    const isAgentTurn = request.tools.some(({ name }) => name === "exec");
    const [, sideScript] =
      [...this.#sideScripts].find(([cue]) => request.prompt.includes(cue)) ?? [];
    const step = isAgentTurn ? (sideScript ?? this.#script).shift() : undefined;
    if (!step) return { text: request.tools.length > 0 ? "NO_REPLY" : "A summary by the host." };
    step.requests.push(request);
    return step.reply;
  }

  /** Queues the model's next replies. The requests that they answer are added to the result. */
  expect(...replies) {
    const requests = [];
    this.#script = replies.map((reply) => ({ reply, requests }));
    return requests;
  }

  /** The same for a turn that runs beside the main one, known by the `cue` in its prompt. */
  expectOf(cue, ...replies) {
    const requests = [];
    this.#sideScripts.set(
      cue,
      replies.map((reply) => ({ reply, requests })),
    );
    return requests;
  }

  /** Waits until no turn is running in a session. */
  idle(sessionKey) {
    return until(`${sessionKey} to be idle`, async () => {
      const { sessions } = await this.gateway.call("sessions.list", {});
      return !sessions.find(({ key }) => key === sessionKey).hasActiveRun;
    });
  }

  /** One turn in which the model makes `calls` one by one. Gives the turn's last request. */
  async turn(sessionKey, message, ...calls) {
    const replies = [...calls.map((call) => ({ call })), { thinking: "Enough.", text: "Done." }];
    const requests = this.expect(...replies);
    await this.gateway.send(sessionKey, message);
    assert.equal(requests.length, replies.length, `the turn "${message}" ran to its end`);
    for (const request of requests) request.assertValid();
    return requests.at(-1);
  }

  /** Has the agent read the files `part1.js`, `part2.js`… until old turns are folded. */
  async readUntilFolded(sessionKey, parts) {
    for (let n = 1; n <= parts; n++) {
      const request = await this.turn(sessionKey, `Review part ${n}.`, read(`part${n}.js`));
      if (request.digest && !request.text.includes("row.part1_150,")) return request;
    }
    assert.fail(`the first file was still in view after ${parts} turns`);
  }

  async status() {
    return JSON.parse(await this.gateway.openclaw("tokenranger", "status", "--json"));
  }
}
