// Installs and starts Ollama with the machine's package manager, if the user agrees.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { say } from "./terminal.js";

/** The package managers whose Ollama comes with a service. */
const MANAGERS = [
  { name: "brew", commands: ["brew install ollama", "brew services start ollama"] },
  {
    name: "pacman",
    commands: ["sudo pacman -S --needed --noconfirm ollama", "sudo systemctl enable --now ollama"],
  },
  { name: "snap", commands: ["sudo snap install ollama"] },
];

/** Throws, naming what to do instead, unless it has installed Ollama. */
export async function installOllama(agrees: (question: string) => Promise<boolean>): Promise<void> {
  if (isOnPath("ollama")) {
    throw new Error("Ollama is installed, but does not answer. Start it, as with: ollama serve");
  }
  const manager = MANAGERS.find(({ name }) => isOnPath(name));
  if (!manager) throw new Error("Ollama is not installed. Get it from https://ollama.com/download");

  const isRoot = process.getuid?.() === 0;
  const commands = manager.commands.map((line) => (isRoot ? line.replace(/^sudo /, "") : line));
  const script = commands.join(" && ");
  if (!(await agrees(`Ollama is not installed. Install it now (${script})?`))) {
    throw new Error(`Ollama is not installed. To install it, run: ${script}`);
  }
  for (const command of commands) await run(command);
}

async function run(command: string): Promise<void> {
  say(`Running: ${command}`);
  const [program = "", ...args] = command.split(" ");
  const child = spawn(program, args, { stdio: ["inherit", process.stderr, "inherit"] });
  const [status] = await once(child, "exit");
  if (status !== 0) throw new Error(`"${command}" failed. Install Ollama by hand`);
}

function isOnPath(program: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((dir) => existsSync(join(dir, program)));
}
