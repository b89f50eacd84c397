import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { reportOfVersions, type Versions, versionsWith } from '@saltern/config';
import { arg, defineFunction, type ReadContext } from '@saltern/kit';
import {
  float,
  integer,
  isTruthy,
  type Mapping,
  repr,
  str,
  timerMs,
  tuple,
  typeName,
  UserError,
  type Value,
} from '@saltern/values';
import * as z from 'zod';
import { provider } from './provider.ts';

/** A function that returns its positional and its keyword arguments, each lot seen through `view`. */
const mirror = (doc: string, view: (lot: Value[] | Mapping) => Value) =>
  defineFunction({
    doc,
    inDaemon: true,
    args: z.object({
      args: arg.list(arg.value).describe('Any positional arguments.'),
      kwargs: arg.mapping.describe('Any keyword arguments.'),
    }),
    rest: 'args',
    keywords: 'kwargs',
    run: ({ args, kwargs }) => ({ args: view(tuple(args)), kwargs: view(kwargs) }),
  });

function classesOf(lot: Value[] | Mapping): Value {
  const classOf = (value: Value): string => `<class '${typeName(value)}'>`;
  return Array.isArray(lot) ? lot.map(classOf) : new Map(Array.from(lot, ([name, value]) => [name, classOf(value)]));
}

async function versions(context: ReadContext): Promise<Versions> {
  const grains: Mapping = await context.grains();
  const grain = (name: string): string => str(grains.get(name) ?? '');
  return versionsWith({
    dist: `${grain('os')} ${grain('osrelease')} ${grain('oscodename')}`,
    machine: grain('cpuarch'),
    release: grain('kernelrelease'),
    system: grain('kernel'),
  });
}

const versionsReport = defineFunction({
  doc: 'The versions of Saltern, of what it runs on and of the system, as text.',
  examples: ['salt web1 test.versions'],
  run: async (_args, context) => reportOfVersions(await versions(context)),
});

const randomHash = defineFunction({
  doc: 'The hex digest of a random number.',
  args: z.object({
    size: arg.integer.default(9_999_999_999).describe('The number is below this.'),
    hash_type: z.enum(['md5', 'sha1', 'sha256', 'sha512']).default('sha256').describe('The digest to use.'),
  }),
  run: ({ size, hash_type }) =>
    createHash(hash_type)
      .update(String(randomBytes(8).readBigUInt64BE() % BigInt(Math.max(1, size))))
      .digest('hex'),
});

export const functions = {
  versions_information: defineFunction({
    doc: 'The versions of Saltern, of what it runs on and of the system.',
    run: (_args, context) => versions(context),
  }),
  versions_report: versionsReport,
  versions: versionsReport,
  echo: defineFunction({
    doc: 'Returns its argument.',
    examples: ['salt web1 test.echo hello'],
    inDaemon: true,
    args: z.object({ text: arg.of('any value').describe('What to return.') }),
    run: ({ text }) => text,
  }),
  outputter: defineFunction({
    doc: 'Returns its argument, for trying an outputter on it.',
    args: z.object({ data: arg.of('any value').describe('What to return.') }),
    run: ({ data }) => data,
  }),
  arg: {
    ...mirror('Returns its arguments as they arrived, under `args` and `kwargs`.', (lot) => lot),
    examples: ["salt web1 test.arg 1 '[a, b]' port=80"],
  },
  arg_clean: mirror('The same as `test.arg`.', (lot) => lot),
  arg_repr: mirror('Returns its arguments as Python literals.', repr),
  arg_type: mirror('Returns the type that each argument arrived with.', classesOf),
  kwarg: defineFunction({
    doc: 'Returns its keyword arguments.',
    args: z.object({ kwargs: arg.mapping.describe('Any keyword arguments.') }),
    keywords: 'kwargs',
    run: ({ kwargs }) => kwargs,
  }),
  sleep: defineFunction({
    doc: 'Waits, then returns True.',
    examples: ["salt '*' test.sleep 30"],
    args: z.object({ length: arg.number.describe('Seconds to wait.') }),
    run: ({ length }) => sleep(timerMs(length * 1000), true),
  }),
  rand_sleep: defineFunction({
    doc: 'Waits for a random time, then returns True.',
    args: z.object({ max: arg.number.default(60).describe('The most seconds to wait.') }),
    run: ({ max }) => sleep(timerMs(Math.random() * max * 1000), true),
  }),
  retcode: defineFunction({
    doc: 'Returns True and gives the job an exit status.',
    args: z.object({ code: arg.integer.default(42).describe('The status.') }),
    run({ code }, context) {
      context.setExitStatus(code);
      return true;
    },
  }),
  exception: defineFunction({
    doc: 'Fails.',
    args: z.object({ message: arg.text.default('Test Exception').describe('The message to fail with.') }),
    run({ message }) {
      throw new UserError(message);
    },
  }),
  raise_exception: defineFunction({
    doc: 'Fails with a named error. Templates use it to stop a render.',
    args: z.object({
      name: arg.text.describe('The kind of error, such as `ValueError`.'),
      args: arg.list(arg.value).describe('Its message.'),
    }),
    rest: 'args',
    run({ name, args }) {
      throw new UserError(`${name.replace(/^.*\./, '')}: ${args.map(str).join(', ')}`);
    },
  }),
  assertion: defineFunction({
    doc: 'Fails unless its argument is true.',
    args: z.object({ assertion: arg.of('any value').describe('What must be true.') }),
    run({ assertion }) {
      if (!isTruthy(assertion)) throw new UserError('AssertionError');
      return null;
    },
  }),
  cross_test: defineFunction({
    doc: 'Calls another function and returns its result.',
    args: z.object({
      func: arg.text.describe('The function.'),
      args: arg.list(arg.value).default([]).describe('Its positional arguments.'),
    }),
    run: ({ func, args }, context) => context.functions.call(func, args, new Map()),
  }),
  get_opts: defineFunction({ doc: "The minion's settings.", run: (_args, { opts }) => opts }),
  opts_pkg: defineFunction({
    doc: "The minion's settings, with its grains under `grains`.",
    run: async (_args, context) => new Map([...context.opts, ['grains', await context.grains()]]),
  }),
  conf_test: defineFunction({
    doc: 'The setting `test.foo`.',
    run: (_args, context) => context.functions.call('config.option', ['test.foo'], new Map()),
  }),
  collatz: defineFunction({
    doc: 'The Collatz sequence from a number down to 2, and the seconds that it took.',
    args: z.object({ start: arg.integer.pipe(z.int().min(1, 'must be 1 or more')).describe('The first number.') }),
    run({ start }) {
      const [startMs, steps] = [performance.now(), [] as bigint[]];
      for (let next = BigInt(start); next > 1n; next = next % 2n ? next * 3n + 1n : next / 2n) steps.push(next);
      return tuple([steps.map(integer), float((performance.now() - startMs) / 1000)]);
    },
  }),
  fib: defineFunction({
    doc: 'A Fibonacci number, and the seconds that it took.',
    args: z.object({ num: arg.integer.describe('Which one, from 0 to 100000.') }),
    run({ num }) {
      if (num < 0 || num > 100_000) throw new UserError("'num' must be from 0 to 100000");
      const start = performance.now();
      let [current, next] = [0n, 1n];
      for (let step = 0; step < num; step++) [current, next] = [next, current + next];
      return tuple([integer(current), float((performance.now() - start) / 1000)]);
    },
  }),
  provider,
  random_hash: randomHash,
  rand_str: randomHash,
};
