// Masks a text of any length without holding up the event loop, a slice of whole lines at a time.
//
// A secret can span lines, so a slice ends only where cutting makes no difference to the masking.

import type { Sdk } from "../host/sdk.js";
import { mask, maskPart } from "./mask.js";
import { paced } from "./pace.js";

/** All that a gateway hands over is masked in one piece. */
const WHOLE_CHARS = 100_000;
const SLICE_CHARS = 64_000;
/** How far from a cut a secret is looked for. An armoured key is longer, and known by its first line. */
const SEAM_CHARS = 3_000;

export async function maskLong(sdk: Sdk, text: string): Promise<string> {
  if (text.length <= WHOLE_CHARS) return paced(() => mask(sdk, text));
  const maskSlice = maskPart(sdk, text);
  const lineEnd = (from: number) => text.indexOf("\n", from) + 1 || text.length;
  const isSafeCut = (start: number, cut: number) => {
    const slice = text.slice(start, cut);
    if (slice.lastIndexOf("-----BEGIN") > slice.lastIndexOf("-----END")) return false;
    const [before, after] = [slice.slice(-SEAM_CHARS), text.slice(cut, cut + SEAM_CHARS)];
    return maskSlice(before + after) === maskSlice(before) + maskSlice(after);
  };

  let masked = "";
  for (let start = 0, end = 0; start < text.length; start = end) {
    // Each try goes twice as far, so that a text with no safe cut is not read over and over.
    for (let length = SLICE_CHARS; end === start; length *= 2) {
      const cut = lineEnd(start + length);
      if (cut === text.length || (await paced(() => isSafeCut(start, cut)))) end = cut;
    }
    masked += await paced(() => maskSlice(text.slice(start, end)));
  }
  return masked;
}
