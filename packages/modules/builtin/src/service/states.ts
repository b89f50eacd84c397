import { defineState, type InspectContext, type Plan, type StateDefinition, settled } from '@saltern/kit';
import { type BootArguments, bootArgs, type ServiceArguments, serviceArgs } from './arguments.ts';
import { isRunning, servicesOf } from './choose.ts';
import type { Action, BootSetting } from './manager.ts';
import { bootReversal, serviceReversal } from './reversal.ts';
import { applyStep, type ServiceStep } from './steps.ts';
import { RELOAD_UNITS } from './systemd.ts';

type Facts = Awaited<ReturnType<typeof inspect>>;

const OFFLINE = settled('Running in OFFLINE mode. Nothing to do');

const unavailable = (name: string): string => `The named service ${name} is not available`;
const bootWord = (enable: boolean): string => (enable ? 'enabled' : 'disabled');
const bootDiffers = (enable: boolean, boot?: BootSetting): boolean => boot !== 'static' && boot !== bootWord(enable);
const delayed = (comment: string, { init_delay }: ServiceArguments): string =>
  init_delay ? `${comment}\nDelayed return for ${init_delay} seconds` : comment;

/** `undefined` when there is no init system to ask. */
async function inspect({ name, sig, enable }: ServiceArguments, context: InspectContext, isToRun: boolean) {
  const services = servicesOf(context);
  if (services.offline) return undefined;
  // systemd answers these with a command each, which so run side by side.
  const [isAvailable, isOutdated] = await Promise.all([services.isAvailable(name), services.isOutdated?.(name)]);
  if (!isAvailable) return { available: false };
  const [runs, boot] = await Promise.all([
    isRunning(context, name, sig),
    enable === undefined ? undefined : services.bootSetting(name),
  ]);
  // What is still starting has to be stopped too.
  const running = runs || (!isToRun && (await services.isStarting?.(name)) === true);
  return { available: true, running, boot, isOutdated, isTriggered: context.state.isTriggered };
}

/** An earlier state may bring the service, so a preview stays open even where its absence is no failure. */
function planAbsent(args: BootArguments, done: string, isNeeded: boolean): Plan<ServiceStep> {
  const would = `Service ${args.name} not present; if created in this state run, it would have been ${done}`;
  const did = unavailable(args.name);
  return { steps: [{}], would, did, unmet: isNeeded ? did : undefined };
}

function planBoot(args: BootArguments, enable: boolean): Plan<ServiceStep> {
  const { name } = args;
  return {
    steps: [{ args, enable, condition: '', changes: { [name]: true }, preview: {} }],
    would: `Service ${name} set to be ${bootWord(enable)}`,
    did: `Service ${name} has been ${bootWord(enable)}, and is in the desired state`,
  };
}

/** For a service that has to be started or stopped. */
function planSwitch(args: ServiceArguments, boot: BootSetting | undefined, start: boolean): Plan<ServiceStep> {
  const { name, enable } = args;
  const condition = (running: boolean): string => (running ? 'running' : 'dead');
  const toggles = enable !== undefined && bootDiffers(enable, boot);
  const withBoot = (running: boolean): string | undefined =>
    enable === undefined
      ? undefined
      : `Service ${name} ${toggles ? 'has been' : 'is already'} ${bootWord(enable)}, and is ${condition(running)}`;
  const changes = { [name]: true };
  const toggle = (running: boolean): ServiceStep[] =>
    toggles ? [{ args, enable, condition: `, but the service is ${condition(running)}`, changes, preview: {} }] : [];
  const [evenOnFailure] = toggle(!start);
  const comment = withBoot(!start) ?? `Service ${name} failed to ${start ? 'start' : 'die'}`;
  const failure = { comment, changes: evenOnFailure?.changes };
  const steps: ServiceStep[] = [
    { args, control: start ? 'start' : 'stop', failure, evenOnFailure, changes: { [name]: start }, preview: {} },
    ...toggle(start),
  ];
  const did = withBoot(start) ?? (start ? `Started service ${name}` : `Service ${name} was killed`);
  return { steps, would: `Service ${name} is set to ${start ? 'start' : 'be killed'}`, did: delayed(did, args) };
}

function planCondition(args: ServiceArguments, facts: Facts, running: boolean): Plan<ServiceStep> {
  const { name, enable } = args;
  if (facts === undefined) return OFFLINE;
  if (!facts.available) return planAbsent(args, running ? 'started' : 'stopped', running);
  if (facts.running !== running) return planSwitch(args, facts.boot, running);
  if (enable === undefined || !bootDiffers(enable, facts.boot)) {
    // As in Salt, reading the unit files again is no change.
    const steps = facts.isOutdated ? [{ ...RELOAD_UNITS, isQuiet: true }] : [];
    return { ...settled(`The service ${name} is already ${running ? 'running' : 'dead'}`), steps };
  }
  const boot = planBoot(args, enable);
  if (!running || !facts.isTriggered) return boot;
  // The change of the boot setting would keep the engine from calling the reaction, and no later run would make up for it.
  const { steps, did } = planAction(args, reactionOf(args, true));
  const reacting = steps.map((step) => ({ ...step, evenOnFailure: boot.steps[0] }));
  return { steps: [...reacting, ...boot.steps], would: boot.would, did: `${boot.did}\n${did}` };
}

const WORDS: Record<Action, readonly [verb: string, done: string]> = {
  start: ['start', 'started'],
  stop: ['stop', 'stopped'],
  restart: ['restart', 'restarted'],
  reload: ['reload', 'reloaded'],
  'force-reload': ['forcefully reload', 'forcefully reloaded'],
};

function reactionOf({ reload, force, full_restart }: ServiceArguments, running: boolean): Action {
  if (!running) return 'start';
  if (!reload || full_restart) return 'restart';
  return force ? 'force-reload' : 'reload';
}

function planAction(args: ServiceArguments, action: Action): Plan<ServiceStep> {
  const [verb, done] = WORDS[action];
  const failure = { comment: `Failed to ${verb} the service`, changes: { [args.name]: false } };
  const steps = [{ args, control: action, failure, changes: { [args.name]: true }, preview: {} }];
  return { steps, would: `Service is set to be ${done}`, did: `Service ${done}` };
}

const restartOf = (args: ServiceArguments): Action => reactionOf(args, true);

const reaction = (
  doc: string,
  choose: (args: ServiceArguments, running: boolean) => Action | undefined,
): StateDefinition =>
  defineState({
    doc,
    args: serviceArgs,
    inspect: ({ name, sig }, context) => isRunning(context, name, sig),
    plan(args, running): Plan<ServiceStep> {
      const action = choose(args, running);
      return action === undefined ? settled('Service is already stopped') : planAction(args, action);
    },
    apply: applyStep,
    reversal: serviceReversal((args) => (choose(args, true) === 'stop' ? undefined : restartOf(args)), true),
  });

const bootState = (doc: string, enable: boolean): StateDefinition =>
  defineState({
    doc,
    examples: [`cron: service.${bootWord(enable)}`],
    args: bootArgs,
    async inspect({ name, root }, context) {
      const services = servicesOf(context, root);
      return (await services.isAvailable(name)) ? services.bootSetting(name) : undefined;
    },
    plan(args, boot): Plan<ServiceStep> {
      const { name } = args;
      if (boot === undefined) return enable ? planAbsent(args, 'enabled', true) : settled(unavailable(name));
      if (bootDiffers(enable, boot)) return planBoot(args, enable);
      return settled(`Service ${name} is already ${bootWord(enable)}, and is in the desired state`);
    },
    apply: applyStep,
    reversal: bootReversal,
  });

export const states = {
  running: defineState({
    doc: `Ensures that a service runs.

After a start, restart or reload the service is asked again. One that has died fails the state, and so does one that systemd had to start again. A watched change restarts a service also in the run that enables it.

Under systemd, unit files are read again whenever the unit's file has changed. Without \`systemctl\`, the scripts in \`/etc/init.d\` are used, with \`update-rc.d\` or \`chkconfig\`.

Where systemd is installed but has not booted the machine, as in a chroot, the state does nothing and says so. \`service.enabled\`, \`service.disabled\` and \`service.masked\` work there, and functions and watches use init scripts.`,
    examples: [
      'nginx:\n  service.running:\n    - enable: True\n    - reload: True',
      `/etc/shop/shop.conf:
  file.managed:
    - source: salt://shop/shop.conf

shop:
  service.running:
    - enable: True
    - init_delay: 5
    - watch:
      - file: /etc/shop/shop.conf`,
    ],
    args: serviceArgs,
    onWatch: reaction('Restarts the service, or with `reload` reloads it.', reactionOf),
    inspect: (args, context) => inspect(args, context, true),
    plan: (args, facts) => planCondition(args, facts, true),
    apply: applyStep,
    reversal: serviceReversal(restartOf, false),
  }),
  dead: defineState({
    doc: `Ensures that a service does not run.

It also stops a unit that is still \`activating\`, as is one that systemd keeps restarting.`,
    examples: ['rpcbind:\n  service.dead:\n    - enable: False'],
    args: serviceArgs,
    onWatch: reaction('Stops the service if it runs.', (_args, running) => (running ? 'stop' : undefined)),
    inspect: (args, context) => inspect(args, context, false),
    plan: (args, facts) => planCondition(args, facts, false),
    apply: applyStep,
    reversal: serviceReversal(() => undefined, false),
  }),
  enabled: bootState('Ensures that a service starts at boot, and neither starts nor stops it now.', true),
  disabled: bootState('Ensures that a service does not start at boot, and neither starts nor stops it now.', false),
};
