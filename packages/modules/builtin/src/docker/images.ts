import { posix } from 'node:path';
import { arg, cacheSource, isFile, textOrNothing } from '@saltern/kit';
import { UserError } from '@saltern/values';
import type * as z from 'zod';
import { buildContext } from './build-context.ts';
import type { Fields } from './container-options.ts';
import { type Engine, type EngineReader, pathOf, unlessMissing } from './engine.ts';
import { argOf, pairs } from './notation.ts';
import { allLogins, asHeader, registryOf } from './registries.ts';

export type Image = Readonly<{ Id: string; RepoTags?: string[] | null; Config?: Fields | null }>;

const isId = (name: string): boolean => /^(sha256:)?[\da-f]{12,64}$/.test(name);

/** Without a tag the engine would pull every tag, and take a name such as `cafe` for the start of an ID. */
export const withTag = (name: string): string => (isId(name) || /[:@][^/]*$/.test(name) ? name : `${name}:latest`);

export const findImage = (engine: EngineReader, name: string): Promise<Image | undefined> =>
  engine.get<Image>(pathOf('images', withTag(name), 'json')).catch(unlessMissing);

export async function imageNamed(engine: EngineReader, name: string): Promise<Image> {
  const image = await findImage(engine, name);
  if (image === undefined) throw new UserError(`Error 404: No such image: ${withTag(name)}`);
  return image;
}

/** Only the login of the image's own registry is sent. */
export async function transfer(engine: Engine, name: string, direction: 'pull' | 'push') {
  const began = Date.now();
  const [, repository = name, tag] =
    /^([^@]*?)(?::[^/@]*)?@(.*)$/.exec(name) ?? /^(.*):([^/]*)$/.exec(withTag(name)) ?? [];
  const headers = { 'x-registry-auth': asHeader((await allLogins(engine.context))[registryOf(name)] ?? {}) };
  const messages = await engine.follow(
    direction === 'pull'
      ? { path: '/images/create', query: { fromImage: repository, tag }, headers }
      : { path: pathOf('images', repository, 'push'), query: { tag }, headers },
  );
  const layers = (pattern: RegExp) => [
    ...new Set(messages.flatMap(({ id, status = '' }) => (id && pattern.test(status) ? id : []))),
  ];
  const [known, moved] = [layers(/already exists/i), layers(/^(Pull complete|Download complete|Pushed)/)];
  const word = direction === 'pull' ? 'Pulled' : 'Pushed';
  return {
    Layers: { [`Already_${word}`]: known[0] && known, [word]: moved[0] && moved },
    Status: messages.findLast(({ status }) => status?.startsWith('Status: '))?.status?.slice('Status: '.length),
    Time_Elapsed: (Date.now() - began) / 1000,
  };
}

/** Gives the report of the pull, if there was one. */
export async function pullIfMissing(engine: Engine, name: string) {
  if (await findImage(engine, name)) return undefined;
  return transfer(engine, name, 'pull').catch((cause: unknown) => {
    throw cause instanceof UserError ? new UserError(`Failed to pull ${name}: ${cause.message}`, { cause }) : cause;
  });
}

export const tagImage = (engine: Engine, name: string, repo: string, tag: string) =>
  engine.post(pathOf('images', withTag(name), 'tag'), { query: { repo, tag } });

export async function loadImage(engine: Engine, source: string, repository?: string, tag = 'latest') {
  const { context } = engine;
  const path = source.includes('://') ? await cacheSource(context, { path: source }) : source;
  const archive = path && isFile(context.host.files, path) && context.host.files.stream(path);
  if (!archive) throw new UserError(`Source file ${source} does not exist`);
  const said = (await engine.follow({ path: '/images/load', query: { quiet: true }, archive })).map(
    (one) => one.stream,
  );
  const names = Array.from(
    said.join('\n').matchAll(/^Loaded image(?: ID|\(s\))?: (.*)$/gm),
    (one) => one[1]?.split(',') ?? [],
  ).flat();
  const ids = new Set<string>();
  for (const name of names) ids.add((await imageNamed(engine, name.trim())).Id);
  const Image = repository && `${repository}:${tag}`;
  if (repository && ids.size === 1) await tagImage(engine, [...ids].join(), repository, tag);
  else if (Image && !ids.has((await findImage(engine, Image))?.Id ?? ''))
    throw new UserError(`${source} holds ${ids.size} images, and none of them is ${Image}`);
  return { Path: source, Image, Layers: Array.from(ids, shortId) };
}

const shortId = (id: string): string => id.replace('sha256:', '').slice(0, 12);

export const buildArgs = {
  cache: arg.flag.default(true).describe('Use the layers of earlier builds.'),
  rm: arg.flag.default(true).describe('Remove the containers of the steps.'),
  dockerfile: textOrNothing.describe('The Dockerfile, within the folder.'),
  buildargs: argOf(pairs, "Values for the Dockerfile's `ARG`."),
};

export async function buildImage(
  engine: Engine,
  folder: string,
  name: string,
  how: z.output<z.ZodObject<typeof buildArgs>>,
) {
  const { context } = engine;
  const isRemote = /^(https?|git):\/\/|^git@/.test(folder);
  const dockerfile = how.dockerfile?.startsWith('/') ? posix.relative(folder, how.dockerfile) : how.dockerfile;
  const remote = isRemote ? folder : undefined;
  await engine.follow({
    path: '/build',
    query: { t: name, dockerfile, remote, nocache: !how.cache, rm: how.rm, buildargs: JSON.stringify(how.buildargs) },
    headers: { 'x-registry-config': asHeader(await allLogins(context)) },
    archive: isRemote ? undefined : await buildContext(context.host.files, folder, dockerfile),
  });
  return { Id: shortId((await imageNamed(engine, name)).Id), Image: name };
}

export async function removeImage(engine: Engine, name: string, force: boolean, prune = true) {
  type Removal = { Untagged?: string; Deleted?: string };
  const path = pathOf('images', withTag(name));
  const done = await engine.call<Removal[]>({ method: 'DELETE', path, query: { force, noprune: !prune } });
  return { Layers: done.flatMap(({ Deleted }) => Deleted || []), Tags: done.flatMap(({ Untagged }) => Untagged || []) };
}
