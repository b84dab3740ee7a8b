// `npm run bench -- prompt`: the harness compressor's cut and speed.

import { readFileSync } from "node:fs";
import { compressPrompt, countTokens, downloadTextModel } from "tokenranger";
import { temporaryDir } from "../../__test__/support/package.js";
import { loadPlugin } from "../../__test__/support/stand-in.js";
import {
  freshWorkspace,
  livedInWorkspace,
  realMarkdown,
} from "../../__test__/support/workspaces.js";
import { addon } from "../../dist/addon.js";
import { medians, time } from "../measure.js";

const cutPercent = (before, after) =>
  100 * (1 - countTokens(after.join("\n")) / countTokens(before.join("\n")));

async function levels(files) {
  const linguaModel = await downloadTextModel();
  const workspace = new (addon().Workspace)(temporaryDir());
  const figures = { tokens: countTokens(Object.values(files).join("\n")) };
  for (const workspaceFiles of ["tidy", "lingua"]) {
    const settings = JSON.stringify({ workspaceFiles, linguaModel });
    const shrunk = [];
    const ms = await time(async () => {
      for (const [name, text] of Object.entries(files))
        shrunk.push(await workspace.finished({ name, text }, settings));
    });
    figures[`${workspaceFiles}Percent`] = cutPercent(Object.values(files), shrunk);
    figures[`${workspaceFiles}FirstMs`] = ms;
  }
  const session = (await loadPlugin()).session("bench");
  [figures.hookMs] = await medians(50, () => session.bootstrap(files));
  return figures;
}

async function otherMarkdown() {
  const texts = realMarkdown().map((file) => readFileSync(file, "utf8"));
  const tidied = [];
  for (const text of texts) tidied.push((await compressPrompt(text)).text);
  const all = texts.join("\n\n");
  const sizes = [100_000, 1_000_000].map((size) => () => compressPrompt(all.slice(0, size)));
  const [kb100Ms, mb1Ms] = await medians(5, ...sizes);
  return { files: texts.length, tidyPercent: cutPercent(texts, tidied), kb100Ms, mb1Ms };
}

export default [
  ["fresh", "A fresh workspace", () => levels(freshWorkspace())],
  ["livedIn", "A model-written, lived-in workspace", () => levels(livedInWorkspace())],
  ["markdown", "compressPrompt() on READMEs, skills and manuals", otherMarkdown],
];
