import type { Value } from '@saltern/values';
import { type Call, splitArguments } from './call-arguments.ts';
import { parseFunctionArguments } from './function-arguments.ts';

/** The `arg` of `publish.publish`: each text in it is read as a word of a command line is. */
export function peerCall(fun: string, given: readonly Value[]): Call {
  const parts = given.map((item) =>
    typeof item === 'string' ? parseFunctionArguments(fun, [item]) : splitArguments([item]),
  );
  return { fun, args: parts.flatMap(({ args }) => args), kwargs: new Map(parts.flatMap(({ kwargs }) => [...kwargs])) };
}
