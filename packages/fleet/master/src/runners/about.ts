import { arg, type Documented, docText } from '@saltern/arguments';
import { lookup, type Mapping, type Value } from '@saltern/values';
import * as z from 'zod';
import { callOnMaster } from '../orchestration/launch.ts';
import { WHEEL } from '../wheel/index.ts';
import { type RunnerContext, type RunnerDefinition, type Runners, runnersNeeding } from './define.ts';

const NEEDS = ['config', 'ownCommand', 'settings'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

export const docsOf = (all: Iterable<readonly [string, Documented]>): Mapping =>
  new Map([...all].map(([name, definition]) => [name, `${docText(definition)}\n`]));

const describing = (doc: string, run: (args: unknown, context: Context) => Value | Promise<Value>): RunnerDefinition =>
  defineRunner({ doc, isQuiet: true, args: z.object({}), run });

/** The runners that tell of the master itself. `runners` gives them all, these among them. */
export const aboutRunners = (runners: () => ReadonlyMap<string, RunnerDefinition>): Runners => ({
  'config.get': defineRunner({
    doc: 'A setting of the master. Settings hold its secrets, so the caller must be allowed `salt.cmd config.get` too.',
    examples: ['salt-run config.get file_roots:base'],
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      key: arg.text.describe('The setting, or a path into it such as `file_roots:base`.'),
      default: arg.of('any value').default('').describe('What to give if there is none.'),
      delimiter: arg.text.default(':').describe('What separates the parts of the path.'),
    }),
    run({ key, default: fallback, delimiter }, { requester, config }) {
      requester.assertMayCall('runner', { fun: 'salt.cmd', args: ['config.get', key], kwargs: new Map() });
      const found = lookup(config.opts, key, delimiter);
      return found === undefined ? fallback : found;
    },
  }),

  'doc.runner': { ...describing('What each runner does.', () => docsOf(runners())), worksIdle: true },
  'doc.wheel': { ...describing('What each wheel function does.', () => docsOf(WHEEL)), worksIdle: true },
  'doc.execution': describing(
    'What each execution function does, of those that the master has: the built-in ones, and its own.',
    async (_args, context) => (await callOnMaster({ fun: 'sys.doc', args: [], kwargs: new Map() }, context)).value,
  ),
});
