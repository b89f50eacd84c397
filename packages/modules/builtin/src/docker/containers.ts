import { randomBytes } from 'node:crypto';
import { messageOf, UserError } from '@saltern/values';
import { type Container, networkDifferences, RECORD_LABEL, recordOf } from './comparison.ts';
import type { Endpoint, Networks, Specification } from './container-options.ts';
import {
  type Engine,
  type EngineReader,
  isCalled,
  type Json,
  LONG_SECONDS,
  pathOf,
  splitOutput,
  unlessMissing,
} from './engine.ts';

export async function findContainer(engine: EngineReader, name: string): Promise<Container | undefined> {
  const found = await engine.get<Container>(pathOf('containers', name, 'json')).catch(unlessMissing);
  return found && isCalled(found, name) ? found : undefined;
}

export async function containerNamed(engine: EngineReader, name: string): Promise<Container> {
  const found = await findContainer(engine, name);
  if (found === undefined) throw new UserError(`Container '${name}' does not exist`);
  return found;
}

export const stateOf = (found: Container | undefined): string | null =>
  found ? (found.State.Paused ? 'paused' : found.State.Running ? 'running' : 'stopped') : null;

export const act = (engine: Engine, id: string, action: string, query?: Record<string, string | number | undefined>) =>
  engine.post(pathOf('containers', id, action), {
    query,
    seconds: /stop|restart|wait/.test(action) ? LONG_SECONDS : undefined,
  });

// Podman answers these two with text that is no JSON.
export const connect = (engine: Engine, id: string, network: string, EndpointConfig: Endpoint) =>
  engine.bytes({
    method: 'POST',
    path: pathOf('networks', network, 'connect'),
    json: { Container: id, EndpointConfig },
  });

export const disconnect = (engine: Engine, id: string, network: string) =>
  engine.bytes({ method: 'POST', path: pathOf('networks', network, 'disconnect'), json: { Container: id } });

/** Gives Salt's words for what it did. A network that refuses the new options gets the container back as it was. */
export async function joinNetworks(engine: Engine, id: string, wanted: Networks | undefined): Promise<string[]> {
  const done: string[] = [];
  for (const [network, change] of wanted ? networkDifferences(wanted, await containerNamed(engine, id)) : []) {
    if (change.old) await disconnect(engine, id, network);
    if (change.new)
      await connect(engine, id, network, change.new).catch(async (error: unknown) => {
        if (change.old) await connect(engine, id, network, change.old);
        throw error;
      });
    if (change.old && change.new) done.push(`Reconnected to network '${network}' with updated configuration`);
    else done.push(`${change.new ? 'Connected to' : 'Disconnected from'} network '${network}'`);
  }
  return done;
}

/** It is gone already if it removes itself. Its volumes stay unless `v` is given. */
export async function removeContainer(
  engine: Engine,
  id: string,
  query = { force: true, v: false },
): Promise<string[]> {
  await engine.call({ method: 'DELETE', path: pathOf('containers', id), query }).catch(unlessMissing);
  return [id];
}

export async function createContainer(engine: Engine, name: string | undefined, Image: string, wanted: Specification) {
  const { Config, HostConfig, networks = {} } = wanted;
  const mode = (HostConfig.NetworkMode as string | undefined) ?? Object.keys(networks)[0];
  // Before version 1.44 a new container takes only one network. In one that a user made, links belong to the endpoint.
  const first = networks[mode ?? ''];
  const Links = first?.Links ?? (mode === 'bridge' ? undefined : HostConfig.Links);
  const json = {
    ...Config,
    Image,
    Labels: { ...(Config.Labels as object), ...(!wanted.isCopy && { [RECORD_LABEL]: recordOf(wanted) }) },
    HostConfig: { ...HostConfig, NetworkMode: mode },
    NetworkingConfig: mode && first ? { EndpointsConfig: { [mode]: { ...first, Links } } } : undefined,
  };
  const made = await engine.post<{ Id: string; Warnings?: string[] | null }>('/containers/create', {
    query: { name },
    json,
  });
  await joinNetworks(engine, made.Id, wanted.networks).catch(async (error: unknown) => {
    await removeContainer(engine, made.Id);
    throw error;
  });
  return made;
}

/** Without `seconds`, the container's own `stop_timeout` counts. */
export async function stopContainer(engine: Engine, found: Container, seconds?: number): Promise<void> {
  if (found.State.Paused) await act(engine, found.Id, 'unpause');
  if (stateOf(found) !== 'stopped') await act(engine, found.Id, 'stop', { t: seconds }).catch(unlessMissing);
}

export const startContainer = (engine: Engine, id: string, name: string): Promise<Json> =>
  act(engine, id, 'start').catch((cause: unknown) => {
    throw new UserError(`Failed to start container '${name}': '${messageOf(cause)}'`, { cause });
  });

type Replacement = Readonly<{ image: string; wanted: Specification; start: boolean; shutdown_timeout?: number }>;

/** The old container runs until the new one exists, and comes back if that cannot be started. */
export async function replaceContainer(engine: Engine, old: Container, how: Replacement) {
  const name = old.Name.replace(/^\//, '');
  const spare = `${name}-${randomBytes(4).toString('hex')}`;
  const rename = (id: string, to: string) => act(engine, id, 'rename', { name: to });
  const made = await createContainer(engine, `${spare}-new`, how.image, how.wanted);
  const vanishes = old.HostConfig.AutoRemove === true && old.State.Running;
  try {
    if (vanishes) await rename(old.Id, `${spare}-old`);
    await stopContainer(engine, old, how.shutdown_timeout);
    if (!vanishes) await rename(old.Id, `${spare}-old`);
    await rename(made.Id, name);
    if (how.start) await startContainer(engine, made.Id, name);
  } catch (cause) {
    const restore = async (): Promise<string> => {
      await removeContainer(engine, made.Id);
      if ((await containerNamed(engine, old.Id)).Name !== old.Name) await rename(old.Id, name);
      if (old.State.Running) await act(engine, old.Id, 'start');
      return 'The old container is back';
    };
    const outcome = await restore().catch((error) => `The old container could not be put back: ${messageOf(error)}`);
    throw new UserError(`${messageOf(cause)}. ${outcome}`, { cause });
  }
  if (!vanishes) await removeContainer(engine, old.Id);
  return made;
}

export async function logsOf(
  engine: Engine,
  found: Container,
  query: Record<string, string | boolean | number | undefined> = {},
) {
  const request = { path: pathOf('containers', found.Id, 'logs'), query: { stdout: true, stderr: true, ...query } };
  return splitOutput(await engine.bytes(request), found.Config.Tty).both;
}

type Run = Readonly<{ name?: string; image: string; bg: boolean; replace: boolean; force: boolean }>;

export async function runContainer(engine: Engine, how: Run, wanted: Specification) {
  const old = how.name === undefined ? undefined : await findContainer(engine, how.name);
  if (old && !how.replace) throw new UserError(`Container '${how.name}' exists. Run with replace=True to remove it`);
  if (old?.State.Running && !how.force)
    throw new UserError(
      `Container '${how.name}' exists and is running. Run with replace=True and force=True to force removal of the existing container.`,
    );
  // The engine would remove it before its output and status can be read.
  const removes = !how.bg && wanted.HostConfig.AutoRemove === true;
  const kept = removes ? { ...wanted, HostConfig: { ...wanted.HostConfig, AutoRemove: false } } : wanted;
  const { Id } = old
    ? await replaceContainer(engine, old, { image: how.image, wanted: kept, start: false })
    : await createContainer(engine, how.name, how.image, kept);
  const began = Date.now();
  try {
    const made = await containerNamed(engine, Id);
    const report = { Id, Name: made.Name.replace(/^\//, ''), Replaces: old && [old.Id] };
    await startContainer(engine, Id, report.Name);
    if (how.bg) return { ...report, ExitCode: undefined };
    const ExitCode = (await act(engine, Id, 'wait')).StatusCode as number;
    // Some log drivers cannot be read back.
    const Logs = await logsOf(engine, made).catch((error: unknown) => `<${messageOf(error)}>`);
    return { ...report, ExitCode, Logs, Time_Elapsed: (Date.now() - began) / 1000 };
  } finally {
    if (removes) await removeContainer(engine, Id, { force: true, v: true });
  }
}
