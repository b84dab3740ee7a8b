// A real Ollama on a port of its own, serving a real model. Both are fetched once and kept.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { unusedUrl } from "./mock-ollama.js";
import { CACHE, temporaryDir } from "./package.js";

export const SMALL = {
  name: "smollm2-135m",
  repo: "HuggingFaceTB/SmolLM2-135M-Instruct",
  quantization: "q8_0",
};
/** The size and quantisation of the default model. Making it takes some minutes. */
export const LARGE = {
  name: "smollm2-1.7b",
  repo: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
  quantization: "q4_K_M",
};

const STORE = join(CACHE, "ollama-models");
const HUB = process.env.HF_ENDPOINT || "https://huggingface.co";
const SOURCES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
const MODELFILE = `FROM .
TEMPLATE """{{range .Messages}}<|im_start|>{{.Role}}
{{.Content}}<|im_end|>
{{end}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
`;

const run = promisify(execFile);

/** Gives `{ url, model, gguf, stop }`: `gguf` is the path of the very file that Ollama serves. */
export async function startOllama(model = SMALL) {
  const program = await install();
  const url = await unusedUrl();
  const env = {
    PATH: process.env.PATH,
    HOME: temporaryDir(),
    OLLAMA_HOST: url,
    OLLAMA_MODELS: STORE,
    OLLAMA_NO_CLOUD: "1",
    // Another server may be making a model in the same store.
    OLLAMA_NOPRUNE: "1",
  };
  const server = spawn(program, ["serve"], { env, stdio: "ignore" });
  const stop = async () => server.kill() && (await once(server, "exit"));
  process.once("exit", () => server.kill());
  while (!(await fetch(`${url}/api/version`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`Ollama exited with ${server.exitCode}`);
    await sleep(50);
  }

  const gguf = join(STORE, `${model.name}.gguf`);
  try {
    if (!fs.existsSync(gguf)) fs.linkSync(await create(model, program, env), gguf);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, model: model.name, gguf, stop };
}

async function install() {
  const prefix = join(CACHE, "ollama");
  const program = join(prefix, "bin", "ollama");
  if (!fs.existsSync(program)) {
    await run("micromamba", ["create", "-y", "-p", prefix, "-c", "conda-forge", "ollama=*=cpu*"]);
  }
  return program;
}

/** Has Ollama convert the publisher's weights, and gives the path of the result. */
async function create({ name, repo, quantization }, program, env) {
  const cwd = temporaryDir();
  for (const file of SOURCES) {
    const response = await fetch(`${HUB}/${repo}/resolve/main/${file}`);
    if (!response.ok) throw new Error(`${repo}/${file}: the hub answered ${response.status}`);
    await pipeline(response.body, fs.createWriteStream(join(cwd, file)));
  }
  fs.writeFileSync(join(cwd, "Modelfile"), MODELFILE);
  await run(program, ["create", name, "-q", quantization], { env, cwd, maxBuffer: 2 ** 28 });
  const { stdout } = await run(program, ["show", name, "--modelfile"], { env });
  return stdout.match(/^FROM (.+)$/m)[1];
}
