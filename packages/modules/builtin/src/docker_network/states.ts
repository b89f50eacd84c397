import { type Applied, arg, defineState, type Plan, type ReadContext, settled } from '@saltern/kit';
import { messageOf, UserError } from '@saltern/values';
import * as z from 'zod';
import { type Container, endpointIn } from '../docker/comparison.ts';
import { connect, disconnect, findContainer } from '../docker/containers.ts';
import { type Engine, pathOf } from '../docker/engine.ts';
import { clientArgs } from '../docker/function.ts';
import {
  creation,
  findNetwork,
  type Network,
  networkArgs,
  networkChanges,
  networkFieldsOf,
} from '../docker/networks.ts';
import { argOf, texts } from '../docker/notation.ts';
import { apply, asChanges, type EngineStep, look, whileDown } from '../docker/steps.ts';

const name = arg.text.describe('The name of the network.');
const { client_timeout: _, ...translationArgs } = clientArgs;

const presentArgs = z.object({
  name,
  ...translationArgs,
  containers: argOf(texts, 'Containers that are to be in it. If it is replaced, only these are.'),
  reconnect: arg.flag.default(true).describe('If it is replaced, connect the containers that were in it.'),
  ...networkArgs,
});

const nameOf = (container: Container): string => container.Name.replace(/^\//, '');

/** The network's own list lacks the stopped containers, which could not start again once it is replaced. */
const inspect = ({ name, containers = [] }: { name: string; containers?: string[] }, context: ReadContext) =>
  look(context, async (engine) => {
    const network = await findNetwork(engine, name);
    const filters = JSON.stringify({ network: [network?.Name] });
    const listed = network ? await engine.get<{ Id: string }[]>('/containers/json', { all: true, filters }) : [];
    const existing = async (names: string[]) =>
      (await Promise.all(names.map((one) => findContainer(engine, one)))).flatMap((one) => one ?? []);
    return { network, members: await existing(listed.map(({ Id }) => Id)), asked: await existing(containers) };
  });

async function remove(engine: Engine, network: Network, members: Container[]): Promise<void> {
  const left: Container[] = [];
  try {
    for (const member of members) await disconnect(engine, member.Id, network.Name).then(() => left.push(member));
    await engine.call({ method: 'DELETE', path: pathOf('networks', network.Id) });
  } catch (error) {
    await join(engine, network.Name, left);
    throw error;
  }
}

/** Each keeps its aliases and, if the network still allows it, its fixed address. */
async function join(engine: Engine, network: string, containers: Container[]): Promise<void> {
  const errors: string[] = [];
  for (const container of containers) {
    const old = endpointIn(container, network) ?? {};
    await connect(engine, container.Id, network, old)
      .catch(() => connect(engine, container.Id, network, { ...old, IPAMConfig: undefined }))
      .catch((error: unknown) =>
        errors.push(`Failed to connect container '${nameOf(container)}': ${messageOf(error)}`),
      );
  }
  if (errors.length > 0) throw new UserError(errors.join('. '));
}

const listing = (key: string, containers: Container[]) =>
  containers.length > 0 ? { [key]: containers.map(nameOf) } : {};

const present = defineState({
  doc:
    'Ensures that a Docker network exists with these options. One that differs is replaced.\n\n' +
    'Its containers are connected again with their aliases and, where they still fit, their fixed ' +
    'addresses. If the engine refuses the new network, the old one is made again.\n\n' +
    'Taking an option or a label out of the state does not replace the network, except for `internal`.',
  examples: ['shop:\n  docker_network.present:\n    - subnet: 10.9.0.0/24'],
  undoable: 'no',
  args: presentArgs,
  inspect,
  plan(args, seen): Plan<EngineStep> {
    if (typeof seen === 'string') return whileDown(seen);
    const { name, containers } = args;
    const { network, members, asked } = seen;
    const wanted = networkFieldsOf(args);
    const absent =
      containers?.filter((one) => !asked.some((found) => nameOf(found) === one || found.Id.startsWith(one))) ?? [];
    const warnings = absent.length > 0 ? [`The following containers do not exist: ${absent.join(', ')}.`] : [];
    const isIn = (some: Container[]) => (one: Container) => some.some(({ Id }) => Id === one.Id);
    const newcomers = asked.filter((one) => !isIn(members)(one));
    const joining = (some: Container[], key: string): EngineStep[] =>
      some.length > 0
        ? [{ work: (engine) => join(engine, name, some).then(() => undefined), changes: listing(key, some) }]
        : [];
    const create = (engine: Engine) =>
      engine.call(creation(name, wanted)).catch((cause: unknown) => {
        throw new UserError(`Failed to create network '${name}': ${messageOf(cause)}`, { cause });
      });
    if (network === undefined) {
      const work = (engine: Engine) => create(engine).then(() => ({ changes: { created: true } }));
      const steps = [{ work }, ...joining(newcomers, 'connected')];
      return { steps, would: 'Network will be created', did: `Network '${name}' created`, warnings };
    }
    const differing = networkChanges(wanted, network);
    if (Object.keys(differing).length === 0) {
      const comment = `Network '${name}' already exists, and is configured as specified`;
      return { steps: joining(newcomers, 'connected'), would: comment, did: comment, warnings };
    }
    const staying = containers ? members.filter(isIn(asked)) : args.reconnect ? members : [];
    const leaving = members.filter((one) => !staying.includes(one));
    // Two networks cannot have one subnet or bridge, so the old one goes first, and is made again if the new is refused.
    const work = async (engine: Engine): Promise<Applied> => {
      await remove(engine, network, members);
      await create(engine).catch(async (error: unknown) => {
        await engine.call(creation(name, network));
        await join(engine, name, members);
        throw error;
      });
      return { changes: asChanges({ [name]: differing, recreated: true, ...listing('disconnected', leaving) }) };
    };
    return {
      steps: [
        { work, preview: asChanges({ [name]: differing }) },
        ...joining(staying, 'reconnected'),
        ...joining(newcomers, 'connected'),
      ],
      would: 'Network would be recreated with new config',
      did: `Network '${name}' was replaced with updated config`,
      warnings,
    };
  },
  apply,
});

const absent = defineState({
  doc: 'Ensures that a Docker network does not exist. Its containers are disconnected first.',
  examples: ['shop: docker_network.absent'],
  undoable: 'no',
  args: z.object({ name }),
  inspect,
  plan({ name }, seen): Plan<EngineStep> {
    if (typeof seen === 'string') return whileDown(seen);
    const { network, members } = seen;
    if (network === undefined) return settled(`Network '${name}' already absent`);
    const changes = { ...listing('disconnected', members), removed: true };
    const work = (engine: Engine) => remove(engine, network, members).then(() => ({ changes }));
    return { steps: [{ work }], would: `Network '${name}' will be removed`, did: `Removed network '${name}'` };
  },
  apply,
});

export const states = { present, absent };
