// What OpenClaw loads. A git install has no built code, so this folder is plain JavaScript.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import unbuilt from "./unbuilt.js";

const require = createRequire(import.meta.url);
const isBuilt = existsSync(new URL("../dist/plugin/index.js", import.meta.url));

export default isBuilt ? require("../dist/plugin/index.js").default : unbuilt;
