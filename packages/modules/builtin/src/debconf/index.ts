import {
  arg,
  argsInOrder,
  type Context,
  defineFunction,
  defineState,
  defineStepFunction,
  fetchArgs,
  planned,
  type ReadContext,
  readSource,
  type SourceRequest,
  settled,
  type TemplateRequest,
  templateArgs,
} from '@saltern/kit';
import { append, decodeText, isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { type Answer, allAnswers, parseAnswers, storedValues, storing } from './database.ts';
import { answersReversal, assumedAnswers, assuming } from './reversal.ts';

const packageName = arg.text.describe('The package that owns the questions.');
const path = arg.text.describe('The file of answers: a salt:// URL or a path.');
const { template, defaults } = templateArgs;
const saltenv = arg.text.optional().describe('The environment of a salt:// URL.');

const textOf = (value: Value): string => (typeof value === 'boolean' ? String(value) : str(value ?? ''));

function answersOf(owner: string, data: Mapping): Answer[] {
  return Array.from(data, ([question, answer]) => {
    const [type, value] = isMapping(answer) ? [answer.get('type'), answer.get('value')] : [];
    if (type === undefined || value === undefined)
      throw new UserError(`The answer to '${str(question)}' needs a type and a value`);
    return { owner, question: str(question), type: str(type), value: textOf(value) };
  });
}

async function readAnswers(context: ReadContext, request: SourceRequest & TemplateRequest): Promise<Answer[]> {
  const name = str(request.source);
  return parseAnswers(decodeText(await readSource(context, request, name), name));
}

/** A line of the type `seen` sets a flag and no value, so it goes along only with an answer that differs. */
async function pendingOf({ host }: ReadContext, answers: readonly Answer[]): Promise<Answer[]> {
  const values = answers.filter(({ type }) => type !== 'seen');
  const stored = await storedValues(host.commands, values);
  const assumed = assumedAnswers(host);
  return values.filter(
    ({ question, value }) => (assumed?.get(question) ?? stored.get(question))?.trim() !== value.trim(),
  );
}

const changesOf = (answers: readonly Answer[], prefix: string): Mapping =>
  new Map(answers.map((one) => [one.question, prefix + (one.type === 'password' ? '(password hidden)' : one.value)]));

async function byOwner({ host }: Context, fetchEmpty: boolean): Promise<Map<Value, Value[]>> {
  const owners = new Map<Value, Value[]>();
  for (const { owner, question, type, value } of await allAnswers(host.commands)) {
    if (fetchEmpty || value !== '') append(owners, owner, [question, type, value]);
  }
  return owners;
}

export const functions = {
  get_selections: defineFunction({
    doc: 'Returns every answer as `[question, type, value]`, by package.',
    args: z.object({ fetchempty: arg.flag.default(true).describe('Include the questions that have no value.') }),
    run: ({ fetchempty }, context) => byOwner(context, fetchempty),
  }),
  show: defineFunction({
    doc: "Returns a package's answers as `[question, type, value]`, or None.",
    examples: ['salt web1 debconf.show postfix'],
    args: z.object({ name: packageName }),
    run: async ({ name }, context) => (await byOwner(context, true)).get(name),
  }),
  set: defineStepFunction({
    doc: 'Answers one question.',
    examples: ["salt '*' debconf.set postfix postfix/mailname string example.com"],
    args: z.object({
      package: packageName,
      question: arg.text.describe('The name of the question.'),
      type: arg.text.describe('Its type, such as `string`, `boolean` or `select`.'),
      value: arg.of('text', 'boolean').describe('The answer.'),
      extra: arg.list(arg.value).describe('Further words of the answer.'),
    }),
    rest: 'extra',
    steps: ({ package: owner, question, type, value, extra }) =>
      storing([{ owner, question, type, value: [value, ...extra].map(textOf).join(' ') }]),
  }),
  set_file: defineStepFunction({
    doc: 'Stores the answers of a file.',
    args: z.object({ path, saltenv }),
    steps: async (args, context) => storing(await readAnswers(context, { ...args, source: args.path })),
  }),
  set_template: defineStepFunction({
    doc: 'Renders a file of answers, and stores them.',
    args: z.object({ path, template, context: templateArgs.context, defaults, saltenv }),
    steps: async (args, context) => storing(await readAnswers(context, { ...args, source: args.path })),
  }),
};

export const states = {
  set: defineState({
    doc: "Ensures that a package's questions have these answers.",
    examples: ['tzdata:\n  debconf.set:\n    - data:\n        tzdata/Areas: {type: select, value: Europe}'],
    args: z.object({ name: packageName, data: arg.mapping.describe('For each question, its `type` and `value`.') }),
    inspect: ({ name, data }, context) => pendingOf(context, answersOf(name, data)),
    plan(_args, answers) {
      if (answers.length === 0) return settled('All specified answers are already set');
      const [changes, preview] = [changesOf(answers, ''), changesOf(answers, 'New value: ')];
      return planned(assuming(answers), { changes, preview, would: '', did: '' });
    },
    reversal: answersReversal(({ name, data }: { name: string; data: Mapping }) => answersOf(name, data)),
  }),
  set_file: defineState({
    doc: 'Ensures that the answers of a file, in the format of debconf-set-selections, are stored.',
    examples: ['postfix answers:\n  debconf.set_file:\n    - source: salt://postfix/answers'],
    args: argsInOrder('name source template context defaults', {
      name: arg.text.describe('Any name for the state.'),
      source: path,
      ...templateArgs,
      ...fetchArgs,
    }),
    async inspect(args, context) {
      const answers = await readAnswers(context, args);
      return (await pendingOf(context, answers)).length > 0 && answers;
    },
    plan(_args, answers) {
      const [would, did] = ['Debconf selections would have been set.', 'Debconf selections were set.'];
      // As in Salt, no changes are reported.
      return answers ? { steps: assuming(answers), would, did } : settled(did);
    },
    reversal: answersReversal((args: SourceRequest & TemplateRequest, context) => readAnswers(context, args)),
  }),
};
