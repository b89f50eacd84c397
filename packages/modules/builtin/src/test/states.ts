import { arg, defineState, type Plan, refused, type Step, settled } from '@saltern/kit';
import { isInteger, isMapping, lookup, str, type Value } from '@saltern/values';
import * as z from 'zod';

const name = arg.text.describe('Any text.');
const lines = arg
  .list(arg.value)
  .transform((items) => items.map(str).join('\n'))
  .meta({ type: 'text' });
const comment = lines.optional().describe("The comment, in place of the state's own.");
const kwargs = arg.mapping.describe('Any other argument is accepted, and does nothing.');

const PRETENCE: Step = { changes: { testing: { old: 'Unchanged', new: 'Something pretended to change' } } };

const onWatch = defineState({
  doc: 'Reports the watched states that changed.',
  undoable: 'needless',
  args: z.object({
    comment,
    result: arg.of('boolean').optional().describe('The result of the reaction.'),
    changes: arg.of('mapping').optional().describe('A mapping to report as the changes of the reaction.'),
  }),
  inspect: (_args, { state }) => state.triggers.map(({ module, id }) => `${module}: ${id}`),
  plan: ({ comment, result, changes }, triggers) => ({
    ...settled(comment ?? 'Watch statement fired.'),
    fails: result === false,
    changes: isMapping(changes) ? changes : { 'Requisites with changes': triggers },
  }),
});

function fixedState(fun: string, doc: string, plan: (comment: string | undefined) => Plan<Step>) {
  return defineState({
    doc,
    examples: [`trial:\n  test.${fun}:\n    - comment: Only a test`],
    undoable: 'needless',
    args: z.object({ name, comment }),
    onWatch,
    inspect: () => undefined,
    plan: (args) => plan(args.comment),
  });
}

const flagOrRandom = z
  .union([arg.flag, z.string().regex(/^random$/i)], "must be True, False or 'Random'")
  .meta({ type: 'boolean' })
  .default(true);

const toss = (choice: boolean | string): boolean => (typeof choice === 'boolean' ? choice : Math.random() < 0.5);

const configurable = defineState({
  doc: 'Gives the result, changes, comment and warnings that it is told to.',
  examples: ['trial:\n  test.configurable_test_state:\n    - changes: True\n    - result: False'],
  undoable: 'needless',
  args: z.object({
    name,
    changes: flagOrRandom.describe('Whether it reports changes; or `Random`.'),
    result: flagOrRandom.describe('Whether it succeeds; or `Random`.'),
    comment,
    warnings: arg.list(arg.text).optional().describe('The warnings to report.'),
    allow_test_mode_failure: arg.flag.default(false).describe('With a false `result`, a preview fails too.'),
  }),
  onWatch,
  inspect: ({ changes, result }) => ({ changes: toss(changes), succeeds: toss(result) }),
  plan: ({ comment, warnings, allow_test_mode_failure }, { changes, succeeds }) => ({
    steps: changes ? [{ ...PRETENCE, failsPreview: allow_test_mode_failure && !succeeds }] : [],
    would: comment || 'This is a test',
    did: comment ?? '',
    fails: !succeeds,
    warnings,
  }),
  rehearse: async ({ failsPreview, changes }) => (failsPreview ? { failed: true, changes } : undefined),
});

/** By argument: the type as Salt's comment names it, and the test for it. */
const PILLAR_TYPES = {
  present: ['None', () => true],
  boolean: ["<class 'bool'>", (value: Value) => typeof value === 'boolean'],
  integer: ["<class 'int'>", isInteger],
  string: ["(<class 'str'>,)", (value: Value) => typeof value === 'string'],
  listing: ["<class 'list'>", Array.isArray],
  dictionary: ["<class 'dict'>", isMapping],
} as const;

const keys = (what: string) => arg.list(arg.text).default([]).describe(`Pillar keys that must ${what}.`);

const checkPillar = defineState({
  doc: 'Fails unless the pillar has the given keys, with values of the given types.',
  examples: ['settings:\n  test.check_pillar:\n    - string: [db:host]\n    - integer: [db:port]'],
  undoable: 'needless',
  args: z.object({
    name,
    present: keys('exist'),
    boolean: keys('hold True or False'),
    integer: keys('hold a whole number'),
    string: keys('hold text'),
    listing: keys('hold a list'),
    dictionary: keys('hold a mapping'),
    verbose: arg.flag.default(false).describe('Also list the keys that passed.'),
  }),
  onWatch,
  inspect: (_args, context) => context.pillar(),
  plan(args, pillar) {
    const kinds = Object.keys(PILLAR_TYPES) as (keyof typeof PILLAR_TYPES)[];
    const checks = new Map(kinds.flatMap((kind) => args[kind].map((key) => [key, PILLAR_TYPES[kind]] as const)));
    let [faults, passes] = ['', ''];
    for (const [key, [type, fits]] of checks) {
      const value = lookup(pillar, key);
      if (value === undefined) faults += `Pillar key "${key}" is missing.\n`;
      else if (fits(value)) passes += `- ${key} (${type})\n`;
      else faults += `Pillar key "${key}" is not ${type}.\n`;
    }
    const text = faults + (args.verbose && passes ? `Those keys passed the check:\n${passes}` : '');
    return faults ? refused(text) : settled(text);
  },
});

export const states = {
  check_pillar: checkPillar,
  configurable_test_state: configurable,
  fail_with_changes: fixedState('fail_with_changes', 'Fails, and reports a pretended change.', (own) => ({
    steps: [PRETENCE],
    would: "If we weren't testing, this would be failed with changes",
    did: own ?? 'Failure!',
    fails: true,
  })),
  fail_without_changes: fixedState('fail_without_changes', 'Fails, and reports no change.', (own) => ({
    ...refused(own ?? 'Failure!'),
    would: "If we weren't testing, this would be a failure!",
  })),
  nop: defineState({
    doc: 'Does nothing and succeeds, whatever its arguments. It can stand as a model for `use`.',
    examples: ['ready:\n  test.nop'],
    undoable: 'needless',
    args: z.object({ name, kwargs }),
    keywords: 'kwargs',
    onWatch,
    inspect: () => undefined,
    plan: () => settled('Success!'),
  }),
  show_notification: defineState({
    doc: 'Shows a text as its comment.',
    examples: ['note:\n  test.show_notification:\n    - text: Reboot to finish'],
    undoable: 'needless',
    args: z.object({ name, text: lines.describe('The text to show, or a list of lines.') }),
    onWatch,
    inspect: () => undefined,
    plan: ({ text }) => settled(text),
  }),
  succeed_with_changes: fixedState('succeed_with_changes', 'Succeeds, and reports a pretended change.', (own) => ({
    steps: [PRETENCE],
    would: "If we weren't testing, this would be successful with changes",
    did: own ?? 'Success!',
  })),
  succeed_without_changes: fixedState('succeed_without_changes', 'Succeeds, and reports no change.', (own) =>
    settled(own ?? 'Success!'),
  ),
};
