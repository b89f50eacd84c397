import { type Applied, arg, argsInOrder, defineState, type Plan, refused, settled, textOrNothing } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import type { Engine } from '../docker/engine.ts';
import { clientArgs, flag } from '../docker/function.ts';
import {
  buildArgs,
  buildImage,
  findImage,
  type Image,
  imageNamed,
  loadImage,
  removeImage,
  transfer,
  withTag,
} from '../docker/images.ts';
import { apply, asChanges, type EngineStep, look, whileDown } from '../docker/steps.ts';

const name = arg.text.describe('The name of the image.');

const presentArgs = argsInOrder(
  'name tag build load force insecure_registry client_timeout dockerfile sls base saltenv pillarenv pillar',
  {
    name,
    tag: textOrNothing.describe('Its tag, unless `name` has one. By default `latest`.'),
    build: textOrNothing.describe('A folder with a Dockerfile, to build it from.'),
    load: textOrNothing.describe('An archive of `docker save`, as a path or a URL, to load it from.'),
    force: flag('Pull, build or load it even if it is there, as `watch` does.'),
    insecure_registry: arg.ignored(false),
    client_timeout: clientArgs.client_timeout,
    ...buildArgs,
    sls: arg.unsupported('build the image from a Dockerfile'),
    base: arg.ignored('opensuse/python'),
    saltenv: textOrNothing.describe('The environment of a salt:// URL.'),
    pillarenv: arg.ignored(),
    pillar: arg.ignored(),
    kwargs: arg.unsupported('give its keys, such as buildargs, as arguments'),
  },
);

type Arguments = z.output<typeof presentArgs>;

const fullName = ({ name, tag }: Arguments): string => (tag ? `${name}:${tag}` : name);

function obtain(engine: Engine, args: Arguments): Promise<object> {
  const image = withTag(fullName(args));
  if (args.build) return buildImage(engine, args.build, image, args);
  if (!args.load) return transfer(engine, image, 'pull');
  const at = image.lastIndexOf(':');
  const context = engine.context.derive({ saltenv: args.saltenv });
  return loadImage({ ...engine, context }, args.load, image.slice(0, at), image.slice(at + 1));
}

function plan(args: Arguments, old: Image | string | undefined): Plan<EngineStep> {
  const image = fullName(args);
  if (args.build && args.load) return refused("Only one of 'build', 'load', or 'sls' is permitted.");
  if (typeof old === 'string') return whileDown(old);
  if (old && !args.force) return settled(`Image ${image} already present`);
  const [done, doing] = args.build
    ? ['built', `building ${args.build} as`]
    : args.load
      ? ['loaded', `loading ${args.load} as`]
      : ['pulled', 'pulling'];
  const work = async (engine: Engine): Promise<Applied> => {
    const report = await obtain(engine, args).catch((cause: unknown) => {
      throw cause instanceof UserError
        ? new UserError(`Encountered error ${doing} ${image}: ${cause.message}`, { cause })
        : cause;
    });
    const isSame = (await imageNamed(engine, image)).Id === old?.Id;
    return isSame
      ? { comment: `Image '${image}' was ${done}, but there were no changes` }
      : { changes: asChanges(report) };
  };
  return { steps: [{ work }], would: `Image ${image} will be ${done}`, did: `Image '${image}' was ${done}` };
}

const present = defineState({
  doc:
    'Ensures that an image is there, by pulling, building or loading it.\n\n' +
    'An image that is there is left alone, unless `force` or `watch` asks for more. Then there are changes ' +
    'only if its ID is new.\n\n' +
    "A build obeys `.dockerignore`, and uses the engine's classic builder, not BuildKit. Its folder is " +
    'held in memory.\n\n' +
    'Logins come from the pillar key `docker-registries`, or any key that ends in `-docker-registries`. ' +
    'Under it, each registry has a `username` and a `password`. Else they come from ' +
    '`~/.docker/config.json`, whose credential helpers are not asked. A sealed password works in states, ' +
    'but not in the `docker` functions.',
  examples: ["nginx:\n  docker_image.present:\n    - tag: '1.27'"],
  undoable: 'no',
  args: presentArgs,
  inspect: (args, context) => look(context, (engine) => findImage(engine, fullName(args))),
  plan,
  apply,
});

export const states = {
  present: {
    ...present,
    onWatch: defineState({ ...present, plan: (args, old) => plan({ ...args, force: true }, old) }),
  },
  absent: defineState({
    doc: 'Ensures that images are not there.',
    examples: ['nginx:1.25: docker_image.absent'],
    undoable: 'no',
    args: z.object({
      name,
      images: arg.list(arg.text).optional().describe('Several images, in place of `name`.'),
      force: flag('Remove one that a stopped container uses too.'),
    }),
    inspect: ({ name, images = [name] }, context) =>
      look(context, async (engine) => {
        const found = await Promise.all(images.map((one) => findImage(engine, one)));
        return images.filter((_, at) => found[at]).map(withTag);
      }),
    plan({ name, images = [name], force }, there): Plan<EngineStep> {
      if (typeof there === 'string') return whileDown(there);
      if (there.length === 0)
        return settled(
          images.length === 1 ? `Image ${images[0]} is not present` : 'All specified images are not present',
        );
      const removed = { Layers: [] as string[], Tags: [] as string[] };
      const steps = there.map((image) => ({
        async work(engine: Engine): Promise<Applied> {
          const { Layers, Tags } = await removeImage(engine, image, force);
          removed.Layers.push(...Layers);
          removed.Tags.push(...Tags);
          return { changes: removed };
        },
      }));
      const words = (one: string, many: string) =>
        there.length === 1
          ? `Image ${there[0]} ${one} removed`
          : `The following images ${many} removed: ${there.join(', ')}`;
      return { steps, would: words('will be', 'will be'), did: words('was', 'were') };
    },
    apply,
  }),
};
