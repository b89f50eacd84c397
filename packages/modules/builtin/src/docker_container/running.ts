import { type Applied, arg, defineState, type InspectContext, type Plan, settled } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { differences, networkDifferences } from '../docker/comparison.ts';
import { containerArgs, specificationOf } from '../docker/container-options.ts';
import {
  act,
  createContainer,
  findContainer,
  joinNetworks,
  replaceContainer,
  startContainer,
  stateOf,
} from '../docker/containers.ts';
import type { Engine } from '../docker/engine.ts';
import { clientArgs, flag } from '../docker/function.ts';
import { findImage, pullIfMissing, withTag } from '../docker/images.ts';
import { findNetwork } from '../docker/networks.ts';
import { apply, asChanges, type EngineStep, look, whileDown } from '../docker/steps.ts';
import { containersReversal } from './reversal.ts';

export const nameArg = arg.text.describe('The name of the container.');
export const imageArg = arg.text.describe('The image, which is pulled if it is missing.');
export const shutdown_timeout = arg.count.optional().describe('The seconds that it has to stop, before it is killed.');

const { client_timeout, ...translationArgs } = clientArgs;

const runningArgs = z.object({
  name: nameArg,
  image: imageArg,
  ...translationArgs,
  force: flag('Replace it on every run.'),
  watch_action: arg.text
    .default('force')
    .describe('On `watch`: `force` replaces it, and a signal such as `SIGHUP` is sent.'),
  start: arg.flag.default(true).describe('With False, only create it.'),
  shutdown_timeout,
  client_timeout,
  ...containerArgs,
});

type Arguments = z.output<typeof runningArgs>;

const inspect = (args: Arguments, context: InspectContext) =>
  look(context, async (engine) => {
    const missing: string[] = [];
    for (const name of Object.keys(args.networks ?? {})) if (!(await findNetwork(engine, name))) missing.push(name);
    const [found, image] = [await findContainer(engine, args.name), await findImage(engine, args.image)];
    return { found, image, missing, isTriggered: context.state.isTriggered };
  });

type Seen = Exclude<Awaited<ReturnType<typeof inspect>>, string>;

/** What must happen. With another image, the other fields are not compared. */
function decide(args: Arguments, { found, image }: Seen) {
  const wanted = specificationOf(args);
  const isComparable = found && found.Image === image?.Id && !args.force;
  const fields = isComparable ? differences(wanted, found, image.Config ?? {}) : {};
  const networks = isComparable ? networkDifferences(wanted.networks, found) : new Map();
  const container = { ...fields, ...(networks.size > 0 && { Networks: Object.fromEntries(networks) }) };
  const isNew = !isComparable || Object.keys(fields).length > 0;
  const starts = args.start && stateOf(found) !== 'running';
  return {
    wanted,
    isNew,
    starts,
    rewires: networks.size > 0,
    container: Object.keys(container).length > 0 ? container : undefined,
  };
}

const sentences = (comments: string[]): string => comments.join('. ') + (comments.length > 1 ? '.' : '');
const configured = (name: string): string => `Container '${name}' is already configured as specified`;

async function converge(engine: Engine, args: Arguments, seen: Seen, signal?: string): Promise<Applied> {
  const { name, start } = args;
  const { found } = seen;
  const changes: Record<string, unknown> = { image: await pullIfMissing(engine, args.image) };
  const image = await findImage(engine, args.image);
  const { wanted, isNew, starts, container } = decide(args, { ...seen, image });
  const comments: string[] = [];
  let [warnings, failed] = [[] as string[], false];
  try {
    if (isNew) {
      const how = { ...args, image: withTag(args.image), wanted };
      const made = await (found
        ? replaceContainer(engine, found, how)
        : createContainer(engine, name, how.image, wanted));
      Object.assign(changes, { container, container_id: { added: made.Id, removed: found && [found.Id] } });
      comments.push(`${found ? 'Replaced' : 'Created'} container '${name}'`);
      warnings = made.Warnings ?? [];
      if (!found && start) await startContainer(engine, made.Id, name);
    } else if (found) {
      if (signal) await act(engine, found.Id, 'kill', { signal });
      comments.push(signal ? `Sent signal ${signal} to container` : configured(name));
      changes.signal = signal;
      comments.push(...(await joinNetworks(engine, found.Id, wanted.networks)));
      changes.container = container;
      if (starts)
        await (found.State.Paused ? act(engine, found.Id, 'unpause') : startContainer(engine, found.Id, name));
      // Some addresses show only while it runs.
      if (starts) comments.push(...(await joinNetworks(engine, found.Id, wanted.networks)));
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    comments.push(error.message);
    failed = true;
  }
  const now = await findContainer(engine, name);
  const [before, after] = [stateOf(found), stateOf(now)];
  if (before !== after) changes.state = { old: before, new: after };
  if (before !== after && found) comments.push(`State changed from '${before}' to '${after}'`);
  if (found && now && found.Image !== now.Image) {
    changes.image = { old: found.Image, new: now.Image };
    comments.push('Container has a new image');
  }
  const isDown = !failed && start && (after !== 'running' || now?.State.Restarting === true);
  if (isDown) comments.push('Container is not running');
  return { changes: asChanges(changes), comment: sentences(comments), warnings, failed: failed || isDown };
}

function plan(args: Arguments, seen: Seen | string, signal?: string): Plan<EngineStep> {
  if (typeof seen === 'string') return whileDown(seen);
  const { found, image, missing } = seen;
  const { isNew, starts, rewires, container } = decide(args, seen);
  const sent = stateOf(found) === 'running' ? signal : undefined;
  if (!isNew && !starts && !rewires && !sent) {
    const isCrashing = args.start && found?.State.Restarting === true;
    return {
      ...settled(sentences([configured(args.name), ...(isCrashing ? ['Container keeps restarting'] : [])])),
      fails: isCrashing,
    };
  }
  const would = isNew
    ? [`Container '${args.name}' would be ${found ? 'replaced' : 'created'}`]
    : [
        sent ? `Signal ${sent} would be sent to container` : configured(args.name),
        ...(rewires ? ['Network configuration would be updated'] : []),
        ...(starts ? ['Container would be started'] : []),
      ];
  const hasOtherImage = !found || found.Image !== image?.Id;
  const preview = asChanges(
    args.force
      ? { forced_update: true }
      : hasOtherImage
        ? { image: { old: found?.Image ?? null, new: image?.Id ?? false } }
        : { container },
  );
  return {
    steps: [{ preview, work: (engine) => converge(engine, args, seen, sent) }],
    would: sentences(would),
    did: '',
    unmet: missing.length > 0 ? `The following networks are not present: ${missing.join(', ')}` : undefined,
  };
}

const definition = {
  doc:
    'Ensures that a container runs with this image and these options. One that differs is replaced.\n\n' +
    'It is replaced if its image has another ID, or if an argument was changed, added or taken away. A ' +
    'change to `networks` only connects and disconnects it.\n\n' +
    'The new container is first created under another name. Then the old one is stopped, and the new one ' +
    'takes its name and is started. If it cannot be started, the old one comes back, unless `auto_remove` ' +
    'has removed it. A new container that starts and then exits fails the state, and stays so that you can ' +
    'read its logs.\n\n' +
    'Volumes are never removed with a container, but only named volumes and binds are passed on to the new ' +
    'one.\n\n' +
    'Engines respell what they are given, so the label `saltern.arguments` records a digest of each ' +
    'argument. The values of environment variables are neither in that label nor in the changes. A ' +
    'container without the label, such as one that Salt made, is kept if the engine shows what the state ' +
    'asks for. Options that the engine fills in, such as `ulimits` and `log_driver`, are then compared ' +
    'only if the state gives them.\n\n' +
    "The engine's address is the first of `docker.url` (in the minion's config, grains or pillar), " +
    '`DOCKER_HOST` and `unix:///var/run/docker.sock`. A `tcp://` address uses TLS if `DOCKER_TLS_VERIFY` ' +
    "or `DOCKER_CERT_PATH` is set, and the engine's certificate is then always checked.",
  examples: ["web:\n  docker_container.running:\n    - image: nginx:1.27\n    - port_bindings:\n        - '8080:80'"],
  args: runningArgs,
  inspect,
  apply,
};

const planOnWatch = (args: Arguments, seen: Seen | string): Plan<EngineStep> =>
  args.watch_action === 'force' ? plan({ ...args, force: true }, seen) : plan(args, seen, args.watch_action);

export const running = defineState({
  ...definition,
  reversal: containersReversal(false),
  plan(args, seen) {
    // A state with changes of its own gets no `onWatch`, and another network does not make it read its config again.
    const wouldMissIt = typeof seen !== 'string' && seen.isTriggered && decide(args, seen).rewires;
    return wouldMissIt ? planOnWatch(args, seen) : plan(args, seen);
  },
  onWatch: defineState({ ...definition, plan: planOnWatch, reversal: containersReversal(true) }),
});
