// The tools of real MCP servers, at pinned versions. They are installed and listed once, and kept.
//
// Each server is asked only for `tools/list`, over stdio, with keys that are not real.

import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { CACHE } from "../../__test__/support/package.js";

const REFERENCE = "@modelcontextprotocol/server";
const PATIENCE_MS = 120_000;

const SERVERS = {
  files: { npm: `${REFERENCE}-filesystem@2026.8.31`, run: ["mcp-server-filesystem", "."] },
  memory: { npm: `${REFERENCE}-memory@2026.8.31`, run: ["mcp-server-memory"] },
  github: { npm: `${REFERENCE}-github@2025.4.8`, run: ["mcp-server-github"] },
  slack: { npm: `${REFERENCE}-slack@2025.4.25`, run: ["mcp-server-slack"] },
  maps: { npm: `${REFERENCE}-google-maps@0.6.2`, run: ["mcp-server-google-maps"] },
  brave: { npm: `${REFERENCE}-brave-search@0.6.2`, run: ["mcp-server-brave-search"] },
  playwright: { npm: "@playwright/mcp@0.0.83", run: ["playwright-mcp", "--headless"] },
  notion: { npm: "@notionhq/notion-mcp-server@2.5.2", run: ["notion-mcp-server"] },
  airtable: { npm: "airtable-mcp-server@1.14.0", run: ["airtable-mcp-server"] },
  git: { pypi: "mcp-server-git==2026.10.19", run: ["mcp-server-git"] },
  time: { pypi: "mcp-server-time==2026.10.19", run: ["mcp-server-time", "--local-timezone=UTC"] },
  fetch: { pypi: "mcp-server-fetch==2026.10.24", run: ["mcp-server-fetch"] },
};

const KEYS = [
  "AIRTABLE_API_KEY",
  "BRAVE_API_KEY",
  "GITHUB_PERSONAL_ACCESS_TOKEN",
  "GOOGLE_MAPS_API_KEY",
  "NOTION_TOKEN",
  "SLACK_BOT_TOKEN",
  "SLACK_TEAM_ID",
];

const DIR = join(CACHE, "mcp-servers");

/** Every tool, in Anthropic's form, under the name that OpenClaw would give it. */
export async function realTools() {
  const pins = createHash("sha256").update(JSON.stringify(SERVERS)).digest("hex").slice(0, 12);
  const file = join(DIR, `tools-${pins}.json`);
  if (!existsSync(file)) {
    install();
    const tools = [];
    for (const [server, { run }] of Object.entries(SERVERS)) {
      for (const { name, description, inputSchema } of await listTools(run)) {
        tools.push({ name: `${server}__${name}`, description, input_schema: inputSchema });
      }
    }
    writeFileSync(file, JSON.stringify(tools));
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

/** How to start one of the npm servers, for a host's config. */
export async function realServer(name, env) {
  await realTools();
  const [program, ...args] = SERVERS[name].run;
  return { command: join(DIR, "node_modules", ".bin", program), args, env };
}

function install() {
  const from = (registry) => Object.values(SERVERS).flatMap((server) => server[registry] ?? []);
  const run = (program, ...args) => execFileSync(program, args, { cwd: DIR });
  mkdirSync(DIR, { recursive: true });
  run("npm", "install", "--prefix=.", "--ignore-scripts", "--no-audit", "--silent", ...from("npm"));
  run("python3", "-m", "venv", "python");
  run(join(DIR, "python", "bin", "pip"), "install", "--quiet", "--no-compile", ...from("pypi"));
}

async function listTools([program, ...args]) {
  const env = {
    ...Object.fromEntries(KEYS.map((key) => [key, "unused"])),
    PATH: `${DIR}/node_modules/.bin:${DIR}/python/bin:${process.env.PATH}`,
    HOME: DIR,
    DO_NOT_TRACK: "1",
  };
  const stdio = ["pipe", "pipe", "ignore"];
  const server = spawn(program, args, { cwd: DIR, env, stdio, timeout: PATIENCE_MS });
  const send = (message) =>
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "tokenranger-benchmark", version: "1" };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
  send({ id: "hello", method: "initialize", params });
  try {
    for await (const line of createInterface(server.stdout)) {
      const { id, result } = JSON.parse(line);
      if (id === "list") return result.tools;
      if (id !== "hello") continue;
      send({ method: "notifications/initialized" });
      send({ id: "list", method: "tools/list" });
    }
    throw new Error(`${program} ended without listing its tools`);
  } finally {
    server.kill();
  }
}
