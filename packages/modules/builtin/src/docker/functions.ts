import { arg } from '@saltern/kit';
import { UserError, type Value } from '@saltern/values';
import { endpointArgs, endpointOf } from './container-options.ts';
import { connect, containerNamed, disconnect, findContainer } from './containers.ts';
import { type Engine, type Json, LONG_SECONDS, pathOf } from './engine.ts';
import { clientArgs, dockerFunction, filtersArg, flag } from './function.ts';
import { findImage } from './images.ts';
import { creation, findNetwork, type Network, networkArgs, networkFieldsOf } from './networks.ts';
import { argOf, labels, pairs, texts } from './notation.ts';

const network = arg.text.describe('The name or ID of the network.');
const container = arg.text.describe('The name or ID of the container.');
const volume = arg.text.describe('The name of the volume.');

async function networkNamed(engine: Engine, name: string): Promise<Network> {
  const found = await findNetwork(engine, name);
  if (found === undefined) throw new UserError(`Error 404: network ${name} not found`);
  return found;
}

/** To the engine, an empty filter is none. */
function limits(value: Value): string[] {
  if (texts(value).length === 0) throw new UserError('must not be empty');
  return texts(value);
}

const numbersIn = (version: string): number[] => (/^[\d.]*\d/.exec(version)?.[0] ?? '0').split('.').map(Number);

export const functions = {
  version: dockerFunction(
    "Returns the engine's versions.",
    {},
    async (engine) => {
      const known = await engine.get<Json & Record<'Version' | 'ApiVersion', string>>('/version');
      return { ...known, VersionInfo: numbersIn(known.Version), ApiVersionInfo: numbersIn(known.ApiVersion) };
    },
    { examples: ['salt web1 docker.version'] },
  ),
  info: dockerFunction("Returns the engine's settings and counts.", {}, (engine) => engine.get('/info'), {
    examples: ['salt web1 docker.info'],
  }),
  inspect: dockerFunction(
    'Returns all that the engine knows of a container, an image, a network or a volume.',
    { name: arg.text.describe('Its name or ID.') },
    async (engine, { name }) => {
      const image = () => findImage(engine, name);
      const found = /[:/]/.test(name)
        ? await image()
        : ((await findContainer(engine, name)) ?? (await image()) ?? (await findNetwork(engine, name)));
      if (found === undefined && /[:/]/.test(name)) throw new UserError(`Error 404: No such image: ${name}`);
      return found ?? engine.get(pathOf('volumes', name));
    },
  ),
  networks: dockerFunction(
    'Returns the networks.',
    { names: argOf(texts, 'Only those with these names.'), ids: argOf(texts, 'Only those with these IDs.') },
    async (engine, { names, ids }) =>
      (await engine.get<Network[]>('/networks')).filter(
        ({ Name, Id }) => (!names || names.includes(Name)) && (!ids || ids.some((id) => Id.startsWith(id))),
      ),
    { examples: ['salt web1 docker.networks'] },
  ),
  inspect_network: dockerFunction(
    'Returns all that the engine knows of a network.',
    { network_id: network },
    (engine, args) => networkNamed(engine, args.network_id),
  ),
  create_network: dockerFunction(
    'Creates a network, with the options of `docker_network.present`, and returns its `Id`.',
    { name: network, ...clientArgs, ...networkArgs },
    (engine, args) => engine.call(creation(args.name, networkFieldsOf(args))),
    { examples: ['salt web1 docker.create_network shop subnet=10.9.0.0/24'] },
  ),
  remove_network: dockerFunction('Removes a network.', { network_id: network }, async (engine, args) =>
    engine
      .call({ method: 'DELETE', path: pathOf('networks', (await networkNamed(engine, args.network_id)).Id) })
      .then(() => true),
  ),
  connected: dockerFunction(
    'Returns the names of the running containers in a network.',
    { name: network, verbose: flag('Return the addresses of each too.') },
    async (engine, { name, verbose }) => {
      const members = Object.entries((await networkNamed(engine, name)).Containers ?? {}) as [
        string,
        { Name: string },
      ][];
      const byName = Object.fromEntries(members.map(([Id, { Name, ...rest }]) => [Name, { ...rest, Id }]));
      return verbose ? byName : Object.keys(byName);
    },
  ),
  connect_container_to_network: dockerFunction(
    'Connects a container to a network.',
    { container, net_id: network, ...endpointArgs },
    async (engine, args) =>
      connect(engine, (await containerNamed(engine, args.container)).Id, args.net_id, endpointOf(args)).then(
        () => true,
      ),
    { examples: ['salt web1 docker.connect_container_to_network web shop aliases=www'] },
  ),
  disconnect_container_from_network: dockerFunction(
    'Disconnects a container from a network.',
    { container, network_id: network },
    async (engine, args) =>
      disconnect(engine, (await containerNamed(engine, args.container)).Id, args.network_id).then(() => true),
  ),
  volumes: dockerFunction(
    'Returns the volumes, as a list under `Volumes`.',
    { filters: filtersArg },
    (engine, query) => engine.get('/volumes', query),
    { examples: ['salt web1 docker.volumes'] },
  ),
  inspect_volume: dockerFunction(
    'Returns all that the engine knows of a volume.',
    { name: volume },
    (engine, { name }) => engine.get(pathOf('volumes', name)),
  ),
  create_volume: dockerFunction(
    'Creates a volume, and returns it.',
    {
      name: volume,
      driver: arg.text.optional().describe('By default `local`.'),
      driver_opts: argOf(pairs, "The driver's options."),
      labels: argOf(labels, 'Its labels.'),
    },
    (engine, args) =>
      engine.post('/volumes/create', {
        json: { Name: args.name, Driver: args.driver, DriverOpts: args.driver_opts, Labels: args.labels },
      }),
    { examples: ['salt web1 docker.create_volume shop-data'] },
  ),
  remove_volume: dockerFunction(
    'Removes a volume, with its data.',
    { name: volume },
    async (engine, { name }) => {
      // Podman would take the start of another's name.
      if ((await engine.get(pathOf('volumes', name))).Name !== name)
        throw new UserError(`Error 404: no such volume ${name}`);
      return engine.call({ method: 'DELETE', path: pathOf('volumes', name) }).then(() => true);
    },
    { examples: ['salt web1 docker.remove_volume shop-data'] },
  ),
  prune: dockerFunction(
    'Removes what is not in use, and returns what went.',
    {
      containers: arg.flag.optional().describe('Stopped containers.'),
      networks: arg.flag.optional().describe('Networks without containers.'),
      images: arg.flag.optional().describe('Images without a tag.'),
      build: arg.flag.optional().describe('The cache of builds.'),
      volumes: arg.flag.optional().describe('Volumes without containers.'),
      system: arg.flag
        .optional()
        .describe('All but volumes, unless one is False. It is the default if nothing else is chosen.'),
      until: argOf(limits, 'Only what is older, as `24h` or a time.', ['text']),
      label: argOf(limits, 'Only what has these labels. The cache of builds has none, and so stays.', [
        'list of texts',
      ]),
      dangling: arg.flag.optional().describe('With False, unused images that have a tag too.'),
    },
    async (engine, args) => {
      const kinds = ['containers', 'networks', 'images', 'build', 'volumes'] as const;
      const system = args.system ?? !kinds.some((kind) => args[kind]);
      const done: Record<string, Json> = {};
      for (const kind of kinds.filter((one) => args[one] ?? (system && one !== 'volumes'))) {
        // Docker takes a label for the cache of builds, and then clears all of it.
        if (kind === 'build' && args.label) continue;
        const dangling = kind === 'images' && args.dangling !== undefined ? [String(args.dangling)] : undefined;
        const filters = JSON.stringify({ until: args.until, label: args.label, dangling });
        done[kind] = await engine.post(`/${kind}/prune`, { query: { filters }, seconds: LONG_SECONDS });
      }
      return done;
    },
    { examples: ['salt web1 docker.prune images=True until=24h'] },
  ),
};
