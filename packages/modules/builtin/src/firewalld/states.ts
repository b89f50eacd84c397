import {
  type Applied,
  arg,
  defineState,
  type Plan,
  type ReadContext,
  type Step,
  type Steps,
  settled,
  step,
  wordArg,
} from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';
import * as z from 'zod';
import { ask, type Kind, readPermanent, settingsReversal } from './reversal.ts';
import {
  type Difference,
  describeForward,
  differences,
  firewallCmd,
  forwardOf,
  listed,
  mend,
  type Wish,
} from './settings.ts';

interface Request {
  readonly kind: Kind;
  readonly name: string;
  readonly wishes: readonly Wish[];
  readonly isDefault?: boolean;
}

/** What is stored, and yet not in force. Others, such as NetworkManager, bind interfaces while firewalld runs. */
async function notLoaded(context: ReadContext, { kind, name, wishes }: Request): Promise<Difference[]> {
  const settings = (await listed(context, kind === 'zone' ? '--list-all-zones' : `--info-service=${name}`)).get(name);
  return differences(
    wishes.filter(({ label }) => label !== 'interfaces'),
    settings,
  );
}

async function look(request: Request, context: ReadContext) {
  try {
    const before = await readPermanent(context, request);
    const differing = differences(request.wishes, before.get(request.name));
    const isStored = before.has(request.name) && differing.length === 0;
    const oldDefault = request.isDefault ? await ask(context, '--get-default-zone') : request.name;
    return { request, before, differing, oldDefault, stale: isStored ? await notLoaded(context, request) : [] };
  } catch (error) {
    // An earlier state may install or start firewalld.
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

type Seen = Exclude<Awaited<ReturnType<typeof look>>, string>;

const KEYS: Record<string, string> = {
  'icmp-blocks': 'icmp_types',
  'forward-ports': 'port_fwd',
  'rich rules': 'rich_rules',
};

function changeOf({ label, found, kept, missing }: Difference): [string, LooseRecord] {
  if (label === 'masquerade')
    return [label, { old: '', new: `Masquerading successfully ${missing.length > 0 ? 'set' : 'disabled'}.` }];
  const shown = (items: readonly string[]) => (label === 'forward-ports' ? items.map(describeForward) : items);
  return [KEYS[label] ?? label, { old: shown(found), new: shown([...kept, ...missing]) }];
}

/** Puts the permanent settings back, or the next reload would bring half of a change into force. */
function takeBack({ request: { kind, name, wishes }, before }: Seen, now: Seen['before']): Steps {
  const restoring = [name, ...[...before.keys()].filter((other) => other !== name)].flatMap((one) => {
    if (!before.has(one)) return now.has(one) ? firewallCmd('--permanent', `--delete-${kind}=${one}`) : [];
    const old = wishes.map(({ label }) => ({ label, items: before.get(one)?.get(label) ?? [], prunes: true }));
    return mend(`--${kind}=${one}`, differences(old, now.get(one)));
  });
  return restoring.map((one) => ({ ...one, ifCommandFails: 'continue' }));
}

function plan({ name }: { name: string }, seen: Seen | string): Plan<Step> {
  const words = { would: `Configuration for '${name}' will change.`, did: `'${name}' was configured.` };
  if (typeof seen === 'string') return { steps: [], ...words, unmet: seen };
  const { request, before, differing, stale, oldDefault } = seen;
  const isNew = !before.has(name);
  const changes: LooseRecord = {
    ...(isNew && { [name]: { old: [...before.keys()], new: name } }),
    ...Object.fromEntries([...differing, ...stale].map(changeOf)),
  };
  // The zone is whole before any traffic is sent to it.
  const makeDefault =
    oldDefault === name
      ? []
      : [{ ...firewallCmd(`--set-default-zone=${name}`), changes: { default: { old: oldDefault, new: name } } }];
  if (Object.keys(changes).length === 0)
    return makeDefault.length > 0
      ? { steps: makeDefault, ...words }
      : settled(`'${name}' is already in the desired state.`);

  const storing = [
    ...(isNew ? [firewallCmd('--permanent', `--new-${request.kind}=${name}`)] : []),
    ...mend(`--${request.kind}=${name}`, differing),
  ];
  // firewall-cmd succeeds if it could take any one of several items, so only looking again tells.
  const loading = step.later(async (context) => {
    const now = await readPermanent(context, request);
    const isStored = now.has(name) && differences(request.wishes, now.get(name)).length === 0;
    return isStored ? [{ ...firewallCmd('--reload'), changes }, ...makeDefault] : takeBack(seen, now);
  });
  const preview = { ...changes, ...makeDefault[0]?.changes };
  return {
    steps: [...storing.map((one): Step => ({ ...one, ifCommandFails: 'continue' })), { ...loading, preview }],
    ...words,
  };
}

async function conclude(
  _: unknown,
  context: ReadContext,
  seen: Seen | string,
  said: { output: string; complaints: string[] },
): Promise<Applied> {
  if (typeof seen === 'string') return {};
  const { name, wishes } = seen.request;
  const settings = (await readPermanent(context, seen.request)).get(name);
  const left = differences(wishes, settings).map(({ label }) => label);
  if (settings && left.length === 0) return {};
  const errors = [...said.complaints, ...(said.output.match(/^(Error|Warning): .*/gm) ?? [])];
  const cause = errors.join('\n') || `firewalld lists other ${left.join(' and ')} than it was given`;
  return { failed: true, comment: `'${name}' was left as it was. ${cause}` };
}

const items = (what: string, item: z.ZodType<string> = wordArg) => arg.list(item).default([]).describe(what);
const prune = arg.flag.default(false).describe('Remove all others of that kind.');
const forwardArg = wordArg
  .refine((text) => /^[\w-]+:[\w-]*:\w+(:.*)?$/.test(text), 'must be PORT:TO_PORT:PROTOCOL, and then :ADDRESS if any')
  .transform((text) => {
    const [port = '', toPort = '', protocol = '', ...address] = text.split(':');
    return forwardOf(port, protocol, toPort, address.join(':'));
  });

const present = defineState({
  doc:
    'Gives a zone these settings, both stored and in force. If firewalld refuses one, none is made.\n\n' +
    'The state stores the settings, checks them, and then reloads firewalld. It also reloads when they are ' +
    'stored but not in force. A reload drops all settings that were never stored.',
  examples: ['public:\n  firewalld.present:\n    - services: [ssh, https]\n    - ports: [8080/tcp]'],
  reversal: settingsReversal('zone'),
  args: z.object({
    name: wordArg.describe('The zone, which is created if it is missing.'),
    block_icmp: items('ICMP types to block.'),
    prune_block_icmp: prune,
    default: arg.flag.default(false).describe('Make it the default zone.'),
    masquerade: arg.flag.optional().describe('Whether it masquerades. Left as it is unless given.'),
    ports: items('Open ports, such as `22/tcp`.'),
    prune_ports: prune,
    port_fwd: items('Forwarded ports, such as `80:8080:tcp` or `80:80:tcp:192.0.2.1`.', forwardArg),
    prune_port_fwd: prune,
    services: items('Open services.'),
    prune_services: prune,
    interfaces: items('Its interfaces, which leave their other zones.'),
    prune_interfaces: prune,
    sources: items('Its source addresses.'),
    prune_sources: prune,
    rich_rules: items(
      'Rules in the rich language.',
      arg.text.transform((text) => text.trim().replace(/\s*\n\s*/g, ' ')),
    ),
    prune_rich_rules: prune,
  }),
  inspect(args, context) {
    const wishes = [
      { label: 'icmp-blocks', items: args.block_icmp, prunes: args.prune_block_icmp },
      { label: 'masquerade', items: args.masquerade ? ['yes'] : [], prunes: args.masquerade === false },
      { label: 'ports', items: args.ports, prunes: args.prune_ports },
      { label: 'forward-ports', items: args.port_fwd, prunes: args.prune_port_fwd },
      { label: 'services', items: args.services, prunes: args.prune_services },
      { label: 'rich rules', items: args.rich_rules, prunes: args.prune_rich_rules },
      { label: 'sources', items: args.sources, prunes: args.prune_sources },
      { label: 'interfaces', items: args.interfaces, prunes: args.prune_interfaces },
    ];
    return look({ kind: 'zone', name: args.name, wishes, isDefault: args.default }, context);
  },
  plan,
  conclude,
});

const service = defineState({
  doc: 'Defines a service with exactly these ports and protocols. It removes any others.',
  examples: ['shop:\n  firewalld.service:\n    - ports: [8080/tcp, 8443/tcp]'],
  reversal: settingsReversal('service'),
  args: z.object({
    name: wordArg.describe('The service.'),
    ports: items('Such as `8080/tcp`.'),
    protocols: items('Such as `igmp`.'),
  }),
  inspect({ name, ...lists }, context) {
    const wishes = (['ports', 'protocols'] as const).map((label) => ({ label, items: lists[label], prunes: true }));
    return look({ kind: 'service', name, wishes }, context);
  },
  plan,
  conclude,
});

export const states = { present, service };
