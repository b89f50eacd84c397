import { Child, type Messages } from './child.ts';
import type { Codec } from './codec.ts';
import prelude from './python-helper.py?raw';

const PLAIN_JSON: Codec = {
  encode: (message) => Buffer.from(JSON.stringify(message)),
  decode: (bytes) => JSON.parse(bytes.toString()),
};

/** Runs a script of ours that makes the system calls which Node lacks. It is given `send` and `receive`. */
export function startPythonHelper<
  Calls extends Messages<Calls>,
  Notices extends Messages<Notices> = Record<never, never>,
>(python: string, script: string, notices?: Notices): Child<Calls, Notices> {
  return new Child([python, '-I', '-S', '-c', `${prelude}\n${script}`], {
    codec: PLAIN_JSON,
    keepsErrors: true,
    notices,
  });
}
