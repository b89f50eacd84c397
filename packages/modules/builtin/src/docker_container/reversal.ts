import type { Reversal } from '@saltern/kit';
import { type Container, endpointIn, RECORD_LABEL } from '../docker/comparison.ts';
import type { Specification } from '../docker/container-options.ts';
import {
  act,
  createContainer,
  findContainer,
  joinNetworks,
  removeContainer,
  replaceContainer,
  startContainer,
  stateOf,
  stopContainer,
} from '../docker/containers.ts';
import { type Engine, engineOf, readerOf } from '../docker/engine.ts';

type Subject = Readonly<{ name: string; containers?: string[]; shutdown_timeout?: number }>;

/** `copy` is a `Specification` as JSON. Containers with one `make` have the same image and arguments. */
type Standing = Readonly<{ make: string; image: string; state: string | null; copy: string }> | null;

const makeOf = ({ Image, Config }: Container): string => `${Image} ${Config.Labels?.[RECORD_LABEL]}`;

function copyOf(found: Container): Specification {
  const { Id, Config, HostConfig, Mounts, NetworkSettings } = found;
  const binds = (HostConfig.Binds ?? []) as string[];
  const targets = [
    ...binds.map((bind) => bind.split(':')[1]),
    ...((HostConfig.Mounts ?? []) as { Target: string }[]).map(({ Target }) => Target),
  ];
  // An anonymous volume outlasts its container, and a new container would get an empty one.
  const anonymous = (Mounts ?? []).filter(
    ({ Type, Destination }) => Type === 'volume' && !targets.includes(Destination),
  );
  const networks = Object.keys(NetworkSettings.Networks ?? {}).map((name) => [name, endpointIn(found, name)]);
  const hasOwnNetwork = !/^(none|host|container:|slirp4netns|pasta)/.test(String(HostConfig.NetworkMode));
  return {
    Config: { ...Config, Hostname: Config.Hostname === Id.slice(0, 12) ? '' : Config.Hostname },
    HostConfig: {
      ...HostConfig,
      Binds: [...binds, ...anonymous.map(({ Name, Destination, RW }) => `${Name}:${Destination}:${RW ? 'rw' : 'ro'}`)],
    },
    networks: hasOwnNetwork && networks.length > 0 ? Object.fromEntries(networks) : undefined,
    isCopy: true,
  };
}

/** Leaves a container that is made again stopped. */
async function putBack(engine: Engine, name: string, was: Standing, { shutdown_timeout }: Subject): Promise<void> {
  const now = await findContainer(engine, name);
  if (now && (was === null || was.state === 'stopped')) await stopContainer(engine, now, shutdown_timeout);
  if (was === null) return void (now && (await removeContainer(engine, now.Id)));
  const [wanted, found]: [Specification, Container?] = [JSON.parse(was.copy), await findContainer(engine, name)];
  if (found === undefined) await createContainer(engine, name, was.image, wanted);
  else if (makeOf(found) === was.make) await joinNetworks(engine, found.Id, wanted.networks);
  else await replaceContainer(engine, found, { image: was.image, wanted, start: false, shutdown_timeout });
}

async function bringUp(engine: Engine, name: string, was: Standing, restarts: boolean): Promise<void> {
  const found = was && was.state !== 'stopped' && (await findContainer(engine, name));
  if (!found) return;
  if (!found.State.Running) await startContainer(engine, found.Id, name);
  else if (restarts) await act(engine, found.Id, 'restart');
  if (was.state === 'paused' && !found.State.Paused) await act(engine, found.Id, 'pause');
}

/** With `restarts`, one that stayed is restarted once the files that it watches are back. */
export const containersReversal = (restarts: boolean): Reversal<Subject, unknown, Standing[]> => ({
  async read({ name, containers = [name] }, context) {
    const engine = await readerOf(context);
    return (await Promise.all(containers.map((one) => findContainer(engine, one)))).map((found) =>
      found
        ? { make: makeOf(found), image: found.Image, state: stateOf(found), copy: JSON.stringify(copyOf(found)) }
        : null,
    );
  },
  hasMoved: (left, now, before) => now.some((one, at) => ![left[at]?.make, before[at]?.make].includes(one?.make)),
  async restore(args, { before }, context) {
    const [engine, names] = [await engineOf(context), args.containers ?? [args.name]];
    for (const [at, name] of names.entries()) await putBack(engine, name, before[at] ?? null, args);
    return async () => {
      for (const [at, name] of names.entries()) await bringUp(engine, name, before[at] ?? null, restarts);
    };
  },
});
