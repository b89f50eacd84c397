import { arg, argsInOrder, type Context, defineFunction, defineState, masterOf, settled } from '@saltern/kit';
import { isMapping, isTruthy, type Mapping, mapping, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const extra = (what: string) =>
  arg.of('boolean', 'list of texts').default(false).describe(`True adds all ${what}, and a list those that it names.`);

const content = z.object({
  data: arg.mapping.default(new Map()).describe('What the event carries.'),
  preload: arg.mapping.default(new Map()).describe('Entries that `data` wins over.'),
  with_env: extra('environment variables'),
  with_grains: extra('grains'),
  with_pillar: extra('of the pillar'),
  with_env_opts: arg.flag.default(false).describe('Adds `saltenv` and `pillarenv`.'),
  kwargs: arg.mapping.describe('Any other keyword is an entry of the data.'),
});

type Content = z.output<typeof content>;

const part = (whole: Mapping, wanted: Value): Mapping =>
  Array.isArray(wanted) ? new Map([...whole].filter(([name]) => wanted.includes(name))) : whole;

async function send(tag: string, given: Content, context: Context): Promise<true> {
  const data = new Map(given.preload);
  if (isTruthy(given.with_env)) data.set('environ', part(mapping(context.host.process.env), given.with_env));
  if (isTruthy(given.with_grains)) data.set('grains', part(await context.grains(), given.with_grains));
  if (isTruthy(given.with_pillar)) data.set('pillar', part(await context.pillar(), given.with_pillar));
  if (given.with_env_opts) data.set('saltenv', context.saltenv).set('pillarenv', context.settings.pillarenv ?? null);
  await masterOf(context, 'Sending an event').sendEvent(tag, new Map([...data, ...given.kwargs, ...given.data]));
  return true;
}

const tag = arg.text.describe("The event's tag. Those under `salt/` are the master's.");

const anyData = arg.of('any value').describe('What the event carries.');

export const functions = {
  send: defineFunction({
    doc: "Sends an event to the master's bus.",
    examples: ["salt '*' event.send app/deployed version=2.1"],
    args: z.object({ tag, ...content.shape }),
    keywords: 'kwargs',
    run: (args, context) => send(args.tag, args, context),
  }),
  fire_master: defineFunction({
    doc: "Sends any data as an event to the master's bus.",
    examples: ["salt-call event.fire_master '{version: v7}' app/deployed"],
    args: z.object({
      data: anyData,
      tag,
      preload: arg.mapping.optional().describe('Entries that `data`, which must then be a mapping, wins over.'),
    }),
    async run(args, context) {
      const { data, preload } = args;
      if (preload && !isMapping(data)) throw new UserError('With preload, the data must be a mapping');
      const sent = preload && isMapping(data) ? new Map([...preload, ...data]) : data;
      await masterOf(context, 'Sending an event').sendEvent(args.tag, sent);
      return true;
    },
  }),
  fire: defineFunction({
    doc: "For scripts written for Salt, where it sends an event to the minion's own bus. A minion here has none.",
    args: z.object({ data: anyData, tag }),
    run(args, { log }) {
      log.warn(
        `Nobody hears the event '${args.tag}': a minion has no bus of its own. event.send reaches the master's.`,
      );
      return true;
    },
  }),
};

const stateShape = {
  name: tag,
  ...content.shape,
  show_changed: arg.flag.default(true).describe('Whether the tag and data count as changes.'),
};

const sendState = defineState({
  doc: "Sends an event to the master's bus.",
  examples: ["app/deployed:\n  event.send:\n    - data: {version: '2.1'}"],
  undoable: 'no',
  args: argsInOrder('name data preload with_env with_grains with_pillar show_changed', stateShape),
  keywords: 'kwargs',
  inspect: () => undefined,
  plan: (args) => ({
    steps: [{ args, changes: args.show_changed ? { tag: args.name, data: args.data } : undefined }],
    would: 'Event would have been fired',
    did: 'Event fired',
  }),
  apply: async ({ args }, context) => void (await send(args.name, args, context)),
});

const sendAlways = { ...sendState, onWatch: sendState };

export const states = {
  send: sendAlways,
  fire_master: sendAlways,
  wait: defineState({
    doc: 'Sends an event only when a watched state has changed.',
    examples: ['app/changed:\n  event.wait:\n    - watch: [file: /etc/app.conf]\n/etc/app.conf: file.managed'],
    undoable: 'no',
    args: argsInOrder('name sfun data', { ...stateShape, sfun: arg.ignored() }),
    keywords: 'kwargs',
    onWatch: sendState,
    inspect: () => undefined,
    plan: () => settled(''),
  }),
};
