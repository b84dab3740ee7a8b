// `detectGpu()` and the choice of processor, against a stand-in for NVIDIA's library.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { promisify } from "node:util";
import { detectGpu } from "tokenranger";
import { MockOllama } from "./support/mock-ollama.js";
import { ROOT, temporaryDir } from "./support/package.js";

const RTX = "NVIDIA GeForce RTX 4090,GPU-aa11,24000,20000;";
const T4 = "Tesla T4,GPU-aa22,16000,1000;";

test("any machine has memory and cores, with or without a driver", async () => {
  const { gpus, totalRamBytes, freeRamBytes, cores } = await detectGpu();
  assert.ok(Array.isArray(gpus));
  assert.ok(freeRamBytes > 0 && freeRamBytes <= totalRamBytes && totalRamBytes <= totalmem());
  assert.ok(cores >= 1 && cores <= availableParallelism());
});

describe("with NVIDIA's library", { skip: process.platform !== "linux" }, () => {
  const library = temporaryDir();
  before(() => {
    const source = join(ROOT, "__test__", "support", "fake-nvml.c");
    execFileSync("cc", ["-shared", "-fPIC", "-o", join(library, "libnvidia-ml.so.1"), source]);
  });

  /** What `body` returns, in a process that finds the stand-in. */
  async function evaluate(env, body) {
    const script = `
      import { detectGpu } from "tokenranger";
      import { ask } from "./__test__/support/ask.js";
      import { chooseModel } from "./dist/setup/model.js";
      console.log(JSON.stringify(await (async () => { ${body} })()));`;
    const options = { cwd: ROOT, env: { ...env, LD_LIBRARY_PATH: library } };
    const args = ["--input-type=module", "--eval", script];
    return JSON.parse((await promisify(execFile)(process.execPath, args, options)).stdout);
  }
  const detect = (env) => evaluate(env, "return detectGpu()");

  test("each GPU has its name and memory, and a lost one hides no other", async () => {
    const { gpus } = await detect({ FAKE_GPUS: `${RTX}lost,GPU-0,1,1;${T4}` });
    const cuda = { api: "cuda", unifiedMemory: false };
    assert.deepEqual(gpus, [
      { name: "NVIDIA GeForce RTX 4090", ...cuda, totalBytes: 24e9, freeBytes: 20e9 },
      { name: "Tesla T4", ...cuda, totalBytes: 16e9, freeBytes: 1e9 },
    ]);
  });

  test("a driver that is not loaded means no GPU", async () => {
    assert.deepEqual((await detect({})).gpus, []);
  });

  test("a GPU with unreadable memory is a GPU, and only a unified one is given the RAM", async () => {
    const FAKE_GPUS = "NVIDIA RTX A2000,GPU-1,0,0;NVIDIA GB10,GPU-2,0,0;Orin (nvgpu),GPU-3,0,0;";
    const { gpus, freeRamBytes } = await detect({ FAKE_GPUS });
    assert.deepEqual(
      gpus.map(({ freeBytes, unifiedMemory }) => [freeBytes, unifiedMemory]),
      [
        [null, false],
        [freeRamBytes, true],
        [freeRamBytes, true],
      ],
    );
  });

  test("CUDA_VISIBLE_DEVICES selects and orders, by index or by shortened UUID", async () => {
    const expected = {
      1: [16],
      "1, 0": [16, 24],
      "GPU-aa2,0,0": [16, 24],
      "GPU-aa": [],
      "0,7,1": [24],
      "-1": [],
      "": [],
    };
    const body = `
      const sizes = {};
      for (const list of ${JSON.stringify(Object.keys(expected))}) {
        process.env.CUDA_VISIBLE_DEVICES = list;
        sizes[list] = (await detectGpu({ refresh: true })).gpus.map((gpu) => gpu.totalBytes / 1e9);
      }
      return sizes;`;
    assert.deepEqual(await evaluate({ FAKE_GPUS: RTX + T4 }, body), expected);
  });

  test("an answer is kept until it is refreshed", async () => {
    const body = `
      await detectGpu();
      process.env.FAKE_GPUS = "";
      return [await detectGpu(), await detectGpu({ refresh: true })].map(({ gpus }) => gpus.length);`;
    assert.deepEqual(await evaluate({ FAKE_GPUS: RTX }, body), [1, 0]);
  });

  test("the GPU is used where the model fits, and never at the chat model's cost", async (t) => {
    const ollama = await MockOllama.start({ installed: [{ name: "qwen3:1.7b", size: 0.55e9 }] });
    t.after(() => ollama.stop());
    async function outcome(FAKE_GPUS) {
      const settings = JSON.stringify({ ollamaUrl: ollama.url });
      const body = `await ask(${settings}, "Hi."); return chooseModel(${settings});`;
      const { strategy } = await evaluate({ FAKE_GPUS }, body);
      return [strategy, ollama.chats.at(-1).body.options.num_gpu];
    }
    assert.deepEqual(await outcome(T4), ["full", undefined]);
    ollama.loaded = [{ name: "chat:14b", size: 15e9, size_vram: 15e9 }];
    assert.deepEqual(await outcome(T4), ["light", 0]);
    assert.deepEqual(await outcome(RTX), ["full", undefined]);
  });
});
