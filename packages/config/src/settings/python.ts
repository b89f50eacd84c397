import { kind } from './kinds.ts';

export const pythonSettings = {
  python_executable: kind.text.default('python3').describe('The Python that runs `.py` modules and `#!py` files.'),
  python_timeout: kind.seconds
    .default(600)
    .describe("How long one call may spend in Python, not counting Saltern's functions that it calls. 0 is no limit."),
};
