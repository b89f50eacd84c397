import type { FunctionsAnswer } from '@saltern/overview';
import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import { callOnMaster } from '../orchestration/launch.ts';
import { clipped } from '../overview/leaves.ts';
import type { RunnerContext } from '../runners/define.ts';
import { functionTest } from './rights.ts';

type Context = RunnerContext<'config' | 'matcher' | 'ownCommand' | 'settings'>;

/** Only modules that are synced to the master can change meanwhile. */
const KEEP_MS = 600_000;
const LONGEST_SUMMARY = 120;

let kept: Promise<Mapping> | undefined;

/** In a process of its own, so that the master loads no module. */
async function readSchemas(context: Context): Promise<Mapping> {
  const { value } = await callOnMaster({ fun: 'sys.schema', args: [], kwargs: new Map() }, context, { isUrgent: true });
  if (!isMapping(value)) throw new UserError(`The master cannot list its functions: ${str(value)}`);
  return value;
}

function schemasOf(context: Context): Promise<Mapping> {
  if (kept) return kept;
  const forget = (): void => {
    kept = undefined;
  };
  kept = readSchemas(context);
  kept.then(() => setTimeout(forget, KEEP_MS).unref(), forget);
  return kept;
}

export async function functionsOf(context: Context): Promise<FunctionsAnswer> {
  const mayName = functionTest(context);
  const summaryOf = (schema: Value): string =>
    clipped(
      str((schema as Mapping).get('doc') ?? '')
        .trim()
        .split(/(?<=\.)\s|\n/)[0] ?? '',
      LONGEST_SUMMARY,
    );
  const all = [...(await schemasOf(context))];
  return { functions: all.flatMap(([name, schema]) => (mayName(str(name)) ? [[str(name), summaryOf(schema)]] : [])) };
}

export async function functionOf(name: string, context: Context): Promise<Value> {
  const schema = (await schemasOf(context)).get(name);
  if (schema === undefined) throw new UserError(`The master does not know the function ${name}`);
  return schema;
}
