import { dirname } from 'node:path';
import { arg, perform, secret, step, textOrNothing } from '@saltern/kit';
import { messageOf, UserError } from '@saltern/values';
import type { Engine, Json } from './engine.ts';
import { clientArgs, dockerFunction, flag } from './function.ts';
import {
  buildArgs,
  buildImage,
  findImage,
  type Image,
  imageNamed,
  loadImage,
  removeImage,
  tagImage,
  transfer,
} from './images.ts';
import { configuredLogins, readClientConfig } from './registries.ts';

const name = arg.text.describe('The name or ID of the image.');
const repository = arg.text.describe('The name to give it.');
const tag = arg.text.default('latest').describe('The tag to give it.');
const api_response = arg.ignored(false);

const transferring = (direction: 'pull' | 'push', doc: string) =>
  dockerFunction(
    doc,
    { image: name, insecure_registry: arg.ignored(false), api_response, client_timeout: clientArgs.client_timeout },
    (engine, { image }) => transfer(engine, image, direction),
    { examples: [`salt web1 docker.${direction} registry.example.com/shop:3`] },
  );

async function logIn(engine: Engine, registries: string[]) {
  const logins = await configuredLogins(engine.context);
  const { path, config } = readClientConfig(engine.context);
  const [Results, Errors]: [Record<string, boolean>, string[]] = [{}, []];
  for (const registry of registries.length > 0 ? registries : logins.keys()) {
    Results[registry] = false;
    try {
      const login = logins.get(registry);
      if (login === undefined) throw new UserError(`No match found for registry '${registry}'`);
      await engine.post('/auth', { json: login });
      const auth = Buffer.from(`${login.username}:${login.password}`).toString('base64');
      config.auths = { ...config.auths, [login.serveraddress]: { auth } };
      await perform(engine.context, [
        step.folder(dirname(path), { mode: 0o700 }),
        step.write(path, secret(JSON.stringify(config, null, '\t'))),
      ]);
      Results[registry] = true;
    } catch (error) {
      Errors.push(messageOf(error));
      engine.context.setExitStatus(1);
    }
  }
  return { Results, Errors: Errors[0] && Errors };
}

export const functions = {
  images: dockerFunction(
    'Returns the images, by their IDs.',
    { verbose: flag('With all that `docker.inspect_image` gives, as `Info`.'), all: flag('Those without a tag too.') },
    async (engine, { verbose, all }) => {
      const found: Record<string, unknown> = {};
      for (const { Id, Created, ...rest } of await engine.get<(Image & Json)[]>('/images/json', { all }))
        if (all || rest.RepoTags?.some((one) => one !== '<none>:<none>'))
          found[Id] = { ...rest, Time_Created_Epoch: Created, Info: verbose ? await findImage(engine, Id) : undefined };
      return found;
    },
    { examples: ['salt web1 docker.images'] },
  ),
  list_tags: dockerFunction(
    'Returns the names of the images, with their tags.',
    {},
    async (engine) =>
      (await engine.get<Image[]>('/images/json'))
        .flatMap(({ RepoTags }) => RepoTags ?? [])
        .filter((one) => one !== '<none>:<none>')
        .sort(),
    { examples: ['salt web1 docker.list_tags'] },
  ),
  inspect_image: dockerFunction('Returns all that the engine knows of an image.', { name }, (engine, args) =>
    imageNamed(engine, args.name),
  ),
  resolve_image_id: dockerFunction(
    "Returns an image's full ID, or False.",
    { name },
    async (engine, args) => (await findImage(engine, args.name))?.Id ?? false,
  ),
  pull: transferring('pull', 'Pulls an image, and returns its `Layers` and a `Status`.'),
  push: transferring('push', 'Pushes an image, and returns its `Layers`.'),
  build: dockerFunction(
    'Builds an image, and returns its `Id`.',
    {
      path: arg.text.describe('A folder with a Dockerfile.'),
      repository,
      tag,
      cache: buildArgs.cache,
      rm: buildArgs.rm,
      api_response,
      fileobj: arg.unsupported('give a folder as path'),
      dockerfile: buildArgs.dockerfile,
      buildargs: buildArgs.buildargs,
      logfile: arg.ignored(),
    },
    (engine, args) => buildImage(engine, args.path, `${args.repository}:${args.tag}`, args),
    { examples: ['salt web1 docker.build /srv/shop repository=shop tag=3'] },
  ),
  load: dockerFunction(
    'Loads the images of an archive that `docker save` made.',
    {
      path: arg.text.describe('Its path or URL.'),
      repository: textOrNothing.describe('A name to give its image.'),
      tag,
    },
    (engine, args) => loadImage(engine, args.path, args.repository, args.tag),
    { examples: ['salt web1 docker.load /srv/images/shop.tar'] },
  ),
  tag: dockerFunction(
    'Gives an image another name.',
    { name, repository, tag, force: arg.ignored(false, true) },
    (engine, args) => tagImage(engine, args.name, args.repository, args.tag).then(() => true),
    { examples: ['salt web1 docker.tag shop:3 registry.example.com/shop 3'] },
  ),
  rmi: dockerFunction(
    'Removes images, and returns the `Layers` and `Tags` that went.',
    {
      names: arg.list(arg.text).default([]).describe('The images.'),
      force: flag('Those that a stopped container uses too.'),
      prune: arg.flag.default(true).describe('Their untagged parents too.'),
    },
    async (engine, { names, force, prune }) => {
      const done = [];
      for (const one of names) done.push(await removeImage(engine, one, force, prune));
      return { Layers: done.flatMap(({ Layers }) => Layers), Tags: done.flatMap(({ Tags }) => Tags) };
    },
    { examples: ['salt web1 docker.rmi shop:1 shop:2'], rest: 'names' },
  ),
  login: dockerFunction(
    'Checks the logins under `docker-registries`, and stores them for the `docker` command. Pulls do not need this.',
    { registries: arg.list(arg.text).default([]).describe('By default all.') },
    (engine, { registries }) => logIn(engine, registries),
    { examples: ['salt web1 docker.login registry.example.com'], rest: 'registries' },
  ),
};
