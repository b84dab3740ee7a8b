// Options for a test that takes minutes, and runs only on request.

export const SLOW = { skip: !process.env.TOKENRANGER_SLOW_TESTS && "set TOKENRANGER_SLOW_TESTS=1" };
