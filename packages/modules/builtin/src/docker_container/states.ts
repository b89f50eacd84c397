import { type Applied, arg, defineState, type Plan, refused, settled } from '@saltern/kit';
import * as z from 'zod';
import type { Container } from '../docker/comparison.ts';
import { containerArgs, specificationOf } from '../docker/container-options.ts';
import { findContainer, removeContainer, runContainer, stateOf, stopContainer } from '../docker/containers.ts';
import type { Engine } from '../docker/engine.ts';
import { clientArgs, flag } from '../docker/function.ts';
import { pullIfMissing, withTag } from '../docker/images.ts';
import { apply, asChanges, type EngineStep, look, whileDown } from '../docker/steps.ts';
import { containersReversal } from './reversal.ts';
import { imageArg, nameArg, running, shutdown_timeout } from './running.ts';

const run = defineState({
  doc: 'Runs a container once, and waits for its end. Guard it with `creates`, `unless` or `onchanges`.',
  examples: [
    'migrate:\n  docker_container.run:\n    - image: shop:3\n    - command: shop migrate\n    - auto_remove: True',
  ],
  undoable: 'no',
  args: z.object({
    name: nameArg,
    image: imageArg,
    bg: flag('Do not wait for it.'),
    failhard: arg.flag.default(true).describe('Fail if its exit status is not 0.'),
    replace: flag('Remove a stopped container that has the name.'),
    force: flag('With `replace`, remove a running one too.'),
    ...clientArgs,
    ...containerArgs,
  }),
  inspect: () => undefined,
  plan(args): Plan<EngineStep> {
    const wanted = specificationOf(args);
    async function work(engine: Engine): Promise<Applied> {
      await pullIfMissing(engine, args.image);
      const report = await runContainer(engine, { ...args, image: withTag(args.image) }, wanted);
      const comment = args.bg
        ? 'Container was run in the background'
        : `Container ran and exited with a return code of ${report.ExitCode}`;
      return { changes: asChanges(report), comment, failed: args.failhard && Boolean(report.ExitCode) };
    }
    return { steps: [{ work }], would: `Container would be run${args.bg ? ' in the background' : ''}`, did: '' };
  },
  apply,
});

const stopped = defineState({
  doc: 'Ensures that containers do not run.',
  examples: ['web: docker_container.stopped'],
  reversal: containersReversal(false),
  args: z.object({
    name: nameArg,
    containers: arg.list(arg.text).optional().describe('Several containers, in place of `name`.'),
    shutdown_timeout,
    unpause: flag('Stop one that is paused too.'),
    error_on_absent: arg.flag.default(true).describe('Fail if one does not exist.'),
  }),
  inspect: ({ name, containers = [name] }, context) =>
    look(context, (engine) =>
      Promise.all(containers.map(async (one) => ({ name: one, found: await findContainer(engine, one) }))),
    ),
  plan(args, all): Plan<EngineStep> {
    if (typeof all === 'string') return whileDown(all);
    const being = (...states: (string | null)[]) => all.filter(({ found }) => states.includes(stateOf(found)));
    const listed = (some: typeof all): string => some.map(({ name }) => name).join(', ');
    const [absent, paused, up] = [being(null), being('paused'), being('running', 'paused')];
    const errors = [
      args.error_on_absent && absent[0] && `The following container(s) are absent: ${listed(absent)}`,
      !args.unpause && paused[0] && `The following container(s) are paused: ${listed(paused)}`,
    ].filter(Boolean);
    if (errors.length > 0) return refused(errors.join('. '));
    const subject = all.length === 1 ? `Container '${listed(all)}' is` : 'All specified containers are';
    if (up.length === 0) return settled(`${subject} ${absent[0] ? 'absent or ' : ''}not running`);
    const steps = up.map(({ name, found }) => ({
      work: (engine: Engine) => stopContainer(engine, found as Container, args.shutdown_timeout).then(() => undefined),
      changes: { [name]: { result: true, state: { old: stateOf(found), new: 'stopped' } } },
      preview: {},
    }));
    const words = (verb: string) => `The following container(s) ${verb} stopped: ${listed(up)}`;
    return { steps, would: words('will be'), did: words('were') };
  },
  apply,
});

const absent = defineState({
  doc: 'Ensures that a container does not exist. Its volumes stay.',
  examples: ['web:\n  docker_container.absent:\n    - force: True'],
  undoable: 'no',
  args: z.object({ name: nameArg, force: flag('Remove it even if it runs.') }),
  inspect: ({ name }, context) => look(context, (engine) => findContainer(engine, name)),
  plan({ name, force }, found): Plan<EngineStep> {
    if (typeof found === 'string') return whileDown(found);
    if (found === undefined) return settled(`Container '${name}' does not exist`);
    const isUp = stateOf(found) !== 'stopped';
    if (isUp && !force) return refused('Container is running, set force to True to forcibly remove it');
    const work = async (engine: Engine) => ({
      changes: { removed: await removeContainer(engine, found.Id, { force, v: false }) },
    });
    const did = `${isUp ? 'Forcibly' : 'Successfully'} removed container '${name}'`;
    return { steps: [{ work }], would: `Container '${name}' will be removed`, did };
  },
  apply,
});

export const states = { running, run: { ...run, onWatch: run }, stopped: { ...stopped, onWatch: stopped }, absent };
