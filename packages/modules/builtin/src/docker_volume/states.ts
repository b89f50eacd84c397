import { arg, defineResource } from '@saltern/kit';
import { type Engine, type Json, pathOf, unlessMissing } from '../docker/engine.ts';
import { flag } from '../docker/function.ts';
import { argOf, pairs } from '../docker/notation.ts';
import { apply, type EngineStep, look } from '../docker/steps.ts';

type Volume = Readonly<{ Name: string; Driver: string }>;
type Wish = Readonly<{ name: string; driver?: string; driver_opts?: Record<string, string> }>;

const creating = ({ name, driver, driver_opts }: Wish): EngineStep => ({
  async work(engine: Engine) {
    const json = { Name: name, Driver: driver, DriverOpts: driver_opts };
    // The options of a network share hold its password.
    return { changes: { created: { ...(await engine.post<Json>('/volumes/create', { json })), Options: undefined } } };
  },
});

const removing = (name: string): EngineStep => ({
  work: (engine) =>
    engine.call({ method: 'DELETE', path: pathOf('volumes', name) }).then(() => ({ changes: { removed: true } })),
});

const whyDown = (found: unknown): string | undefined => (typeof found === 'string' ? found : undefined);

export const states = defineResource({
  noun: 'Volume',
  docs: {
    present:
      'Ensures that a Docker volume exists.\n\n' + 'It is replaced only for another `driver`, and only with `force`.',
    absent: 'Ensures that a Docker volume, with its data, does not exist.',
  },
  examples: ['shop-data: docker_volume.present', 'old-data: docker_volume.absent'],
  attributes: { driver: arg.text.optional().describe('By default `local`.') },
  options: {
    driver_opts: argOf(pairs, "The driver's options, for a new volume."),
    force: flag('Replace a volume that has another driver, and so lose its data.'),
  },
  removalOptions: { driver: arg.text.optional().describe('Only if it has this driver.') },
  holdsData: true,
  beyondUndo: ({ name }) => `what the volume ${name} held is gone`,
  from: ({ name }, context) =>
    look(context, (engine) => engine.get<Volume>(pathOf('volumes', name)).catch(unlessMissing)),
  read: ({ name }, found) => (typeof found === 'object' && found.Name === name ? { driver: found.Driver } : undefined),
  create: (wanted) => [creating(wanted)],
  update: (wanted) => (wanted.force ? [removing(wanted.name), creating(wanted)] : []),
  remove: ({ name, driver }, found) => [(driver ?? found.driver) === found.driver && removing(name)],
  apply,
  wording: {
    kept: ({ name }) => `Volume '${name}' already exists.`,
    created: ({ name }, found) => ({ would: `The volume '${name}' will be created`, did: '', unmet: whyDown(found) }),
    updated({ name, driver, force }, { found }) {
      if (force)
        return { would: `The volume '${name}' will be replaced with a new one using the driver '${driver}'`, did: '' };
      const unmet = `Driver for existing volume '${name}' ('${found.driver}') does not match specified driver ('${driver}') and force is False`;
      return { would: unmet, did: unmet, unmet };
    },
    removed: ({ name }) => ({ would: `Volume '${name}' will be removed`, did: '' }),
    missing({ name }, found) {
      const comment = whyDown(found) ?? `Volume '${name}' already absent`;
      return { would: comment, did: comment, unmet: whyDown(found) };
    },
  },
});
