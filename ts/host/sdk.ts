// The functions that the plugin borrows from OpenClaw.
//
// They are imported on first use. The gateway has most of them in memory already, but any other
// process that loads the plugin would wait more than a second for them.

async function importSdk() {
  const [core, harness, logging, routing] = await Promise.all([
    import("openclaw/plugin-sdk/core"),
    import("openclaw/plugin-sdk/agent-harness-runtime"),
    import("openclaw/plugin-sdk/logging-core"),
    import("openclaw/plugin-sdk/routing"),
  ]);
  return {
    memoryPrompt: core.buildMemorySystemPromptAddition,
    compact: core.delegateCompactionToRuntime,
    // A host that lacks this has no incognito sessions.
    isIncognito: routing.isIncognitoSessionKey ?? (() => false),
    /** The masking that the host gives a tool's result before the model sees it. */
    maskForModel: (text: string) => harness.sanitizeToolResult(text) as string,
    /** The masking of the host's logs. It also rewrites source code: `token = f()` loses `f(`. */
    maskForLogs: logging.redactToolPayloadText,
  };
}

export type Sdk = Awaited<ReturnType<typeof importSdk>>;

let imported: Promise<Sdk> | undefined;

export function loadSdk(): Promise<Sdk> {
  imported ??= importSdk();
  return imported;
}
